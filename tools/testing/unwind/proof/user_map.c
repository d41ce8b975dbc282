// SPDX-License-Identifier: GPL-2.0
/*
 * For any ranges, in any order and even while they change, ustack_find_mapping() reads only the
 * map and a file's record, and ends. It finds no mapping, or one that has the PC and a table.
 */
#include "model/prover.h"

#include "model/kernel.h"

#include <kernel/unwind/cfi/user/map.h>

/* Another CPU may change any such field at any time. */
#undef READ_ONCE
#define READ_ONCE(field) ({					\
	check(readable(&(field), sizeof(typeof(field))));	\
	any(typeof(field));					\
})

#define SEARCH_RANGES loop_contract(		\
	changes(low, high)			\
	keeps(low <= high && high <= map->nr)	\
	lowers(high - low))

/* Every range has a file. */
static struct ustack_file some_file;

static struct ustack_file *file_of(const struct ustack_range *range)
{
	check(readable(range, sizeof(*range)));
	return &some_file;
}

#include <kernel/unwind/cfi/user/map.c>

void prove(void)
{
	unsigned long pc = any(unsigned long);
	unsigned int nr = any(unsigned int), verdict;
	u64 size = sizeof(struct ustack_map) + (u64)nr * sizeof(struct ustack_range);
	struct ustack_mapping mapping;
	struct ustack_walk walk, old;

	/* The number of a process's mappings is an int. */
	assume(nr <= INT_MAX && size <= LARGEST_OBJECT);
	walk.map = any_bool() ? (void *)any_array((size_t)size, u8) : NULL;
	assume(!walk.map || walk.map->nr == nr);
	old = walk;

	verdict = ustack_find_mapping(&walk, pc, &mapping);
	old.wants_tables = walk.wants_tables;
	check(verdict < USTACK_NR_VERDICTS && same(walk, old));
	if (verdict)
		return;
	check(mapping.start <= pc && pc < mapping.end);
	check(mapping.table.table && mapping.table.table == some_file.table.table);
	check(writable(mapping.recent, USTACK_NR_RECENT * sizeof(long)));
}
