// SPDX-License-Identifier: GPL-2.0
/* The last pass: the rows as bits, as Documentation/core-api/unwind/table.rst has them. */
#include <linux/bsearch.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "draft.h"

static int by_rules(const void *a, const void *b)
{
	const struct draft_change *x = a, *y = b;

	return x->from != y->from ? x->from - y->from : x->to - y->to;
}

static int commonest_first(const void *a, const void *b)
{
	const struct draft_change *x = a, *y = b;

	if (x->from == y->from && x->count != y->count)
		return x->count > y->count ? -1 : 1;
	return by_rules(a, b);
}

/* A block names its first rule itself, so a change at its start needs no successor. */
static size_t list_changes(const struct draft *draft, struct draft_change *changes)
{
	unsigned long block_size = 1UL << draft->source->target->block_shift;
	size_t nr = 0;

	for (size_t i = 0; i < draft->nr_texts; i++) {
		const struct draft_row *rows = draft->texts[i].rows;

		for (size_t row = 1; row < draft->texts[i].nr_rows; row++) {
			if ((rows[row].start - rows[0].start) % block_size)
				changes[nr++] = (struct draft_change){ rows[row - 1].rule,
								       rows[row].rule };
		}
	}
	return nr;
}

bool unwind_draft_rank_changes(struct draft *draft)
{
	struct draft_change *changes = kvcalloc(draft->nr_rows + 1, sizeof(*changes), GFP_KERNEL);
	size_t nr_all, nr = 0;

	if (!changes)
		return false;

	nr_all = list_changes(draft, changes);
	sort(changes, nr_all, sizeof(*changes), by_rules, NULL);
	for (size_t i = 0; i < nr_all; i++) {
		if (!nr || by_rules(&changes[nr - 1], &changes[i]))
			changes[nr++] = changes[i];
		changes[nr - 1].count++;
	}

	sort(changes, nr, sizeof(*changes), commonest_first, NULL);
	for (size_t i = 1; i < nr; i++) {
		if (changes[i].from == changes[i - 1].from)
			changes[i].rank = changes[i - 1].rank + 1;
	}
	sort(changes, nr, sizeof(*changes), by_rules, NULL);

	draft->changes = changes;
	draft->nr_changes = nr;
	return true;
}

static void put_bits(struct draft_bits *bits, u32 value, unsigned int length)
{
	for (unsigned int i = 0; bits->data && i < length; i++)
		bits->data[(bits->count + i) / 8] |= (value >> i & 1) << (bits->count + i) % 8;
	bits->count += length;
}

static void put_number(struct draft_bits *bits, u32 number)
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
		struct draft_change key = { text->rows[*row].rule, text->rows[*row + 1].rule };
		const struct draft_change *change;

		change = bsearch(&key, draft->changes, draft->nr_changes, sizeof(key), by_rules);
		put_number(bits, ((draft_row_end(text, *row) - start) >> target->insn_shift) - 1);
		put_number(bits, change->rank);
	}
}
