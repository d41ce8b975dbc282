/* SPDX-License-Identifier: GPL-2.0 */
/* The undoing of a tracer's hook, as hooks.c proves it. */
#ifndef _PROOF_CONTRACTS_HOOKS_H
#define _PROOF_CONTRACTS_HOOKS_H

#include "frame.h"

unsigned long unwind_cfi_unhook(struct unwind_frame_info *frame, const unsigned long *regs)
{
	check(frame->task == walked_task);
	check(readable(regs, UNWIND_NR_MAIN_REGS * sizeof(*regs)));
	scramble(frame->graph_cursor);
	scramble(frame->probe_cursor);
	return any(unsigned long);
}

#endif /* _PROOF_CONTRACTS_HOOKS_H */
