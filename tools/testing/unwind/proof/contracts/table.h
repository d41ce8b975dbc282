/* SPDX-License-Identifier: GPL-2.0 */
/* The shape of a sound table. table_check.c proves that the kernel accepts no other. */
#ifndef _PROOF_CONTRACTS_TABLE_H
#define _PROOF_CONTRACTS_TABLE_H

#include <kernel/unwind/cfi/table/lookup.h>

/* How many items a part has. These are macros because a loop's contract cannot call functions. */
#define NR_GRANULES(text)	(((text)->size - 1) / UNWIND_GRANULE_SIZE + 1ULL)
#define NR_BLOCKS(table, text)	((((text)->size - 1) >> (table)->block_shift) + 2ULL)
#define NR_ROW_BYTES(table)	((u64)(table)->rows.count + sizeof(u64))

static bool shifts_are_sound(const struct unwind_table *table)
{
	return table->insn_shift <= table->block_shift &&
	       table->block_shift <= UNWIND_MAX_BLOCK_SHIFT;
}

#endif /* _PROOF_CONTRACTS_TABLE_H */
