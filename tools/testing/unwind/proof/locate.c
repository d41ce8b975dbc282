// SPDX-License-Identifier: GPL-2.0
/*
 * For any location of any rule, locate() reads only the stacks and the rule. It changes only the
 * value that it is asked for, and the step's slot.
 */
#include "model/prover.h"

#include "model/walk.h"

#include <kernel/unwind/cfi/walk/step.c>

/* As expression.c proves it. */
enum unwind_verdict unwind_cfi_evaluate(const struct unwind_frame_info *frame, const u8 *code,
					u8 size, const unsigned long *cfa, unsigned long *result)
{
	check(can_step(frame));
	check(!size || readable(code, size));
	check(!cfa || readable(cfa, sizeof(*cfa)));
	scramble(*result);
	return any_verdict();
}

void prove(void)
{
	struct unwind_frame_info frame, old_frame;
	unsigned int reg = any(unsigned int), verdict;
	struct step s, old;
	unsigned long *value, old_value;

	make_machine();
	frame = any_frame();
	s.frame = &frame;
	s.rule = any_rule();
	old_frame = frame;
	old = s;

	/* The value may be a part of what locate() reads. */
	value = any_bool() ? &s.cfa : any_bool() ? &UNW_PC(&s.caller) :
		&frame.regs[UNWIND_NR_MAIN_REGS];
	old_value = *value;

	verdict = locate(&s, reg < UNWIND_NR_REGS ? &s.rule.regs[reg] : &s.rule.cfa, value);
	check(verdict < UNWIND_NR_VERDICTS);
	*value = old_value;
	old.slot = s.slot;
	check(same(s, old) && same(frame, old_frame));
}
