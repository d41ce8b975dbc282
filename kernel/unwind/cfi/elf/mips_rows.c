// SPDX-License-Identifier: GPL-2.0
/*
 * Write the CFI for the code from one record of .pdr up to the next. That is mostly one function.
 * But the start files have no records, and the linker drops some of those of C++.
 */
#include <linux/bitops.h>

#include "mips.h"

/* No instruction is visited more often than this, on average. */
#define MAX_VISITS	4

static struct ustack_row to_row(const struct mips_state *state)
{
	bool by_fp = state->fp != MIPS_UNKNOWN;
	struct ustack_row row = {
		by_fp ? state->fp : state->sp, state->ra_slot, state->fp_slot,
		by_fp ? MIPS_FP : MIPS_SP, MIPS_RA, state->fp_is_lost,
	};

	if (!state->is_reached || (!by_fp && state->sp == MIPS_UNKNOWN) ||
	    (!state->ra_slot && !state->ra_regs))
		return (struct ustack_row){ .cfa_column = USTACK_NO_COLUMN, .ra_column = MIPS_RA };
	if (state->ra_regs)
		row.ra_column = __fls(state->ra_regs);
	return row;
}

static bool is_alike(const struct mips_state *a, const struct mips_state *b)
{
	return a->sp == b->sp && a->fp == b->fp && a->ra_slot == b->ra_slot &&
	       a->fp_slot == b->fp_slot && a->ra_regs == b->ra_regs &&
	       a->fp_is_lost == b->fp_is_lost && a->is_reached == b->is_reached;
}

static void add_rows(struct ustack_cfi *cfi, unsigned long start, const struct mips_state *states,
		     const struct mips_findings *found)
{
	u32 sure_end = found->sure_end ?: found->end;

	ustack_cfi_begin(cfi, start, 4 * found->end);
	for (u32 nth = 0; nth < found->end; nth++) {
		struct ustack_row row;

		if (nth && nth != sure_end && is_alike(&states[nth - 1], &states[nth]))
			continue;
		row = to_row(&states[nth]);
		row.is_guess = nth >= sure_end;
		ustack_cfi_add_row(cfi, start + 4 * nth, &row);
	}
}

static void add_one_row(struct ustack_cfi *cfi, unsigned long start, u32 nr, struct ustack_row row)
{
	ustack_cfi_begin(cfi, start, 4 * nr);
	ustack_cfi_add_row(cfi, start, &row);
}

/* Undo the last analysis, whose findings are in @found, and count it. */
static void clear(struct mips_analysis *analysis, const struct mips_findings *found)
{
	memset(analysis->states, 0, found->end * sizeof(*analysis->states));
	analysis->nr_visits += found->end;
}

/* A thread's first function calls another, and has no way back. */
static bool is_root(const struct mips_analysis *analysis, const struct mips_function *function,
		    const struct mips_findings *found)
{
	if (function->record ? function->record->ra_slot : function->start != analysis->elf->entry)
		return false;
	return found->has_call && !found->saves_ra && !found->can_leave;
}

/* Return how many instructions the function has. */
static u32 describe(struct mips_analysis *analysis, struct mips_function function,
		    struct ustack_cfi *cfi)
{
	const struct mips_frame *record = function.record;
	struct mips_findings found;
	bool root;

	ustack_mips_follow(analysis, &function, MIPS_RA, &found);
	root = is_root(analysis, &function, &found);
	if (found.failed && found.real_end) {
		function.nr = found.real_end;
		clear(analysis, &found);
		ustack_mips_follow(analysis, &function, MIPS_RA, &found);
	} else if (found.failed && record && !root && !found.saves_ra) {
		/* A stub calls the lazy binder with its own caller in $15. */
		clear(analysis, &found);
		ustack_mips_follow(analysis, &function, MIPS_T7, &found);
	}

	if (!found.failed) {
		add_rows(cfi, function.start, analysis->states, &found);
	} else if (root) {
		add_one_row(cfi, function.start, found.end, (struct ustack_row) {
			.cfa_column = MIPS_SP, .ra_column = USTACK_NO_COLUMN,
		});
	} else if (record && record->ra_slot) {
		add_one_row(cfi, function.start, found.end, (struct ustack_row) {
			record->size, record->ra_slot, record->fp_slot, record->base,
			.is_guess = true,
		});
	}
	clear(analysis, &found);
	return found.end;
}

/* analysis->code has the @nr instructions from @start, and each array has room for them. */
void ustack_mips_describe(struct mips_analysis *analysis, unsigned long start, u32 nr,
			  const struct mips_frame *record, struct ustack_cfi *cfi)
{
	analysis->nr_visits = 0;
	for (u32 nth = 0; nth < nr && analysis->nr_visits <= MAX_VISITS * nr;) {
		struct mips_function function = {
			&analysis->code[nth], nr - nth, start + 4 * nth, start, nth ? NULL : record,
		};

		nth += nth && !analysis->code[nth] ? 1 : describe(analysis, function, cfi);
	}
}
