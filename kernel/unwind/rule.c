// SPDX-License-Identifier: GPL-2.0
/*
 * Lower a DWARF row to a rule, which needs nothing else from .eh_frame. Equal
 * rules are equal byte for byte.
 *
 * Three things are spelled by convention:
 *
 *	unknown		the stack pointer is undefined
 *	end of stack	only the return address is undefined
 *	pt_regs		the stack pointer is saved in memory
 */
#include <linux/build_bug.h>
#include <linux/string.h>

#include "dwarf.h"
#include "rule.h"

#define LOST	((struct unwind_loc){ .how = UNWIND_LOST })

static_assert(UNWIND_BASE_CFA < 32 && UNWIND_MAX_EXPR < 32, "unwind_loc::base is too small");

static struct unwind_loc make_loc(enum unwind_how how, int base, s64 offset)
{
	if (base < 0 || offset != (s16)offset)
		return LOST;
	return (struct unwind_loc){ .how = how, .base = base, .offset = offset };
}

static bool take_op(struct unwind_reader *r, u8 op)
{
	if (!reader_left(r) || *r->pos != op)
		return false;
	r->pos++;
	return true;
}

/*
 * Realigned stacks and stack switches are on hot paths, so their expressions
 * become ordinary locations:
 *
 *	bregN x				VALUE, or AT if it is an address
 *	bregN x; deref			AT
 *	bregN 0; deref; plus_uconst x	AT_PLUS
 */
static struct unwind_loc match_expression(struct unwind_reader r, bool is_address)
{
	enum unwind_how how = is_address ? UNWIND_AT : UNWIND_VALUE;
	u8 op = reader_u8(&r);
	s64 offset;

	if (op < DW_OP_breg0 || op > DW_OP_breg31)
		return LOST;
	offset = reader_sleb(&r);

	if (!is_address && take_op(&r, DW_OP_deref)) {
		how = UNWIND_AT;
		if (!offset && take_op(&r, DW_OP_plus_uconst)) {
			how = UNWIND_AT_PLUS;
			offset = reader_uleb(&r);
		}
	}
	if (r.failed || reader_left(&r))
		return LOST;
	return make_loc(how, unwind_arch_column_reg(op - DW_OP_breg0), offset);
}

static struct unwind_loc lower_expression(const struct unwind_section *section,
					  struct unwind_column column,
					  struct unwind_rule *rule)
{
	struct unwind_reader r = unwind_section_reader(section, column.value);
	struct unwind_reader expr = reader_block(&r);
	bool is_address = column.rule == UNWIND_COL_EXPRESSION;
	struct unwind_loc loc = match_expression(expr, is_address);
	size_t size = reader_left(&expr);

	if (loc.how != UNWIND_LOST || size + rule->expr_size > UNWIND_MAX_EXPR)
		return loc;

	loc.how = is_address ? UNWIND_EXPR_AT : UNWIND_EXPR_VALUE;
	loc.base = size;
	loc.offset = rule->expr_size;
	memcpy(rule->expr + rule->expr_size, expr.pos, size);
	rule->expr_size += size;
	return loc;
}

static struct unwind_loc lower_column(const struct unwind_section *section,
				      struct unwind_column column,
				      struct unwind_rule *rule)
{
	switch (column.rule) {
	case UNWIND_COL_SAME_VALUE:
		return (struct unwind_loc){ .how = UNWIND_SAME };
	case UNWIND_COL_VAL_OFFSET:
		return make_loc(UNWIND_VALUE, UNWIND_BASE_CFA, column.value);
	case UNWIND_COL_REGISTER:
		return make_loc(UNWIND_VALUE, unwind_arch_column_reg(column.value), 0);
	case UNWIND_COL_EXPRESSION:
	case UNWIND_COL_VAL_EXPRESSION:
		return lower_expression(section, column, rule);
	default:
		return LOST;
	}
}

static struct unwind_loc lower_cfa(const struct unwind_section *section,
				   const struct unwind_row *row,
				   struct unwind_rule *rule)
{
	switch (row->cfa.rule) {
	case UNWIND_COL_REGISTER:
		return make_loc(UNWIND_VALUE, unwind_arch_column_reg(row->cfa.value),
				row->cfa_offset);
	case UNWIND_COL_VAL_EXPRESSION:
		return lower_expression(section, row->cfa, rule);
	default:
		return LOST;
	}
}

/*
 * How far from @cfa a slot may be. The kernel has no red zone: an interrupt may have
 * overwritten one below SP. A pt_regs is popped with interrupts off, so only one with
 * its own stack can come.
 */
static int lowest_slot(const struct unwind_row *row, struct unwind_loc cfa)
{
	if (cfa.how != UNWIND_VALUE || cfa.base != UNWIND_REG_SP ||
	    row->regs[UNWIND_REG_SP].rule == UNWIND_COL_OFFSET)
		return -(1 << UNWIND_COLUMN_BITS);
	return -cfa.offset;
}

/*
 * clang describes an epilogue's loads only at its end. With a link register, the
 * build has checked that these two are back in their registers by now.
 */
static struct unwind_loc popped(int reg, int ra)
{
	if (ra == UNWIND_REG_PC)
		return LOST;
	if (reg == ra)
		return (struct unwind_loc)UNWIND_POPPED_RETURN;
	return reg == UNWIND_REG_FP ? (struct unwind_loc){ .how = UNWIND_SAME } : LOST;
}

/* Return the kind. @rule was blank, and is valid if that is CALL or REGS. */
static enum unwind_rule_kind lower_row(const struct unwind_fde *fde,
				       const struct unwind_row *row,
				       struct unwind_rule *rule)
{
	int ra = unwind_arch_column_reg(fde->cie.return_column);
	struct unwind_loc *pc = &rule->regs[UNWIND_REG_PC];
	struct unwind_loc *sp = &rule->regs[UNWIND_REG_SP];
	int lowest;

	if (ra < 0 || row->regs[UNWIND_REG_SP].rule == UNWIND_COL_UNDEFINED)
		return UNWIND_RULE_UNKNOWN;
	if (row->regs[ra].rule == UNWIND_COL_UNDEFINED)
		return UNWIND_RULE_END;

	rule->cfa = lower_cfa(fde->section, row, rule);
	lowest = lowest_slot(row, rule->cfa);
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++) {
		struct unwind_column column = row->regs[reg];

		if (column.rule == UNWIND_COL_UNSPECIFIED)
			continue;
		if (unlikely(column.rule != UNWIND_COL_OFFSET))
			rule->regs[reg] = lower_column(fde->section, column, rule);
		else if (unlikely(column.value < lowest))
			rule->regs[reg] = popped(reg, ra);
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

	if (rule->cfa.how == UNWIND_LOST || sp->how == UNWIND_LOST ||
	    pc->how == UNWIND_LOST || pc->how == UNWIND_SAME)
		return UNWIND_RULE_UNKNOWN;

	rule->flags = fde->cie.signal_frame ? UNWIND_RULE_SIGNAL : 0;
	return sp->how == UNWIND_AT && pc->how == UNWIND_AT ?
		UNWIND_RULE_REGS : UNWIND_RULE_CALL;
}

/* Make a rule of one of the kinds that have no contents. */
void unwind_cfi_blank_rule(struct unwind_rule *rule, enum unwind_rule_kind kind)
{
	memset(rule, 0, offsetof(struct unwind_rule, expr));
	rule->kind = kind;
}

void unwind_cfi_lower(const struct unwind_rows *rows, bool verified, struct unwind_rule *rule)
{
	unwind_cfi_blank_rule(rule, UNWIND_RULE_NONE);
	rule->kind = lower_row(rows->fde, &rows->row, rule);
	if (rule->kind != UNWIND_RULE_CALL && rule->kind != UNWIND_RULE_REGS)
		unwind_cfi_blank_rule(rule, rule->kind);
	if (!verified && rule->kind != UNWIND_RULE_UNKNOWN)
		rule->flags |= UNWIND_RULE_UNVERIFIED;
}

static bool is_slot(struct unwind_loc loc)
{
	return loc.how == UNWIND_AT && loc.base == UNWIND_BASE_CFA && loc.offset < 0 &&
	       loc.offset % (int)sizeof(long) == 0;
}

struct unwind_plain unwind_cfi_plain(const struct unwind_rule *rule)
{
	struct unwind_loc cfa = rule->cfa, pc = rule->regs[UNWIND_REG_PC];
	struct unwind_loc fp = rule->regs[UNWIND_REG_FP];

	if (rule->kind != UNWIND_RULE_CALL || rule->flags || cfa.how != UNWIND_VALUE ||
	    (cfa.base != UNWIND_REG_SP && cfa.base != UNWIND_REG_FP) || cfa.offset <= 0 ||
	    cfa.offset % sizeof(long) || rule->regs[UNWIND_REG_SP].how != UNWIND_SAME ||
	    !is_slot(pc) || (fp.how != UNWIND_SAME && !is_slot(fp)))
		return (struct unwind_plain){};

	return (struct unwind_plain) {
		.cfa = cfa.offset / (int)sizeof(long),
		.pc = pc.offset / (int)sizeof(long),
		.fp = fp.how == UNWIND_SAME ? 0 : fp.offset / (int)sizeof(long),
		.from_fp = cfa.base == UNWIND_REG_FP,
	};
}
