// SPDX-License-Identifier: GPL-2.0
/*
 * For any contents of a sound table, the scan of the rows reads only the table and ends. It
 * finds no rule, or one of the table's.
 */
#include "model/prover.h"

#include "model/bitops.h"
#include "model/table.h"

#define SKIP_STRAYS loop_contract(	\
	changes(block.bit)		\
	keeps(true)			\
	lowers(block.bit < block.end ? block.end - block.bit : 0))
#define EACH_ROW loop_contract(			\
	changes(block.bit, number, insns_to_go)	\
	keeps(insns_to_go >= 0)			\
	lowers(insns_to_go))

#include <kernel/unwind/cfi/table/lookup.c>

void prove(void)
{
	const struct unwind_packed_rule *rule;
	u32 offset = any(u32);

	make_tables();
	assume(offset < tables[0].region.text->size);
	rule = scan_rows(tables[0].region, offset);
	check(!rule || readable(rule, sizeof(*rule)));
}
