// SPDX-License-Identifier: GPL-2.0
/*
 * Find a rule straight from .eh_frame, for the time before there is a table.
 * It needs no memory and no set-up, and it gives the table's answer, but it
 * reads the header of every FDE twice.
 */
#include "rule.h"

/* Return how many FDEs touch @range, and in @last the offset of the last. */
static noinline unsigned int count_fdes(const struct unwind_section *section,
					const struct unwind_text *text,
					struct unwind_text range, u32 *last)
{
	unsigned int count = 0;

	for_each_fde(fde, section) {
		if (unwind_text_has_fde(text, &fde) &&
		    fde.start < range.start + range.size &&
		    range.start < fde.start + fde.size) {
			*last = fde.offset;
			count++;
		}
	}
	return count;
}

static noinline bool lower_at(const struct unwind_fde *fde, unsigned long pc,
			      struct unwind_rule *rule)
{
	unsigned long offset = pc - fde->start;
	struct unwind_rows rows;

	/* Go on past @pc: a later error casts doubt on the whole FDE. */
	unwind_cfi_init_rows(&rows, fde);
	while (unwind_cfi_next_row(&rows)) {
		if (rows.from <= offset && offset < rows.to)
			unwind_cfi_lower(&rows, rule);
	}
	return !rows.error;
}

/* @pc is in @text. */
void unwind_cfi_search(const struct unwind_section *section,
		       const struct unwind_text *text, unsigned long pc,
		       struct unwind_rule *rule)
{
	struct unwind_fde fde = { .section = section };
	struct unwind_text range = { pc, 1 };
	u32 unused;

	if (!count_fdes(section, text, range, &fde.next)) {
		unwind_cfi_blank_rule(rule, UNWIND_RULE_NONE);
		return;
	}

	unwind_cfi_next_fde(&fde);
	range = (struct unwind_text){ fde.start, fde.size };
	if (count_fdes(section, text, range, &unused) > 1 || !lower_at(&fde, pc, rule))
		unwind_cfi_blank_rule(rule, UNWIND_RULE_UNKNOWN);
}
