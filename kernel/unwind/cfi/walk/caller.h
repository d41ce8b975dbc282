/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The checks that a caller must pass to become the walk's frame. Both steppers make them.
 * They are inlined, because a call would cost the fast one more than they do.
 *
 * They are why every walk ends. The architecture says which stacks exist; a stack
 * that was left is never entered again; and within a stack, SP rises at least on
 * every fifth step.
 */
#ifndef _UNWIND_CALLER_H
#define _UNWIND_CALLER_H

#include "../text/text.h"
#include "hooks.h"
#include "stack.h"

#define UNWIND_NR_MAIN_REGS	(UNWIND_REG_FP + 1)
#define UNWIND_MAIN_REGS	GENMASK(UNWIND_REG_FP, UNWIND_REG_PC)

/*
 * An interrupted function may have no frame, and so share its caller's SP. So may the code
 * that leads to it, such as a PLT and then ftrace's trampoline. This many steps in a row may
 * come to an exact PC and leave SP as it was.
 */
#define UNWIND_MAX_STAYS	3

/*
 * A frame that a step has worked out, but that is yet to be checked. The checks need
 * only PC, SP and FP. To save stack, a step finds the other registers after them, and
 * puts those straight into the frame.
 */
struct unwind_caller {
	unsigned long regs[UNWIND_NR_MAIN_REGS];
	unsigned long pc_slot;		/* where the PC was read from, or 0 */
	u8 flags;			/* those of the rule */
	bool exact;
	bool interrupted;		/* pc_slot is in a pt_regs */
	bool partial;			/* which lacks the preserved registers */
	u8 stack_id;			/* this and the next are set by unwind_check_sp() */
	struct unwind_stack stack;
};

/* The address of the pt_regs of an interrupted caller. */
static inline unsigned long unwind_pt_regs(const struct unwind_caller *caller)
{
	return caller->pc_slot - UNWIND_PT_REGS_PC;
}

static __always_inline void unwind_describe(struct unwind_caller *caller,
					    enum unwind_rule_kind kind, u8 flags, bool partial)
{
	caller->flags = flags;
	caller->exact = flags & UNWIND_RULE_SIGNAL;
	caller->interrupted = kind == UNWIND_RULE_REGS;
	caller->partial = caller->interrupted && partial;
}

static __always_inline enum unwind_verdict unwind_check_sp(const struct unwind_frame_info *frame,
							   struct unwind_caller *caller)
{
	unsigned long sp = UNW_SP(caller);

	if (frame->stack_id != UNWIND_NO_STACK &&
	    sp >= frame->stack.low && sp <= frame->stack.high) {
		bool may_stay = frame->exact &&
				(!caller->exact || frame->nr_stays < UNWIND_MAX_STAYS);

		if (sp < UNW_SP(frame) + !may_stay)
			return UNWIND_BAD_SP;
		caller->stack_id = frame->stack_id;
		caller->stack = frame->stack;
	} else {
		caller->stack_id = unwind_cfi_stack_of_sp(frame, sp, &caller->stack);
		if ((frame->stacks_left | BIT(frame->stack_id)) & BIT(caller->stack_id))
			return UNWIND_BAD_SP;
	}

	/* An exception can come with any SP, and may have come because of it. */
	if (!caller->interrupted && (caller->stack_id == UNWIND_NO_STACK || sp % sizeof(long)))
		return UNWIND_BAD_SP;
	return UNWIND_RELIABLE;
}

static __always_inline enum unwind_verdict unwind_check_text(const struct unwind_caller *caller)
{
	if (caller->exact || (caller->flags & UNWIND_RULE_RECORD) ||
	    unwind_in_core_region(UNW_PC(caller) - 1) || unwind_cfi_is_text(UNW_PC(caller) - 1))
		return UNWIND_RELIABLE;
	return UNWIND_BAD_RETURN;
}

/*
 * Replace a tracer's hook with the address that it stands for. A step that fails is tried
 * again, so put the cursors back then: an older record may have the same key.
 */
static __always_inline enum unwind_verdict unwind_check_hook(struct unwind_frame_info *frame,
							     struct unwind_caller *caller)
{
	struct llist_node *probe_cursor = frame->probe_cursor;
	int graph_cursor = frame->graph_cursor;
	enum unwind_verdict error;

	/* An exact PC at a hook is a return that the tracer has yet to handle. */
	caller->exact = false;
	UNW_PC(caller) = unwind_cfi_unhook(frame, caller->regs);
	error = UNW_PC(caller) ? unwind_check_text(caller) : UNWIND_LOST_RETURN;
	if (error) {
		frame->probe_cursor = probe_cursor;
		frame->graph_cursor = graph_cursor;
	}
	return error;
}

static __always_inline enum unwind_verdict unwind_check_pc(struct unwind_frame_info *frame,
							   struct unwind_caller *caller)
{
	if (!caller->exact)
		UNW_PC(caller) = unwind_arch_strip_return(UNW_PC(caller));
	if (unlikely(unwind_is_hook(UNW_PC(caller))))
		return unwind_check_hook(frame, caller);
	return unwind_check_text(caller);
}

/* Make both checks, once the architecture has had its say about an exception. */
static __always_inline enum unwind_verdict unwind_check(struct unwind_frame_info *frame,
							struct unwind_caller *caller)
{
	enum unwind_verdict why;

	if (caller->interrupted) {
		why = unwind_arch_fix_caller(frame, unwind_pt_regs(caller), caller->regs,
					     &caller->exact);
		if (why)
			unwind_set_verdict(frame, why);
	}
	return unwind_check_sp(frame, caller) ?: unwind_check_pc(frame, caller);
}

static __always_inline void unwind_note_origin(struct unwind_frame_info *frame,
					       const struct unwind_caller *caller)
{
	frame->pc_slot = caller->pc_slot;
	frame->guessed = caller->flags & UNWIND_RULE_GUESS;
	frame->partial_regs = caller->partial;
	frame->entry_regs = caller->interrupted ? (struct pt_regs *)unwind_pt_regs(caller) : NULL;
}

/* Move to @caller, which has passed the checks. Its other registers are in @frame by now. */
static __always_inline void unwind_accept(struct unwind_frame_info *frame,
					  const struct unwind_caller *caller, u32 known)
{
	if (frame->stack_id != caller->stack_id)
		frame->stacks_left |= BIT(frame->stack_id);
	frame->stack_id = caller->stack_id;
	frame->stack = caller->stack;
	frame->nr_stays = UNW_SP(frame) == UNW_SP(caller) ? frame->nr_stays + 1 : 0;
	__builtin_memcpy(frame->regs, caller->regs, sizeof(caller->regs));
	frame->known = known;
	frame->exact = caller->exact;
	unwind_note_origin(frame, caller);

	if (caller->interrupted) {
		unwind_arch_fix_frame(frame);
		/* If the architecture could make the frame exact, SP might never have to rise. */
		frame->exact &= caller->exact;
	}
}

/* The CFI says that this frame is the last. */
static inline enum unwind_verdict unwind_end_at_root(struct unwind_frame_info *frame)
{
	if (!unwind_arch_is_root(frame, UNW_SP(frame), false))
		return UNWIND_BAD_END;
	frame->done = true;
	return UNWIND_RELIABLE;
}

/* The pt_regs of @caller is of user mode. */
static __always_inline enum unwind_verdict unwind_end_at_user(struct unwind_frame_info *frame,
							      const struct unwind_caller *caller)
{
	if (!unwind_arch_is_root(frame, unwind_pt_regs(caller), true))
		return UNWIND_BAD_END;
	unwind_note_origin(frame, caller);
	frame->done = true;
	frame->user = true;
	return UNWIND_RELIABLE;
}

#endif /* _UNWIND_CALLER_H */
