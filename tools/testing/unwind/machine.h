/* SPDX-License-Identifier: GPL-2.0 */
/* What the architecture and the kernel supply to the core, for the host. */
#ifndef _HOST_MACHINE_H
#define _HOST_MACHINE_H

#include "step.h"

#define MACHINE_STACK_WORDS	64

enum { TASK_STACK = 1, IRQ_STACK, NR_STACKS };

struct machine_state {
	/* The DWARF column of each register. */
	unsigned int columns[UNWIND_NR_REGS], nr_columns;
	/* Give each new column that the decoder asks about a register. */
	bool learn_columns;
	/* Allocated apart, so that ASan sees a read beyond either. */
	unsigned long *stacks[NR_STACKS];
	unsigned long root;
	const struct unwind_table *table;
	const struct unwind_rule *fallback;
};

extern struct machine_state machine;

struct unwind_table *machine_build(const struct unwind_section *section,
				   const struct unwind_text *text,
				   struct unwind_report *report);
bool machine_table_agrees(const struct unwind_section *section,
			  const struct unwind_table *table, unsigned long pc);

#endif /* _HOST_MACHINE_H */
