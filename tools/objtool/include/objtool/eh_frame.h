/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _OBJTOOL_EH_FRAME_H
#define _OBJTOOL_EH_FRAME_H

#include <stdio.h>
#include <stdlib.h>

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

/* The DWARF column of each of objtool's registers. */
extern const int arch_eh_columns[CFI_NUM_REGS];
extern const int arch_eh_return_column;
extern const int arch_eh_data_align;

/* @cfi is NULL for code whose state objtool cannot vouch for. */
void arch_eh_row(const struct cfi_state *cfi, struct eh_row *row);

void eh_check(struct objtool_file *file);

#define for_each_file_sec(file, sec)	list_for_each_entry(sec, &(file)->elf->sections, list)
#define for_each_file_sym(file, sec, sym) \
	for_each_file_sec(file, sec)	  \
		sec_for_each_sym(sec, sym)

/* An unknown row has no return address either, but it also has no SP. */
static inline bool eh_row_ends_stack(const struct eh_row *row)
{
	return row->columns[arch_eh_return_column].how == EH_UNDEFINED &&
	       row->columns[arch_eh_columns[CFI_SP]].how != EH_UNDEFINED;
}

static inline void *eh_realloc(void *old, size_t size)
{
	void *new = realloc(old, size);

	if (!new) {
		perror("realloc");
		exit(1);
	}
	return new;
}

/* Make room for element @nr, in an array that only ever grows by one. */
static inline void *eh_grow(void *array, size_t nr, size_t size)
{
	return nr & (nr - 1) ? array : eh_realloc(array, (nr ? 2 * nr : 1) * size);
}

#endif /* _OBJTOOL_EH_FRAME_H */
