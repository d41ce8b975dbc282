// SPDX-License-Identifier: GPL-2.0
/*
 * arm64's files. Their PLT has no CFI, and a frame record there would skip the caller.
 * The lazy binder that the PLT leads to has CFI that is wrong.
 */
#include <linux/elf.h>
#include <linux/kernel.h>

#include "../dwarf/dwarf.h"
#include "cfi.h"

#define COLUMN_LR	30
#define COLUMN_SP	31

/* The PLT's header has "stp x16, x30, [sp, #-16]!" first, or after a landing pad. */
#define PUSH		0xa9bf7bf0
#define PUSH_SIZE	16
#define HEADER_SIZE	32

#define MAX_BINDER_ROWS	4

static const struct ustack_row entry_row = { .cfa_column = COLUMN_SP, .ra_column = COLUMN_LR };

static u8 word_size(const struct ustack_elf *elf)
{
	return elf->addr_size == 8 ? 8 : 0;
}

static int describe_plt(const struct ustack_elf *elf, const struct ustack_span *plt,
			struct ustack_cfi *cfi)
{
	struct ustack_row row = entry_row;
	u8 code[8];
	struct unwind_reader r = { code, code + sizeof(code) };

	if (plt->size < sizeof(code))
		return 0;
	if (!elf->image->read(elf->image, code, plt->offset, sizeof(code)))
		return -EIO;

	ustack_cfi_begin(cfi, plt->addr, plt->size);
	ustack_cfi_add_row(cfi, plt->addr, &row);
	while (reader_left(&r)) {
		if (reader_unsigned(&r, 4) != PUSH)
			continue;
		row.cfa_offset = PUSH_SIZE;
		ustack_cfi_add_row(cfi, plt->addr + (r.pos - code), &row);
		row.cfa_offset = 0;
		ustack_cfi_add_row(cfi, plt->addr + HEADER_SIZE, &row);
		break;
	}
	return 0;
}

/* It begins, perhaps after a landing pad, by saying that x30 is saved above the CFA. */
static bool is_lazy_binder(struct unwind_reader program)
{
	reader_take(&program, DW_CFA_advance_loc | 1);
	return reader_take(&program, DW_CFA_offset_extended_sf) &&
	       reader_take(&program, COLUMN_LR) && reader_sleb(&program) == -1;
}

/*
 * glibc's CFI leaves out the bytes that the PLT's header has pushed, so every frame above
 * would be wrong. The function pops them just before its last instruction, a jump.
 */
static void mend_lazy_binder(struct ustack_cfi *cfi, size_t nth)
{
	struct unwind_function function = cfi->functions[nth];
	struct unwind_fde fde = { &cfi->section, .next = function.offset };
	struct ustack_row row = { .ra_slot = 8 }, mended[MAX_BINDER_ROWS];
	unsigned long starts[MAX_BINDER_ROWS];
	struct unwind_rows rows;
	size_t nr = 0;

	unwind_cfi_next_fde(&fde);
	if (!is_lazy_binder(fde.program))
		return;

	/* To write moves the section, so read all of it first. */
	unwind_cfi_init_rows(&rows, &fde);
	while (unwind_cfi_next_row(&rows) && rows.from + 4 < function.size) {
		if (nr && row.cfa_offset == rows.row.cfa_offset + PUSH_SIZE &&
		    rows.row.cfa.value == COLUMN_SP)
			continue;
		if (nr == MAX_BINDER_ROWS || rows.row.cfa.value != COLUMN_SP) {
			cfi->functions[nth].error = UNWIND_ERR_OPERAND;
			return;
		}
		row.cfa_offset = rows.row.cfa_offset + PUSH_SIZE;
		row.cfa_column = COLUMN_SP;
		starts[nr] = function.start + rows.from;
		mended[nr++] = row;
	}

	ustack_cfi_begin(cfi, function.start, function.size);
	for (size_t i = 0; i < nr; i++)
		ustack_cfi_add_row(cfi, starts[i], &mended[i]);
	ustack_cfi_add_row(cfi, function.start + function.size - 4, &entry_row);
	if (!cfi->error)
		cfi->functions[nth] = cfi->functions[--cfi->nr_functions];
}

static int describe(const struct ustack_elf *elf, struct ustack_cfi *cfi)
{
	size_t nr_fdes = cfi->nr_functions;
	int err = 0;

	for (size_t nth = 0; nth < nr_fdes && !cfi->error; nth++) {
		if (!unwind_spend(cfi->budget, 0))
			return -ENOMEM;
		mend_lazy_binder(cfi, nth);
	}

	for (int i = 0; i < USTACK_NR_STUBS && !err && !cfi->error; i++) {
		const struct ustack_span *plt = &elf->stubs[i];

		if (ustack_cfi_gap_at(cfi, nr_fdes, plt->addr) >= plt->size)
			err = describe_plt(elf, plt, cfi);
	}
	return err;
}

const struct ustack_machine ustack_arm64 = {
	.target = {
		.columns = { USTACK_NR_REGS, { 32, COLUMN_SP, 29, COLUMN_LR } },
		.insn_shift = 2,
		.block_shift = 9,
	},
	.elf_machine = EM_AARCH64,
	.stubs = { ".plt", ".iplt" },
	.word_size = word_size,
	.describe = describe,
};
