// SPDX-License-Identifier: GPL-2.0
/* Starting and finishing a walk, and the frame-by-frame interface. */
#include <linux/context_tracking.h>
#include <linux/export.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "hooks.h"
#include "internal.h"

static bool is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with finish_task(): the saved context is complete. */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

static unsigned long nr_switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* The first part of starting a walk. */
void unwind_cfi_prepare(struct unwind_frame_info *frame, struct task_struct *task)
{
	unsigned long *words = (unsigned long *)frame;

	memset(frame->regs, 0, (UNWIND_REG_FP + 1) * sizeof(long));
	/* All that follows the registers. A call of memset() would cost four times as much. */
#pragma GCC unroll 32
	for (size_t i = UNWIND_NR_REGS; i < sizeof(*frame) / sizeof(long); i++)
		WRITE_ONCE(words[i], 0);
	frame->task = task;
	if (task != current) {
		frame->switches = nr_switches(task);
		/* See unwind_cfi_task_ran(). */
		smp_rmb();
	}
}

/* Another task that changed its stack is still on a CPU, or has left one. */
bool unwind_cfi_task_ran(const struct unwind_frame_info *frame)
{
	if (frame->task == current)
		return false;

	smp_rmb(); /* the stack, then on_cpu, then the count */
	return is_on_cpu(frame->task) || nr_switches(frame->task) != frame->switches;
}

/* Call this once for every walk that has ended. */
void unwind_cfi_finish(struct unwind_frame_info *frame)
{
	if (unwind_cfi_task_ran(frame)) {
		/* This explains whatever else went wrong. */
		frame->only_ran = !frame->verdict;
		frame->verdict = UNWIND_RUNNING;
	}
	unwind_cfi_count_walk(frame);
}

/* What unwind() returns once there are no more frames. */
static int end_status(const struct unwind_frame_info *frame)
{
	return frame->verdict ? -EINVAL : -ENOENT;
}

static int end_now(struct unwind_frame_info *frame, enum unwind_verdict why)
{
	unwind_cfi_doubt(frame, why);
	frame->done = true;
	unwind_cfi_finish(frame);
	return end_status(frame);
}

void unwind_cfi_stop(struct unwind_frame_info *frame)
{
	end_now(frame, UNWIND_STOPPED);
}

static int first_frame(struct unwind_frame_info *frame)
{
	if (unwind_is_hook(UNW_PC(frame))) {
		bool rcu = warn_rcu_enter();

		if (unwind_cfi_unhook(frame, frame->regs))
			frame->exact = false;
		else
			unwind_cfi_doubt(frame, UNWIND_LOST_RETURN);
		warn_rcu_exit(rcu);
	}
	unwind_cfi_enter_stack(frame);
	return 0;
}

/**
 * unwind_init_frame_info - start a walk from saved registers
 * @info: the walk
 * @task: the task that @regs belong to
 * @regs: a complete set, as an exception saves it
 *
 * The first frame is the interrupted one. If @task is not current, see
 * unwind_init_blocked().
 *
 * Context: Any.
 * Return: 0, -ENOENT if @regs are of user mode, or -EINVAL if @task is running
 * on another CPU.
 */
int unwind_init_frame_info(struct unwind_frame_info *info,
			   struct task_struct *task, struct pt_regs *regs)
{
	unwind_cfi_prepare(info, task);
	unwind_arch_init_regs(info, regs);
	info->entry_regs = regs;
	info->user = user_mode(regs);

	if (task != current && is_on_cpu(task))
		return end_now(info, UNWIND_RUNNING);
	if (info->user)
		return end_now(info, UNWIND_RELIABLE);
	unwind_arch_fix_frame(info);
	return first_frame(info);
}
EXPORT_SYMBOL_GPL(unwind_init_frame_info);

/**
 * unwind_init_blocked - start a walk of a task that is not on a CPU
 * @info: the walk
 * @task: the task
 *
 * The first frame is the one that switched away from @task. The caller must
 * keep the stack alive for the whole walk, with try_get_task_stack() for
 * example. If @task runs meanwhile the walk is safe, but not reliable.
 *
 * Context: Any.
 * Return: 0, or -EINVAL if @task is running or has no saved context.
 */
int unwind_init_blocked(struct unwind_frame_info *info, struct task_struct *task)
{
	unwind_cfi_prepare(info, task);
	if (task == current || is_on_cpu(task))
		return end_now(info, UNWIND_RUNNING);
	if (!unwind_arch_init_blocked(info))
		return end_now(info, UNWIND_BAD_READ);
	return first_frame(info);
}
EXPORT_SYMBOL_GPL(unwind_init_blocked);

/**
 * unwind_init_running - start a walk of the current stack
 * @info: the walk
 * @callback: called with @info and @arg, to do the walking
 * @arg: for @callback
 *
 * The first frame is the caller of this function. @info must not be stepped
 * after @callback has returned, as the frames may be gone.
 *
 * Context: Any.
 * Return: what @callback returns. If not even the caller can be found, it is
 * not called and the result is -EINVAL.
 */
noinline int unwind_init_running(struct unwind_frame_info *info,
				 unwind_callback_fn callback, void *arg)
{
	unwind_cfi_init_here(info, current);
	if (unwind(info))
		return -EINVAL;
	return callback(info, arg);
}
EXPORT_SYMBOL_GPL(unwind_init_running);

/**
 * unwind - move to the next frame
 * @info: the walk
 *
 * A step that had to use the fallback succeeds, and sets @info->verdict.
 *
 * Context: Any, NMI included. It takes no lock and does not sleep.
 * Return: 0 if there was a next frame. At the end, -ENOENT if the whole walk
 * was reliable, or else -EINVAL.
 */
int unwind(struct unwind_frame_info *info)
{
	bool rcu;

	if (info->done)
		return end_status(info);

	/* This keeps the tables of modules alive, even in the idle loop. */
	rcu = warn_rcu_enter();
	if (!unwind_cfi_step(info))
		unwind_cfi_finish(info);
	warn_rcu_exit(rcu);

	return info->done ? end_status(info) : 0;
}
EXPORT_SYMBOL_GPL(unwind);

/**
 * unwind_explain_task - say why a task's stack is not reliable
 * @task: current, or a task that cannot run meanwhile
 * @pc: set to the frame that is to blame, for printing with ``%pS``. It is NULL
 *	if there is none, or if that would show an address despite kptr_restrict.
 *
 * Context: Any.
 * Return: the name of the verdict.
 */
const char *unwind_explain_task(struct task_struct *task, void **pc)
{
	struct unwind_frame_info frame;

	if (task == current)
		unwind_cfi_init_here(&frame, task);
	else
		unwind_init_blocked(&frame, task);
	while (!frame.verdict && !unwind(&frame))
		;

	*pc = unwind_cfi_may_log(frame.verdict_pc, true) ? (void *)frame.verdict_pc : NULL;
	/* Then the caller had too little room. */
	return unwind_verdict_name(frame.verdict ?: UNWIND_STOPPED);
}

noinline void unwind_cfi_show(struct task_struct *task, struct pt_regs *regs,
			      const char *loglvl,
			      void (*print)(const struct unwind_frame_info *frame,
					    const char *loglvl))
{
	struct unwind_frame_info frame;
	int err;

	unwind_check_tables();
	if (regs) {
		err = unwind_init_frame_info(&frame, task, regs);
	} else if (task != current) {
		err = unwind_init_blocked(&frame, task);
	} else {
		unwind_cfi_init_here(&frame, task);
		err = unwind(&frame);
	}

	for (; !err; err = unwind(&frame))
		print(&frame, loglvl);
	unwind_print_verdict(&frame, loglvl);
}
