/* SPDX-License-Identifier: GPL-2.0 */
/* A walk takes no lock, so it has to notice if another task's stack changes under it. */
#ifndef _UNWIND_TASK_H
#define _UNWIND_TASK_H

#include <linux/sched.h>
#include <linux/unwind.h>

static inline bool unwind_is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with finish_task(): the saved context is complete. */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

static inline u32 unwind_nr_switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* A task that has run since the walk began is either still on a CPU, or has left one. */
static inline bool unwind_task_ran(const struct unwind_frame_info *frame)
{
	if (frame->task == current)
		return false;

	smp_rmb(); /* the stack, then on_cpu, then the count */
	return unwind_is_on_cpu(frame->task) || unwind_nr_switches(frame->task) != frame->switches;
}

#endif /* _UNWIND_TASK_H */
