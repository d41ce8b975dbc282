// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/sizes.h>

#include "machine.h"
#include "stacks.h"

#define MAX_SITES	SZ_2M

static struct site {
	unsigned long pc;
	unsigned int frame_size;
} sites[MAX_SITES];
static size_t nr_sites;

/* Read one return address a line, and keep those of frames that can be stacked in any order. */
size_t read_sites(void)
{
	unsigned long pc;

	while (scanf("%lx", &pc) == 1) {
		struct unwind_rule rule;

		unwind_cfi_find_rule(pc - 1, &rule);
		if (rule.kind == UNWIND_RULE_CALL && !rule.flags && rule.cfa.how == UNWIND_VALUE &&
		    rule.cfa.base == UNWIND_REG_SP)
			sites[nr_sites++] = (struct site){ pc, rule.cfa.offset };
		if (nr_sites == MAX_SITES)
			errx(1, "over the limit of %d call sites", MAX_SITES);
	}
	if (!feof(stdin))
		errx(1, "not an address in hex, after %zu call sites", nr_sites);
	if (!nr_sites)
		errx(1, "no call site whose frame is based on SP");
	return nr_sites;
}

void make_stack(struct random_stack *stack)
{
	static unsigned long words[(DEPTH + 2) * SZ_32K / sizeof(long)];
	unsigned long *sp = words + SZ_4K / sizeof(long);

	stack->low = (unsigned long)words;
	stack->high = stack->low + sizeof(words);
	stack->sp = (unsigned long)sp;
	for (int depth = 0; depth <= DEPTH; depth++) {
		const struct site *site = &sites[random() % nr_sites];

		stack->pcs[depth] = site->pc;
		sp[-1] = site->pc;
		sp += site->frame_size / sizeof(long);
	}
}

/* As stack_trace_save() does, into room for DEPTH. */
void walk_stack(const struct random_stack *stack, unsigned long *pcs)
{
	struct unwind_sink sink = { pcs, pcs + DEPTH };
	struct unwind_frame_info frame;

	unwind_cfi_prepare(&frame, NULL);
	UNW_PC(&frame) = stack->pcs[0];
	UNW_SP(&frame) = stack->sp;
	frame.known = UNWIND_PRESERVED_REGS;
	frame.stack_id = TASK_STACK;
	frame.stack = (struct unwind_stack){ stack->low, stack->high };
	unwind_walk(&frame, &sink);
}
