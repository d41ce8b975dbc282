// SPDX-License-Identifier: GPL-2.0
/* The walk of a user stack writes only within the caller's array, and ends when that is full. */
#include "model/prover.h"

#include "contracts/user_text.h"

static unsigned long *entries;

#define EACH_USER_FRAME loop_contract(								\
	changes(err, next, walk->frame, walk->verdict, walk->verdict_pc,			\
		walk->wants_tables, walk->nr_falls, walk->text,					\
		__CPROVER_object_whole(entries))						\
	keeps(can_step_user(walk) && can_keep(&walk->text))					\
	keeps((unsigned int)err <= AT_ROOT)							\
	keeps(same_object(next, end) && offset_in_object(next) <= offset_in_object(end))	\
	keeps(offset_in_object(next) % sizeof(*next) == 0)					\
	lowers(offset_in_object(end) - offset_in_object(next)))

#include <kernel/unwind/cfi/user/step.c>

/* As user_text.c proves it. */
enum ustack_verdict stub_step_in_new_text(struct ustack_walk *walk, unsigned long pc)
{
	check(can_keep(&walk->text));
	scramble(walk->text);
	assume(can_keep(&walk->text));
	return any_user_step(walk);
}

void prove(void)
{
	struct ustack_walk walk = any_user_walk();

	assume(walk.size <= LARGEST_OBJECT / sizeof(*entries));
	entries = any_array(walk.size, unsigned long);
	walk.entries = entries;
	walk.text.size = 0;

	ustack_walk_frames(&walk);
	check(can_step_user(&walk) && walk.nr_entries <= walk.size);
}
