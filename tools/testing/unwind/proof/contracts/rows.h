/* SPDX-License-Identifier: GPL-2.0 */
/* The scan of the rows, as table_rows.c proves it. */
#ifndef _PROOF_CONTRACTS_ROWS_H
#define _PROOF_CONTRACTS_ROWS_H

#include "../model/table.h"

const struct unwind_packed_rule *stub_scan_rows(struct unwind_region region, u32 offset)
{
	check(is_region(region) && offset < region.text->size);
	return any_or_null(struct unwind_packed_rule);
}

#endif /* _PROOF_CONTRACTS_ROWS_H */
