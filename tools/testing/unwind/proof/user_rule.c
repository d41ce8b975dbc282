// SPDX-License-Identifier: GPL-2.0
/*
 * For any rule or none, any registers and any user memory, a user step reads only the rule, the
 * saved registers, and user memory by its accessors. That includes a step out of a signal frame.
 */
#include "model/prover.h"

#include "contracts/user_process.h"

#include <kernel/unwind/cfi/user/step.c>

void prove(void)
{
	struct ustack_walk walk = any_user_walk(), old;
	unsigned long pc = any(unsigned long);
	unsigned int verdict;

	walk.text.region = any_table().region;
	assume(pc - walk.text.start < walk.text.region.text->size);
	old = walk;

	verdict = step_by_rule(&walk, pc);
	check(verdict <= AT_ROOT && has_only_stepped(&walk, old));
}
