// SPDX-License-Identifier: GPL-2.0
/*
 * Lower a DWARF row to a rule, which needs nothing else from .eh_frame.
 *
 * Three things are spelled by convention:
 *
 *	unknown		the stack pointer is undefined; the rest may still be a guess
 *	end of stack	only the return address is undefined
 *	pt_regs		the PC and the stack pointer are saved as far apart as they are there
 */
#include <linux/string.h>

#include "compile.h"

#define LOST	((struct unwind_loc){ .how = UNWIND_LOST })

static struct unwind_loc make_loc(enum unwind_how how, int base, s64 offset)
{
	if (base < 0 || offset != (s16)offset)
		return LOST;
	return (struct unwind_loc){ .how = how, .base = base, .offset = offset };
}

/* As make_loc(), with a DWARF column for the base. */
static struct unwind_loc make_reg_loc(const struct unwind_section *section, enum unwind_how how,
				      unsigned int column, s64 offset)
{
	return make_loc(how, unwind_column_reg(section->columns, column), offset);
}

/*
 * Realigned stacks and stack switches are on hot paths, so their expressions
 * become ordinary locations:
 *
 *	bregN x				VALUE, or AT if it is an address
 *	bregN x; deref			AT
 *	bregN 0; deref; plus_uconst x	AT_PLUS
 */
static struct unwind_loc match_expression(const struct unwind_section *section,
					  struct unwind_reader r, bool is_address)
{
	enum unwind_how how = is_address ? UNWIND_AT : UNWIND_VALUE;
	u8 op = reader_u8(&r);
	s64 offset;

	if (op < DW_OP_breg0 || op > DW_OP_breg31)
		return LOST;
	offset = reader_sleb(&r);

	if (!is_address && reader_take(&r, DW_OP_deref)) {
		how = UNWIND_AT;
		if (!offset && reader_take(&r, DW_OP_plus_uconst)) {
			how = UNWIND_AT_PLUS;
			offset = reader_uleb(&r);
		}
	}
	if (r.failed || reader_left(&r))
		return LOST;
	return make_reg_loc(section, how, op - DW_OP_breg0, offset);
}

static struct unwind_loc lower_expression(const struct unwind_section *section,
					  struct unwind_column column,
					  struct unwind_lowered *out)
{
	struct unwind_reader r = unwind_section_reader(section, column.value);
	struct unwind_reader expr = reader_block(&r);
	bool is_address = column.rule == UNWIND_COL_EXPRESSION;
	struct unwind_loc loc = match_expression(section, expr, is_address);
	size_t size = reader_left(&expr);

	if (loc.how != UNWIND_LOST || size + out->rule.expr_size > UNWIND_MAX_EXPR)
		return loc;

	loc.how = is_address ? UNWIND_EXPR_AT : UNWIND_EXPR_VALUE;
	loc.base = size;
	loc.offset = out->rule.expr_size;
	memcpy(out->expr + loc.offset, expr.pos, size);
	out->rule.expr_size += size;
	return loc;
}

static struct unwind_loc lower_column(const struct unwind_section *section,
				      struct unwind_column column,
				      struct unwind_lowered *out)
{
	switch (column.rule) {
	case UNWIND_COL_SAME_VALUE:
		return (struct unwind_loc){ .how = UNWIND_SAME };
	case UNWIND_COL_VAL_OFFSET:
		return make_loc(UNWIND_VALUE, UNWIND_BASE_CFA, column.value);
	case UNWIND_COL_REGISTER:
		return make_reg_loc(section, UNWIND_VALUE, column.value, 0);
	case UNWIND_COL_EXPRESSION:
	case UNWIND_COL_VAL_EXPRESSION:
		return lower_expression(section, column, out);
	default:
		return LOST;
	}
}

static struct unwind_loc lower_cfa(const struct unwind_section *section,
				   const struct unwind_row *row,
				   struct unwind_lowered *out)
{
	switch (row->cfa.rule) {
	case UNWIND_COL_REGISTER:
		return make_reg_loc(section, UNWIND_VALUE, row->cfa.value, row->cfa_offset);
	case UNWIND_COL_VAL_EXPRESSION:
		return lower_expression(section, row->cfa, out);
	default:
		return LOST;
	}
}

/*
 * Return the lowest offset from @cfa at which a saved register can be believed.
 *
 * The kernel has no red zone, so an interrupt may have overwritten a slot that is
 * below SP. The slots of a pt_regs are exempt. It is popped with interrupts off, and
 * the exceptions that can still come then run on stacks of their own.
 */
static int lowest_slot(const struct unwind_row *row, struct unwind_loc cfa)
{
	if (cfa.how != UNWIND_VALUE || cfa.base != UNWIND_REG_SP ||
	    row->regs[UNWIND_REG_SP].rule == UNWIND_COL_OFFSET)
		return -(1 << UNWIND_COLUMN_BITS);
	return -cfa.offset;
}

/*
 * Where @reg is when its row names a slot below SP. That happens because clang
 * describes the loads of an epilogue only at its end. On an architecture with a link
 * register, cficheck has verified that the return address and the frame pointer have
 * been loaded by then. Any other register is lost.
 */
static struct unwind_loc popped(const struct unwind_target *target, int reg, int ra)
{
	if (ra == UNWIND_REG_PC)
		return LOST;
	if (reg == ra)
		return target->popped_return;
	return reg == UNWIND_REG_FP ? (struct unwind_loc){ .how = UNWIND_SAME } : LOST;
}

/* Other frames may save both PC and SP too, such as a tracer's that lets them be changed. */
static bool is_pt_regs(const struct unwind_target *target, const struct unwind_rule *rule)
{
	struct unwind_loc pc = rule->regs[UNWIND_REG_PC], sp = rule->regs[UNWIND_REG_SP];
	int distance = sp.offset - pc.offset;

	return pc.how == UNWIND_AT && sp.how == UNWIND_AT && pc.base == sp.base &&
	       distance >= target->saved_sp.min * target->word_size &&
	       distance <= target->saved_sp.max * target->word_size;
}

/* Return the kind. @out was zero, and is valid if that is CALL or REGS. SP may be lost. */
static enum unwind_rule_kind lower_row(const struct unwind_target *target,
				       const struct unwind_fde *fde, const struct unwind_row *row,
				       struct unwind_lowered *out)
{
	int ra = unwind_column_reg(&target->columns, fde->cie.return_column);
	struct unwind_rule *rule = &out->rule;
	struct unwind_loc *pc = &rule->regs[UNWIND_REG_PC];
	struct unwind_loc *sp = &rule->regs[UNWIND_REG_SP];
	bool has_sp = row->regs[UNWIND_REG_SP].rule != UNWIND_COL_UNDEFINED;
	int lowest;

	if (ra < 0 || (!has_sp && !target->has_guesses))
		return UNWIND_RULE_UNKNOWN;
	if (row->regs[ra].rule == UNWIND_COL_UNDEFINED)
		return has_sp ? UNWIND_RULE_END : UNWIND_RULE_UNKNOWN;

	rule->cfa = lower_cfa(fde->section, row, out);
	lowest = lowest_slot(row, rule->cfa);
	for (int reg = 0; reg < target->columns.nr; reg++) {
		struct unwind_column column = row->regs[reg];

		if (column.rule == UNWIND_COL_UNSPECIFIED)
			continue;
		if (column.rule != UNWIND_COL_OFFSET)
			rule->regs[reg] = lower_column(fde->section, column, out);
		else if (column.value < lowest)
			rule->regs[reg] = popped(target, reg, ra);
		else
			rule->regs[reg] = make_loc(UNWIND_AT, UNWIND_BASE_CFA, column.value);
	}

	/* A link register holds the caller's PC, not a value of the caller's. */
	if (ra != UNWIND_REG_PC) {
		*pc = rule->regs[ra];
		if (pc->how == UNWIND_SAME)
			*pc = make_loc(UNWIND_VALUE, ra, 0);
		rule->regs[ra] = LOST;
	}

	if (rule->cfa.how == UNWIND_LOST || (has_sp && sp->how == UNWIND_LOST) ||
	    pc->how == UNWIND_LOST || pc->how == UNWIND_SAME)
		return UNWIND_RULE_UNKNOWN;

	rule->flags = fde->cie.signal_frame ? UNWIND_RULE_SIGNAL : 0;
	return is_pt_regs(target, rule) ? UNWIND_RULE_REGS : UNWIND_RULE_CALL;
}

/* Fill in all of @out for the current row. It is not marked as unverified. */
void unwind_cfi_lower(const struct unwind_target *target, const struct unwind_rows *rows,
		      struct unwind_lowered *out)
{
	enum unwind_rule_kind kind;

	memset(out, 0, sizeof(*out));
	kind = lower_row(target, rows->fde, &rows->row, out);
	if (kind != UNWIND_RULE_CALL && kind != UNWIND_RULE_REGS)
		memset(out, 0, sizeof(*out));
	out->rule.kind = kind;

	if (out->rule.regs[UNWIND_REG_SP].how == UNWIND_LOST) {
		out->rule.kind = UNWIND_RULE_UNKNOWN;
		out->rule.regs[UNWIND_REG_SP].how = UNWIND_SAME;
	}
}
