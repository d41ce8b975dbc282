// SPDX-License-Identifier: GPL-2.0
/* For any bytes, an operand of any size is read only from the expression. */
#include "model/prover.h"

#include "model/stack.h"

#include <kernel/unwind/cfi/walk/expr.c>

#define PROVING_OPERAND
#include "contracts/machine.h"

void prove(void)
{
	struct machine m = any_machine(), old = m;
	unsigned int size = any(unsigned int);

	assume(size <= sizeof(u64));
	operand(&m, size, any_bool());
	check(has_gone_on(&m, &old));
}
