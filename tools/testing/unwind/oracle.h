/* SPDX-License-Identifier: GPL-2.0 */
/* Making a table on the host, and holding it against the decoder and the checked step. */
#ifndef _HOST_ORACLE_H
#define _HOST_ORACLE_H

#include "machine.h"

/* All that cficheck would tell the compiler, beside .eh_frame. Each array is in order. */
struct findings {
	const struct unwind_range *verified;
	const unsigned long *returns;
	size_t nr_verified, nr_returns;
	u32 lead_in;		/* of every function */
	const struct unwind_mend *mends;
	size_t nr_mends;
};

struct report {
	unsigned int nr_bad;
	enum unwind_error error;	/* of the first bad record */
	u32 offset;
};

extern const struct findings all_verified;

struct report build_table(const struct unwind_section *section, const struct findings *findings);
void base_on_sp(struct unwind_row *row, s32 cfa_offset);
bool has_rule(unsigned long pc, const struct unwind_lowered *wanted, u8 ignored_flags);
bool table_agrees(const struct unwind_section *section, const struct findings *findings,
		  unsigned long pc);

/* The result of one step from a PC, on a stack that is full of different return addresses. */
struct outcome {
	bool stepped;
	struct unwind_frame_info frame;
};

struct outcome checked_outcome(unsigned long pc);
bool fast_stepper_agrees(unsigned long pc, const struct outcome *checked, bool *stepped);

#endif /* _HOST_ORACLE_H */
