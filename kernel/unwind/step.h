/* SPDX-License-Identifier: GPL-2.0 */
/* Walking. All of this runs with preemption off and RCU watching. */
#ifndef _UNWIND_STEP_H
#define _UNWIND_STEP_H

#include <linux/compiler.h>

#include "table.h"

/* The one place where the unwinder reads a stack. */
static __always_inline bool unwind_stack_read(const struct unwind_stack *stack,
					      unsigned long addr,
					      unsigned long *value)
{
	if (addr - stack->low >= stack->high - stack->low || addr % sizeof(long))
		return false;
	*value = READ_ONCE_NOCHECK(*(unsigned long *)addr);
	return true;
}

static inline enum unwind_verdict
unwind_get_reg(const struct unwind_frame_info *frame, unsigned int reg,
	       unsigned long *value)
{
	if (reg >= UNWIND_NR_REGS || !(frame->known & BIT(reg)))
		return UNWIND_LOST_REG;
	*value = frame->regs[reg];
	return UNWIND_RELIABLE;
}

/* A return address may lie beyond its function, after a noreturn call. */
static inline unsigned long unwind_lookup_pc(const struct unwind_frame_info *frame)
{
	return UNW_PC(frame) - !frame->exact;
}

/* expr.c */
enum unwind_verdict unwind_cfi_evaluate(const struct unwind_frame_info *frame,
					const u8 *expr, size_t size,
					const unsigned long *cfa,
					unsigned long *result);

/* step.c */
void unwind_cfi_doubt(struct unwind_frame_info *frame, enum unwind_verdict why);
bool unwind_cfi_step(struct unwind_frame_info *frame);

/* walk.c */
void unwind_cfi_walk(struct unwind_frame_info *frame,
		     bool (*consume)(void *cookie, unsigned long pc), void *cookie);

/* What they need from the kernel around them. */
extern bool unwind_cfi_disabled;
const struct unwind_table *unwind_cfi_find_table(unsigned long pc);
const struct unwind_rule *unwind_cfi_find_rule(unsigned long pc,
					       struct unwind_rule *scratch);
bool unwind_cfi_is_text(unsigned long pc);
bool unwind_cfi_task_ran(const struct unwind_frame_info *frame);
void unwind_cfi_count_fallback(void);

#endif /* _UNWIND_STEP_H */
