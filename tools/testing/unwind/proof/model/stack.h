/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of the stacks. */
#ifndef _PROOF_MODEL_STACK_H
#define _PROOF_MODEL_STACK_H

#include "kernel.h"

/*
 * Bounds that are not those of a true stack. They may be any such bounds, so if a walk never
 * reads within these, it reads only within true ones. That way a proof need not know how many
 * stacks there are.
 */
static struct unwind_stack false_stack;

/* It may be anywhere but in the last page, and of any size. */
static bool is_stack(struct unwind_stack stack)
{
	return stack.low % sizeof(long) == 0 && stack.high % sizeof(long) == 0 &&
	       stack.high <= -PAGE_SIZE && !same(stack, false_stack);
}

static bool is_no_stack(struct unwind_stack stack)
{
	return !stack.low && !stack.high;
}

/* Each read may give any value, so the stack may even change during the walk. */
static unsigned long read_stack(struct unwind_stack stack, unsigned long address)
{
	check(address % sizeof(long) == 0);
	check(stack.low <= address && address < stack.high);
	return any(unsigned long);
}

/* A proof that gets to a read of a stack has to say which stack it must be in. */
#undef READ_ONCE_NOCHECK
#define READ_ONCE_NOCHECK(word)	read_in_proof((unsigned long)&(word))
static unsigned long read_in_proof(unsigned long address);

#endif /* _PROOF_MODEL_STACK_H */
