/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sound tables of any size and with any contents, each with one of its texts.
 *
 * Each part of a table is an object of its own, which has just the size that the header gives
 * it. So a lookup has to stay within the part that it means to read. table_check.c proves that
 * each part is within the table.
 */
#ifndef _PROOF_MODEL_TABLE_H
#define _PROOF_MODEL_TABLE_H

#include "../contracts/table.h"

/* That of vmlinux, one that a walk is leaving, and one that it is entering. */
#define NR_TABLES	3

static struct table {
	struct unwind_region region;
	struct unwind_step *steps;
	struct unwind_packed_rule *rules;
	struct unwind_packed_loc *locs;
	u16 *lists, *map;
	u32 *blocks;
	u8 *rows;
} tables[NR_TABLES];

#define any_part(count, item) ({				\
	u64 nr_items = (count);					\
								\
	assume(nr_items <= UNWIND_MAX_TABLE / sizeof(item));	\
	assume(nr_items <= LARGEST_OBJECT / sizeof(item));	\
	any_array((size_t)nr_items, item);			\
})

static void make_tables(void)
{
	for (int i = 0; i < NR_TABLES; i++) {
		const struct unwind_table *header = any_object(struct unwind_table);
		const struct unwind_text *text = any_object(struct unwind_text);

		assume(shifts_are_sound(header));
		tables[i].region = (struct unwind_region){ header, text };
		tables[i].steps = any_part(UNWIND_MAX_STEPS, struct unwind_step);
		tables[i].rules = any_part(header->rules.count, struct unwind_packed_rule);
		tables[i].locs = any_part(header->locs.count, struct unwind_packed_loc);
		tables[i].lists = any_part(header->lists.count, u16);
		tables[i].rows = any_part(NR_ROW_BYTES(header), u8);
		tables[i].map = any_part(NR_GRANULES(text), u16);
		tables[i].blocks = any_part(NR_BLOCKS(header, text), u32);
	}
}

static struct table any_table(void)
{
	return any_bool() ? tables[0] : any_bool() ? tables[1] : tables[2];
}

static bool is_region(struct unwind_region region)
{
	return same(region, tables[0].region) || same(region, tables[1].region) ||
	       same(region, tables[2].region);
}

static bool covers(struct unwind_region region, unsigned long pc)
{
	return pc - unwind_region_start(region) < region.text->size;
}

/* The field that holds the offset tells which part is meant. */
static void *part_at(const struct unwind_table *header, const u32 *field)
{
	for (int i = 0; i < NR_TABLES; i++) {
		const struct unwind_region *region = &tables[i].region;

		if (header != region->table)
			continue;
		if (field == &region->table->steps)
			return tables[i].steps;
		if (field == &region->table->rules.offset)
			return tables[i].rules;
		if (field == &region->table->locs.offset)
			return tables[i].locs;
		if (field == &region->table->lists.offset)
			return tables[i].lists;
		if (field == &region->table->rows.offset)
			return tables[i].rows;
		if (field == &region->text->map)
			return tables[i].map;
		if (field == &region->text->blocks)
			return tables[i].blocks;
	}
	check(!"the offset is that of a part of this table");
	return NULL;
}

#define unwind_table_at(table, offset)	part_at(table, &(offset))

#endif /* _PROOF_MODEL_TABLE_H */
