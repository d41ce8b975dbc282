/* SPDX-License-Identifier: GPL-2.0 */
/* From an address to its table or its rule, as text.c proves it. */
#ifndef _PROOF_CONTRACTS_TEXT_H
#define _PROOF_CONTRACTS_TEXT_H

#include "generated.h"
#include "lookup.h"

#include <kernel/unwind/cfi/text/text.h>

struct unwind_region stub_unwind_core_region(void)
{
	return tables[0].region;
}

static struct unwind_region any_region_with(unsigned long pc)
{
	struct unwind_region region = any_table().region;

	return any_bool() && covers(region, pc) ? region : (struct unwind_region){};
}

#ifndef PROVING_TEXT
struct unwind_region unwind_cfi_find_other_region(unsigned long pc, unsigned long sp)
{
	return any_region_with(pc);
}

void unwind_cfi_find_rule(unsigned long pc, struct unwind_rule *rule)
{
	*rule = any_rule();
}

bool unwind_cfi_is_text(unsigned long pc)
{
	return any_bool();
}
#endif

#endif /* _PROOF_CONTRACTS_TEXT_H */
