// SPDX-License-Identifier: GPL-2.0
/*
 * For any contents of a sound table, unwind_rows_step() reads only the table and ends. The table
 * has room for the step whose number it returns.
 */
#include "model/prover.h"

#include "contracts/rows.h"

#define EACH_STRAY loop_contract(	\
	changes(bits, block.bit)	\
	keeps(true)			\
	lowers(block.bit < block.end ? block.end - block.bit : 0))

#include <kernel/unwind/cfi/table/lookup.c>

void prove(void)
{
	u32 offset = any(u32);

	make_tables();
	assume(offset < tables[0].region.text->size);
	check(unwind_rows_step(tables[0].region, offset) < UNWIND_MAX_STEPS);
}
