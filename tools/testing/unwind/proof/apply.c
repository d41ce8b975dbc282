// SPDX-License-Identifier: GPL-2.0
/*
 * For any rule, apply() reads only the stacks, with the hooks that correct an exception's
 * registers. If it succeeds, it has ended the walk or lowered the frame's rank.
 */
#include "model/prover.h"

#include "model/walk.h"

#include <kernel/unwind/cfi/walk/step.c>

static struct step step;

/* As locate.c proves it. */
enum unwind_verdict stub_locate(struct step *s, const struct unwind_loc *loc, unsigned long *value)
{
	check(s == &step && can_step(s->frame) && rule_is_sound(&s->rule));
	check(same_object(loc, s) && readable(loc, sizeof(*loc)));
	scramble(s->slot);
	scramble(*value);
	return any_verdict();
}

void prove(void)
{
	struct unwind_frame_info frame, old;
	struct unwind_rule rule = any_rule();
	unsigned int verdict;

	make_machine();
	make_tables();
	frame = any_frame();
	old = frame;
	step.frame = &frame;
	step.rule = rule;

	verdict = apply(&step);
	check(verdict < UNWIND_NR_VERDICTS);
	check(verdict ? is_no_worse(&frame, &old) : has_advanced(&frame, &old));
	check(step.frame == &frame && same(step.rule, rule));
}
