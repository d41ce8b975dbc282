/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_RULE_H
#define _UNWIND_RULE_H

#include <linux/unwind_arch.h>

#include "eh_frame.h"

/* A range of text. An FDE belongs to it only if it lies wholly inside. */
struct unwind_text {
	unsigned long start, size;
};

static inline bool unwind_text_has(const struct unwind_text *text, unsigned long pc)
{
	return pc - text->start < text->size;
}

/* An empty FDE belongs nowhere, so it cannot hide a real one. */
static inline bool unwind_text_has_fde(const struct unwind_text *text,
				       const struct unwind_fde *fde)
{
	return !fde->error && fde->size && unwind_text_has(text, fde->start) &&
	       fde->size <= text->start + text->size - fde->start;
}

static inline size_t unwind_rule_size(const struct unwind_rule *rule)
{
	return offsetof(struct unwind_rule, expr) + rule->expr_size;
}

/*
 * The rule of an ordinary, verified call, cut down to what a trace needs:
 *
 *	CFA = (from_fp ? FP : SP) + cfa
 *	SP = CFA, PC = *(CFA + pc), FP = fp ? *(CFA + fp) : FP
 *
 * The offsets are in words. For any other rule it is all zero, which does not
 * move SP.
 */
struct unwind_plain {
	s16 cfa, pc, fp;
	u16 from_fp;
};

struct unwind_plain unwind_cfi_plain(const struct unwind_rule *rule);
void unwind_cfi_blank_rule(struct unwind_rule *rule, enum unwind_rule_kind kind);
void unwind_cfi_lower(const struct unwind_rows *rows, bool verified, struct unwind_rule *rule);

/* What a search needs is too much for the stack. */
struct unwind_search {
	struct unwind_section section;
	struct unwind_text text;
	struct unwind_rule rule;
/* private: */
	struct unwind_fde fde;
	struct unwind_rows rows;
};

void unwind_cfi_search(struct unwind_search *search, unsigned long pc);

#endif /* _UNWIND_RULE_H */
