// SPDX-License-Identifier: GPL-2.0
/* For any rows of generated code, in any order, row_at() reads only those, and finds one. */
#include "model/prover.h"

#include "model/kernel.h"

#include <kernel/unwind/cfi/text/jit.h>

/* Are @row and those after it @nr of the rows of @code? */
static bool are_rows(const struct unwind_jit_code *code, const struct unwind_jit_row *row, u32 nr)
{
	unsigned long bytes = offset_in_object(row) - offset_in_object(code->rows);

	return same_object(row, code) && bytes % sizeof(*row) == 0 &&
	       bytes / sizeof(*row) + (u64)nr <= code->nr_rows;
}

#define HALVE_ROWS loop_contract(			\
	changes(row, nr)				\
	keeps(nr >= 1 && are_rows(code, row, nr))	\
	lowers(nr))

#include <kernel/unwind/cfi/text/jit_index.c>

void prove(void)
{
	const struct unwind_jit_row *row;
	struct unwind_jit_code *code;
	u32 nr_rows = any(u32);
	u64 size = sizeof(*code) + (u64)nr_rows * sizeof(*row);

	assume(nr_rows && size <= LARGEST_OBJECT);
	code = (void *)any_array((size_t)size, u8);
	assume(code->nr_rows == nr_rows);

	row = row_at(code, any(u32));
	check(are_rows(code, row, 1));
}
