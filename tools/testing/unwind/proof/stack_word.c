// SPDX-License-Identifier: GPL-2.0
/* For any index, unwind_stack_word() reads only the stack that it is given, which may be empty. */
#include "model/prover.h"

#include "model/stack.h"

#include <kernel/unwind/cfi/walk/stack.h>

static struct unwind_stack stack;

static unsigned long read_in_proof(unsigned long address)
{
	return read_stack(stack, address);
}

void prove(void)
{
	unsigned long value;

	assume(is_stack(stack) && stack.low <= stack.high);
	unwind_stack_word(&stack, any(unsigned long), &value);
}
