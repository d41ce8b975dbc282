/* SPDX-License-Identifier: GPL-2.0 */
/* Walking. All of this runs with preemption off and RCU watching. */
#ifndef _UNWIND_STEP_H
#define _UNWIND_STEP_H

#include <linux/compiler.h>
#include <linux/log2.h>

#include "table.h"

static __always_inline unsigned long unwind_stack_words(const struct unwind_stack *stack)
{
	return (stack->high - stack->low) / sizeof(long);
}

/* Which word of @stack is at @addr? Rotating makes one that is not aligned far too high. */
static __always_inline unsigned long unwind_stack_index(const struct unwind_stack *stack,
							unsigned long addr)
{
	unsigned long bytes = addr - stack->low;

	return bytes >> ilog2(sizeof(long)) | bytes << (BITS_PER_LONG - ilog2(sizeof(long)));
}

/* The one place where the unwinder reads a stack. */
static __always_inline bool unwind_stack_word(const struct unwind_stack *stack,
					      unsigned long index, unsigned long *value)
{
	if (index >= unwind_stack_words(stack))
		return false;
	*value = READ_ONCE_NOCHECK(((unsigned long *)stack->low)[index]);
	return true;
}

static __always_inline bool unwind_stack_read(const struct unwind_stack *stack,
					      unsigned long addr, unsigned long *value)
{
	return unwind_stack_word(stack, unwind_stack_index(stack, addr), value);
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

/* expr.c */
enum unwind_verdict unwind_cfi_evaluate(const struct unwind_frame_info *frame,
					const u8 *expr, size_t size,
					const unsigned long *cfa,
					unsigned long *result);

/* step.c */
void unwind_cfi_doubt(struct unwind_frame_info *frame, enum unwind_verdict why);
enum unwind_verdict unwind_cfi_follow(struct unwind_frame_info *frame);
void unwind_cfi_fall_back(struct unwind_frame_info *frame, enum unwind_verdict why);

/* walk.c */
unsigned long *unwind_cfi_walk_plain(struct unwind_frame_info *frame, unsigned long *pcs,
				     unsigned long *end);
bool unwind_cfi_feed_plain(struct unwind_frame_info *frame,
			   bool (*consume)(void *cookie, unsigned long pc), void *cookie);

/* The next three are inline to save stack. */

/* Move to the caller, or end the walk and return false. */
static __always_inline bool unwind_cfi_step(struct unwind_frame_info *frame)
{
	enum unwind_verdict why = unwind_cfi_follow(frame);

	if (why)
		unwind_cfi_fall_back(frame, why);
	return !frame->done;
}

/* Pass @consume the PC of every frame after this one, and end the walk. */
static __always_inline void
unwind_cfi_walk(struct unwind_frame_info *frame,
		bool (*consume)(void *cookie, unsigned long pc), void *cookie)
{
	while (unwind_cfi_feed_plain(frame, consume, cookie)) {
		if (!unwind_cfi_step(frame))
			return;
		if (!consume(cookie, UNW_PC(frame)))
			break;
	}
	unwind_cfi_doubt(frame, UNWIND_STOPPED);
	frame->done = true;
}

/* Store the PCs of the next frames from @pcs up to @end, and return where they stop. */
static __always_inline unsigned long *
unwind_cfi_fill(struct unwind_frame_info *frame, unsigned long *pcs, unsigned long *end)
{
	while (!frame->done && pcs < end) {
		pcs = unwind_cfi_walk_plain(frame, pcs, end);
		if (pcs < end && unwind_cfi_step(frame))
			*pcs++ = UNW_PC(frame);
	}
	return pcs;
}

/* What they need from the kernel around them. */
extern bool unwind_cfi_disabled;
const struct unwind_table *unwind_cfi_find_table(unsigned long pc);
const struct unwind_table *unwind_cfi_boot_table(unsigned long pc, unsigned long sp);
const struct unwind_rule *unwind_cfi_boot_rule(const struct unwind_frame_info *frame);
bool unwind_cfi_is_text(unsigned long pc);
bool unwind_cfi_task_ran(const struct unwind_frame_info *frame);
void unwind_cfi_count_fallback(void);

#endif /* _UNWIND_STEP_H */
