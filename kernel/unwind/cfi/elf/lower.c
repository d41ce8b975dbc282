// SPDX-License-Identifier: GPL-2.0
/*
 * Lower a row of a user's CFI to a rule. No walk runs a user's DWARF expression: the few
 * that compilers and libraries write are recognised here, and any other is unknown.
 */
#include <linux/kernel.h>

#include "elf.h"

#define SAME	((struct ustack_loc){ .how = USTACK_SAME })
#define LOST	((struct ustack_loc){ .how = USTACK_LOST })

static struct ustack_loc from_cfa(enum ustack_how how, s32 offset)
{
	return (struct ustack_loc){ offset, .base = UNWIND_BASE_CFA, .how = how };
}

static struct ustack_loc from_column(const struct unwind_section *section, enum ustack_how how,
				     u32 column, s64 offset)
{
	int reg = unwind_column_reg(section->columns, column);

	if (offset != (s32)offset || (reg < 0 && column >= USTACK_NR_OTHERS))
		return LOST;
	return (struct ustack_loc) {
		offset, .base = reg < 0 ? USTACK_NR_REGS + column : reg, .how = how,
	};
}

/* The rest of what the linker writes for x86's PLT: ... + (((rip & 15) >= n) << 3). */
static struct ustack_loc match_plt(struct ustack_loc loc, struct unwind_reader r)
{
	static const u8 before[] = { DW_OP_breg0 + 16, 0, DW_OP_lit0 + 15, DW_OP_and };
	static const u8 after[] = { DW_OP_ge, DW_OP_lit0 + 3, DW_OP_shl, DW_OP_plus };
	u8 n;

	if (reader_left(&r) != sizeof(before) + 1 + sizeof(after))
		return LOST;

	n = r.pos[sizeof(before)];
	if (memcmp(r.pos, before, sizeof(before)) || n < DW_OP_lit0 || n > DW_OP_lit31 ||
	    memcmp(r.end - sizeof(after), after, sizeof(after)))
		return LOST;
	return (struct ustack_loc){ loc.offset, n - DW_OP_lit0, loc.base, USTACK_PLT };
}

/*
 *	bregN x					a value, or a slot if it is an address
 *	bregN x; deref [; plus_uconst y]	a saved stack pointer
 */
static struct ustack_loc match_expression(const struct unwind_section *section,
					  struct unwind_column column)
{
	struct unwind_reader rest = unwind_section_reader(section, column.value);
	struct unwind_reader r = reader_block(&rest);
	bool is_address = column.rule == UNWIND_COL_EXPRESSION;
	u8 op = reader_u8(&r);
	struct ustack_loc loc;
	u64 addend = 0;

	if (op < DW_OP_breg0 || op > DW_OP_breg31)
		return LOST;
	loc = from_column(section, is_address ? USTACK_AT : USTACK_VALUE, op - DW_OP_breg0,
			  reader_sleb(&r));
	if (loc.how == USTACK_LOST || r.failed)
		return LOST;
	if (!reader_left(&r))
		return loc;
	if (is_address)
		return LOST;
	if (!reader_take(&r, DW_OP_deref))
		return match_plt(loc, r);

	if (reader_take(&r, DW_OP_plus_uconst))
		addend = reader_uleb(&r);
	if (r.failed || reader_left(&r) || addend != (u64)(s16)addend)
		return LOST;
	return (struct ustack_loc){ loc.offset, addend, loc.base, USTACK_AT };
}

static struct ustack_loc lower_cfa(const struct unwind_section *section,
				   const struct unwind_row *row)
{
	switch (row->cfa.rule) {
	case UNWIND_COL_REGISTER:
		return from_column(section, USTACK_VALUE, row->cfa.value, row->cfa_offset);
	case UNWIND_COL_VAL_EXPRESSION:
		return match_expression(section, row->cfa);
	default:
		return LOST;
	}
}

static struct ustack_loc lower_column(const struct unwind_section *section,
				      struct unwind_column column)
{
	switch (column.rule) {
	case UNWIND_COL_UNSPECIFIED:
	case UNWIND_COL_SAME_VALUE:
		return SAME;
	case UNWIND_COL_OFFSET:
		return from_cfa(USTACK_AT, column.value);
	case UNWIND_COL_VAL_OFFSET:
		return from_cfa(USTACK_VALUE, column.value);
	case UNWIND_COL_REGISTER:
		return from_column(section, USTACK_VALUE, column.value, 0);
	case UNWIND_COL_EXPRESSION:
	case UNWIND_COL_VAL_EXPRESSION:
		return match_expression(section, column);
	default:
		return LOST;
	}
}

/* Is @loc a slot that has been popped, and that a signal may since have overwritten? */
static bool is_popped(const struct ustack_machine *machine, struct ustack_loc cfa,
		      struct ustack_loc loc)
{
	return cfa.how == USTACK_VALUE && cfa.base == UNWIND_REG_SP && loc.how == USTACK_AT &&
	       loc.base == UNWIND_BASE_CFA && (s64)cfa.offset + loc.offset < -machine->red_zone;
}

static struct unwind_loc store(struct ustack_loc loc, struct unwind_lowered *out)
{
	u8 place = out->rule.expr_size;

	if (loc.how == USTACK_SAME)
		return (struct unwind_loc){ UNWIND_SAME };
	if (loc.how == USTACK_LOST)
		return (struct unwind_loc){ UNWIND_LOST };
	if (loc.how != USTACK_PLT && !loc.operand && loc.offset == (s16)loc.offset)
		return (struct unwind_loc) {
			loc.how == USTACK_AT ? UNWIND_AT : UNWIND_VALUE, loc.base, loc.offset,
		};
	if (place + sizeof(loc) > UNWIND_MAX_EXPR)
		return (struct unwind_loc){ UNWIND_LOST };

	memcpy(out->expr + place, &loc, sizeof(loc));
	out->rule.expr_size += sizeof(loc);
	return (struct unwind_loc){ UNWIND_EXPR_VALUE, sizeof(loc), place };
}

void ustack_lower(const struct unwind_target *target, const struct unwind_rows *rows,
		  struct unwind_lowered *out)
{
	const struct ustack_machine *machine = container_of(target, struct ustack_machine, target);
	const struct unwind_section *section = rows->fde->section;
	const struct unwind_cie *cie = &rows->fde->cie;
	const struct unwind_row *row = &rows->row;
	int ra = unwind_column_reg(&target->columns, cie->return_column);
	struct ustack_loc cfa = lower_cfa(section, row), regs[USTACK_NR_REGS];

	memset(out, 0, sizeof(*out));
	if (ra >= 0 && row->regs[ra].rule == UNWIND_COL_UNDEFINED) {
		out->rule.kind = UNWIND_RULE_END;
		return;
	}

	for (int reg = 0; reg < USTACK_NR_REGS; reg++) {
		regs[reg] = lower_column(section, row->regs[reg]);
		/* Compilers may say nothing of a load in an epilogue. It comes before the pop. */
		if (is_popped(machine, cfa, regs[reg]))
			regs[reg] = SAME;
	}

	/* A link register holds the caller's PC, not a value of the caller's. */
	if (ra != UNWIND_REG_PC) {
		regs[UNWIND_REG_PC] = ra >= 0 && regs[ra].how != USTACK_SAME ? regs[ra] :
				      from_column(section, USTACK_VALUE, cie->return_column, 0);
		regs[USTACK_REG_EXTRA] = LOST;
	}

	if (cfa.how == USTACK_LOST || regs[UNWIND_REG_PC].how <= USTACK_LOST) {
		out->rule.kind = UNWIND_RULE_UNKNOWN;
		return;
	}

	out->rule.kind = UNWIND_RULE_CALL;
	out->rule.flags = cie->signal_frame ? UNWIND_RULE_SIGNAL : 0;
	if (row->regs[UNWIND_REG_SP].rule == UNWIND_COL_UNDEFINED) {
		out->rule.flags |= UNWIND_RULE_GUESS;
		regs[UNWIND_REG_SP] = SAME;
	}
	out->rule.cfa = store(cfa, out);
	for (int reg = 0; reg < USTACK_NR_REGS; reg++)
		out->rule.regs[reg] = store(regs[reg], out);
}
