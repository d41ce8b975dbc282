// SPDX-License-Identifier: GPL-2.0
/*
 * For any texts, in any order, unwind_table_region() reads only those and ends. It finds none,
 * or one that has the PC.
 */
#include "model/prover.h"

#define SEARCH_TEXTS loop_contract(			\
	changes(low, high)				\
	keeps(low <= high && high <= table->nr_texts)	\
	lowers(high - low))

#include <kernel/unwind/cfi/table/lookup.c>

void prove(void)
{
	unsigned long pc = any(unsigned long);
	u32 nr_texts = any(u32);
	u64 size = sizeof(struct unwind_table) + (u64)nr_texts * sizeof(struct unwind_text);
	struct unwind_region region;
	struct unwind_table *table;

	assume(size <= UNWIND_MAX_TABLE && size <= LARGEST_OBJECT);
	table = (void *)any_array((size_t)size, u8);
	assume(table->nr_texts == nr_texts);

	region = unwind_table_region(table, pc);
	if (!region.text)
		return;
	check(region.table == table);
	check(region.text >= table->texts && region.text < table->texts + nr_texts);
	check(pc - unwind_region_start(region) < region.text->size);
}
