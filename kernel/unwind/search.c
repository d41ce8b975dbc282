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

/* Return the start of the patchable function entry that holds @pc, or 0. */
static unsigned long find_site(const struct unwind_section *section, unsigned long pc)
{
	for (size_t i = 0; UNWIND_PATCH_SITE_SIZE && i < section->nr_sites; i++) {
		if (section->sites[i] <= pc && pc < section->sites[i] + UNWIND_PATCH_SITE_SIZE)
			return section->sites[i];
	}
	return 0;
}

/* A site that no FDE covers has the first row of one that starts right after it. */
static noinline void search_after_site(const struct unwind_section *section,
				       const struct unwind_text *text, unsigned long site,
				       struct unwind_rule *rule)
{
	struct unwind_text range = { site + UNWIND_PATCH_SITE_SIZE, 1 };
	struct unwind_fde fde = { .section = section };
	u32 unused;

	if (!unwind_text_has(text, site) || !count_fdes(section, text, range, &fde.next))
		return;

	unwind_cfi_next_fde(&fde);
	if (fde.start != range.start)
		return;

	range = (struct unwind_text){ site, UNWIND_PATCH_SITE_SIZE + fde.size };
	if (count_fdes(section, text, range, &unused) == 1 && !lower_at(&fde, fde.start, rule))
		unwind_cfi_blank_rule(rule, UNWIND_RULE_UNKNOWN);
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
		search_after_site(section, text, find_site(section, pc), rule);
		return;
	}

	unwind_cfi_next_fde(&fde);
	range = (struct unwind_text){ fde.start, fde.size };
	if (count_fdes(section, text, range, &unused) > 1 || !lower_at(&fde, pc, rule))
		unwind_cfi_blank_rule(rule, UNWIND_RULE_UNKNOWN);
}
