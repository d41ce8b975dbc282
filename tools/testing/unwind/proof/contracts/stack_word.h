/* SPDX-License-Identifier: GPL-2.0 */
/* The read of a stack, as stack_word.c proves it. */
#ifndef _PROOF_CONTRACTS_STACK_WORD_H
#define _PROOF_CONTRACTS_STACK_WORD_H

#include "../model/stack.h"

bool stub_unwind_stack_word(const struct unwind_stack *stack, unsigned long index,
			    unsigned long *value)
{
	check(!same(*stack, false_stack) || is_no_stack(*stack));
	scramble(*value);
	return any_bool();
}

#endif /* _PROOF_CONTRACTS_STACK_WORD_H */
