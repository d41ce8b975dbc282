// SPDX-License-Identifier: GPL-2.0
/* For any bytes, unwind_cfi_evaluate() reads only the expression, and ends. */
#include "model/prover.h"

#include "model/arch.h"

struct machine;
static bool can_run(const struct machine *m);

/* Only a jump can go back, and there are none after MAX_OPS operations. */
#define EACH_OPERATION loop_contract(				\
	changes(nr_ops, m)					\
	keeps(can_run(&m) && m.code == code && m.size == size)	\
	keeps(nr_ops >= 0 && nr_ops <= MAX_OPS + m.next)	\
	lowers(MAX_OPS + size - nr_ops))

#include <kernel/unwind/cfi/walk/expr.c>

#include "contracts/machine.h"

/* As operation.c proves it. */
unsigned long stub_run_op(struct machine *m, const struct unwind_frame_info *frame, u8 op)
{
	check(can_step(frame));
	return any_operation(m);
}

void prove(void)
{
	struct unwind_frame_info frame;
	unsigned long cfa, result;
	unsigned int verdict;
	u8 size = any(u8);

	make_machine();
	frame = any_frame();

	verdict = unwind_cfi_evaluate(&frame, any_array(size, u8), size, any_bool() ? &cfa : NULL,
				      &result);
	check(verdict < UNWIND_NR_VERDICTS);
}
