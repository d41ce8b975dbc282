// SPDX-License-Identifier: GPL-2.0
/*
 * Give each distinct rule a number. Most rows repeat an earlier one, so a cache
 * of rows saves lowering them again.
 */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/string.h>

#include "build.h"

#define MAX_RULE_SIZE	roundup(sizeof(struct unwind_rule), UNWIND_RULE_UNIT)
#define MAX_RULE_BYTES	(UNWIND_RULE_UNIT * (UNWIND_MAX_RULES - 2))

/* A few times as many as vmlinux has distinct rows. */
#define MAX_SEEN_BITS	12

struct unwind_seen_row {
	struct unwind_row row;
	u32 context;		/* all else that lowering depends on; 0 if unused */
	u16 number;
};

/* There are at most @changes rules. Return the size of the work area. */
size_t unwind_cfi_plan_rules(struct unwind_rule_set *set, size_t section_size, size_t changes)
{
	/* Real rules take a fifth of this. */
	size_t allowed = min(max_t(size_t, section_size, SZ_512K), MAX_RULE_BYTES);
	size_t most = allowed / MAX_RULE_SIZE;

	set->max_bytes = min(changes, most) * MAX_RULE_SIZE;
	set->bucket_bits = ilog2(set->max_bytes / UNWIND_RULE_UNIT) + 2;
	set->seen_bits = min(ilog2(section_size / 8 + 2), MAX_SEEN_BITS);

	return (sizeof(*set->seen) << set->seen_bits) +
	       (sizeof(*set->buckets) << set->bucket_bits) + set->max_bytes + MAX_RULE_SIZE;
}

static u16 append(struct unwind_rule_set *set, const struct unwind_rule *rule)
{
	size_t size = unwind_rule_size(rule);
	size_t room = roundup(size, UNWIND_RULE_UNIT);

	memcpy(set->rules + set->bytes, rule, size);
	if (room > size)
		memset(set->rules + set->bytes + size, 0, room - size);
	set->last = set->bytes / UNWIND_RULE_UNIT;
	set->nr++;
	set->bytes += room;
	return set->last;
}

static u32 hash_rule(const struct unwind_rule *rule, u32 bits)
{
	u32 sum = 0;

	for (size_t i = 0; i < unwind_rule_size(rule) / sizeof(u32); i++)
		sum = __hash_32(sum) + ((const u32 *)rule)[i];
	return hash_32(sum, bits);
}

/* memcmp() would go byte by byte on some architectures. */
static bool is_same_rule(const struct unwind_rule *a, const struct unwind_rule *b)
{
	for (size_t i = 0; i < UNWIND_RULE_UNIT / sizeof(u32); i++) {
		if (((const u32 *)a)[i] != ((const u32 *)b)[i])
			return false;
	}
	return !a->expr_size || !memcmp(a->expr, b->expr, a->expr_size);
}

static u16 intern(struct unwind_rule_set *set, const struct unwind_rule *rule)
{
	u32 i = hash_rule(rule, set->bucket_bits);

	/* At least half of the buckets are free. */
	for (; set->buckets[i] != UNWIND_NUMBER_NONE; i = (i + 1) & (BIT(set->bucket_bits) - 1)) {
		if (is_same_rule(set->rules + set->buckets[i] * UNWIND_RULE_UNIT, rule))
			return set->buckets[i];
	}
	if (set->bytes + unwind_rule_size(rule) <= set->max_bytes)
		set->buckets[i] = append(set, rule);
	return set->buckets[i];
}

/* @set has been planned, and @work is aligned for a long. */
void unwind_cfi_init_rules(struct unwind_rule_set *set, void *work)
{
	struct unwind_rule blank;

	set->seen = work;
	set->buckets = (u16 *)(set->seen + BIT(set->seen_bits));
	set->rules = set->buckets + BIT(set->bucket_bits);
	for (size_t i = 0; i < BIT(set->seen_bits); i++)
		set->seen[i].context = 0;
	memset(set->buckets, 0, sizeof(*set->buckets) << set->bucket_bits);

	unwind_cfi_blank_rule(&blank, UNWIND_RULE_NONE);
	append(set, &blank);
	unwind_cfi_blank_rule(&blank, UNWIND_RULE_UNKNOWN);
	intern(set, &blank);
}

static noinline u16 lower_and_intern(struct unwind_rule_set *set, const struct unwind_rows *rows,
				     bool verified, struct unwind_seen_row *seen, u32 context)
{
	struct unwind_rule rule;

	unwind_cfi_lower(rows, verified, &rule);
	seen->row = rows->row;
	seen->context = context;
	seen->number = intern(set, &rule);
	return seen->number;
}

#define ROW_WORDS	DIV_ROUND_UP(offsetof(struct unwind_row, mark), sizeof(long))

/* The number of the rule for the current row, or UNWIND_NUMBER_NONE if there is no room. */
u16 unwind_cfi_number(struct unwind_rule_set *set, const struct unwind_rows *rows, bool verified)
{
	const struct unwind_cie *cie = &rows->fde->cie;
	u32 context = cie->return_column << 3 | cie->signal_frame << 2 | verified << 1 | 1;
	const unsigned long *words = (const unsigned long *)&rows->row;
	unsigned long sum = 0, differs;
	struct unwind_seen_row *seen;

#pragma GCC unroll 32
	for (size_t i = 0; i < ROW_WORDS; i++)
		sum = sum * 9 + words[i];
	seen = &set->seen[hash_long(sum, set->seen_bits)];

	if (seen->context != context)
		return lower_and_intern(set, rows, verified, seen, context);
	differs = 0;
#pragma GCC unroll 32
	for (size_t i = 0; i < ROW_WORDS; i++)
		differs |= words[i] ^ ((const unsigned long *)&seen->row)[i];
	return differs ? lower_and_intern(set, rows, verified, seen, context) : seen->number;
}
