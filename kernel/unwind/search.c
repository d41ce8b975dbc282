// SPDX-License-Identifier: GPL-2.0
/*
 * Find a rule straight from .eh_frame, for the time before there is a table.
 * It needs no set-up, and it gives the table's answer, but it reads the header
 * of every FDE twice.
 */
#include <linux/string.h>

#include "rule.h"
#include "verified.h"

/* Return how many FDEs touch that range. If any does, the last is in s->fde. */
static __always_inline unsigned int find_fdes(struct unwind_search *s, unsigned long start,
					      unsigned long size)
{
	struct unwind_fde *fde = &s->fde;
	unsigned int count = 0;
	u32 last = 0;

	memset(fde, 0, sizeof(*fde));
	fde->section = &s->section;
	while (unwind_cfi_next_fde(fde)) {
		if (unwind_text_has_fde(&s->text, fde) && fde->start < start + size &&
		    start < fde->start + fde->size) {
			last = fde->offset;
			count++;
		}
	}

	fde->next = last;
	unwind_cfi_next_fde(fde);
	return count;
}

static void lower_at(struct unwind_search *s, unsigned long offset)
{
	struct unwind_rows *rows = &s->rows;
	u32 until;

	/* Go on past @offset: a later error casts doubt on the whole FDE. */
	unwind_cfi_init_rows(rows, &s->fde);
	while (unwind_cfi_next_row(rows)) {
		if (rows->from <= offset && offset < rows->to)
			unwind_cfi_lower(rows, unwind_cfi_is_verified(&s->fde, offset, &until),
					 &s->rule);
	}
	if (rows->error)
		unwind_cfi_blank_rule(&s->rule, UNWIND_RULE_UNKNOWN);
}

/* A site that no FDE covers has the first row of one that starts right after it. */
static bool is_in_site_before_fde(struct unwind_search *s, unsigned long pc)
{
	for (size_t i = 0; UNWIND_PATCH_SITE_SIZE > 0 && i < s->section.nr_sites; i++) {
		unsigned long site = s->section.sites[i], end = site + UNWIND_PATCH_SITE_SIZE;

		if (site <= pc && pc < end && unwind_text_has(&s->text, site) &&
		    find_fdes(s, end, 1) && s->fde.start == end &&
		    find_fdes(s, site, UNWIND_PATCH_SITE_SIZE + s->fde.size) == 1)
			return true;
	}
	return false;
}

/* Set s->rule. The caller has set s->section and s->text, and @pc is in that. */
void unwind_cfi_search(struct unwind_search *s, unsigned long pc)
{
	unwind_cfi_blank_rule(&s->rule, UNWIND_RULE_NONE);
	pc &= -1UL << UNWIND_INSN_SHIFT;

	if (!find_fdes(s, pc, 1)) {
		if (is_in_site_before_fde(s, pc))
			lower_at(s, 0);
	} else if (find_fdes(s, s->fde.start, s->fde.size) == 1) {
		lower_at(s, pc - s->fde.start);
	} else {
		unwind_cfi_blank_rule(&s->rule, UNWIND_RULE_UNKNOWN);
	}
}
