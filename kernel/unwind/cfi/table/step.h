/* SPDX-License-Identifier: GPL-2.0 */
/* The step of a call's rule. The build needs this for tables, and the kernel for generated code. */
#ifndef _UNWIND_STEP_H
#define _UNWIND_STEP_H

#include <linux/unwind_arch.h>

#include "format.h"

#define UNWIND_NO_STEP	((struct unwind_step){ .kind = UNWIND_STEP_NONE })

/* If @bytes is a whole number of words from @low to @high, set @words to that. */
static inline bool unwind_to_words(int bytes, int word_size, int low, int high, int *words)
{
	*words = bytes / word_size;
	return bytes % word_size == 0 && *words >= low && *words <= high;
}

static inline bool unwind_is_slot(struct unwind_loc loc)
{
	return loc.how == UNWIND_AT && loc.base == UNWIND_BASE_CFA;
}

/* If @loc is a slot not far below the CFA, set @words to how far. */
static inline bool unwind_is_near_slot(struct unwind_loc loc, int word_size, int *words)
{
	return unwind_is_slot(loc) && unwind_to_words(-loc.offset, word_size, 1, 0xff, words);
}

static inline struct unwind_step unwind_call_step(const struct unwind_rule *rule, int word_size)
{
	struct unwind_loc cfa = rule->cfa, pc = rule->regs[UNWIND_REG_PC];
	struct unwind_loc fp = rule->regs[UNWIND_REG_FP];
	bool from_sp = cfa.base == UNWIND_REG_SP;
	int cfa_words, pc_words, fp_words = 0;
	enum unwind_step_kind kind;

	if (rule->kind != UNWIND_RULE_CALL || rule->flags ||
	    rule->regs[UNWIND_REG_SP].how != UNWIND_SAME ||
	    !unwind_to_words(cfa.offset, word_size, 0, 0xff, &cfa_words) ||
	    (fp.how != UNWIND_SAME && !unwind_is_near_slot(fp, word_size, &fp_words)))
		return UNWIND_NO_STEP;

	if (cfa.how == UNWIND_VALUE && from_sp && pc.how == UNWIND_VALUE &&
	    pc.base != UNWIND_BASE_CFA && !pc.offset)
		return (struct unwind_step){ cfa_words, pc.base, fp_words, UNWIND_STEP_LEAF };

	if (cfa.how == UNWIND_VALUE && from_sp)
		kind = UNWIND_STEP_SP;
	else if (cfa.how == UNWIND_VALUE && cfa.base == UNWIND_REG_FP)
		kind = UNWIND_STEP_FP;
	else if (cfa.how == UNWIND_AT_PLUS && from_sp)
		kind = UNWIND_STEP_SAVED_SP;
	else
		return UNWIND_NO_STEP;

	/* The fast stepper counts on SP to rise past the return address. */
	if (!unwind_is_near_slot(pc, word_size, &pc_words) ||
	    (kind == UNWIND_STEP_SP && pc_words > cfa_words))
		return UNWIND_NO_STEP;
	return (struct unwind_step) {
		cfa_words, pc_words, fp_words, kind, .rise = kind == UNWIND_STEP_SP ? cfa_words : 0,
	};
}

#endif /* _UNWIND_STEP_H */
