// SPDX-License-Identifier: GPL-2.0
/*
 * Call frame instructions: run an FDE's program to get its rows. There are no
 * jumps, so the work is linear in the size of the FDE and its CIE.
 */
#include <linux/bits.h>
#include <linux/string.h>

#include "dwarf.h"
#include "eh_frame.h"

#define MAX_VALUE	((1 << (UNWIND_COLUMN_BITS - 1)) - 1)

/* Return @value * @factor, which must fit a column. */
static s32 scale(struct unwind_rows *rows, s64 value, s32 factor)
{
	if (value >= -MAX_VALUE && value <= MAX_VALUE) {
		value *= factor;
		if (value >= -MAX_VALUE && value <= MAX_VALUE)
			return value;
	}
	rows->error = UNWIND_ERR_OPERAND;
	return 0;
}

static s32 read_unsigned(struct unwind_rows *rows, s32 factor)
{
	u64 value = reader_uleb(&rows->program);

	return scale(rows, value > MAX_VALUE ? MAX_VALUE + 1 : value, factor);
}

static s32 read_signed(struct unwind_rows *rows, s32 factor)
{
	return scale(rows, reader_sleb(&rows->program), factor);
}

/* Skip an expression, and return where in the section it is. */
static s32 read_expression(struct unwind_rows *rows)
{
	s32 place = rows->program.pos - rows->fde->section->data;

	reader_block(&rows->program);
	return place;
}

static void set_rule(struct unwind_rows *rows, u32 column, enum unwind_column_rule rule, s32 value)
{
	const struct unwind_columns *columns = rows->fde->section->columns;
	int reg = unwind_column_reg(columns, column);

	if (reg < 0 || (rule == UNWIND_COL_VAL_EXPRESSION && columns->ignored_values & BIT(reg)))
		return;
	rows->row.regs[reg] = (struct unwind_column){ rule, value };
}

static void restore_rule(struct unwind_rows *rows, u32 column)
{
	int reg = unwind_column_reg(rows->fde->section->columns, column);

	if (reg >= 0)
		rows->row.regs[reg] = rows->initial.regs[reg];
}

/* The instructions whose first operand is a column. */
static void run_column_op(struct unwind_rows *rows, u8 op)
{
	s32 align = rows->fde->cie.data_align;
	u32 column = read_unsigned(rows, 1);

	switch (op) {
	case DW_CFA_undefined:
		set_rule(rows, column, UNWIND_COL_UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		set_rule(rows, column, UNWIND_COL_SAME_VALUE, 0);
		break;
	case DW_CFA_offset_extended:
		set_rule(rows, column, UNWIND_COL_OFFSET, read_unsigned(rows, align));
		break;
	case DW_CFA_offset_extended_sf:
		set_rule(rows, column, UNWIND_COL_OFFSET, read_signed(rows, align));
		break;
	case DW_CFA_GNU_negative_offset_extended:
		set_rule(rows, column, UNWIND_COL_OFFSET, read_unsigned(rows, -align));
		break;
	case DW_CFA_val_offset:
		set_rule(rows, column, UNWIND_COL_VAL_OFFSET, read_unsigned(rows, align));
		break;
	case DW_CFA_val_offset_sf:
		set_rule(rows, column, UNWIND_COL_VAL_OFFSET, read_signed(rows, align));
		break;
	case DW_CFA_register:
		set_rule(rows, column, UNWIND_COL_REGISTER, read_unsigned(rows, 1));
		break;
	case DW_CFA_expression:
		set_rule(rows, column, UNWIND_COL_EXPRESSION, read_expression(rows));
		break;
	case DW_CFA_val_expression:
		set_rule(rows, column, UNWIND_COL_VAL_EXPRESSION, read_expression(rows));
		break;
	case DW_CFA_restore_extended:
		restore_rule(rows, column);
		break;
	}
}

static void read_cfa_register(struct unwind_rows *rows)
{
	rows->row.cfa.rule = UNWIND_COL_REGISTER;
	rows->row.cfa.value = read_unsigned(rows, 1);
}

static u64 run_set_loc(struct unwind_rows *rows)
{
	const struct unwind_fde *fde = rows->fde;
	unsigned long addr;

	rows->error = unwind_cfi_read_address(fde, &rows->program, &addr);
	if (rows->error)
		return 0;
	if (rows->in_cie || addr < fde->start + rows->to) {
		rows->error = UNWIND_ERR_LOCATION;
		return 0;
	}
	return addr - fde->start - rows->to;
}

/* Run one instruction, and return by how many bytes it moves the location. */
static u64 run_op(struct unwind_rows *rows, u8 op)
{
	const struct unwind_cie *cie = &rows->fde->cie;
	struct unwind_reader *r = &rows->program;
	struct unwind_row *row = &rows->row;

	switch (op) {
	case DW_CFA_advance_loc ... DW_CFA_advance_loc + DW_CFA_OPERAND_MASK:
		return (op - DW_CFA_advance_loc) * cie->code_align;
	case DW_CFA_advance_loc1:
		return reader_u8(r) * cie->code_align;
	case DW_CFA_advance_loc2:
		return reader_unsigned(r, 2) * cie->code_align;
	case DW_CFA_advance_loc4:
		return reader_unsigned(r, 4) * cie->code_align;
	case DW_CFA_MIPS_advance_loc8:
		return reader_unsigned(r, 8) * cie->code_align;
	case DW_CFA_set_loc:
		return run_set_loc(rows);

	case DW_CFA_def_cfa:
		read_cfa_register(rows);
		fallthrough;
	case DW_CFA_def_cfa_offset:
		row->cfa_offset = read_unsigned(rows, 1);
		break;
	case DW_CFA_def_cfa_sf:
		read_cfa_register(rows);
		fallthrough;
	case DW_CFA_def_cfa_offset_sf:
		row->cfa_offset = read_signed(rows, cie->data_align);
		break;
	case DW_CFA_def_cfa_register:
		read_cfa_register(rows);
		break;
	case DW_CFA_def_cfa_expression:
		row->cfa.rule = UNWIND_COL_VAL_EXPRESSION;
		row->cfa.value = read_expression(rows);
		break;

	case DW_CFA_offset_extended ... DW_CFA_register:
	case DW_CFA_expression ... DW_CFA_offset_extended_sf:
	case DW_CFA_val_offset ... DW_CFA_val_expression:
	case DW_CFA_GNU_negative_offset_extended:
		run_column_op(rows, op);
		break;
	case DW_CFA_offset ... DW_CFA_offset + DW_CFA_OPERAND_MASK:
		set_rule(rows, op - DW_CFA_offset, UNWIND_COL_OFFSET,
			 read_unsigned(rows, cie->data_align));
		break;
	case DW_CFA_restore ... DW_CFA_restore + DW_CFA_OPERAND_MASK:
		restore_rule(rows, op - DW_CFA_restore);
		break;

	/* A state includes the CFA. Every compiler relies on that. */
	case DW_CFA_remember_state:
		if (rows->nr_states < UNWIND_MAX_STATES)
			rows->states[rows->nr_states++] = *row;
		else
			rows->error = UNWIND_ERR_TOO_MANY_STATES;
		break;
	case DW_CFA_restore_state:
		if (rows->nr_states)
			*row = rows->states[--rows->nr_states];
		else
			rows->error = UNWIND_ERR_NO_STATE;
		break;

	case DW_CFA_GNU_args_size:
		reader_uleb(r);
		break;
	/* Signed or not, we strip the return address. */
	case DW_CFA_AARCH64_negate_ra_state:
	case DW_CFA_nop:
		break;
	default:
		rows->error = UNWIND_ERR_OPCODE;
	}
	return 0;
}

/* Run until the location moves, and return by how much. 0 at the end. */
static u64 run_to_advance(struct unwind_rows *rows)
{
	u64 advance = 0;

	while (!advance && !rows->error && reader_left(&rows->program))
		advance = run_op(rows, *rows->program.pos++);
	if (rows->program.failed)
		rows->error = UNWIND_ERR_TRUNCATED;
	return advance;
}

void unwind_cfi_init_rows(struct unwind_rows *rows, const struct unwind_fde *fde)
{
	memset(rows, 0, offsetof(struct unwind_rows, states));
	rows->fde = fde;
	rows->in_cie = true;
	rows->program = fde->cie.program;
	if (run_to_advance(rows))
		rows->error = UNWIND_ERR_LOCATION;
	rows->in_cie = false;
	rows->nr_states = 0;
	rows->initial = rows->row;
	rows->program = fde->program;
}

/*
 * Move to the next row, which is never empty and never leaves the FDE. Return
 * false after the last, or if rows->error is set.
 */
bool unwind_cfi_next_row(struct unwind_rows *rows)
{
	unsigned long left = rows->fde->size - rows->to;
	u64 advance;

	if (!left)
		return false;

	advance = run_to_advance(rows);
	rows->from = rows->to;
	rows->to += advance && advance < left ? advance : left;
	return !rows->error;
}
