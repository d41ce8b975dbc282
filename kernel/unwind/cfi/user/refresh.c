// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the maps up to date. A task that changes its code makes a new map in task work:
 * after it has dropped mmap_lock, and before the new code runs.
 */
#include <linux/sched/mm.h>
#include <linux/task_work.h>
#include <linux/ustack.h>

#include "map.h"
#include "refresh.h"

bool ustack_wants_all __read_mostly;

/* An event for one task, which any user may open, costs no other task anything. */
static bool is_wanted(void)
{
	return READ_ONCE(ustack_wants_all) || rcu_access_pointer(current->mm->ustack_map) ||
	       (IS_ENABLED(CONFIG_PERF_EVENTS) && perf_wants_user_stacks(current));
}

static void remake_map(struct mm_struct *mm, struct ustack_request *req)
{
	struct ustack_map *map = ustack_make_map(mm, req);

	if (map)
		ustack_set_map(mm, map);
}

/* Make the tables for the code from @first to @last here and now. */
static void refresh_current(unsigned long first, unsigned long last)
{
	struct mm_struct *mm = current->mm;
	struct ustack_request req;

	if (ustack_init_request(&req, current, mm) && !mmap_read_lock_killable(mm)) {
		req.first = first;
		req.last = last;
		remake_map(mm, &req);
		mmap_read_unlock(mm);
		ustack_run_own_jobs(&req);
	}
	ustack_free_request(&req);
}

static bool has_fresh_map(struct mm_struct *mm)
{
	const struct ustack_map *map;

	guard(rcu)();
	map = rcu_dereference(mm->ustack_map);
	return map && !READ_ONCE(map->is_stale) && !map->lacks_requests;
}

/* Give @task a map, and leave its tables to the workers. Return false to be tried again. */
bool ustack_refresh_task(struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	struct ustack_request req;
	bool done;

	if (!mm)
		return true;

	done = has_fresh_map(mm);
	/* The task may be stuck with its lock held. */
	if (!done && mmap_read_trylock(mm)) {
		done = ustack_init_request(&req, task, mm);
		if (done)
			remake_map(mm, &req);
		mmap_read_unlock(mm);
		ustack_free_request(&req);
	}
	mmput_async(mm);
	return done;
}

static void refresh_in_task_work(struct callback_head *work)
{
	unsigned long mapped = current->ustack.mapped;

	current->ustack.mapped = 0;
	if (current->mm && READ_ONCE(ustack_active)) {
		refresh_current(mapped ?: ULONG_MAX, mapped);
		WRITE_ONCE(current->ustack.failed_at, has_fresh_map(current->mm) ? 0 : jiffies);
	}
	/* Samples up to here had the old map, and have nothing new to ask for. */
	clear_bit_unlock(0, &current->ustack.queued);
}

/* Have the current task make a new map before it returns to user mode. Any context will do. */
static void refresh_soon(void)
{
	struct callback_head *work = &current->ustack.work;

	if ((current->flags & PF_KTHREAD) || test_and_set_bit_lock(0, &current->ustack.queued))
		return;

	init_task_work(work, refresh_in_task_work);
	/* This is the one kind that takes no lock. It fails only for a task that is exiting. */
	preempt_disable_notrace();
	task_work_add(current, work, TWA_NMI_CURRENT);
	preempt_enable_notrace();
}

/* A sample has found the map out of date. Retry slowly, lest each sample start a reclaim. */
void ustack_refresh_for_sample(void)
{
	unsigned long failed_at = READ_ONCE(current->ustack.failed_at);

	if (!failed_at || jiffies - failed_at > USTACK_RETRY_DELAY)
		refresh_soon();
}

void __ustack_mmap(struct vm_area_struct *vma)
{
	struct ustack_map *map;

	if (!ustack_can_have_table(vma))
		return;

	scoped_guard(rcu) {
		map = rcu_dereference(vma->vm_mm->ustack_map);
		if (map)
			WRITE_ONCE(map->is_stale, true);
	}
	if (!current->ustack.in_exec && is_wanted()) {
		current->ustack.mapped = vma->vm_end - 1;
		refresh_soon();
	}
}

/* What is left may have moved or have a hole, and the old map pins the tables of what is gone. */
void __ustack_munmap(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	if (ustack_trim_map(mm, start, end))
		refresh_soon();
}

void __ustack_end_exec(void)
{
	if (is_wanted())
		refresh_current(0, ULONG_MAX);
}

/* The child has the parent's files, so the tables that are made for the parent serve it too. */
void __ustack_dup_mmap(struct mm_struct *mm)
{
	if (is_wanted())
		remake_map(mm, NULL);
}

void __ustack_exit_mmap(struct mm_struct *mm)
{
	ustack_set_map(mm, NULL);
}
