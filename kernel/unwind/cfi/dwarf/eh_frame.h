/* SPDX-License-Identifier: GPL-2.0 */
/* The .eh_frame decoder: records (eh_frame.c) and their rows (rows.c). */
#ifndef _UNWIND_EH_FRAME_H
#define _UNWIND_EH_FRAME_H

#include <linux/unwind.h>

#include "reader.h"

/* A place in the section must fit unwind_column::value. */
#define UNWIND_MAX_SECTION	(64 << 20)

/*
 * A CIE is read and run again for each of its FDEs, so without a limit the work
 * would be quadratic. Real ones have a few dozen bytes.
 */
#define UNWIND_MAX_CIE		512

/* Compilers never nest DW_CFA_remember_state. */
#define UNWIND_MAX_STATES	3

enum unwind_error {
	UNWIND_OK,
	UNWIND_ERR_LENGTH,
	UNWIND_ERR_TRUNCATED,
	UNWIND_ERR_CIE_POINTER,
	UNWIND_ERR_CIE_SIZE,
	UNWIND_ERR_VERSION,
	UNWIND_ERR_AUGMENTATION,
	UNWIND_ERR_ENCODING,
	UNWIND_ERR_OPCODE,
	UNWIND_ERR_OPERAND,
	UNWIND_ERR_LOCATION,
	UNWIND_ERR_TOO_MANY_STATES,
	UNWIND_ERR_NO_STATE,
	UNWIND_ERR_RELOCATION,
	UNWIND_ERR_OVERLAP,
	UNWIND_ERR_TOO_MANY_RULES,
};

/* The registers that rows are to describe. The decoder passes over all others. */
struct unwind_columns {
	unsigned int nr;
	u16 numbers[UNWIND_NR_REGS];	/* in DWARF, by UNWIND_REG_* */
	u32 ignored_values;		/* bit n: register n's DW_CFA_val_expression is of no use */
};

/* Return the register that @column stands for, or -1. */
static inline int unwind_column_reg(const struct unwind_columns *columns, unsigned int column)
{
	for (unsigned int reg = 0; reg < columns->nr; reg++) {
		if (columns->numbers[reg] == column)
			return reg;
	}
	return -1;
}

struct unwind_section {
	const u8 *data;
	size_t size;		/* at most UNWIND_MAX_SECTION */
	unsigned long addr;	/* of data, as PC-relative pointers see it */
	u8 addr_size;
	bool big_endian;
	const struct unwind_columns *columns;
};

struct unwind_cie {
	struct unwind_reader program;
	u32 code_align;
	s32 data_align;
	u32 return_column;
	u8 pointer_encoding;
	bool has_augmentation_data;
	bool signal_frame;
};

struct unwind_fde {
	const struct unwind_section *section;
	u32 offset;		/* of this record in the section */
	u32 next;		/* of the one to read next */
	enum unwind_error error;
	/* The rest is valid if there was no error. */
	struct unwind_cie cie;
	struct unwind_reader program;
	unsigned long start, size;
};

/* DWARF's register rules. */
enum unwind_column_rule {
	UNWIND_COL_UNSPECIFIED,
	UNWIND_COL_UNDEFINED,
	UNWIND_COL_SAME_VALUE,
	UNWIND_COL_OFFSET,		/* value: bytes from the CFA */
	UNWIND_COL_VAL_OFFSET,
	UNWIND_COL_REGISTER,		/* value: a DWARF column */
	UNWIND_COL_EXPRESSION,		/* value: where in the section */
	UNWIND_COL_VAL_EXPRESSION,
};

#define UNWIND_COLUMN_BITS	28

struct unwind_column {
	u32 rule : 4;
	s32 value : UNWIND_COLUMN_BITS;
};

struct unwind_row {
	struct unwind_column cfa;	/* REGISTER or VAL_EXPRESSION */
	s32 cfa_offset;
	struct unwind_column regs[UNWIND_NR_REGS];
};

/* An iterator over the rows of one FDE. */
struct unwind_rows {
	const struct unwind_fde *fde;
	bool in_cie;			/* program is that of the CIE */
	struct unwind_reader program;
	enum unwind_error error;
	unsigned int nr_states;
	unsigned long from, to;		/* what row covers, from fde->start */
	struct unwind_row row;
	struct unwind_row initial;	/* as the CIE leaves it */
	struct unwind_row states[UNWIND_MAX_STATES];
};

static inline struct unwind_reader
unwind_section_reader(const struct unwind_section *section, size_t offset)
{
	return (struct unwind_reader) {
		.pos = section->data + offset,
		.end = section->data + section->size,
		.big_endian = section->big_endian,
	};
}

/* Take the next @size bytes off @r, as a reader of their own. */
static inline struct unwind_reader reader_split(struct unwind_reader *r, u64 size)
{
	struct unwind_reader part = *r;

	if (size > reader_left(r)) {
		reader_fail(r);
		return *r;
	}
	r->pos += size;
	part.end = r->pos;
	return part;
}

/* A ULEB128 length, and that many bytes. */
static inline struct unwind_reader reader_block(struct unwind_reader *r)
{
	return reader_split(r, reader_uleb(r));
}

#define for_each_fde(fde, sec)						\
	for (struct unwind_fde fde = { .section = (sec) };		\
	     unwind_cfi_next_fde(&(fde));)

bool unwind_cfi_next_fde(struct unwind_fde *fde);
enum unwind_error unwind_cfi_read_address(const struct unwind_fde *fde,
					  struct unwind_reader *r,
					  unsigned long *addr);
const char *unwind_cfi_error_text(enum unwind_error error);

void unwind_cfi_init_rows(struct unwind_rows *rows, const struct unwind_fde *fde);
bool unwind_cfi_next_row(struct unwind_rows *rows);

#endif /* _UNWIND_EH_FRAME_H */
