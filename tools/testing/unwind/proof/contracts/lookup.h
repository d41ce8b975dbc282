/* SPDX-License-Identifier: GPL-2.0 */
/* The lookups in a table, as table_region.c, table_rule.c and table_step.c prove them. */
#ifndef _PROOF_CONTRACTS_LOOKUP_H
#define _PROOF_CONTRACTS_LOOKUP_H

#include "../model/table.h"
#include "rule.h"

struct unwind_region unwind_table_region(const struct unwind_table *table, unsigned long pc)
{
	struct unwind_region region = any_table().region;

	check(table == tables[0].region.table || table == tables[1].region.table ||
	      table == tables[2].region.table);
	return region.table == table && covers(region, pc) ? region : (struct unwind_region){};
}

void unwind_rows_rule(struct unwind_region region, unsigned long pc, struct unwind_rule *rule)
{
	check(is_region(region) && covers(region, pc));
	*rule = any_rule();
}

unsigned int unwind_rows_step(struct unwind_region region, u32 offset)
{
	unsigned int number = any(unsigned int);

	check(is_region(region) && offset < region.text->size);
	assume(number < UNWIND_MAX_STEPS);
	return number;
}

#endif /* _PROOF_CONTRACTS_LOOKUP_H */
