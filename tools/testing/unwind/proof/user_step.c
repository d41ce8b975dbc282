// SPDX-License-Identifier: GPL-2.0
/*
 * For any contents of a table and of the process's recent steps, the lookup of a user's step
 * reads only those. The step reads only the saved registers, and user memory by its accessors.
 */
#include "model/prover.h"

#include "contracts/user_process.h"

#include <kernel/unwind/cfi/user/step.c>

/* As user_rule.c proves it. */
enum ustack_verdict stub_step_by_rule(struct ustack_walk *walk, unsigned long pc)
{
	check(has_text_at(&walk->text, pc));
	return any_user_step(walk);
}

void prove(void)
{
	struct ustack_walk walk = any_user_walk(), old;
	unsigned long pc = any(unsigned long);
	unsigned int verdict;

	walk.text.region = tables[0].region;
	walk.text.map = tables[0].map;
	walk.text.steps = tables[0].steps;
	walk.text.recent = recent;
	assume(has_text_at(&walk.text, pc));
	old = walk;

	verdict = step_in_text(&walk, pc);
	check(verdict <= AT_ROOT && has_only_stepped(&walk, old));
}
