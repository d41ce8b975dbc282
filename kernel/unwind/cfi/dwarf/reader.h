/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounded cursor over DWARF bytes. A read that does not fit yields 0 and
 * leaves the reader failed and empty, so callers check once, at the end.
 */
#ifndef _UNWIND_READER_H
#define _UNWIND_READER_H

#include <linux/types.h>

struct unwind_reader {
	const u8 *pos, *end;
	bool big_endian;
	bool failed;
};

static inline size_t reader_left(const struct unwind_reader *r)
{
	return r->end - r->pos;
}

static inline void reader_fail(struct unwind_reader *r)
{
	r->failed = true;
	r->pos = r->end;
}

static inline u8 reader_u8(struct unwind_reader *r)
{
	if (r->pos < r->end)
		return *r->pos++;
	reader_fail(r);
	return 0;
}

/* Skip the next byte if it is @byte. */
static inline bool reader_take(struct unwind_reader *r, u8 byte)
{
	if (!reader_left(r) || *r->pos != byte)
		return false;
	r->pos++;
	return true;
}

/* @size is 1 to 8 bytes, at any alignment. */
static inline u64 reader_unsigned(struct unwind_reader *r, unsigned int size)
{
	u64 value = 0;

	if (size > reader_left(r)) {
		reader_fail(r);
		return 0;
	}
	for (unsigned int i = 0; i < size; i++)
		value = value << 8 | r->pos[r->big_endian ? i : size - 1 - i];
	r->pos += size;
	return value;
}

static inline s64 reader_signed(struct unwind_reader *r, unsigned int size)
{
	unsigned int spare = 64 - 8 * size;

	return (s64)(reader_unsigned(r, size) << spare) >> spare;
}

static inline u64 reader_leb128(struct unwind_reader *r, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 63; shift += 7) {
		u8 byte = reader_u8(r);

		value |= (u64)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40))
			value |= ~0ULL << (shift + 7);
		return value;
	}

	/* A tenth byte has room for one more bit, and must be the last. */
	switch (reader_u8(r)) {
	case 0:
		if (!r->failed)
			return value;
		break;
	case 1:
		if (!is_signed)
			return value | 1ULL << 63;
		break;
	case 0x7f:
		if (is_signed)
			return value | 1ULL << 63;
	}
	reader_fail(r);
	return 0;
}

static inline u64 reader_uleb(struct unwind_reader *r)
{
	return reader_leb128(r, false);
}

static inline s64 reader_sleb(struct unwind_reader *r)
{
	return reader_leb128(r, true);
}

#endif /* _UNWIND_READER_H */
