// SPDX-License-Identifier: GPL-2.0
/*
 * One step, from a frame to its caller, trusting neither rule nor stack.
 *
 * Every walk ends. The architecture, not the rule, says which stacks exist; a
 * stack that was left is never entered again; and within a stack, SP rises at
 * least on every third step.
 */
#include <linux/string.h>

#include "hooks.h"
#include "step.h"

/* A frame that has been worked out, but not yet accepted. */
struct caller {
	unsigned long regs[UNWIND_NR_REGS];
	unsigned long pc_slot;
	u32 known;
	bool exact;
	u8 stack_id;
	struct unwind_stack stack;
};

/* Record @why, unless there is an earlier reason. */
void unwind_cfi_doubt(struct unwind_frame_info *frame, enum unwind_verdict why)
{
	if (frame->verdict)
		return;
	frame->verdict = why;
	frame->verdict_pc = UNW_PC(frame);
	frame->verdict_exact = frame->exact;
}

/* Read one word from the current stack, or from one that is still ahead. */
enum unwind_verdict unwind_cfi_read(const struct unwind_frame_info *frame,
				    unsigned long addr, unsigned long *value)
{
	struct unwind_stack stack;
	unsigned int id;

	if (unwind_stack_read(&frame->stack, addr, value))
		return UNWIND_RELIABLE;

	id = unwind_arch_find_stack(frame, addr, &stack);
	if (id == UNWIND_NO_STACK || (frame->stacks_left & BIT(id)) ||
	    !unwind_stack_read(&stack, addr, value))
		return UNWIND_BAD_READ;
	return UNWIND_RELIABLE;
}

/* Unlike the address of a word, SP may equal the top of its stack. */
static unsigned int find_sp_stack(const struct unwind_frame_info *frame,
				  unsigned long sp, struct unwind_stack *stack)
{
	unsigned int id = unwind_arch_find_stack(frame, sp - 1, stack) ?:
			  unwind_arch_find_stack(frame, sp, stack);

	if (id == UNWIND_NO_STACK)
		*stack = (struct unwind_stack){};
	return id;
}

/* The last part of starting a walk, once the registers are set. */
void unwind_cfi_enter_stack(struct unwind_frame_info *frame)
{
	frame->stack_id = find_sp_stack(frame, UNW_SP(frame), &frame->stack);
}

static enum unwind_verdict add_base(const struct unwind_frame_info *frame,
				    struct unwind_loc loc, const unsigned long *cfa,
				    unsigned long *addr)
{
	enum unwind_verdict error = UNWIND_RELIABLE;

	if (loc.base == UNWIND_BASE_CFA && cfa)
		*addr = *cfa;
	else
		error = unwind_get_reg(frame, loc.base, addr);
	if (!error && loc.how == UNWIND_AT_PLUS)
		error = unwind_cfi_read(frame, *addr, addr);
	*addr += loc.offset;
	return error;
}

/* @cfa is NULL when @loc is the CFA's own. @slot is set for a saved value. */
static __always_inline enum unwind_verdict locate(const struct unwind_frame_info *frame,
						  const struct unwind_rule *rule,
						  struct unwind_loc loc, const unsigned long *cfa,
						  unsigned long *value, unsigned long *slot)
{
	enum unwind_verdict error = UNWIND_BAD_RULE;

	/* Nearly every register that is saved at all. */
	if (cfa && loc.how == UNWIND_AT && loc.base == UNWIND_BASE_CFA &&
	    unwind_stack_read(&frame->stack, *cfa + loc.offset, value)) {
		*slot = *cfa + loc.offset;
		return UNWIND_RELIABLE;
	}

	if (loc.how >= UNWIND_VALUE && loc.how <= UNWIND_AT_PLUS)
		error = add_base(frame, loc, cfa, value);
	else if ((loc.how == UNWIND_EXPR_VALUE || loc.how == UNWIND_EXPR_AT) &&
		 (u16)loc.offset + loc.base <= UNWIND_MAX_EXPR)
		error = unwind_cfi_evaluate(frame, rule->expr + loc.offset, loc.base,
					    cfa, value);

	if (error || (loc.how != UNWIND_AT && loc.how != UNWIND_EXPR_AT))
		return error;
	*slot = *value;
	return unwind_cfi_read(frame, *slot, value);
}

/* The caller's SP is the CFA for now. */
static enum unwind_verdict recover_pc(const struct unwind_frame_info *frame,
				      const struct unwind_rule *rule, struct caller *caller)
{
	unsigned long *cfa = &caller->regs[UNWIND_REG_SP], slot;

	*cfa = 0;
	caller->regs[UNWIND_REG_PC] = 0;
	caller->pc_slot = 0;
	return locate(frame, rule, rule->cfa, NULL, cfa, &slot) ?:
	       locate(frame, rule, rule->regs[UNWIND_REG_PC], cfa, &caller->regs[UNWIND_REG_PC],
		      &caller->pc_slot);
}

/* Of the others only SP is essential. Any other register may just be lost. */
static enum unwind_verdict recover_regs(const struct unwind_frame_info *frame,
					const struct unwind_rule *rule,
					struct caller *caller)
{
	unsigned long cfa = caller->regs[UNWIND_REG_SP], slot;
	enum unwind_verdict error;

	caller->known = frame->known | BIT(UNWIND_REG_SP) | BIT(UNWIND_REG_PC);
	if (rule->kind == UNWIND_RULE_CALL)
		caller->known &= UNWIND_PRESERVED_REGS;
	caller->exact = rule->flags & UNWIND_RULE_SIGNAL;

	for (int reg = UNWIND_REG_SP; reg < UNWIND_NR_REGS; reg++) {
		if (reg != UNWIND_REG_SP)
			caller->regs[reg] = frame->regs[reg];
		if (rule->regs[reg].how == UNWIND_SAME)
			continue;

		error = locate(frame, rule, rule->regs[reg], &cfa, &caller->regs[reg], &slot);
		if (error && reg == UNWIND_REG_SP)
			return error;
		if (error)
			caller->known &= ~BIT(reg);
		else
			caller->known |= BIT(reg);
	}
	if (rule->flags & UNWIND_RULE_RECORD)
		caller->known &= ~BIT(UNWIND_REG_SP);
	return UNWIND_RELIABLE;
}

static enum unwind_verdict check_sp(const struct unwind_frame_info *frame,
				    const struct unwind_rule *rule,
				    struct caller *caller)
{
	unsigned long sp = caller->regs[UNWIND_REG_SP];

	if (frame->stack_id != UNWIND_NO_STACK &&
	    sp >= frame->stack.low && sp <= frame->stack.high) {
		/*
		 * An interrupted function may have no frame. Nor may a tracer's
		 * trampoline, together with the function that it traces.
		 */
		bool may_stay = frame->exact && !(caller->exact && frame->stayed);

		caller->stack_id = frame->stack_id;
		caller->stack = frame->stack;
		if (sp < UNW_SP(frame) + !may_stay)
			return UNWIND_BAD_SP;
	} else {
		caller->stack_id = find_sp_stack(frame, sp, &caller->stack);
		if ((frame->stacks_left | BIT(frame->stack_id)) & BIT(caller->stack_id))
			return UNWIND_BAD_SP;
	}

	/* An exception can come with any SP, and may have come because of it. */
	if (rule->kind != UNWIND_RULE_REGS &&
	    (caller->stack_id == UNWIND_NO_STACK || sp % sizeof(long)))
		return UNWIND_BAD_SP;
	return UNWIND_RELIABLE;
}

static enum unwind_verdict check_pc(struct unwind_frame_info *frame,
				    const struct unwind_rule *rule,
				    struct caller *caller)
{
	unsigned long *pc = &caller->regs[UNWIND_REG_PC];

	if (!caller->exact)
		*pc = unwind_arch_strip_return(*pc);

	/* An exact PC at a hook is a return that has not yet been handled. */
	if (unwind_is_hook(*pc)) {
		if (!unwind_cfi_unhook(frame, caller->regs))
			return UNWIND_LOST_RETURN;
		caller->exact = false;
	}
	if (!caller->exact && !(rule->flags & UNWIND_RULE_RECORD) &&
	    !unwind_cfi_is_text(*pc - 1))
		return UNWIND_BAD_RETURN;
	return UNWIND_RELIABLE;
}

static void accept(struct unwind_frame_info *frame, const struct caller *caller)
{
	frame->stayed = UNW_SP(frame) == caller->regs[UNWIND_REG_SP];
	memcpy(frame->regs, caller->regs, sizeof(frame->regs));
	frame->known = caller->known;
	frame->exact = caller->exact;
	if (frame->stack_id != caller->stack_id)
		frame->stacks_left |= BIT(frame->stack_id);
	frame->stack_id = caller->stack_id;
	frame->stack = caller->stack;
}

/* @root is where the stack ends, if the rules are right. */
static enum unwind_verdict end_at(struct unwind_frame_info *frame, unsigned long root, bool user)
{
	if (!unwind_arch_is_root(frame, root, user))
		return UNWIND_BAD_END;
	frame->done = true;
	frame->user = user;
	return UNWIND_RELIABLE;
}

/* @entry_regs is where an exception has saved the caller's registers, or 0. */
static enum unwind_verdict go_to(struct unwind_frame_info *frame, const struct unwind_rule *rule,
				 struct caller *caller, unsigned long entry_regs)
{
	enum unwind_verdict error;

	error = recover_regs(frame, rule, caller);
	if (error)
		return error;

	if (entry_regs) {
		error = unwind_arch_fix_caller(frame, entry_regs, caller->regs, &caller->exact);
		if (error)
			unwind_cfi_doubt(frame, error);
	}

	error = check_sp(frame, rule, caller) ?: check_pc(frame, rule, caller);
	if (!error)
		accept(frame, caller);
	return error;
}

/* Apply a CALL or REGS rule. If that fails, the frame stays as it was. */
static enum unwind_verdict apply(struct unwind_frame_info *frame,
				 const struct unwind_rule *rule)
{
	unsigned long entry_regs = 0, mode = 0;
	enum unwind_verdict error;
	struct caller caller __uninitialized;

	error = recover_pc(frame, rule, &caller);
	if (!error && rule->kind == UNWIND_RULE_REGS) {
		entry_regs = caller.pc_slot - UNWIND_PT_REGS_PC;
		error = unwind_cfi_read(frame, entry_regs + UNWIND_PT_REGS_MODE, &mode);
	}
	if (error)
		return error;

	if (entry_regs && unwind_arch_user_mode(mode))
		error = end_at(frame, entry_regs, true);
	else
		error = go_to(frame, rule, &caller, entry_regs);
	if (error)
		return error;

	frame->pc_slot = caller.pc_slot;
	frame->entry_regs = (struct pt_regs *)entry_regs;
	frame->partial_regs = rule->regs[UNWIND_REG_FP].how != UNWIND_AT;
	frame->guessed = rule->flags & UNWIND_RULE_GUESS;
	if (entry_regs && !frame->done) {
		unwind_arch_fix_frame(frame);
		/* check_sp() has counted on this. */
		frame->exact &= caller.exact;
	}
	return UNWIND_RELIABLE;
}

/*
 * After a step by frame record, FP points at this frame's own record. @rule says
 * how far that is from SP.
 */
static void recover_sp(struct unwind_frame_info *frame, const struct unwind_rule *rule)
{
	struct unwind_loc record = rule->regs[UNWIND_REG_FP];
	unsigned long sp = UNW_FP(frame) - record.offset - rule->cfa.offset;

	if ((frame->known & BIT(UNWIND_REG_FP)) &&
	    record.how == UNWIND_AT && record.base == UNWIND_BASE_CFA &&
	    rule->cfa.how == UNWIND_VALUE && rule->cfa.base == UNWIND_REG_SP &&
	    sp >= UNW_SP(frame) && sp <= frame->stack.high) {
		UNW_SP(frame) = sp;
		frame->known |= BIT(UNWIND_REG_SP);
	}
}

/* Return why the CFI does not lead to the caller, or else 0. */
enum unwind_verdict unwind_cfi_follow(struct unwind_frame_info *frame)
{
	unsigned long pc = unwind_lookup_pc(frame);
	const struct unwind_rule *rule = frame->rule ?: unwind_cfi_find_rule(pc, !frame->hurried);

	frame->rule = NULL;
	if (rule->kind == UNWIND_RULE_NONE)
		rule = unwind_cfi_boot_rule(frame) ?: rule;
	if (rule->kind <= UNWIND_RULE_UNKNOWN && !unwind_cfi_disabled && unwind_cfi_is_text(pc))
		rule = unwind_arch_thunk_rule(frame) ?: rule;
	if (rule->flags & UNWIND_RULE_UNVERIFIED)
		unwind_cfi_doubt(frame, UNWIND_UNVERIFIED);

	switch (rule->kind) {
	case UNWIND_RULE_CALL:
	case UNWIND_RULE_REGS:
		if (!(frame->known & BIT(UNWIND_REG_SP)))
			recover_sp(frame, rule);
		return apply(frame, rule);
	case UNWIND_RULE_END:
		return end_at(frame, UNW_SP(frame), false);
	case UNWIND_RULE_NONE:
		if (!unwind_cfi_is_text(pc))
			return UNWIND_WILD_PC;
		return unwind_cfi_disabled ? UNWIND_DISABLED : UNWIND_NO_CFI;
	default:
		return UNWIND_UNKNOWN;
	}
}

static __always_inline bool fall_back(struct unwind_frame_info *frame, enum unwind_verdict why)
{
	const struct unwind_rule *rule;
	struct unwind_rule scratch;

	/*
	 * Most likely a call through a bad pointer, so the callee has done
	 * nothing yet. But a return to a bad address looks the same.
	 */
	if (why == UNWIND_WILD_PC && frame->exact &&
	    !apply(frame, &unwind_arch_entry_rule))
		return true;

	rule = unwind_arch_fallback(frame, why, &scratch);
	return rule && !apply(frame, rule);
}

void unwind_cfi_fall_back(struct unwind_frame_info *frame, enum unwind_verdict why)
{
	unwind_cfi_doubt(frame, why);
	if (fall_back(frame, why))
		unwind_cfi_count_fallback();
	else
		frame->done = true;
}
