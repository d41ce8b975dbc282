// SPDX-License-Identifier: GPL-2.0
/*
 * For any frame, unwind_cfi_checked_step() reads only what it may, with the hooks for thunks and
 * for the fallback. It ends the walk, or lowers the frame's rank.
 */
#include "model/prover.h"

#include "model/walk.h"

#include <kernel/unwind/cfi/walk/step.c>

/* As apply.c proves it. */
enum unwind_verdict stub_apply(struct step *s)
{
	enum unwind_verdict verdict = any_verdict();

	check(rule_is_sound(&s->rule));
	scramble(s->caller);
	scramble(s->cfa);
	scramble(s->slot);
	scramble(s->known);
	any_step(s->frame, !verdict);
	return verdict;
}

void prove(void)
{
	struct unwind_frame_info frame, old;

	make_machine();
	make_tables();
	frame = any_frame();
	old = frame;

	unwind_cfi_checked_step(&frame);
	check(has_advanced(&frame, &old));
}
