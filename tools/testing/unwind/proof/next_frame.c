// SPDX-License-Identifier: GPL-2.0
/*
 * unwind() and its kin say that there is a next frame only if they have lowered the rank. So a
 * loop around them ends.
 */
#include "model/prover.h"

#include "model/arch.h"

#include "contracts/steppers.h"

#include <kernel/unwind/cfi/frame.c>
#include <kernel/unwind/cfi/report.c>

#ifdef CONFIG_X86
/* Here the registers of user mode are one more frame, which comes as the walk ends. */
static void prove_x86(const struct unwind_frame_info *old)
{
	struct unwind_state state;

	state.frame = *old;
	if (unwind_next_frame(&state))
		check(!old->done && has_advanced(&state.frame, old));
	else
		check(state.frame.done && is_of_walk(&state.frame) && unwind_done(&state));
}
#endif

void prove(void)
{
	struct unwind_frame_info frame, old;
	int error;

	make_machine();
	scramble_frame(&frame);
	assume(frame.done ? is_of_walk(&frame) : can_step(&frame));
	old = frame;

	error = any_bool() ? unwind(&frame) : unwind_cfi_next(&frame);
	if (error)
		check(frame.done && is_of_walk(&frame));
	else
		check(!old.done && !frame.done && has_advanced(&frame, &old));
#ifdef CONFIG_X86
	prove_x86(&old);
#endif
}
