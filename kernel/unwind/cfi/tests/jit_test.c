// SPDX-License-Identifier: GPL-2.0
/* Rows for generated code. No code runs: the addresses are those of a buffer. */
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/sizes.h>
#include <linux/unwind_arch.h>
#include <linux/unwind_jit.h>
#include <linux/vmalloc.h>

#define SPACE	SZ_256K
#define UNIT	8

/* Rules are told apart by the offset of their CFA. */
static void add_row(struct unwind_jit *rows, size_t offset, int tag)
{
	struct unwind_rule rule = unwind_arch_entry_rule;

	rule.cfa.offset = tag;
	unwind_jit_row(rows, offset, &rule);
}

/* Return 0 if there is no rule. */
static int tag_at(const u8 *pc)
{
	struct unwind_rule rule;
	bool has_rule;

	guard(preempt)();
	unwind_cfi_find_rule((unsigned long)pc, &rule);
	has_rule = rule.kind == UNWIND_RULE_CALL;
	if (unwind_cfi_is_text((unsigned long)pc) != has_rule)
		return -1;
	return rule.cfa.offset;
}

static void test_each_row_holds_up_to_the_next(struct kunit *test)
{
	u8 *code = test->priv + 250;

	for (int nr_rows = 1; nr_rows < 200; nr_rows += 1 + nr_rows / 4) {
		struct unwind_jit rows = {};

		/* Of two rows at one offset, the later counts. */
		add_row(&rows, 0, S16_MAX);
		for (int row = 0; row < nr_rows; row++)
			add_row(&rows, 3 * row, row + 1);
		unwind_jit_add(&rows, code, 3 * nr_rows);

		KUNIT_EXPECT_EQ(test, tag_at(code - 1), 0);
		for (int offset = 0; offset < 3 * nr_rows; offset++)
			KUNIT_ASSERT_EQ(test, tag_at(code + offset), offset / 3 + 1);
		KUNIT_EXPECT_EQ(test, tag_at(code + 3 * nr_rows), 0);
	}
}

/* @tags has the tag of each unit. Clear those of all code that has a unit in the range. */
static void clear_overlaps(s16 *tags, int first, int nr)
{
	int end = first + nr;

	while (first && tags[first] && tags[first - 1] == tags[first])
		first--;
	while (end < SPACE / UNIT && tags[end] && tags[end] == tags[end - 1])
		end++;
	memset(&tags[first], 0, (end - first) * sizeof(*tags));
}

/* The index grows, fills with the remains of removed code, and is made anew many times. */
static void test_code_comes_and_goes(struct kunit *test)
{
	s16 *tags = kunit_kcalloc(test, SPACE / UNIT, sizeof(*tags), GFP_KERNEL);
	u8 *space = test->priv;
	struct rnd_state random;

	KUNIT_ASSERT_NOT_NULL(test, tags);
	prandom_seed_state(&random, 1);

	for (int tag = 1; tag <= 6000; tag++) {
		int nr = 1 + prandom_u32_state(&random) % (tag % 64 ? 8 : 1000);
		int first = prandom_u32_state(&random) % (SPACE / UNIT - nr);
		struct unwind_jit rows = {};

		clear_overlaps(tags, first, nr);
		if (tag % 5) {
			add_row(&rows, 0, tag);
			unwind_jit_add(&rows, space + first * UNIT, nr * UNIT);
			memset16((u16 *)&tags[first], tag, nr);
		} else {
			unwind_jit_remove(space + first * UNIT, nr * UNIT);
		}

		for (int unit = 0; tag % 2000 == 0 && unit < SPACE / UNIT; unit++)
			KUNIT_ASSERT_EQ(test, tag_at(space + unit * UNIT + unit % UNIT),
					tags[unit]);
	}
}

/* This is what happens when memory runs out: old rules must not pass for the new code's. */
static void test_code_without_rows_has_none(struct kunit *test)
{
	struct unwind_jit rows = {};

	add_row(&rows, 0, 1);
	unwind_jit_add(&rows, test->priv, 16);
	KUNIT_EXPECT_EQ(test, tag_at(test->priv), 1);
	unwind_jit_add(&rows, test->priv, 16);
	KUNIT_EXPECT_EQ(test, tag_at(test->priv), 0);
}

static int jit_test_init(struct kunit *test)
{
	test->priv = vmalloc(SPACE);
	return test->priv ? 0 : -ENOMEM;
}

static void jit_test_exit(struct kunit *test)
{
	if (test->priv)
		unwind_jit_remove(test->priv, SPACE);
	vfree(test->priv);
}

static struct kunit_case jit_cases[] = {
	KUNIT_CASE(test_each_row_holds_up_to_the_next),
	KUNIT_CASE(test_code_comes_and_goes),
	KUNIT_CASE(test_code_without_rows_has_none),
	{}
};

static struct kunit_suite jit_suite = {
	.name = "unwind_jit",
	.init = jit_test_init,
	.exit = jit_test_exit,
	.test_cases = jit_cases,
};

kunit_test_suite(jit_suite);
