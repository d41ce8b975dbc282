// SPDX-License-Identifier: GPL-2.0
/*
 * For any step and any places of the registers in pt_regs, take_step() reads only the stacks. If
 * it succeeds, it has ended the walk or lowered the frame's rank.
 */
#include "model/prover.h"

#include "model/walk.h"

#include <kernel/unwind/cfi/walk/fast.c>
#include <kernel/unwind/cfi/walk/step.c>

void prove(void)
{
	struct unwind_frame_info frame, old;
	struct unwind_table header;
	struct unwind_step step;
	bool succeeded;

	make_machine();
	make_tables();
	frame = any_frame();
	old = frame;

	succeeded = take_step(&frame, header.saved_at, &step);
	check(succeeded ? has_advanced(&frame, &old) : is_no_worse(&frame, &old));
}
