/* SPDX-License-Identifier: GPL-2.0 */
/* Tables of the encodings that a decoder understands. */
#ifndef _CFICHECK_ENCODING_H
#define _CFICHECK_ENCODING_H

#include "isa.h"

/*
 * A pattern has a character for each bit, from bit 31 down. Spaces are ignored.
 *
 *   0 1    the bit must have this value
 *   .      it may have either
 *   wwwww  a general register that the instruction writes
 *   rrrrr  one that the written value is computed from
 *   mmmmm  one that is both
 *
 * In capitals, the field never names the zero register: on arm64, 31 is then SP.
 * @finish, if there is one, adds whatever the pattern cannot say. It may also
 * refuse the word, with not_understood().
 */
struct encoding {
	const char *pattern;
	void (*finish)(u32 word, struct insn *insn);
};

struct matcher;

/* The first encoding that matches a word is the one that counts. */
struct encodings {
	const struct encoding *at;
	size_t nr;
	u8 zero_register;	/* its number in a field */

	/* Made at the first use: the encodings that can match, by a word's top byte. */
	struct matcher *by_top_byte[256];
};

#define DEFINE_ENCODINGS(name, table, zero)					\
	struct encodings name = { table, sizeof(table) / sizeof(struct encoding), zero }

bool decode_by_table(struct encodings *table, u32 word, struct insn *insn);
void not_understood(u32 word, struct insn *insn);

static inline u32 bits(u32 word, int high, int low)
{
	return (word & GENMASK(high, low)) >> low;
}

static inline int signed_bits(u32 word, int high, int low)
{
	return (s32)(word << (31 - high)) >> (31 - high + low);
}

#endif /* _CFICHECK_ENCODING_H */
