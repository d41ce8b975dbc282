// SPDX-License-Identifier: GPL-2.0
/*
 * From any registers, saved or its own, a walk starts with a frame that a step can take, unless
 * it has ended at once.
 */
#include "model/prover.h"

#include "model/walk.h"

#include <kernel/unwind/cfi/frame.c>
#include <kernel/unwind/cfi/report.c>
#include <kernel/unwind/cfi/walk/step.c>

void stub_unwind_arch_capture(unsigned long *regs)
{
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		scramble(regs[reg]);
}

void prove(void)
{
	struct unwind_frame_info frame;
	struct pt_regs regs;
	int error = 0;

	make_machine();
	if (any_bool())
		error = unwind_init_frame_info(&frame, walked_task, &regs);
	else if (any_bool())
		error = unwind_init_blocked(&frame, walked_task);
	else
		unwind_cfi_init_here(&frame, walked_task);
	check(error ? frame.done && is_of_walk(&frame) : can_step(&frame));
}
