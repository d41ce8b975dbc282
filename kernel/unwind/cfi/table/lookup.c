// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "lookup.h"

static_assert(UNWIND_NR_REGS <= UNWIND_MAX_REGS, "the format has no room for some registers");
static_assert(sizeof(struct unwind_table) == offsetof(struct unwind_table, texts),
	      "the header ends in padding");

static bool fits(const struct unwind_table *table, u32 offset, u64 count, size_t size)
{
	return offset >= sizeof(*table) && offset % sizeof(u64) == 0 &&
	       offset + count * size <= table->size;
}

/* Is all that the header and the texts refer to within these @size bytes? */
bool unwind_table_is_sound(const struct unwind_table *table, size_t size)
{
	const struct unwind_text *text = table->texts;

	if (size < sizeof(*table) || size != table->size || size > UNWIND_MAX_TABLE ||
	    table->insn_shift > table->block_shift || table->block_shift > UNWIND_MAX_BLOCK_SHIFT ||
	    !fits(table, sizeof(*table), table->nr_texts, sizeof(*text)) ||
	    !fits(table, table->steps, UNWIND_MAX_STEPS, sizeof(struct unwind_step)) ||
	    !fits(table, table->rules.offset, table->rules.count,
		  sizeof(struct unwind_packed_rule)) ||
	    !fits(table, table->locs.offset, table->locs.count, sizeof(struct unwind_packed_loc)) ||
	    !fits(table, table->lists.offset, table->lists.count, sizeof(u16)) ||
	    !fits(table, table->rows.offset, (u64)table->rows.count + sizeof(u64), 1))
		return false;

	for (u32 i = 0; i < table->nr_texts; i++, text++) {
		u32 last = text->size - 1;

		if (!fits(table, text->map, last / UNWIND_GRANULE_SIZE + 1, sizeof(u16)) ||
		    !fits(table, text->blocks, (last >> table->block_shift) + 2ULL, sizeof(u32)))
			return false;
	}
	return true;
}

struct unwind_region unwind_table_region(const struct unwind_table *table, unsigned long pc)
{
	u32 low = 0, high = table->nr_texts;

	while (low < high) {
		u32 middle = (low + high - 1) / 2;
		struct unwind_region region = { table, &table->texts[middle] };
		unsigned long start = unwind_region_start(region);

		if (pc - start < region.text->size)
			return region;
		if (pc < start)
			high = middle;
		else
			low = middle + 1;
	}
	return (struct unwind_region){};
}

/* The bits of one block, and a PC in it. */
struct block {
	const u8 *rows;
	u32 bit, end;
	u32 offset;		/* of the PC */
};

/* If the index is damaged, the block is empty. */
static __always_inline struct block find_block(struct unwind_region region, u32 offset)
{
	const struct unwind_table *table = region.table;
	u32 nth = offset >> table->block_shift;
	const u32 *index = (u32 *)unwind_table_at(table, region.text->blocks) + nth;

	return (struct block) {
		unwind_table_at(table, table->rows.offset), index[0],
		index[1] / 8 <= table->rows.count ? index[1] : 0,
		offset - (nth << table->block_shift),
	};
}

/* The next 32 bits, or zeros if the block has ended. */
static __always_inline u32 peek(const struct block *block)
{
	if (block->bit >= block->end)
		return 0;
	return get_unaligned_le64(block->rows + block->bit / 8) >> block->bit % 8;
}

static __always_inline u32 read_number(struct block *block)
{
	u32 bits = peek(block);
	unsigned int zeros = __ffs(bits | BIT(UNWIND_MAX_GAMMA_ZEROS));
	u32 mask = BIT(zeros) - 1;

	block->bit += 2 * zeros + 1;
	return mask + (bits >> (zeros + 1) & mask);
}

/* How many items of its list come before a rule's successors? */
static u32 description_length(const struct unwind_packed_rule *rule)
{
	return rule->nr_locs + DIV_ROUND_UP(rule->expr_size, sizeof(u16));
}

/* Return NULL if the table is damaged. */
static const struct unwind_packed_rule *scan_rows(struct unwind_region region, u32 offset)
{
	const struct unwind_table *table = region.table;
	const struct unwind_packed_rule *rules = unwind_table_at(table, table->rules.offset);
	const u16 *lists = unwind_table_at(table, table->lists.offset);
	struct block block = find_block(region, offset);
	int insns_to_go = block.offset >> table->insn_shift;

	while (peek(&block) & 1)
		block.bit += UNWIND_STRAY_BITS;
	block.bit++;

	for (u32 number = read_number(&block); number < table->rules.count;) {
		const struct unwind_packed_rule *rule = &rules[number];
		u32 successor;

		/* At the end of the block, this is a number larger than any block. */
		insns_to_go -= read_number(&block) + 1;
		if (insns_to_go < 0)
			return rule;

		successor = rule->list + description_length(rule) + read_number(&block);
		if (successor >= table->lists.count)
			break;
		number = lists[successor];
	}
	return NULL;
}

/* The number of the step at @offset in the text, or 0. This is for when the map has no answer. */
unsigned int unwind_rows_step(struct unwind_region region, u32 offset)
{
	struct block block = find_block(region, offset);
	const struct unwind_packed_rule *packed;

	for (u32 bits; (bits = peek(&block)) & 1; block.bit += UNWIND_STRAY_BITS) {
		if ((bits >> 1) % BIT(UNWIND_MAX_BLOCK_SHIFT) == block.offset)
			return (bits >> (1 + UNWIND_MAX_BLOCK_SHIFT)) % UNWIND_MAX_STEPS;
	}
	packed = scan_rows(region, offset);
	return packed ? packed->step : 0;
}

/* If the table is damaged, the rule is unknown. */
void unwind_rows_rule(struct unwind_region region, unsigned long pc, struct unwind_rule *rule)
{
	u32 offset = pc - unwind_region_start(region);
	const struct unwind_packed_rule *packed = scan_rows(region, offset);
	const struct unwind_table *table = region.table;
	const struct unwind_packed_loc *loc, *locs = unwind_table_at(table, table->locs.offset);
	const u16 *list = unwind_table_at(table, table->lists.offset);

	*rule = (struct unwind_rule){ UNWIND_RULE_UNKNOWN };
	if (!packed || (u64)packed->list + description_length(packed) > table->lists.count)
		return;

	list += packed->list;
	for (int i = 0; i < packed->nr_locs; i++, list++) {
		if (*list >= table->locs.count)
			return;
		loc = &locs[*list];
		*(loc->reg < UNWIND_NR_REGS ? &rule->regs[loc->reg] : &rule->cfa) =
			(struct unwind_loc){ loc->how, loc->base, loc->offset };
	}
	rule->expr = (const u8 *)list;
	rule->expr_size = packed->expr_size;
	rule->flags = packed->kind_and_flags >> UNWIND_RULE_FLAGS_SHIFT;
	if (packed->kind_and_flags % BIT(UNWIND_RULE_FLAGS_SHIFT) <= UNWIND_RULE_JUMP)
		rule->kind = packed->kind_and_flags % BIT(UNWIND_RULE_FLAGS_SHIFT);
}
