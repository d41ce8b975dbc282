/* SPDX-License-Identifier: GPL-2.0 */
/* What is true of a frame between two steps, and why a walk ends. */
#ifndef _PROOF_CONTRACTS_FRAME_H
#define _PROOF_CONTRACTS_FRAME_H

#include "../model/stack.h"

#include <kernel/unwind/cfi/walk/caller.h>

/* The task whose stack is walked. */
static struct task_struct *walked_task;

/* This much is true even of a walk that has ended. */
static bool is_of_walk(const struct unwind_frame_info *frame)
{
	return frame->task == walked_task && (unsigned int)frame->verdict < UNWIND_NR_VERDICTS;
}

/* Nothing is asked of any register but SP. */
static bool can_step(const struct unwind_frame_info *frame)
{
	struct unwind_stack stack = frame->stack;
	bool is_on_one = is_stack(stack) && stack.low <= UNW_SP(frame) &&
			 UNW_SP(frame) <= stack.high;

	return is_of_walk(frame) && !frame->done &&
	       frame->stack_id < 32 && !(frame->stacks_left & BIT(frame->stack_id)) &&
	       (frame->stack_id == UNWIND_NO_STACK ? is_no_stack(stack) : is_on_one);
}

/*
 * The rank of a frame is these three unsigned numbers, in this order: the stacks that the walk
 * has not left, the addresses that are above SP, and how many more steps may leave SP as
 * it is. Every step lowers the rank, so there cannot be steps without end.
 */
static u32 stacks_to_go(const struct unwind_frame_info *frame)
{
	return ~frame->stacks_left;
}

static unsigned long bytes_to_go(const struct unwind_frame_info *frame)
{
	return ~UNW_SP(frame);
}

static unsigned int stays_to_go(const struct unwind_frame_info *frame)
{
	if (!frame->exact)
		return 0;
	return frame->nr_stays < UNWIND_MAX_STAYS ? 1 + UNWIND_MAX_STAYS - frame->nr_stays : 1;
}

/* For the contract of a loop that has a variable called frame. */
#define lowers_rank()	lowers(stacks_to_go(frame), bytes_to_go(frame), stays_to_go(frame))

static bool ranks_below(const struct unwind_frame_info *a, const struct unwind_frame_info *b)
{
	if (stacks_to_go(a) != stacks_to_go(b))
		return stacks_to_go(a) < stacks_to_go(b);
	if (bytes_to_go(a) != bytes_to_go(b))
		return bytes_to_go(a) < bytes_to_go(b);
	return stays_to_go(a) < stays_to_go(b);
}

/* After a step that has succeeded. */
static bool has_advanced(const struct unwind_frame_info *frame, const struct unwind_frame_info *old)
{
	return frame->done ? is_of_walk(frame) : can_step(frame) && ranks_below(frame, old);
}

/* After one that has failed. */
static bool is_no_worse(const struct unwind_frame_info *frame, const struct unwind_frame_info *old)
{
	return can_step(frame) && !ranks_below(old, frame);
}

static void scramble_frame(struct unwind_frame_info *frame)
{
	scramble(*frame);
	frame->task = walked_task;
	frame->exact = any_bool();
}

static struct unwind_frame_info any_frame(void)
{
	struct unwind_frame_info frame;

	scramble_frame(&frame);
	assume(can_step(&frame));
	return frame;
}

static enum unwind_verdict any_verdict(void)
{
	unsigned int verdict = any(unsigned int);

	assume(verdict < UNWIND_NR_VERDICTS);
	return verdict;
}

/* For a stub: do to @frame whatever a step could that has, or has not, @succeeded. */
static void any_step(struct unwind_frame_info *frame, bool succeeded)
{
	struct unwind_frame_info old = *frame;

	check(can_step(frame));
	scramble_frame(frame);
	assume(succeeded ? has_advanced(frame, &old) : is_no_worse(frame, &old));
}

#endif /* _PROOF_CONTRACTS_FRAME_H */
