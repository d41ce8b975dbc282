// SPDX-License-Identifier: GPL-2.0
/* Starting a walk, and the frame-by-frame interface. */
#include <linux/export.h>
#include <linux/ptrace.h>
#include <linux/unwind_rcu.h>

#include "report.h"
#include "walk/hooks.h"
#include "walk/task.h"
#include "walk/walk.h"

static void prepare(struct unwind_frame_info *frame, struct task_struct *task)
{
	unwind_cfi_prepare(frame, task);
	frame->switches = unwind_nr_switches(task);
	/* Read the count before the stack. See unwind_task_ran(). */
	smp_rmb();
}

/* What unwind() returns once there are no more frames. */
static int end_status(const struct unwind_frame_info *frame)
{
	return frame->verdict ? -EINVAL : -ENOENT;
}

static int end_now(struct unwind_frame_info *frame, enum unwind_verdict why)
{
	unwind_set_verdict(frame, why);
	frame->done = true;
	unwind_finish(frame);
	return end_status(frame);
}

void unwind_cfi_stop(struct unwind_frame_info *frame)
{
	end_now(frame, UNWIND_STOPPED);
}

static int first_frame(struct unwind_frame_info *frame)
{
	if (unwind_is_hook(UNW_PC(frame))) {
		unsigned long pc;

		guard(unwind_rcu)();
		pc = unwind_cfi_unhook(frame, frame->regs);
		if (!pc)
			unwind_set_verdict(frame, UNWIND_LOST_RETURN);
		UNW_PC(frame) = pc ?: UNW_PC(frame);
		frame->exact &= !pc;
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
	prepare(info, task);
	unwind_arch_init_regs(info, regs);
	info->entry_regs = regs;
	info->user = user_mode(regs);

	if (task != current && unwind_is_on_cpu(task))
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
	prepare(info, task);
	if (task == current || unwind_is_on_cpu(task))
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

static __always_inline int next_frame(struct unwind_frame_info *frame, bool fast)
{
	if (frame->done)
		return end_status(frame);

	guard(unwind_rcu)();
	if (!fast || !unwind_cfi_fast_step(frame))
		unwind_cfi_checked_step(frame);
	if (frame->done)
		unwind_finish(frame);

	return frame->done ? end_status(frame) : 0;
}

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
	return next_frame(info, false);
}
EXPORT_SYMBOL_GPL(unwind);

int unwind_cfi_next(struct unwind_frame_info *frame)
{
	return next_frame(frame, true);
}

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
	while (!frame.verdict && !next_frame(&frame, false))
		;

	*pc = unwind_cfi_may_log(frame.verdict_pc, true) ? (void *)frame.verdict_pc : NULL;
	/* If this walk found nothing wrong, the one that failed ran out of room for its trace. */
	return unwind_verdict_name(frame.verdict ?: UNWIND_STOPPED);
}

noinline void unwind_cfi_show(struct task_struct *task, struct pt_regs *regs, const char *loglvl,
			      void (*print)(const struct unwind_frame_info *, const char *))
{
	struct unwind_frame_info frame;

	if (!regs && task == current) {
		/* The first frame is this function's own, and is not printed. */
		unwind_cfi_init_here(&frame, task);
	} else {
		int err = regs ? unwind_init_frame_info(&frame, task, regs) :
				 unwind_init_blocked(&frame, task);

		if (!err)
			print(&frame, loglvl);
	}

	while (!next_frame(&frame, false))
		print(&frame, loglvl);
	unwind_print_verdict(&frame, loglvl);
}
