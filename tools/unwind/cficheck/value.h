/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about the value of a register or of a word in memory. */
#ifndef _CFICHECK_VALUE_H
#define _CFICHECK_VALUE_H

#include <limits.h>

#include "isa.h"

enum origin {
	UNKNOWN,		/* and not computed from the CFA, as far as we could follow */
	CONSTANT,
	ODD_CALLEE,		/* its address or a part of that. offset: its enum callee_kind */
	THE_CFA,
	NEAR_THE_CFA,		/* see below */
	SHADOW_STACK,		/* its pointer, on entry */
	CALLER,			/* and up: the caller's register, by UNWIND_REG_* */
};

/*
 * The value is origin + offset, unless it is NEAR_THE_CFA. That is a pointer into
 * the frame that depends on an index, a loop or the path that was taken. What is
 * constant about it lies from CFA + offset to CFA + offset + span.
 */
struct value {
	u16 origin;
	u16 span;
	int offset;
};

/* Far beyond any frame, and small enough that sums cannot wrap. */
#define MAX_OFFSET	0x10000000

/* This span stands for any larger one too. */
#define MAX_SPAN	USHRT_MAX

static inline bool same(struct value a, struct value b)
{
	return a.origin == b.origin && a.offset == b.offset && a.span == b.span;
}

static inline bool in_frame(struct value value)
{
	return value.origin == THE_CFA || value.origin == NEAR_THE_CFA;
}

/* Either of the two, or something that is computed from them. */
static inline struct value near(struct value a, struct value b)
{
	int low, high;

	if (!in_frame(a) && !in_frame(b))
		return (struct value){ UNKNOWN };
	if (!in_frame(a))
		a = b;
	if (!in_frame(b))
		b = a;

	low = a.offset < b.offset ? a.offset : b.offset;
	high = a.offset + a.span > b.offset + b.span ? a.offset + a.span : b.offset + b.span;
	return (struct value){ NEAR_THE_CFA, high - low < MAX_SPAN ? high - low : MAX_SPAN, low };
}

static inline struct value plus(struct value base, long long offset)
{
	offset += base.offset;
	if (base.origin == UNKNOWN || llabs(offset) > MAX_OFFSET ||
	    (base.origin == ODD_CALLEE && offset != base.offset))
		return near(base, base);
	base.offset = offset;
	return base;
}

#endif /* _CFICHECK_VALUE_H */
