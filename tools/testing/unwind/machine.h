/* SPDX-License-Identifier: GPL-2.0 */
/* What the architecture and the kernel supply to the walk, for the host. */
#ifndef _HOST_MACHINE_H
#define _HOST_MACHINE_H

#include "compile/compile.h"
#include "text/text.h"
#include "walk/hooks.h"
#include "walk/walk.h"

/* Tests use the top of each stack. The fast stepper's loop needs room below that. */
#define MACHINE_STACK_WORDS	64
#define MACHINE_SPARE_WORDS	258
#define W			((long)sizeof(long))

/* On each of two stacks, SP rises at least on every fifth step. */
#define MAX_FRAMES		(10 * (MACHINE_STACK_WORDS + MACHINE_SPARE_WORDS) + 10)

#define TEXT		0x10000UL
#define TEXT_SIZE	0x1000UL
#define SECTION		0x20000UL

/* The model's DWARF columns. */
enum { COL_PC = 16, COL_SP = 7, COL_FP = 6, COL_SAVED = 3, COL_LR = 30, COL_SCRATCH = 9 };

enum { TASK_STACK = 1, IRQ_STACK, NR_STACKS };

struct machine_state {
	struct unwind_target target;
	/* Allocated apart, so that ASan sees a read beyond either. */
	unsigned long *stacks[NR_STACKS];
	unsigned long root;
	struct unwind_range text;
	const struct unwind_table *table;
	const struct unwind_rule *fallback;
	/* What the first hook of a walk stands for, and what every later one does. */
	unsigned long unhooked[2];
	/* The hook of that name makes the frame of every exception exact. */
	bool exact_by_fix_caller, exact_by_fix_frame;
};

extern struct machine_state machine;
extern const struct unwind_rule frame_pointer_rule, frame_record_rule;

/* The sizes of instructions and blocks that the real architectures have. */
enum { SHAPE_X86, SHAPE_ARM64, SHAPE_MIPS, NR_SHAPES };

void machine_start(void);
void machine_stop(void);
void machine_set_shape(int shape);
void machine_use_table(struct unwind_table *table, unsigned long origin);
void machine_use_as_vmlinux(void);

#endif /* _HOST_MACHINE_H */
