// SPDX-License-Identifier: GPL-2.0
/*
 * For any contents of a sound table, unwind_rows_rule() reads only the table and ends. The
 * expressions of its rule are within the table.
 */
#include "model/prover.h"

#include "contracts/rows.h"
#include "contracts/rule.h"

#define EACH_LOCATION loop_contract(					\
	changes(i, list, loc, *rule)					\
	keeps(i >= 0 && i <= packed->nr_locs && !rule->expr_size)	\
	keeps(list == tables[0].lists + packed->list + i)		\
	lowers(packed->nr_locs - i))

#include <kernel/unwind/cfi/table/lookup.c>

void prove(void)
{
	unsigned long pc = any(unsigned long);
	struct unwind_rule rule;

	make_tables();
	assume(covers(tables[0].region, pc));
	unwind_rows_rule(tables[0].region, pc, &rule);
	check(rule_is_sound(&rule));
}
