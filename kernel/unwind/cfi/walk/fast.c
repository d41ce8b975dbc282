// SPDX-License-Identifier: GPL-2.0
/*
 * The fast stepper, for those who want only the PCs. It goes by the table's steps and
 * not by whole rules, so across a call it keeps only PC, SP and FP. It finds the
 * frames that the checked step would, and leaves to that whatever is unusual or wrong.
 *
 * Its parts are inlined, so that they can keep all their state in registers.
 */
#include "caller.h"
#include "walk.h"

/* A region, with what a lookup in its map needs at hand. */
struct mapped_text {
	struct unwind_region region;
	const struct unwind_step *steps;
	const u16 *map;
	unsigned long size;
	unsigned long after_start;	/* a return address, less this, is the offset to look up */
};

/* Return false if there is no such region. */
static __always_inline bool map_text(struct mapped_text *text, struct unwind_region region)
{
	if (!region.text)
		return false;
	text->region = region;
	text->steps = unwind_table_at(region.table, region.table->steps);
	text->map = unwind_table_at(region.table, region.text->map);
	text->size = region.text->size;
	text->after_start = unwind_region_start(region) + 1;
	return true;
}

static __always_inline const struct unwind_step *find_step(const struct mapped_text *text,
							   unsigned long offset)
{
	unsigned long number;

	if (!unwind_map_step(text->map, offset, &number))
		number = unwind_rows_step(text->region, offset);
	return &text->steps[number];
}

/* Find the step of @frame, or return NULL if the fast stepper cannot start from there. */
static __always_inline const struct unwind_step *first_step(const struct unwind_frame_info *frame,
							    struct mapped_text *text)
{
	if ((frame->known & UNWIND_MAIN_REGS) != UNWIND_MAIN_REGS)
		return NULL;
	if (map_text(text, unwind_frame_region(frame)))
		return find_step(text, unwind_lookup_pc(frame) + 1 - text->after_start);

	map_text(text, unwind_core_region());
	return unwind_jit_step(unwind_lookup_pc(frame));
}

/*
 * @pc is the return address of a frame with @sp, and is not in @text. Find its step, or
 * return NULL if no rule covers it.
 *
 * Generated code leaves @text as it is, as it mostly returns to the text that it called.
 */
static __always_inline const struct unwind_step *step_elsewhere(struct mapped_text *text,
								unsigned long pc, unsigned long sp)
{
	struct unwind_region region = unwind_core_region();

	if (!unwind_in_core_region(pc - 1)) {
		const struct unwind_step *step = unwind_jit_step(pc - 1);

		if (step)
			return step;
		region = unwind_cfi_find_other_region(pc - 1, sp);
	}
	return map_text(text, region) ? find_step(text, pc - text->after_start) : NULL;
}

/* An exception, whose pt_regs has the PC at caller->pc_slot. That may be on another stack. */
static __always_inline bool cross_exception(struct unwind_frame_info *frame, const s8 *saved_at,
					    struct unwind_caller *caller)
{
	struct unwind_stack stack __uninitialized;
	u32 known = GENMASK(UNWIND_NR_REGS - 1, 0);
	unsigned long mode, pc;

	if (!unwind_stack_with(frame, caller->pc_slot, &caller->stack))
		return false;
	stack = caller->stack;
	if (!unwind_stack_read(&stack, unwind_pt_regs(caller) + UNWIND_PT_REGS_MODE, &mode))
		return false;
	if (unwind_arch_user_mode(mode))
		return !unwind_end_at_user(frame, caller);

	pc = unwind_stack_index(&stack, caller->pc_slot);
	if (caller->partial || !unwind_stack_word(&stack, pc, &UNW_PC(caller)) ||
	    !unwind_stack_word(&stack, pc + saved_at[UNWIND_REG_SP], &UNW_SP(caller)) ||
	    !unwind_stack_word(&stack, pc + saved_at[UNWIND_REG_FP], &UNW_FP(caller)) ||
	    unwind_check(frame, caller))
		return false;

	/* The interrupted code may need any register, as in a prologue that realigns SP. */
#pragma GCC unroll 31
	for (int reg = UNWIND_NR_MAIN_REGS; reg < UNWIND_NR_REGS; reg++) {
		if (!unwind_stack_word(&stack, pc + saved_at[reg], &frame->regs[reg]))
			known &= ~BIT(reg);
	}
	unwind_accept(frame, caller, known);
	return true;
}

/* A call, whose CFA is the SP in @caller. That may be on another stack. */
static __always_inline bool cross_call(struct unwind_frame_info *frame,
				       const struct unwind_step *step, struct unwind_caller *caller)
{
	unsigned long fp_slot = UNW_SP(caller) - step->fp * sizeof(long);

	UNW_FP(caller) = UNW_FP(frame);
	if (unwind_check_sp(frame, caller) ||
	    (step->fp && !unwind_stack_read(&caller->stack, fp_slot, &UNW_FP(caller))))
		return false;

	caller->pc_slot = step->kind == UNWIND_STEP_LEAF ? 0 :
			  UNW_SP(caller) - step->pc * sizeof(long);
	if (caller->pc_slot ? !unwind_stack_read(&caller->stack, caller->pc_slot, &UNW_PC(caller)) :
			      unwind_get_reg(frame, step->pc, &UNW_PC(caller)))
		return false;

	if (unwind_check_pc(frame, caller))
		return false;
	unwind_accept(frame, caller, UNWIND_MAIN_REGS);
	return true;
}

/* Take a step of any kind. Return false, with the frame where it was, if that fails. */
static __always_inline bool take_step(struct unwind_frame_info *frame, const s8 *saved_at,
				      const struct unwind_step *step)
{
	bool from_fp = step->kind == UNWIND_STEP_FP || step->kind == UNWIND_STEP_FP_REGS;
	unsigned long base = from_fp ? UNW_FP(frame) : UNW_SP(frame);
	struct unwind_caller caller __uninitialized;

	switch (step->kind) {
	case UNWIND_STEP_END:
		return !unwind_end_at_root(frame);
	case UNWIND_STEP_SP_REGS:
	case UNWIND_STEP_FP_REGS:
		unwind_describe(&caller, UNWIND_RULE_REGS, UNWIND_RULE_SIGNAL, !step->fp);
		caller.pc_slot = base + step->pc * sizeof(long);
		return cross_exception(frame, saved_at, &caller);
	case UNWIND_STEP_SAVED_SP:
		if (!unwind_stack_read(&frame->stack, base, &base))
			return false;
		fallthrough;
	case UNWIND_STEP_SP:
	case UNWIND_STEP_FP:
	case UNWIND_STEP_LEAF:
		unwind_describe(&caller, UNWIND_RULE_CALL, 0, false);
		UNW_SP(&caller) = base + step->cfa * sizeof(long);
		return cross_call(frame, step, &caller);
	}
	return false;
}

/* How far below its CFA a step can reach, whatever is in the table. */
#define MAX_REACH	(0xff * sizeof(long))

/*
 * The loop that takes nearly all the steps of a trace: calls that stay on one stack. It
 * starts with @step, and returns the first that it cannot take. If @sink says stop, it
 * returns NULL, and of the frame only the PC is up to date.
 *
 * It bounds all the reads of a step with one check of the CFA. That only rises, and so
 * stays more than MAX_REACH above the bottom of the stack. Few steps need FP, so the loop
 * only notes where that is.
 */
static __always_inline const struct unwind_step *
follow_calls(struct unwind_frame_info *frame, struct mapped_text *text,
	     const struct unwind_step *step, struct unwind_sink *sink)
{
	const unsigned long *sp = (void *)UNW_SP(frame), *top = (void *)frame->stack.high;
	const unsigned long *fp = &UNW_FP(frame);
	unsigned long *next = sink->next, *end = sink->end;

	if (UNW_SP(frame) < frame->stack.low + MAX_REACH || sp >= top ||
	    UNW_SP(frame) % sizeof(long))
		return step;

	for (;;) {
		const unsigned long *cfa = sp + step->rise;
		unsigned long pc;

		if (unlikely(!step->rise)) {
			if (step->kind != UNWIND_STEP_FP)
				break;
			cfa = (void *)(READ_ONCE_NOCHECK(*fp) + step->cfa * sizeof(long));
			if (cfa <= sp || (unsigned long)cfa % sizeof(long))
				break;
		}
		if (unlikely(cfa >= top))
			break;

		pc = unwind_arch_strip_return(READ_ONCE_NOCHECK(*(cfa - step->pc)));
		if (unlikely(unwind_is_hook(pc)))
			break;

		/* An address that has a step is text, which is all there is to check. */
		if (likely(pc - text->after_start < text->size)) {
			fp = step->fp ? cfa - step->fp : fp;
			step = find_step(text, pc - text->after_start);
		} else {
			const struct unwind_step *found = step_elsewhere(text, pc, (long)cfa);

			if (!found)
				break;
			fp = step->fp ? cfa - step->fp : fp;
			step = found;
		}

		sp = cfa;
		if (likely(next != end)) {
			*next++ = pc;
		} else {
			UNW_PC(frame) = pc;
			sink->next = next;
			if (!unwind_divert(sink, pc))
				return NULL;
			end = sink->end;
		}
	}

	if (UNW_SP(frame) != (unsigned long)sp) {
		UNW_PC(frame) = next != sink->next ? next[-1] : UNW_PC(frame);
		UNW_SP(frame) = (unsigned long)sp;
		UNW_FP(frame) = READ_ONCE_NOCHECK(*fp);
		frame->known = UNWIND_MAIN_REGS;
		frame->exact = false;
		frame->nr_stays = 0;
		sink->next = next;
	}
	return step;
}

/*
 * Put the next frames into @sink, and return false if that says stop. Otherwise the walk
 * has ended, or needs the checked step. Of the frame's public fields, only the
 * registers and the verdict are kept up to date.
 */
bool unwind_cfi_fast_steps(struct unwind_frame_info *frame, struct unwind_sink *sink)
{
	do {
		struct mapped_text text __uninitialized;
		const struct unwind_step *step = first_step(frame, &text);

		if (!step)
			return true;
		step = follow_calls(frame, &text, step, sink);
		if (!step)
			return false;
		if (!take_step(frame, text.region.table->saved_at, step) || frame->done)
			return true;
	} while (unwind_put(sink, UNW_PC(frame)));
	return false;
}

/* Take one step, and keep all of the frame up to date. If this fails, take the checked one. */
bool unwind_cfi_fast_step(struct unwind_frame_info *frame)
{
	struct mapped_text text __uninitialized;
	const struct unwind_step *step = first_step(frame, &text);

	return step && take_step(frame, text.region.table->saved_at, step);
}
