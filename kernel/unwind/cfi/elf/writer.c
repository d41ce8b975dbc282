// SPDX-License-Identifier: GPL-2.0
/* Write FDEs for code that has none. They are soon compiled, so each row is spelled out. */
#include "../dwarf/dwarf.h"
#include "cfi.h"

/* More than a CIE with an FDE's header, and more than a row. */
#define MAX_WRITE	64

static bool make_room(struct ustack_cfi *cfi)
{
	size_t wanted = cfi->section.size + MAX_WRITE;

	if (!cfi->error && wanted > UNWIND_MAX_SECTION)
		cfi->error = -EFBIG;
	if (cfi->error)
		return false;

	cfi->data = unwind_grow(cfi->budget, cfi->data, &cfi->room, wanted, 1);
	cfi->section.data = cfi->data;
	if (!cfi->data)
		cfi->error = -ENOMEM;
	return !cfi->error;
}

static void put_at(struct ustack_cfi *cfi, size_t offset, u64 value, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++, value >>= 8)
		cfi->data[offset + (cfi->section.big_endian ? size - 1 - i : i)] = value;
}

static void put(struct ustack_cfi *cfi, u64 value, unsigned int size)
{
	put_at(cfi, cfi->section.size, value, size);
	cfi->section.size += size;
}

static void put_uleb(struct ustack_cfi *cfi, u32 value)
{
	for (; value > 0x7f; value >>= 7)
		put(cfi, value | 0x80, 1);
	put(cfi, value, 1);
}

/* The record at @offset ends here, until more is added to it. */
static void set_length(struct ustack_cfi *cfi, size_t offset)
{
	put_at(cfi, offset, cfi->section.size - offset - 4, 4);
}

static u16 column_of(const struct ustack_cfi *cfi, int reg)
{
	return cfi->section.columns->numbers[reg];
}

static void put_cie(struct ustack_cfi *cfi)
{
	/* The version, the augmentation, and factors of 1 for code and of -1 for data. */
	static const u8 fields[] = { 1, 'z', 'R', 0, 1, 0x7f };

	cfi->cie = cfi->section.size;
	cfi->has_cie = true;
	put(cfi, 0, 8);
	for (size_t i = 0; i < sizeof(fields); i++)
		put(cfi, fields[i], 1);
	put(cfi, column_of(cfi, USTACK_REG_EXTRA), 1);
	put_uleb(cfi, 1);
	put(cfi, DW_EH_PE_udata8, 1);
	set_length(cfi, cfi->cie);
}

void ustack_cfi_begin(struct ustack_cfi *cfi, unsigned long start, unsigned long size)
{
	if (!make_room(cfi))
		return;
	if (!cfi->has_cie)
		put_cie(cfi);

	cfi->fde = cfi->section.size;
	cfi->row_start = start;
	put(cfi, 0, 4);
	put(cfi, cfi->section.size - cfi->cie, 4);
	put(cfi, start, 8);
	put(cfi, size, 8);
	put_uleb(cfi, 0);
	set_length(cfi, cfi->fde);
	ustack_cfi_add_function(cfi, start, size, cfi->fde);
}

static void put_op(struct ustack_cfi *cfi, u8 op, u16 column)
{
	put(cfi, op, 1);
	put_uleb(cfi, column);
}

static void put_op_with(struct ustack_cfi *cfi, u8 op, u16 column, u32 operand)
{
	put_op(cfi, op, column);
	put_uleb(cfi, operand);
}

void ustack_cfi_add_row(struct ustack_cfi *cfi, unsigned long addr, const struct ustack_row *row)
{
	u16 ra = column_of(cfi, USTACK_REG_EXTRA), fp = column_of(cfi, UNWIND_REG_FP);

	if (!make_room(cfi))
		return;

	put(cfi, DW_CFA_advance_loc4, 1);
	put(cfi, addr - cfi->row_start, 4);
	cfi->row_start = addr;
	put_op_with(cfi, DW_CFA_def_cfa, row->cfa_column, row->cfa_offset);

	if (row->ra_slot)
		put_op_with(cfi, DW_CFA_offset_extended, ra, row->ra_slot);
	else if (row->ra_column != USTACK_NO_COLUMN)
		put_op_with(cfi, DW_CFA_register, ra, row->ra_column);
	else
		put_op(cfi, DW_CFA_undefined, ra);

	if (row->fp_slot)
		put_op_with(cfi, DW_CFA_offset_extended, fp, row->fp_slot);
	else
		put_op(cfi, row->fp_is_lost ? DW_CFA_undefined : DW_CFA_same_value, fp);

	/* As in the kernel's own CFI, an undefined SP says that the rest is a guess. */
	if (row->is_guess)
		put_op(cfi, DW_CFA_undefined, column_of(cfi, UNWIND_REG_SP));
	set_length(cfi, cfi->fde);
}
