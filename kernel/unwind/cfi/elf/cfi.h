/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CFI of one file: a copy of its .eh_frame, and after that the FDEs that we write for
 * other code. The compiler takes both alike.
 */
#ifndef _UNWIND_ELF_CFI_H
#define _UNWIND_ELF_CFI_H

#include "elf.h"

struct ustack_cfi {
	struct unwind_budget *budget;
	struct unwind_section section;
	u8 *data;
	size_t room;
	struct unwind_function *functions;
	size_t nr_functions, max_functions;
	int error;		/* the first; after it, nothing more is added */

	/* While writing: */
	u32 cie, fde;		/* their offsets */
	bool has_cie;
	unsigned long row_start;
};

#define USTACK_NO_COLUMN	0x7f

/* A row for a machine with a link register. Registers have DWARF's numbers. */
struct ustack_row {
	u32 cfa_offset;
	u32 ra_slot, fp_slot;	/* how far below the CFA they are saved, or 0 */
	u8 cfa_column;		/* USTACK_NO_COLUMN if nothing is known here */
	u8 ra_column;		/* if it is in no slot; USTACK_NO_COLUMN at the root of a stack */
	bool fp_is_lost;
	bool is_guess;
};

int ustack_cfi_read(struct ustack_cfi *cfi, const struct ustack_elf *elf,
		    const struct unwind_columns *columns);
void ustack_cfi_sort(struct ustack_cfi *cfi);
unsigned long ustack_cfi_gap_at(const struct ustack_cfi *cfi, size_t nr, unsigned long addr);
void ustack_cfi_free(struct ustack_cfi *cfi);
void ustack_cfi_add_function(struct ustack_cfi *cfi, unsigned long start, unsigned long size,
			     u32 offset);

/* writer.c. The first row of a function is at its start, and each is after the one before. */
void ustack_cfi_begin(struct ustack_cfi *cfi, unsigned long start, unsigned long size);
void ustack_cfi_add_row(struct ustack_cfi *cfi, unsigned long addr, const struct ustack_row *row);

#endif /* _UNWIND_ELF_CFI_H */
