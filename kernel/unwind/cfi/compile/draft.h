/* SPDX-License-Identifier: GPL-2.0 */
/* A table in the making. Each pass of the compiler fills in its own part. */
#ifndef _UNWIND_DRAFT_H
#define _UNWIND_DRAFT_H

#include <linux/kernel.h>

#include "compile.h"
#include "set.h"

/* The numbers of the rules that every table has. */
#define UNWIND_NUMBER_NONE	0
#define UNWIND_NUMBER_UNKNOWN	1
#define UNWIND_NUMBER_JUMP	2

/* A rule holds from here up to the start of the next row. */
struct draft_row {
	unsigned long start;
	u32 rule;
};

/* What will be a struct unwind_text. Its first row starts with it, and its last ends with it. */
struct draft_text {
	const struct unwind_code *code;
	struct unwind_range range;
	size_t first_row, nr_rows;
	const struct draft_row *rows;
	const u16 *map;
};

static inline size_t draft_nr_granules(const struct draft_text *text)
{
	return DIV_ROUND_UP(text->range.end - text->range.start, UNWIND_GRANULE_SIZE);
}

static inline unsigned long draft_row_end(const struct draft_text *text, size_t row)
{
	return row + 1 < text->nr_rows ? text->rows[row + 1].start : text->range.end;
}

/* A call that has a step, but is not in its granule's run. */
struct draft_stray {
	unsigned long pc;	/* that its return address is looked up at */
	u8 step;
};

/* Rule @to follows a certain other one in @count places. */
struct draft_change {
	u16 to;
	u16 rank;		/* among the changes from the same rule, commonest first */
	u32 count;
};

struct draft {
	const struct unwind_source *source;

	/* collect.c */
	struct unwind_set rules;	/* of struct unwind_lowered */
	struct unwind_set locs;		/* of struct unwind_packed_loc */
	struct draft_row *rows;
	struct draft_text *texts;
	size_t nr_rows, nr_texts;
	size_t max_rows;

	/* steps.c */
	struct unwind_step steps[UNWIND_MAX_STEPS];
	u32 nr_steps;
	s8 saved_at[UNWIND_MAX_REGS];
	u8 *rule_steps;			/* the number of each rule's step */

	/* map.c */
	u16 *maps;			/* of all texts */
	struct draft_stray *strays;	/* in order */
	size_t nr_strays;

	/* pack.c */
	struct draft_change *changes;	/* sorted by the rule before, and then by to */
	size_t nr_changes;
	u32 *first_changes;		/* where those from each rule begin, and one more */
};

static inline void *draft_alloc(const struct draft *draft, size_t nr, size_t size)
{
	return unwind_alloc(draft->source->budget, nr, size);
}

/* The passes return false if memory or the budget runs out. */

/* collect.c */
bool unwind_draft_collect(struct draft *draft);
int unwind_draft_locs(struct draft *draft, const struct unwind_rule *rule, u16 *numbers);

/* steps.c */
bool unwind_draft_choose_steps(struct draft *draft);

/* map.c */
bool unwind_draft_map(struct draft *draft);

/* pack.c */
struct draft_bits {
	u8 *data;		/* zeroed, or NULL just to count */
	u64 count;
	size_t nr_strays;	/* that have been added */
};

bool unwind_draft_rank_changes(struct draft *draft);
void unwind_draft_pack_block(const struct draft *draft, const struct draft_text *text,
			     unsigned long start, size_t *row, struct draft_bits *bits);

#endif /* _UNWIND_DRAFT_H */
