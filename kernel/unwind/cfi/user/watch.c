// SPDX-License-Identifier: GPL-2.0
/* The consumers of user stacks. The first brings tables into being, and the last frees them. */
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/sysctl.h>
#include <linux/ustack.h>
#include <linux/workqueue.h>

#include "map.h"
#include "refresh.h"

/* perf opens and closes several events before those that it records with. */
#define LINGER		(2 * HZ)

/* A sweep misses a process that is being forked, or that holds its mmap_lock. */
#define SWEEP_INTERVAL	(HZ / 10)
#define MIN_SWEEPS	2
#define MAX_SWEEPS	10

static DEFINE_MUTEX(watch_lock);
static unsigned int nr_consumers, nr_watching_all;
static bool is_enabled = true, is_ready;
static atomic_t nr_sweeps;

/* Return a reference to the first task whose ID is at least *@nr, and set that to the ID. */
static struct task_struct *next_task_from(int *nr)
{
	struct task_struct *task = NULL;
	struct pid *pid;

	guard(rcu)();
	while (!task && (pid = find_ge_pid(*nr, &init_pid_ns))) {
		task = get_pid_task(pid, PIDTYPE_PID);
		*nr = pid_nr(pid) + !task;
	}
	return task;
}

/* A process that sleeps runs no task work, but its stack is wanted as soon as it wakes. */
static void sweep(struct work_struct *work)
{
	struct task_struct *task;
	bool all_done = true;

	for (int nr = 1; READ_ONCE(ustack_wants_all) && (task = next_task_from(&nr)); nr++) {
		all_done &= ustack_refresh_task(task);
		put_task_struct(task);
		cond_resched();
	}
	if (atomic_inc_return(&nr_sweeps) < (all_done ? MIN_SWEEPS : MAX_SWEEPS))
		queue_delayed_work(system_dfl_wq, to_delayed_work(work), SWEEP_INTERVAL);
}

static DECLARE_DELAYED_WORK(sweep_work, sweep);

static bool is_needed(void)
{
	return nr_consumers && is_enabled && is_ready;
}

static void deactivate(void)
{
	WRITE_ONCE(ustack_active, false);
	ustack_drop_maps();
	ustack_drop_unused_files();
}

static void deactivate_if_idle(struct work_struct *unused)
{
	guard(mutex)(&watch_lock);
	if (!is_needed())
		deactivate();
}

static DECLARE_DELAYED_WORK(idle_work, deactivate_if_idle);

static void update(void)
{
	bool wanted_all = ustack_wants_all;

	WRITE_ONCE(ustack_wants_all, is_needed() && nr_watching_all);
	if (is_needed())
		WRITE_ONCE(ustack_active, true);
	else if (ustack_active && !is_enabled)
		deactivate();
	else if (ustack_active)
		mod_delayed_work(system_dfl_wq, &idle_work, LINGER);

	if (ustack_wants_all && !wanted_all) {
		atomic_set(&nr_sweeps, 0);
		mod_delayed_work(system_dfl_wq, &sweep_work, 0);
	}
}

static void count_consumer(int change, bool of_all)
{
	guard(mutex)(&watch_lock);
	nr_consumers += change;
	nr_watching_all += of_all ? change : 0;
	update();
}

/**
 * ustack_watch_all - ask for the user stacks of all tasks, until ustack_unwatch_all()
 *
 * The tables of running processes are made in the background, so this does not wait for any.
 *
 * Context: Process context. The caller must be allowed to trace the whole system.
 */
void ustack_watch_all(void)
{
	count_consumer(1, true);
}

void ustack_unwatch_all(void)
{
	count_consumer(-1, true);
}

/**
 * ustack_watch_task - ask for the user stacks of one process, until ustack_unwatch_task()
 * @task: one of its threads
 * @after_exec: its present program is of no interest
 *
 * After an exec, a task is watched only if perf_wants_user_stacks() says so.
 *
 * Context: Process context.
 */
void ustack_watch_task(struct task_struct *task, bool after_exec)
{
	count_consumer(1, false);
	if (!after_exec && READ_ONCE(ustack_active))
		ustack_refresh_task(task);
}

void ustack_unwatch_task(void)
{
	count_consumer(-1, false);
}

static int switch_handler(const struct ctl_table *table, int write, void *buffer, size_t *size,
			  loff_t *pos)
{
	int err;

	guard(mutex)(&watch_lock);
	err = proc_dobool(table, write, buffer, size, pos);
	if (!err && write)
		update();
	return err;
}

static struct ctl_table ustack_sysctls[] = {
	{
		.procname	= "unwind_user_stacks",
		.data		= &is_enabled,
		.maxlen		= sizeof(is_enabled),
		.mode		= 0644,
		.proc_handler	= switch_handler,
	}, {
		.procname	= "unwind_user_max_kb",
		.data		= &ustack_max_kb,
		.maxlen		= sizeof(ustack_max_kb),
		.mode		= 0644,
		.proc_handler	= proc_doulongvec_minmax,
	},
};

static int __init ustack_init(void)
{
	int err = ustack_init_files() ?: ustack_init_workers();

	if (err)
		return err;

	ustack_max_kb = totalram_pages() / 8 * (PAGE_SIZE / SZ_1K);
	scoped_guard(mutex, &watch_lock) {
		is_enabled = !unwind_cfi_disabled;
		is_ready = true;
		update();
	}
	register_sysctl_init("kernel", ustack_sysctls);
	return 0;
}
subsys_initcall(ustack_init);
