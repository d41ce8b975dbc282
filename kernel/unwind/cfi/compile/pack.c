// SPDX-License-Identifier: GPL-2.0
/* The last pass: the rows as bits, as Documentation/core-api/unwind/table.rst has them. */
#include <linux/bits.h>
#include <linux/bsearch.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/sort.h>

#include "draft.h"

static int by_successor(const void *a, const void *b)
{
	const struct draft_change *x = a, *y = b;

	return x->to - y->to;
}

static int commonest_first(const void *a, const void *b)
{
	const struct draft_change *x = a, *y = b;

	if (x->count != y->count)
		return x->count > y->count ? -1 : 1;
	return by_successor(a, b);
}

/*
 * For each change of rule, advance the place of the rule before it, and put the rule after it
 * there if there are @successors. A block names its first rule itself, so a change at its
 * start does not count.
 */
static void deal_out(const struct draft *draft, u32 *places, u16 *successors)
{
	unsigned long block_size = 1UL << draft->source->target->block_shift;

	for (size_t i = 0; i < draft->nr_texts; i++) {
		const struct draft_row *rows = draft->texts[i].rows;

		for (size_t row = 1; row < draft->texts[i].nr_rows; row++) {
			u32 *place = &places[rows[row - 1].rule];

			cond_resched();
			if (!((rows[row].start - rows[0].start) % block_size))
				continue;
			if (successors)
				successors[*place] = rows[row].rule;
			++*place;
		}
	}
}

/* Add the changes from one rule. @counts has a zero for each rule, and is left so. */
static void add_changes(struct draft *draft, const u16 *successors, size_t nr_all, u32 *counts)
{
	struct draft_change *changes = &draft->changes[draft->nr_changes];
	u32 nr = 0;

	for (size_t i = 0; i < nr_all; i++) {
		cond_resched();
		if (!counts[successors[i]]++)
			changes[nr++].to = successors[i];
	}
	for (u32 i = 0; i < nr; i++) {
		changes[i].count = counts[changes[i].to];
		counts[changes[i].to] = 0;
	}

	sort(changes, nr, sizeof(*changes), commonest_first, NULL);
	for (u32 i = 0; i < nr; i++)
		changes[i].rank = i;
	sort(changes, nr, sizeof(*changes), by_successor, NULL);
	draft->nr_changes += nr;
}

/* Group the successors by the rule before them, with a counting sort, and rank each group. */
static void rank(struct draft *draft, u32 *places, u16 *successors, u32 *counts)
{
	deal_out(draft, places + 1, NULL);
	for (u32 rule = 0; rule < draft->rules.nr; rule++)
		places[rule + 1] += places[rule];
	deal_out(draft, places, successors);

	for (u32 rule = 0, start = 0; rule < draft->rules.nr; start = places[rule++]) {
		cond_resched();
		add_changes(draft, &successors[start], places[rule] - start, counts);
		draft->first_changes[rule + 1] = draft->nr_changes;
	}
}

bool unwind_draft_rank_changes(struct draft *draft)
{
	u16 *successors = draft_alloc(draft, draft->nr_rows + 1, sizeof(*successors));
	u32 *places = draft_alloc(draft, draft->rules.nr + 1, sizeof(*places));
	u32 *counts = draft_alloc(draft, draft->rules.nr, sizeof(*counts));
	bool ok;

	draft->changes = draft_alloc(draft, draft->nr_rows + 1, sizeof(*draft->changes));
	draft->first_changes = draft_alloc(draft, draft->rules.nr + 1, sizeof(u32));
	ok = successors && places && counts && draft->changes && draft->first_changes;
	if (ok)
		rank(draft, places, successors, counts);

	kvfree(counts);
	kvfree(places);
	kvfree(successors);
	return ok;
}

static inline void put_bits(struct draft_bits *bits, u32 value, unsigned int length)
{
	if (bits->data) {
		u8 *byte = &bits->data[bits->count / 8];

		for (u32 rest = value % BIT(length) << bits->count % 8; rest; rest >>= 8)
			*byte++ |= rest;
	}
	bits->count += length;
}

static inline void put_number(struct draft_bits *bits, u32 number)
{
	unsigned int zeros = ilog2(number + 1);

	put_bits(bits, 1U << zeros, zeros + 1);
	put_bits(bits, number + 1, zeros);
}

static void put_strays(const struct draft *draft, unsigned long start, unsigned long end,
		       struct draft_bits *bits)
{
	for (; bits->nr_strays < draft->nr_strays; bits->nr_strays++) {
		const struct draft_stray *stray = &draft->strays[bits->nr_strays];

		if (stray->pc >= end)
			break;
		put_bits(bits, 1, 1);
		put_bits(bits, stray->pc - start, UNWIND_MAX_BLOCK_SHIFT);
		put_bits(bits, stray->step, 8);
	}
	put_bits(bits, 0, 1);
}

/* Add the block at @start. *@row is a row of @text that does not start after that. */
void unwind_draft_pack_block(const struct draft *draft, const struct draft_text *text,
			     unsigned long start, size_t *row, struct draft_bits *bits)
{
	const struct unwind_target *target = draft->source->target;
	unsigned long end = start + min(text->range.end - start, 1UL << target->block_shift);

	put_strays(draft, start, end, bits);
	while (draft_row_end(text, *row) <= start)
		++*row;
	put_number(bits, text->rows[*row].rule);

	for (; draft_row_end(text, *row) < end; start = text->rows[++*row].start) {
		const u32 *first = &draft->first_changes[text->rows[*row].rule];
		struct draft_change key = { text->rows[*row + 1].rule };
		const struct draft_change *change;

		change = bsearch(&key, &draft->changes[first[0]], first[1] - first[0], sizeof(key),
				 by_successor);
		put_number(bits, ((draft_row_end(text, *row) - start) >> target->insn_shift) - 1);
		put_number(bits, change->rank);
	}
}
