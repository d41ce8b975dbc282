// SPDX-License-Identifier: GPL-2.0
/*
 * The checked step: from a frame to its caller by the whole rule, with every register,
 * trusting neither rule nor stack. Each verdict about a step comes from here.
 */
#include "caller.h"
#include "walk.h"

/* To save stack, a step's data is all here, and its noinline parts do not nest. */
struct step {
	struct unwind_frame_info *frame;
	struct unwind_rule rule;
	struct unwind_caller caller;
	unsigned long cfa;
	unsigned long slot;	/* where the last value was read from, or 0 */
	u32 known;		/* which of the caller's registers */
};

noinline enum unwind_verdict unwind_cfi_read(const struct unwind_frame_info *frame,
					     unsigned long addr, unsigned long *value)
{
	struct unwind_stack stack __uninitialized;

	if (unwind_stack_with(frame, addr, &stack) && unwind_stack_read(&stack, addr, value))
		return UNWIND_RELIABLE;
	return UNWIND_BAD_READ;
}

bool unwind_cfi_read_saved(const struct unwind_frame_info *frame, const struct pt_regs *regs,
			   size_t offset, unsigned long *value)
{
	unsigned long addr = (unsigned long)regs + offset;
	struct unwind_stack stack __uninitialized;

	return regs && unwind_arch_find_stack(frame, addr, &stack) != UNWIND_NO_STACK &&
	       unwind_stack_read(&stack, addr, value);
}

/* Find the value that @loc describes. If that fails, @value is as it was. */
static noinline enum unwind_verdict locate(struct step *s, const struct unwind_loc *loc,
					   unsigned long *value)
{
	const unsigned long *cfa = loc == &s->rule.cfa ? NULL : &s->cfa;
	enum unwind_verdict error = UNWIND_BAD_RULE;

	if (loc->how == UNWIND_EXPR_VALUE || loc->how == UNWIND_EXPR_AT) {
		if ((u16)loc->offset + loc->base <= s->rule.expr_size)
			error = unwind_cfi_evaluate(s->frame, s->rule.expr + loc->offset, loc->base,
						    cfa, &s->slot);
	} else if (loc->how >= UNWIND_VALUE && loc->how <= UNWIND_AT_PLUS) {
		s->slot = cfa ? *cfa : 0;
		error = cfa && loc->base == UNWIND_BASE_CFA ? UNWIND_RELIABLE :
			unwind_get_reg(s->frame, loc->base, &s->slot);
		if (!error && loc->how == UNWIND_AT_PLUS)
			error = unwind_cfi_read(s->frame, s->slot, &s->slot);
		s->slot += loc->offset;
	} else if (loc->how == UNWIND_FIXED) {
		s->slot = s->rule.address;
		error = UNWIND_RELIABLE;
	}
	if (error)
		return error;

	if (loc->how == UNWIND_AT || loc->how == UNWIND_EXPR_AT)
		return unwind_cfi_read(s->frame, s->slot, value);
	*value = s->slot;
	s->slot = 0;
	return UNWIND_RELIABLE;
}

/* Only PC and SP are essential. Any other register may just be lost. */
static __always_inline void recover(struct step *s, int reg, unsigned long *value)
{
	if (locate(s, &s->rule.regs[reg], value))
		s->known &= ~BIT(reg);
	else
		s->known |= BIT(reg);
}

static noinline enum unwind_verdict check_caller(struct step *s)
{
	return unwind_check(s->frame, &s->caller);
}

/* Apply a CALL or REGS rule. If that fails, the frame stays where it was. */
static __always_inline enum unwind_verdict apply(struct step *s)
{
	const struct unwind_loc *locs = s->rule.regs;
	struct unwind_caller *caller = &s->caller;
	enum unwind_verdict error;

	unwind_describe(caller, s->rule.kind, s->rule.flags, locs[UNWIND_REG_FP].how != UNWIND_AT);
	error = locate(s, &s->rule.cfa, &s->cfa);
	if (!error)
		error = locate(s, &locs[UNWIND_REG_PC], &UNW_PC(caller));
	caller->pc_slot = s->slot;
	if (!error && caller->interrupted)
		error = unwind_cfi_read(s->frame, unwind_pt_regs(caller) + UNWIND_PT_REGS_MODE,
					&s->slot);
	if (error)
		return error;
	if (caller->interrupted && unwind_arch_user_mode(s->slot))
		return unwind_end_at_user(s->frame, caller);

	s->known = s->frame->known | BIT(UNWIND_REG_PC) | BIT(UNWIND_REG_SP);
	if (!caller->interrupted)
		s->known &= UNWIND_PRESERVED_REGS;
	if (caller->flags & UNWIND_RULE_RECORD)
		s->known &= ~BIT(UNWIND_REG_SP);

	UNW_SP(caller) = s->cfa;
	UNW_FP(caller) = UNW_FP(s->frame);
	if (locs[UNWIND_REG_FP].how != UNWIND_SAME)
		recover(s, UNWIND_REG_FP, &UNW_FP(caller));
	if (locs[UNWIND_REG_SP].how != UNWIND_SAME)
		error = locate(s, &locs[UNWIND_REG_SP], &UNW_SP(caller));
	if (!error)
		error = check_caller(s);
	if (error)
		return error;

	/*
	 * These are recovered in place, so a rule that names an earlier register finds it lost.
	 * Real CFI keeps only the link register in another one, and that has a higher index.
	 */
	for (int reg = UNWIND_NR_MAIN_REGS; reg < UNWIND_NR_REGS; reg++) {
		if (locs[reg].how != UNWIND_SAME) {
			recover(s, reg, &s->frame->regs[reg]);
			s->frame->known &= ~BIT(reg);
		}
	}
#ifdef UNWIND_NEEDS_LIVE_REGS
	if (caller->partial)
		s->frame->live_regs = s->frame->exact && !s->frame->partial_regs ?
				      s->frame->entry_regs : NULL;
#endif
	unwind_accept(s->frame, caller, s->known);
	return UNWIND_RELIABLE;
}

/*
 * The fallback has followed a frame record to this frame, which does not give its SP.
 * But FP now points at the frame's own record, and @rule says how far that is from SP.
 */
static void find_sp_by_record(struct unwind_frame_info *frame, const struct unwind_rule *rule)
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

/* Find a rule to apply in the CFI, or end the walk, or return why neither is possible. */
static noinline enum unwind_verdict find_rule(struct unwind_frame_info *frame,
					      struct unwind_rule *rule)
{
	struct unwind_region region = unwind_frame_region(frame);
	unsigned long pc = unwind_lookup_pc(frame);

	if (region.text)
		unwind_rows_rule(region, pc, rule);
	else
		unwind_cfi_find_rule(unwind_arch_original_pc(pc) ?: pc, rule);

	if (rule->kind <= UNWIND_RULE_UNKNOWN || rule->kind == UNWIND_RULE_JUMP) {
		if (!unwind_cfi_is_text(pc))
			return UNWIND_WILD_PC;
		if (unwind_cfi_disabled)
			return UNWIND_DISABLED;
		if (!unwind_arch_thunk_rule(frame, rule))
			return rule->kind == UNWIND_RULE_NONE ? UNWIND_NO_CFI : UNWIND_UNKNOWN;
	}

	if (rule->flags & UNWIND_RULE_UNVERIFIED) {
		/* The rule may be false, and the trace must be no worse than it is without CFI. */
		if (rule->kind == UNWIND_RULE_CALL && !(rule->flags & UNWIND_RULE_SIGNAL))
			return UNWIND_UNVERIFIED;
		unwind_set_verdict(frame, UNWIND_UNVERIFIED);
	}
	if (rule->kind == UNWIND_RULE_END)
		return unwind_end_at_root(frame);
	if (rule->kind == UNWIND_RULE_CALL && !(frame->known & BIT(UNWIND_REG_SP)))
		find_sp_by_record(frame, rule);
	return UNWIND_RELIABLE;
}

/*
 * A wild PC most likely comes of a call through a bad pointer, so the callee has done nothing
 * yet. This is a guess, as a return to a bad address looks the same.
 */
static bool use_entry_rule(struct step *s, enum unwind_verdict why)
{
	if (why != UNWIND_WILD_PC || !s->frame->exact)
		return false;
	s->rule = unwind_arch_entry_rule;
	return true;
}

/* Take the architecture's rule for code without CFI. If it has none, keep an unverified one. */
static bool use_fallback(struct step *s, enum unwind_verdict why)
{
	const struct unwind_rule *rule = unwind_arch_fallback(s->frame, why, &s->rule);

	if (rule && rule != &s->rule)
		s->rule = *rule;
	return rule || why == UNWIND_UNVERIFIED;
}

/* Move to the caller, or end the walk. */
void unwind_cfi_checked_step(struct unwind_frame_info *frame)
{
	struct step s __uninitialized;
	enum unwind_verdict why;

	s.frame = frame;
	why = find_rule(frame, &s.rule);
	if (!why && !frame->done)
		why = apply(&s);
	if (!why)
		return;
	unwind_set_verdict(frame, why);

	if ((use_entry_rule(&s, why) && !apply(&s)) || (use_fallback(&s, why) && !apply(&s)))
		frame->nr_fallbacks++;
	else
		frame->done = true;
}
