// SPDX-License-Identifier: GPL-2.0
/* Run the compiler's passes, and write what they have drafted in the target's byte order. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "draft.h"

/* The table is written twice: first with no data, only to learn its size. */
struct writer {
	struct draft *draft;
	u8 *data;
	u64 size;
};

static void put(const struct writer *w, u64 offset, u64 value, size_t size)
{
	bool big_endian = w->draft->source->target->big_endian;

	for (size_t i = 0; w->data && i < size; i++)
		w->data[offset + (big_endian ? size - 1 - i : i)] = value >> 8 * i;
}

/* Set a member of the structure that is at @offset in the table. */
#define PUT(w, offset, type, member, value) \
	put(w, (offset) + offsetof(type, member), value, sizeof(((type *)0)->member))
#define PUT_HEADER(w, member, value)	PUT(w, 0, struct unwind_table, member, value)

/* Make room for an array, and return its offset. */
static u64 reserve(struct writer *w, u64 count, size_t item_size)
{
	u64 offset = w->size;

	w->size += round_up(count * item_size, sizeof(u64));
	return offset;
}

/* The same for one that the header refers to. @part is the offset of that reference. */
static u64 reserve_part(struct writer *w, size_t part, u64 count, size_t item_size)
{
	PUT(w, part, struct unwind_part, offset, w->size);
	PUT(w, part, struct unwind_part, count, count);
	return reserve(w, count, item_size);
}

#define PART(member)	offsetof(struct unwind_table, member)

static u64 write_map(struct writer *w, const struct draft_text *text)
{
	u64 map = reserve(w, draft_nr_granules(text), sizeof(u16));

	for (size_t i = 0; i < draft_nr_granules(text); i++)
		put(w, map + i * sizeof(u16), text->map[i], sizeof(u16));
	return map;
}

static u64 write_blocks(struct writer *w, const struct draft_text *text, struct draft_bits *bits)
{
	unsigned long block_size = 1UL << w->draft->source->target->block_shift;
	size_t nr = DIV_ROUND_UP(text->range.end - text->range.start, block_size), row = 0;
	u64 blocks = reserve(w, nr + 1, sizeof(u32));

	for (size_t i = 0; i < nr; i++) {
		cond_resched();
		unwind_draft_pack_block(w->draft, text, text->range.start + i * block_size, &row,
					bits);
		put(w, blocks + (i + 1) * sizeof(u32), bits->count, sizeof(u32));
	}
	return blocks;
}

static void write_texts(struct writer *w, struct draft_bits *bits)
{
	const struct draft *draft = w->draft;
	u64 at = sizeof(struct unwind_table);
	size_t nr_rows = 0;

	for (size_t i = 0; i < draft->nr_texts; i++, at += sizeof(struct unwind_text)) {
		const struct draft_text *text = &draft->texts[i];
		long start = text->range.start - text->code->origin;
		u64 first_bit = bits->count;
		u64 map = write_map(w, text);
		u64 blocks = write_blocks(w, text, bits);

		put(w, blocks, first_bit, sizeof(u32));
		PUT(w, at, struct unwind_text, start, start);
		PUT(w, at, struct unwind_text, size, text->range.end - text->range.start);
		PUT(w, at, struct unwind_text, section, text->code->section);
		PUT(w, at, struct unwind_text, map, map);
		PUT(w, at, struct unwind_text, blocks, blocks);
		nr_rows += text->nr_rows;
	}
	PUT_HEADER(w, nr_texts, draft->nr_texts);
	PUT_HEADER(w, nr_rows, nr_rows);
}

/* The lists come right after the rules. */
static void write_rules(struct writer *w)
{
	struct draft *draft = w->draft;
	const struct draft_change *change = draft->changes, *end;
	u64 at = reserve_part(w, PART(rules), draft->rules.nr, sizeof(struct unwind_packed_rule));
	u64 lists = w->size, nr_items = 0, successors;

	for (u32 number = 0; number < draft->rules.nr; number++) {
		const struct unwind_lowered *lowered = unwind_set_item(&draft->rules, number);
		const struct unwind_rule *rule = &lowered->rule;
		u16 locs[UNWIND_NR_REGS + 1];
		int nr_locs = unwind_draft_locs(draft, rule, locs);

		PUT(w, at, struct unwind_packed_rule, list, nr_items);
		PUT(w, at, struct unwind_packed_rule, nr_locs, nr_locs);
		PUT(w, at, struct unwind_packed_rule, expr_size, rule->expr_size);
		PUT(w, at, struct unwind_packed_rule, kind_and_flags,
		    rule->flags << UNWIND_RULE_FLAGS_SHIFT | rule->kind);
		PUT(w, at, struct unwind_packed_rule, step, draft->rule_steps[number]);
		at += sizeof(struct unwind_packed_rule);

		for (int i = 0; i < nr_locs; i++)
			put(w, lists + nr_items++ * sizeof(u16), locs[i], sizeof(u16));
		for (int i = 0; i < rule->expr_size; i++)
			put(w, lists + nr_items * sizeof(u16) + i, lowered->expr[i], 1);
		nr_items += DIV_ROUND_UP(rule->expr_size, sizeof(u16));

		successors = lists + nr_items * sizeof(u16);
		end = &draft->changes[draft->first_changes[number + 1]];
		for (; change < end; change++, nr_items++)
			put(w, successors + change->rank * sizeof(u16), change->to, sizeof(u16));
	}
	reserve_part(w, PART(lists), nr_items, sizeof(u16));
}

static void write_locs(struct writer *w)
{
	const struct unwind_set *locs = &w->draft->locs;
	u64 at = reserve_part(w, PART(locs), locs->nr, sizeof(struct unwind_packed_loc));

	for (u32 number = 0; number < locs->nr; number++) {
		const struct unwind_packed_loc *loc = unwind_set_item(locs, number);

		PUT(w, at, struct unwind_packed_loc, offset, loc->offset);
		PUT(w, at, struct unwind_packed_loc, how, loc->how);
		PUT(w, at, struct unwind_packed_loc, base, loc->base);
		PUT(w, at, struct unwind_packed_loc, reg, loc->reg);
		at += sizeof(*loc);
	}
}

/* Write all but the header. The rows come last, at @rows if that is known yet. */
static u64 write_parts(struct writer *w, u64 rows)
{
	struct draft_bits bits = { w->data ? w->data + rows : NULL };
	const struct draft *draft = w->draft;
	u64 steps;

	w->size = sizeof(struct unwind_table);
	reserve(w, draft->nr_texts, sizeof(struct unwind_text));
	steps = reserve(w, draft->nr_steps, sizeof(struct unwind_step));
	PUT_HEADER(w, steps, steps);
	if (w->data)
		memcpy(w->data + steps, draft->steps, draft->nr_steps * sizeof(struct unwind_step));

	write_texts(w, &bits);
	write_rules(w);
	write_locs(w);
	rows = reserve_part(w, PART(rows), DIV_ROUND_UP(bits.count, 8), 1);
	reserve(w, 1, sizeof(u64));

	/* The kernel does not check the number of a step. */
	w->size = max(w->size, steps + sizeof(draft->steps));
	return rows;
}

/* Add @data to a checksum, as the target's kernel will: by 64-bit words, and then by bytes. */
u64 unwind_cfi_checksum(const struct unwind_target *target, u64 sum, const void *data, size_t size)
{
	struct unwind_reader r = { data, data + size, target->big_endian };

	sum = unwind_checksum_word(sum, size);
	while (reader_left(&r)) {
		sum = unwind_checksum_word(sum, reader_unsigned(&r, reader_left(&r) < 8 ? 1 : 8));
		cond_resched();
	}
	return sum;
}

static void write_header(struct writer *w)
{
	const struct unwind_source *source = w->draft->source;
	const struct unwind_target *target = source->target;
	const size_t summed = UNWIND_CHECKSUM_START;
	struct unwind_table *table = (void *)w->data;
	u32 nr_bad = source->nr_bad_records;

	for (size_t i = 0; i < source->nr_functions; i++)
		nr_bad += !!source->functions[i].error;

	PUT_HEADER(w, magic, UNWIND_TABLE_MAGIC);
	PUT_HEADER(w, version, UNWIND_TABLE_VERSION);
	PUT_HEADER(w, code_checksum, source->code_checksum);
	PUT_HEADER(w, size, w->size);
	PUT_HEADER(w, nr_bad_records, nr_bad);

	/* Bytes have no order. */
	table->word_size = target->word_size;
	table->insn_shift = target->insn_shift;
	table->block_shift = target->block_shift;
	table->nr_regs = target->columns.nr;
	for (int reg = 0; reg < table->nr_regs; reg++)
		table->columns[reg] = target->columns.numbers[reg];
	memcpy(table->saved_at, w->draft->saved_at, sizeof(w->draft->saved_at));

	PUT_HEADER(w, checksum, unwind_cfi_checksum(target, 0, w->data + summed, w->size - summed));
}

static struct unwind_table *write_table(struct draft *draft, size_t *size)
{
	struct writer w = { draft };
	u64 rows = write_parts(&w, 0);

	w.data = w.size <= UNWIND_MAX_TABLE ? draft_alloc(draft, w.size, 1) : NULL;
	if (!w.data)
		return NULL;

	write_parts(&w, rows);
	write_header(&w);
	*size = w.size;
	return (struct unwind_table *)w.data;
}

/*
 * Return a table of *@size bytes for kvfree(), or NULL if memory or the budget runs out.
 * A bad FDE costs only its own code. The same source always gives the same bytes.
 */
struct unwind_table *unwind_cfi_compile(const struct unwind_source *source, size_t *size)
{
	struct draft *draft = unwind_alloc(source->budget, 1, sizeof(*draft));
	struct unwind_table *table = NULL;

	if (!draft)
		return NULL;

	draft->source = source;
	if (unwind_draft_collect(draft) && unwind_draft_choose_steps(draft) &&
	    unwind_draft_map(draft) && unwind_draft_rank_changes(draft))
		table = write_table(draft, size);

	unwind_set_free(&draft->rules);
	unwind_set_free(&draft->locs);
	kvfree(draft->rows);
	kvfree(draft->texts);
	kvfree(draft->rule_steps);
	kvfree(draft->maps);
	kvfree(draft->strays);
	kvfree(draft->changes);
	kvfree(draft->first_changes);
	kvfree(draft);
	return table;
}
