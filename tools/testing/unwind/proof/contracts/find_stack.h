/* SPDX-License-Identifier: GPL-2.0 */
/* The architecture's search for a stack, as find_stack.c proves it. */
#ifndef _PROOF_CONTRACTS_FIND_STACK_H
#define _PROOF_CONTRACTS_FIND_STACK_H

#include "frame.h"

static bool is_stack_found(unsigned int id, struct unwind_stack stack, unsigned long addr)
{
	return id == UNWIND_NO_STACK ||
	       (id < 32 && is_stack(stack) && stack.low <= addr && addr < stack.high);
}

#ifndef PROVING_FIND_STACK
unsigned int stub_unwind_arch_find_stack(const struct unwind_frame_info *frame, unsigned long addr,
					 struct unwind_stack *stack)
{
	unsigned int id = any(unsigned int);

	check(frame->task == walked_task);
	scramble(*stack);
	assume(is_stack_found(id, *stack, addr));
	return id;
}
#endif

#endif /* _PROOF_CONTRACTS_FIND_STACK_H */
