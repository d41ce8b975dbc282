/* SPDX-License-Identifier: GPL-2.0 */
/* The text that the walk of a user stack keeps from one frame to the next. */
#ifndef _PROOF_CONTRACTS_USER_TEXT_H
#define _PROOF_CONTRACTS_USER_TEXT_H

#include "user_process.h"

/* Each address that the walk takes to be in @text is in the table's text. */
static bool can_keep(const struct ustack_text *text)
{
	unsigned long first = text->low - text->start;

	return !text->size || (has_text_at(text, text->low) &&
			       text->size <= size_of_text(text) - first);
}

/* As user_step.c proves it. */
enum ustack_verdict stub_step_in_text(struct ustack_walk *walk, unsigned long pc)
{
	check(has_text_at(&walk->text, pc));
	return any_user_step(walk);
}

#endif /* _PROOF_CONTRACTS_USER_TEXT_H */
