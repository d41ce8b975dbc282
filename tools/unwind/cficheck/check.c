// SPDX-License-Identifier: GPL-2.0
/*
 * Hold an FDE against its code, one instruction at a time: whatever changes SP,
 * the frame pointer or the link register must be followed by a row that allows
 * for it. In a function that claims to be a leaf, no row does.
 */
#include "cficheck.h"

const struct isa *isa;

int unwind_arch_column_reg(unsigned int column)
{
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++) {
		if (isa->columns[reg] == column)
			return reg;
	}
	return -1;
}

/* "Unknown" and "end of stack" make no claim about the caller. */
static bool makes_claim(const struct unwind_fde *fde, const struct unwind_row *row)
{
	int ra = unwind_arch_column_reg(fde->cie.return_column);

	return ra >= 0 && row->regs[ra].rule != UNWIND_COL_UNDEFINED &&
	       row->regs[UNWIND_REG_SP].rule != UNWIND_COL_UNDEFINED;
}

static bool refers_to(struct unwind_column column, int reg)
{
	return column.rule == UNWIND_COL_REGISTER && column.value == isa->columns[reg];
}

/* Does @reg hold the caller's value of it, or the caller's PC? */
static bool is_live(const struct unwind_row *row, int reg)
{
	return row->regs[reg].rule == UNWIND_COL_UNSPECIFIED ||
	       row->regs[reg].rule == UNWIND_COL_SAME_VALUE ||
	       refers_to(row->regs[UNWIND_REG_PC], reg);
}

static const char *contradiction(struct effect effect, const struct unwind_row *before,
				 const struct unwind_row *after)
{
	if (effect.writes & BIT(UNWIND_REG_SP) &&
	    refers_to(before->cfa, UNWIND_REG_SP) && refers_to(after->cfa, UNWIND_REG_SP) &&
	    (!effect.adds_to_sp || after->cfa_offset != before->cfa_offset - effect.sp_delta))
		return "moves the stack pointer without matching CFI";

	if (effect.writes & BIT(UNWIND_REG_FP) &&
	    ((refers_to(before->cfa, UNWIND_REG_FP) && refers_to(after->cfa, UNWIND_REG_FP)) ||
	     (is_live(before, UNWIND_REG_FP) && is_live(after, UNWIND_REG_FP))))
		return "overwrites the frame pointer without matching CFI";

	if (effect.writes & BIT(UNWIND_REG_LR) &&
	    is_live(before, UNWIND_REG_LR) && is_live(after, UNWIND_REG_LR))
		return "overwrites the return address without matching CFI";
	return NULL;
}

static const char *check_insn(const struct object *object, struct place place,
			      const struct unwind_row *before, const struct unwind_row *after)
{
	struct unwind_reader r = object_reader(object, place);
	const char *error;

	r.big_endian &= !isa->always_little_endian;
	error = contradiction(isa->decode(reader_unsigned(&r, INSN_SIZE),
					  object->header.e_flags), before, after);
	return error && !object_is_data(object, place) ? error : NULL;
}

/*
 * An alternative starts with 32-bit pointers to the original code and to its
 * replacement, and ends with the length of the latter in one byte.
 */
static bool check_alternatives(const struct object *object, struct place from,
			       unsigned long size, const struct unwind_row *row)
{
	struct place entry = { object_find_section(object, ".altinstructions") };

	if (!isa->alternative_size || !entry.section)
		return true;

	for (;; entry.offset += isa->alternative_size) {
		struct unwind_reader r = object_reader(object, entry);
		struct place second = { entry.section, entry.offset + 4 }, old, new;

		if (reader_left(&r) < isa->alternative_size)
			return true;
		if (!object_pointer(object, entry, 0, &old) || old.section != from.section ||
		    !object_pointer(object, second, 0, &new))
			continue;

		for (int left = r.pos[isa->alternative_size - 1]; left > 0; left -= INSN_SIZE) {
			const char *error = old.offset - from.offset < size ?
					    check_insn(object, new, row, row) : NULL;

			if (error) {
				object_warn(object, old, error);
				return false;
			}
			old.offset += INSN_SIZE;
			new.offset += INSN_SIZE;
		}
	}
}

/* @next is the row that follows the last instruction. */
static bool check_row(const struct object *object, const struct unwind_fde *fde,
		      struct place from, unsigned long size,
		      const struct unwind_row *row, const struct unwind_row *next)
{
	if (!makes_claim(fde, row))
		return true;

	for (unsigned long done = 0; done < size; done += INSN_SIZE) {
		const struct unwind_row *after = done + INSN_SIZE < size ? row : next;
		struct place place = { from.section, from.offset + done };
		const char *error = makes_claim(fde, after) ?
				    check_insn(object, place, row, after) : NULL;

		if (error) {
			object_warn(object, place, error);
			return false;
		}
	}
	return check_alternatives(object, from, size, row);
}

/* The code of @fde is at @start. Warn once and return false if they disagree. */
bool check_fde(const struct object *object, const struct unwind_fde *fde,
	       struct place start)
{
	struct unwind_rows rows;
	bool more;

	unwind_cfi_init_rows(&rows, fde);
	for (more = unwind_cfi_next_row(&rows); more;) {
		struct place from = { start.section, start.offset + rows.from };
		unsigned long size = rows.to - rows.from;
		struct unwind_row row = rows.row;

		more = unwind_cfi_next_row(&rows);
		if (!rows.error && !check_row(object, fde, from, size, &row, &rows.row))
			return false;
	}
	if (rows.error)
		object_warn(object, start, unwind_cfi_error_text(rows.error));
	return !rows.error;
}
