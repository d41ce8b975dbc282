/* SPDX-License-Identifier: GPL-2.0 */
/* What is true of the walk of a user stack between two steps. */
#ifndef _PROOF_CONTRACTS_USER_WALK_H
#define _PROOF_CONTRACTS_USER_WALK_H

#include "../model/user.h"
#include "lookup.h"

#include <kernel/unwind/cfi/user/walk.h>

static unsigned long *recent;

/* Nothing is asked of the registers. */
static bool can_step_user(const struct ustack_walk *walk)
{
	return (!walk->frame.others || walk->frame.others == &user_regs) &&
	       (unsigned int)walk->verdict < USTACK_NR_VERDICTS && !window.is_open;
}

static bool is_text_of(const struct ustack_text *text, const struct table *table)
{
	return same(text->region, table->region) && text->map == table->map &&
	       text->steps == table->steps;
}

/* Return 0 unless all that @text points at is of one table. */
static u32 size_of_text(const struct ustack_text *text)
{
	return text->recent != recent ? 0 :
	       is_text_of(text, &tables[0]) ? tables[0].region.text->size :
	       is_text_of(text, &tables[1]) ? tables[1].region.text->size :
	       is_text_of(text, &tables[2]) ? tables[2].region.text->size : 0;
}

static bool has_text_at(const struct ustack_text *text, unsigned long pc)
{
	return pc - text->start < size_of_text(text);
}

/* Set what a step may change to anything that it may leave there. */
static void scramble_user_frame(struct ustack_walk *walk)
{
	scramble(walk->frame);
	scramble(walk->verdict);
	scramble(walk->verdict_pc);
	scramble(walk->wants_tables);
	scramble(walk->nr_falls);
	walk->frame.others = any_bool() ? &user_regs : NULL;
	assume((unsigned int)walk->verdict < USTACK_NR_VERDICTS);
}

static bool has_only_stepped(const struct ustack_walk *walk, struct ustack_walk old)
{
	old.frame = walk->frame;
	old.verdict = walk->verdict;
	old.verdict_pc = walk->verdict_pc;
	old.wants_tables = walk->wants_tables;
	old.nr_falls = walk->nr_falls;
	return can_step_user(walk) && same(*walk, old);
}

/* For a stub: take any step, which may also say that the frame is the root. */
static enum ustack_verdict any_user_step(struct ustack_walk *walk)
{
	unsigned int verdict = any(unsigned int);

	check(can_step_user(walk));
	scramble_user_frame(walk);
	assume(verdict <= USTACK_NR_VERDICTS);
	return verdict;
}

static struct ustack_walk any_user_walk(void)
{
	struct ustack_walk walk;

	make_tables();
	recent = any_array(USTACK_NR_RECENT, unsigned long);
	make_user();
	walk.task = any_task();
	make_arch_task(walk.task);
	walk.mm = &user_mm;
	ustack_arch_abi(walk.task, &walk.abi);
	scramble_user_frame(&walk);
	return walk;
}

#endif /* _PROOF_CONTRACTS_USER_WALK_H */
