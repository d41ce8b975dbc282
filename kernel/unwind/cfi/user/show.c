// SPDX-License-Identifier: GPL-2.0
/* A task's kernel and user frames as text: for /proc/PID/backtrace, and at a fatal signal. */
#include <linux/delay.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/seq_buf.h>
#include <linux/seq_file.h>
#include <linux/ustack.h>

#include "../report.h"
#include "../walk/task.h"
#include "map.h"
#include "trace.h"

#define MAX_KERNEL_FRAMES	64
#define MAX_USER_FRAMES		256

/* The task may be stuck with mmap_lock held, so it is tried for only so long. */
#define LOCK_TRIES		10
#define LOCK_PAUSE_MS		20

struct backtrace {
	struct task_struct *task;
	struct seq_file *file;		/* or NULL for the log */
	u32 switches;			/* of the task, when its kernel stack was walked */
	unsigned long kernel[MAX_KERNEL_FRAMES], user[MAX_USER_FRAMES];
	char line[PATH_MAX];
};

static __printf(2, 3) void show_line(struct backtrace *bt, const char *format, ...)
{
	struct va_format line = { format };
	va_list args;

	va_start(args, format);
	line.va = &args;
	if (bt->file)
		seq_printf(bt->file, "%pV\n", &line);
	else
		pr_info("%pV\n", &line);
	va_end(args);
}

static void show_kernel_frames(struct backtrace *bt)
{
	struct unwind_trace trace = { bt->kernel, MAX_KERNEL_FRAMES };

	bt->switches = unwind_nr_switches(bt->task);
	smp_rmb(); /* the count, then the stacks */
	unwind_save_trace(&trace, bt->task);

	for (unsigned int i = 0; i < trace.nr_entries; i++) {
		if (unwind_cfi_may_log(bt->kernel[i], false))
			show_line(bt, "[<0>] %pB", (void *)bt->kernel[i]);
		else
			show_line(bt, "[<0>] " UNWIND_HIDDEN);
	}
	show_line(bt, "kernel: %s", unwind_verdict_name(trace.verdict));
}

/* An offset in a file does not give away where the file is mapped. */
static void show_user_frame(struct backtrace *bt, struct mm_struct *mm, unsigned long pc)
{
	struct vm_area_struct *vma = vma_lookup(mm, pc) ?: vma_lookup(mm, pc - 1);
	const char *name = NULL;
	struct seq_buf buffer;
	u64 offset;

	if (!vma) {
		show_line(bt, "[<u>] [unmapped]+%#lx", pc);
		return;
	}

	offset = pc - vma->vm_start;
	if (vma->vm_file) {
		offset += (u64)vma->vm_pgoff << PAGE_SHIFT;
		seq_buf_init(&buffer, bt->line, sizeof(bt->line));
		name = seq_buf_path(&buffer, file_user_path(vma->vm_file), "\n\r\t\033\\") < 0 ?
		       "[too long]" : seq_buf_str(&buffer);
	} else if (vma->vm_ops && vma->vm_ops->name) {
		name = vma->vm_ops->name(vma);
	}
	show_line(bt, "[<u>] %s+0x%llx", name ?: "[anon]", offset);
}

static bool has_run(const struct backtrace *bt)
{
	smp_rmb(); /* the stacks, then on_cpu, then the count */
	return bt->task != current &&
	       (unwind_is_on_cpu(bt->task) || unwind_nr_switches(bt->task) != bt->switches);
}

/* The caller holds mmap_lock, and has pinned the kernel stack, which has the registers. */
static enum ustack_verdict show_user_frames(struct backtrace *bt, struct mm_struct *mm)
{
	struct ustack_walk walk = { bt->user, MAX_USER_FRAMES, bt->task, mm, .may_sleep = true };
	struct ustack_map *map;

	if (!READ_ONCE(ustack_active) || !ustack_arch_abi(bt->task, &walk.abi))
		return USTACK_DISABLED;
	if (has_run(bt))
		return USTACK_RUNNING;

	/* A map of our own needs no RCU, so the walk may wait for a page of the stack. */
	map = ustack_make_map(mm, NULL);
	walk.map = map;
	ustack_trace(&walk, NULL);
	ustack_free_map(map);
	if (has_run(bt))
		return USTACK_RUNNING;

	for (unsigned int i = 0; i < walk.nr_entries; i++)
		show_user_frame(bt, mm, bt->user[i]);
	return walk.verdict;
}

static bool try_to_lock(struct mm_struct *mm)
{
	for (int i = 0; i < LOCK_TRIES; i++) {
		if (mmap_read_trylock(mm))
			return true;
		msleep(LOCK_PAUSE_MS);
	}
	return false;
}

/* Have the tables of @task made. Return a map that keeps them, or NULL. */
static struct ustack_map *await_tables(struct task_struct *task, struct mm_struct *mm)
{
	unsigned long deadline = jiffies + USTACK_MAX_WAIT;
	struct ustack_map *map = NULL;
	struct ustack_request req;

	if (ustack_init_request(&req, task, mm) && READ_ONCE(ustack_active) && try_to_lock(mm)) {
		map = ustack_make_map(mm, &req);
		mmap_read_unlock(mm);
	}
	ustack_free_request(&req);

	for (unsigned int i = 0; map && i < map->nr; i++)
		ustack_await_table(map->ranges[i].file, deadline);
	return map;
}

static void show_both(struct backtrace *bt, struct mm_struct *mm)
{
	enum ustack_verdict verdict = USTACK_LOCKED;
	struct ustack_map *tables;
	bool locked;

	ustack_watch_task(bt->task, true);
	tables = await_tables(bt->task, mm);
	locked = try_to_lock(mm);

	show_kernel_frames(bt);
	if (locked) {
		verdict = show_user_frames(bt, mm);
		mmap_read_unlock(mm);
	}
	show_line(bt, "user: %s", ustack_verdict_name(verdict));

	ustack_free_map(tables);
	ustack_unwatch_task();
}

/* The caller keeps @task from an exec. With no @m, the lines go to the log. */
int ustack_show_task(struct seq_file *m, struct task_struct *task)
{
	struct backtrace *bt __free(kfree) = kzalloc(sizeof(*bt), GFP_KERNEL);
	struct mm_struct *mm;

	if (!bt)
		return -ENOMEM;
	bt->task = task;
	bt->file = m;

	mm = task->flags & PF_USER_WORKER ? NULL : get_task_mm(task);
	if (mm && try_get_task_stack(task)) {
		show_both(bt, mm);
		put_task_stack(task);
	} else {
		show_kernel_frames(bt);
	}
	if (mm)
		mmput(mm);
	return 0;
}
