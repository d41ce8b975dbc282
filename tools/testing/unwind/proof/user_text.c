// SPDX-License-Identifier: GPL-2.0
/*
 * For any PC and any mapping of a file, a walk that enters a new text looks up only addresses
 * that the text has. If there is no text, it steps without one.
 */
#include "model/prover.h"

#include "contracts/user_text.h"

#include <kernel/unwind/cfi/user/step.c>

void prove(void)
{
	struct ustack_walk walk = any_user_walk(), old = walk;
	unsigned int verdict;

	assume(can_keep(&walk.text));

	verdict = step_in_new_text(&walk, any(unsigned long));
	old.text = walk.text;
	check(verdict <= AT_ROOT && has_only_stepped(&walk, old));
	check(can_keep(&walk.text));
}
