/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _OBJTOOL_EH_FRAME_H
#define _OBJTOOL_EH_FRAME_H

#include <objtool/check.h>

/* The DWARF register rules that objtool has a use for. */
enum eh_how {
	EH_UNCHANGED,
	EH_UNDEFINED,
	EH_AT_CFA,		/* *(CFA + offset) */
	EH_AT_REG,		/* *(column + offset) */
	/* Only for the CFA: */
	EH_REG,			/* column + offset */
	EH_AT_REG_PLUS,		/* *column + offset */
};

struct eh_loc {
	enum eh_how how;
	int column, offset;
};

#define EH_NUM_COLUMNS	CFI_NUM_REGS

/* Compared with memcmp(), so it must have no padding. */
struct eh_row {
	struct eh_loc cfa;
	struct eh_loc columns[EH_NUM_COLUMNS];
	/* A row can share an FDE only with rows that agree on these. */
	int type, signal;
};

extern const int arch_eh_return_column;
extern const int arch_eh_data_align;

/* @cfi is NULL for code whose state objtool cannot vouch for. */
void arch_eh_row(const struct cfi_state *cfi, struct eh_row *row);

#endif /* _OBJTOOL_EH_FRAME_H */
