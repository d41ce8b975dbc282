// SPDX-License-Identifier: GPL-2.0
/*
 * The walk behind stack_trace_save() and its kin ends, even if its consumer never stops it. It
 * writes only within the caller's array.
 */
#include "model/prover.h"

#include "contracts/frame.h"

static unsigned long *entries;
static struct unwind_sink first_sink;
static bool is_same_sink(const struct unwind_sink *sink, const struct unwind_sink *old);

#define EACH_FRAME loop_contract(					\
	changes(*frame, *sink, __CPROVER_object_whole(entries))		\
	keeps(can_step(frame) && is_same_sink(sink, &first_sink))	\
	lowers_rank())

#include "contracts/steppers.h"

#include <kernel/unwind/cfi/frame.c>
#include <kernel/unwind/cfi/report.c>
#include <kernel/unwind/cfi/stacktrace.c>

/* These three are as start.c proves them. */
void stub_unwind_cfi_init_here(struct unwind_frame_info *frame, struct task_struct *task)
{
	walked_task = task;
	*frame = any_frame();
}

int stub_unwind_init_blocked(struct unwind_frame_info *frame, struct task_struct *task)
{
	check(readable(task, sizeof(*task)));
	walked_task = task;
	scramble_frame(frame);
	assume(frame->done ? is_of_walk(frame) : can_step(frame));
	return frame->done;
}

int stub_unwind_init_frame_info(struct unwind_frame_info *frame, struct task_struct *task,
				struct pt_regs *regs)
{
	check(readable(regs, sizeof(*regs)));
	return stub_unwind_init_blocked(frame, task);
}

void prove(void)
{
	struct unwind_sink sink;
	struct pt_regs regs;

	make_kernel();
	make_entries();
	sink = any_sink();
	first_sink = sink;

	walk_stack(&sink, any_bool() ? any_task() : NULL, any_bool() ? &regs : NULL);
	check(is_same_sink(&sink, &first_sink));
}
