/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The compiler: from the FDEs of an .eh_frame to a table. Its time and memory are
 * in proportion to the size of that section and of the text, but for some sorting.
 */
#ifndef _UNWIND_COMPILE_H
#define _UNWIND_COMPILE_H

#include <linux/unwind_arch.h>

#include "../dwarf/eh_frame.h"
#include "../table/format.h"
#include "budget.h"

#define UNWIND_MAX_TEXT		((unsigned long)SZ_1G)

struct unwind_lowered;

/* The machine that is to read the table. */
struct unwind_target {
	struct unwind_columns columns;
	/* For a kernel's code, this is unwind_cfi_lower(). */
	void (*lower)(const struct unwind_target *target, const struct unwind_rows *rows,
		      struct unwind_lowered *lowered);
	u8 extra_reg;		/* the register for unwind_step::extra, or 0 */
	/* Where the link register's value is while the CFI still names its slot below SP. */
	struct unwind_loc popped_return;
	/* How many words after the PC its pt_regs has SP, in any configuration. */
	struct {
		s8 min, max;
	} saved_sp;
	u8 word_size;
	bool big_endian;
	bool has_guesses;	/* the rest of a row that is unknown is the best guess there is */
	u8 insn_shift;
	/* A larger block saves index, and makes a lookup in the rows scan further. */
	u8 block_shift;
};

struct unwind_range {
	unsigned long start, end;
};

/* Code that the table is to cover. It has at most UNWIND_MAX_TEXT bytes. */
struct unwind_code {
	struct unwind_range range;
	unsigned long origin;	/* what unwind_text::start is to count from */
	u32 section;		/* for unwind_text::section */
};

/* An FDE that is not empty, and where its code is. */
struct unwind_function {
	unsigned long start, size;
	u32 offset;		/* in .eh_frame */
	u32 lead_in;		/* how many bytes before start have its first row too */
	enum unwind_error error;	/* if set, all its code is unknown */
};

/* Code whose CFA is SP + cfa_offset, whatever its row says. The rest of the row holds. */
struct unwind_mend {
	struct unwind_range range;
	s32 cfa_offset;
};

/* Each array is in order of address. Codes do not overlap, and nor do ranges. */
struct unwind_source {
	const struct unwind_target *target;
	const struct unwind_section *eh_frame;	/* with the columns of the target */
	const struct unwind_code *codes;
	/* One that is not wholly in a code is left out. The compiler sets error for a bad one. */
	struct unwind_function *functions;
	const struct unwind_range *verified;
	const struct unwind_mend *mends;
	/* Out-of-line code, which has no FDE, and whose rule is UNWIND_RULE_JUMP. */
	const struct unwind_range *asides;
	/* Likely return addresses. The map prefers them, but is right whatever they are. */
	const unsigned long *returns;
	size_t nr_codes, nr_functions, nr_verified, nr_mends, nr_asides, nr_returns;
	u32 nr_bad_records;			/* that are not among the functions */
	u64 code_checksum;
	struct unwind_budget *budget;		/* or NULL */
};

/* A rule with its expressions. Its own pointer is NULL, so equal ones have equal bytes. */
struct unwind_lowered {
	struct unwind_rule rule;
	u8 expr[UNWIND_MAX_EXPR];
};

void unwind_cfi_lower(const struct unwind_target *target, const struct unwind_rows *rows,
		      struct unwind_lowered *lowered);
u64 unwind_cfi_checksum(const struct unwind_target *target, u64 sum, const void *data, size_t size);
struct unwind_table *unwind_cfi_compile(const struct unwind_source *source, size_t *size);

#endif /* _UNWIND_COMPILE_H */
