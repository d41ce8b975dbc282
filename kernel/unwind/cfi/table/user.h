/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the table of a user's file differs from the kernel's own. Its texts start at offsets
 * in that file. Its rules are for four registers, and have no DWARF expressions.
 */
#ifndef _UNWIND_TABLE_USER_H
#define _UNWIND_TABLE_USER_H

#include <linux/string.h>
#include <linux/unwind_arch.h>
#include <linux/ustack_arch.h>

#include "format.h"

/*
 * A location may also be based on any other register, though only an interrupted frame has
 * their values. The base for DWARF's register n is USTACK_NR_REGS + n.
 */
#define USTACK_NR_OTHERS	(UNWIND_BASE_CFA - USTACK_NR_REGS)

enum ustack_how {
	USTACK_SAME,
	USTACK_LOST,
	USTACK_VALUE,		/* base + offset */
	USTACK_AT,		/* *(base + offset) + operand */
	USTACK_PLT,		/* base + offset, and a word more if PC % 16 >= operand */
};

/*
 * A location that does not fit a struct unwind_loc is stored like this, in place of an
 * expression. A rule has room for three.
 */
struct ustack_loc {
	s32 offset;
	s16 operand;
	u8 base;
	u8 how;
};

static inline struct ustack_loc ustack_unpack(const struct unwind_rule *rule, struct unwind_loc loc)
{
	struct ustack_loc whole = { loc.offset, .base = loc.base };

	switch (loc.how) {
	case UNWIND_SAME:
		whole.how = USTACK_SAME;
		break;
	case UNWIND_VALUE:
		whole.how = USTACK_VALUE;
		break;
	case UNWIND_AT:
		whole.how = USTACK_AT;
		break;
	default:
		whole.how = USTACK_LOST;
		if (loc.how == UNWIND_EXPR_VALUE &&
		    (u16)loc.offset + sizeof(whole) <= rule->expr_size)
			memcpy(&whole, rule->expr + loc.offset, sizeof(whole));
	}
	return whole;
}

struct ustack_table {
	const struct unwind_table *table;
	unsigned long entry;	/* the offset of the file's entry point, or 0 */
};

#endif /* _UNWIND_TABLE_USER_H */
