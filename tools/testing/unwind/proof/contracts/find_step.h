/* SPDX-License-Identifier: GPL-2.0 */
/* The fast stepper's lookups, as find_step.c proves them. This needs the types of fast.c. */
#ifndef _PROOF_CONTRACTS_FIND_STEP_H
#define _PROOF_CONTRACTS_FIND_STEP_H

/* The text and the step that the last lookup left. A caller must use no others. */
static struct mapped_text last_text;
static struct unwind_step last_step;
static struct unwind_table some_header;

static bool is_last_text(const struct mapped_text *text)
{
	return same(*text, last_text) && text->region.table == &some_header;
}

static const struct unwind_step *any_lookup(struct mapped_text *text)
{
	scramble(last_text);
	last_text.region.table = &some_header;
	*text = last_text;
	if (any_bool())
		return NULL;
	scramble(last_step);
	return &last_step;
}

const struct unwind_step *stub_first_step(const struct unwind_frame_info *frame,
					  struct mapped_text *text)
{
	check(can_step(frame));
	return any_lookup(text);
}

const struct unwind_step *stub_step_elsewhere(struct mapped_text *text, unsigned long pc,
					      unsigned long sp)
{
	check(is_last_text(text));
	return any_lookup(text);
}

const struct unwind_step *stub_find_step(const struct mapped_text *text, unsigned long offset)
{
	check(is_last_text(text) && offset < text->size);
	scramble(last_step);
	return &last_step;
}

#endif /* _PROOF_CONTRACTS_FIND_STEP_H */
