/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounded cursor over DWARF bytes. A read that does not fit yields 0 and
 * leaves the reader failed and empty, so callers check once, at the end.
 */
#ifndef _UNWIND_READER_H
#define _UNWIND_READER_H

#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/types.h>
#include <linux/unaligned.h>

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

/* Take the next @size bytes off @r, as a reader of their own. */
static __always_inline struct unwind_reader reader_split(struct unwind_reader *r, u64 size)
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

static inline u8 reader_u8(struct unwind_reader *r)
{
	if (likely(r->pos < r->end))
		return *r->pos++;
	reader_fail(r);
	return 0;
}

/* @size is 4 or 8. The result is sign-extended. */
static __always_inline s64 unwind_load(const u8 *p, unsigned int size, bool big_endian)
{
	if (size == 4)
		return (s32)(big_endian ? get_unaligned_be32(p) : get_unaligned_le32(p));
	return big_endian ? get_unaligned_be64(p) : get_unaligned_le64(p);
}

/* @size is 1 to 8 bytes, at any alignment. */
static __always_inline u64 reader_unsigned(struct unwind_reader *r, unsigned int size)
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

static __always_inline s64 reader_signed(struct unwind_reader *r, unsigned int size)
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

static __always_inline u64 reader_uleb(struct unwind_reader *r)
{
	if (likely(r->pos < r->end && *r->pos < 0x80))
		return *r->pos++;
	return reader_leb128(r, false);
}

static inline s64 reader_sleb(struct unwind_reader *r)
{
	return reader_leb128(r, true);
}

/* A ULEB128 length, and that many bytes. */
static __always_inline struct unwind_reader reader_block(struct unwind_reader *r)
{
	return reader_split(r, reader_uleb(r));
}

#endif /* _UNWIND_READER_H */
