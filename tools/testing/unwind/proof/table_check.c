// SPDX-License-Identifier: GPL-2.0
/*
 * For any bytes, unwind_table_is_sound() reads only those and ends. If it accepts them, every
 * part of the table is within them.
 */
#include "model/prover.h"

#include "contracts/table.h"

/* What is proved of this text is true of all, as it may be any. */
static u32 nth;

static bool is_within(const struct unwind_table *table, u32 offset, u64 count, size_t size)
{
	return offset % sizeof(u64) == 0 && offset + count * size <= table->size;
}

static bool text_is_within(const struct unwind_table *table, u32 i)
{
	const struct unwind_text text = table->texts[i];

	return is_within(table, text.map, NR_GRANULES(&text), sizeof(u16)) &&
	       is_within(table, text.blocks, NR_BLOCKS(table, &text), sizeof(u32));
}

#define EACH_TEXT loop_contract(				\
	changes(i, text)					\
	keeps(i <= table->nr_texts && text == &table->texts[i])	\
	keeps(nth >= i || text_is_within(table, nth))		\
	lowers(table->nr_texts - i))

#include <kernel/unwind/cfi/table/lookup.c>

void prove(void)
{
	size_t size = any(size_t);
	const struct unwind_table *table;

	assume(size <= LARGEST_OBJECT);
	table = (void *)any_array(size, u8);
	if (!unwind_table_is_sound(table, size))
		return;

	check(table->size == size && size <= UNWIND_MAX_TABLE && shifts_are_sound(table));
	check(is_within(table, sizeof(*table), table->nr_texts, sizeof(struct unwind_text)));
	check(is_within(table, table->steps, UNWIND_MAX_STEPS, sizeof(struct unwind_step)));
	check(is_within(table, table->rules.offset, table->rules.count,
			sizeof(struct unwind_packed_rule)));
	check(is_within(table, table->locs.offset, table->locs.count,
			sizeof(struct unwind_packed_loc)));
	check(is_within(table, table->lists.offset, table->lists.count, sizeof(u16)));
	check(is_within(table, table->rows.offset, NR_ROW_BYTES(table), 1));
	check(nth >= table->nr_texts || text_is_within(table, nth));
}
