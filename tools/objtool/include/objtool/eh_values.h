/* SPDX-License-Identifier: GPL-2.0 */
/* What is known to be in the registers and on the stack, on some path through the code. */
#ifndef _OBJTOOL_EH_VALUES_H
#define _OBJTOOL_EH_VALUES_H

#include <objtool/eh_effect.h>
#include <objtool/eh_frame.h>

enum eh_base {
	EH_UNKNOWN,
	/* The caller's registers, which a row must be able to find. */
	EH_CALLER_PC,
	EH_CALLER_SP,		/* only in an exception frame; elsewhere it is the CFA */
	EH_CALLER_FP,
	/* Some number that is no higher than SP. clang's alloca() moves one to SP. */
	EH_BELOW_SP,
	/* Addresses on a stack. */
	EH_CFA,
	EH_ALIGNED,		/* SP, as it was after it was last rounded down */
	EH_LOWERED,		/* SP, as it was after it last fell by an unknown amount */
	EH_OTHER_STACK,		/* where SP was last stored, as before a switch of stacks */
};

/* base + offset */
struct eh_value {
	enum eh_base base;
	int offset;
};

struct eh_slot {
	struct eh_value address, value;
};

#define EH_NUM_SLOTS	8

struct eh_values {
	struct eh_value regs[CFI_NUM_REGS];
	struct eh_slot slots[EH_NUM_SLOTS];
	/* EH_ALIGNED lies between these distances from the CFA. */
	long aligned_min, aligned_max;
	/* EH_LOWERED lies at or below this, which is based on EH_CFA or EH_ALIGNED. */
	struct eh_value lowered_from;
	/* The kind of frame, as in struct eh_row. */
	int type, signal;
};

/* Believe @row, as at a hint. Keep whatever does not contradict it. */
void eh_values_assume(struct eh_values *values, const struct eh_row *row);

/* Return NULL if @row follows from @values, or else the name of what does not. */
const char *eh_values_refute(const struct eh_values *values, const struct eh_row *row);

/* Is the frame as a function finds it when it is called? */
bool eh_values_at_entry(const struct eh_values *values);

/* Does @reg hold exactly @base? */
bool eh_values_reg_is(const struct eh_values *values, int reg, enum eh_base base);

void eh_values_apply(struct eh_values *values, const struct eh_effect *effect);
void eh_values_clobber(struct eh_values *values, unsigned int regs);

/* A callee, which keeps to the ABI, runs and returns. */
void eh_values_call(struct eh_values *values);

/* Keep in @values only what @other has too. Return whether that changed them. */
bool eh_values_merge(struct eh_values *values, const struct eh_values *other);

#endif /* _OBJTOOL_EH_VALUES_H */
