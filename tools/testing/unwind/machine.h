/* SPDX-License-Identifier: GPL-2.0 */
/* What the architecture and the kernel supply to the core, for the host. */
#ifndef _HOST_MACHINE_H
#define _HOST_MACHINE_H

#include "step.h"

#define MACHINE_STACK_WORDS	64
#define W			((long)sizeof(long))

/* On each of two stacks, SP rises at least on every third step. */
#define MAX_FRAMES		(6 * MACHINE_STACK_WORDS + 6)

#define TEXT		0x10000UL
#define TEXT_SIZE	0x1000UL
#define SECTION		0x20000UL

/* The model's DWARF columns. */
enum { COL_PC = 16, COL_SP = 7, COL_FP = 6, COL_SAVED = 3, COL_LR = 30, COL_SCRATCH = 9 };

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
	/* The hook of that name makes the frame of every exception exact. */
	bool exact_by_fix_caller, exact_by_fix_frame;
};

extern struct machine_state machine;

enum { SHAPE_X86, SHAPE_ARM64, SHAPE_MIPS, NR_SHAPES };
extern const struct machine_shape machine_shapes[NR_SHAPES];

extern const struct unwind_rule frame_pointer_rule, frame_record_rule;

void machine_start(void);
void machine_stop(void);
struct unwind_table *machine_build(const struct unwind_section *section,
				   const struct unwind_text *text,
				   struct unwind_report *report);
bool machine_table_agrees(const struct unwind_section *section,
			  const struct unwind_table *table, unsigned long pc);
bool machine_short_cut_agrees(unsigned long pc);

#endif /* _HOST_MACHINE_H */
