/* SPDX-License-Identifier: GPL-2.0 */
/* The stacks and the registers of a walk. Only the architecture says which stacks exist. */
#ifndef _UNWIND_STACK_H
#define _UNWIND_STACK_H

#include <linux/compiler.h>
#include <linux/log2.h>
#include <linux/unwind_arch.h>

/*
 * Which word of @stack is at @addr? This rotates where it might shift, so that an
 * address that is not aligned gives an index beyond any stack.
 */
static inline unsigned long unwind_stack_index(const struct unwind_stack *stack, unsigned long addr)
{
	unsigned long bytes = addr - stack->low;

	return bytes >> ilog2(sizeof(long)) | bytes << (BITS_PER_LONG - ilog2(sizeof(long)));
}

/* Every read of a stack is made here, except in the fast stepper's loop. */
static inline bool unwind_stack_word(const struct unwind_stack *stack, unsigned long index,
				     unsigned long *value)
{
	if (unlikely(index >= (stack->high - stack->low) / sizeof(long)))
		return false;
	*value = READ_ONCE_NOCHECK(((unsigned long *)stack->low)[index]);
	return true;
}

static inline bool unwind_stack_read(const struct unwind_stack *stack, unsigned long addr,
				     unsigned long *value)
{
	return unwind_stack_word(stack, unwind_stack_index(stack, addr), value);
}

static inline enum unwind_verdict unwind_get_reg(const struct unwind_frame_info *frame,
						 unsigned int reg, unsigned long *value)
{
	if (reg >= UNWIND_NR_REGS || !(frame->known & BIT(reg)))
		return UNWIND_LOST_REG;
	*value = frame->regs[reg];
	return UNWIND_RELIABLE;
}

/* Record @why as the verdict, unless there is an earlier one. */
static inline void unwind_set_verdict(struct unwind_frame_info *frame, enum unwind_verdict why)
{
	if (frame->verdict)
		return;
	frame->verdict = why;
	frame->verdict_pc = UNW_PC(frame);
	frame->verdict_exact = frame->exact;
}

/* Find the stack that has @addr, if that is the frame's own or one that is still ahead. */
static inline bool unwind_stack_with(const struct unwind_frame_info *frame, unsigned long addr,
				     struct unwind_stack *stack)
{
	unsigned int id;

	if (addr >= frame->stack.low && addr < frame->stack.high) {
		*stack = frame->stack;
		return true;
	}
	id = unwind_arch_find_stack(frame, addr, stack);
	return id != UNWIND_NO_STACK && !(frame->stacks_left & BIT(id));
}

/* expr.c */
enum unwind_verdict unwind_cfi_evaluate(const struct unwind_frame_info *frame, const u8 *code,
					u8 size, const unsigned long *cfa, unsigned long *result);

#endif /* _UNWIND_STACK_H */
