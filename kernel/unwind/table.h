/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table: the rule for every instruction of one range of text.
 *
 * The text is cut into blocks. The index gives the last row of each, and a
 * lookup scans back from there to the row that covers the PC. A block's first
 * row is at offset 0, which ends the scan; a run of blocks with one rule shares
 * that row.
 *
 * A row is 16 bits: an offset in its block, above a code. A short code is the
 * number of a rule. Rules are numbered as they turn up, so the common ones are
 * short. Any other code has the high bits of the number, and the low bits are in
 * an extra row before it, at the same offset.
 *
 * A table is one piece of memory without pointers, so it can be copied. Tables
 * that are built together lie one after the other, and share their rules.
 */
#ifndef _UNWIND_TABLE_H
#define _UNWIND_TABLE_H

#include <linux/kernel.h>
#include <linux/sizes.h>

#include "rule.h"

/* The more there may be, the fewer codes are left to be short. */
#define UNWIND_MAX_RULES	16384

#define UNWIND_BLOCK_SIZE	((u32)BIT(UNWIND_BLOCK_SHIFT))
#define UNWIND_CODE_BITS	(16 - (UNWIND_BLOCK_SHIFT - UNWIND_INSN_SHIFT))
#define UNWIND_CODE_MASK	((1U << UNWIND_CODE_BITS) - 1)
#define UNWIND_SHORT_CODES	((1U << UNWIND_CODE_BITS) - (UNWIND_MAX_RULES >> UNWIND_CODE_BITS))

/* In the index: the block may have a call that is made without a frame record. */
#define UNWIND_UNFRAMED		(UNWIND_FRAME_RECORDS ? (u32)BIT(31) : 0)

/* A rule's number is its offset in these units: one, unless it has expressions. */
#define UNWIND_RULE_UNIT	offsetof(struct unwind_rule, expr)

#define UNWIND_MAX_TEXT		SZ_1G

struct unwind_table {
	struct unwind_text text;
	u32 bytes;		/* up to the end of the rules */
	u32 next;		/* the offset of another table, or 0 */
	u32 nr_rows, rows_offset;
	u32 nr_rules, plain_offset, rules_offset;
	u32 last_rule;		/* the highest number */
	unsigned long zero;	/* ends a scan that damaged rows do not */
	u32 index[];
	/*
	 * Then the rows, a struct unwind_plain for each number, and the rules.
	 * Rule 0 is UNWIND_RULE_NONE.
	 */
};

#define UNWIND_MAX_NAMED	8

struct unwind_report {
	unsigned int nr_rows, nr_bad;
	struct {
		u32 offset;
		enum unwind_error error;
	} named[UNWIND_MAX_NAMED];
};

size_t unwind_cfi_work_size(const struct unwind_section *section,
			    const struct unwind_text *texts, int nr_texts);
struct unwind_table *unwind_cfi_build(const struct unwind_section *section,
				      const struct unwind_text *texts, int nr_texts, void *work,
				      struct unwind_report *report);

/* Does each part that the header names lie within table->bytes? */
static inline bool unwind_table_fits(const struct unwind_table *table)
{
	u64 last = table->last_rule;

	return table->text.size <= UNWIND_MAX_TEXT && !table->zero &&
	       (table->plain_offset | table->rules_offset) % sizeof(long) == 0 &&
	       sizeof(*table) + DIV_ROUND_UP(table->text.size, UNWIND_BLOCK_SIZE) * sizeof(u32) ==
	       table->rows_offset &&
	       table->rows_offset + (u64)table->nr_rows * sizeof(u16) <= table->plain_offset &&
	       table->plain_offset + (last + 1) * sizeof(struct unwind_plain) <=
	       table->rules_offset &&
	       table->rules_offset + last * UNWIND_RULE_UNIT + sizeof(struct unwind_rule) <=
	       table->bytes;
}

/* A header, unpacked so that a loop can keep it in registers. */
struct unwind_table_view {
	const struct unwind_table *table;
	const u32 *index;
	const u16 *rows;
	unsigned long nr_rows, nr_short;
};

static __always_inline struct unwind_table_view unwind_table_view(const struct unwind_table *table)
{
	struct unwind_table_view view = {
		.table = table,
		.index = table->index,
		.rows = (void *)table + table->rows_offset,
		.nr_rows = table->nr_rows,
		.nr_short = min_t(u32, table->last_rule + 1, UNWIND_SHORT_CODES),
	};

	/* Or GCC works each of them out again in every round of the loop. */
	OPTIMIZER_HIDE_VAR(view.index);
	OPTIMIZER_HIDE_VAR(view.rows);
	OPTIMIZER_HIDE_VAR(view.nr_rows);
	OPTIMIZER_HIDE_VAR(view.nr_short);
	return view;
}

/* The number of the rule at @offset, which is in the text. Damage cannot lead outside the table. */
static __always_inline unsigned long unwind_table_number(const struct unwind_table_view *view,
							 unsigned long offset)
{
	unsigned long last = view->index[offset / UNWIND_BLOCK_SIZE] & ~UNWIND_UNFRAMED;
	u16 key = offset << (16 - UNWIND_BLOCK_SHIFT) | UNWIND_CODE_MASK;
	const u16 *row = view->rows + last;
	unsigned long number;

	if (unlikely(last >= view->nr_rows))
		return 0;
	while (*row > key)
		row--;

	number = READ_ONCE(*row) & UNWIND_CODE_MASK;
	if (likely(number < view->nr_short))
		return number;

	/* A short code that gets here wraps, and is too high. */
	number = (number - UNWIND_SHORT_CODES) << UNWIND_CODE_BITS | (row[-1] & UNWIND_CODE_MASK);
	return number <= view->table->last_rule ? number : 0;
}

static inline const struct unwind_rule *
unwind_table_rule(const struct unwind_table *table, unsigned long number)
{
	return (void *)table + table->rules_offset + number * UNWIND_RULE_UNIT;
}

/* @pc is in table->text. */
static inline const struct unwind_rule *
unwind_table_lookup(const struct unwind_table *table, unsigned long pc)
{
	struct unwind_table_view view = unwind_table_view(table);

	return unwind_table_rule(table, unwind_table_number(&view, pc - table->text.start));
}

#endif /* _UNWIND_TABLE_H */
