// SPDX-License-Identifier: GPL-2.0
/*
 * For any bytes, registers and stack, one operation of an expression reads only the expression
 * and the stack. It neither divides by zero nor shifts too far.
 */
#include "model/prover.h"

#include "contracts/stack_word.h"
#include "model/arch.h"

#include <kernel/unwind/cfi/walk/expr.c>

#include "contracts/machine.h"

void prove(void)
{
	struct machine m = any_machine(), old = m;
	struct unwind_frame_info frame;

	make_machine();
	frame = any_frame();

	run_op(&m, &frame, any(u8));
	check(has_gone_on(&m, &old));
}
