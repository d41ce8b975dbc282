// SPDX-License-Identifier: GPL-2.0
/* The table that the build has written, as this kernel reads it. */
#include <kunit/test.h>
#include <linux/sched.h>
#include <asm/sections.h>

#include "../text/text.h"

/* The build has its own list of the registers, and its own idea of the byte order. */
static void test_made_for_this_kernel(struct kunit *test)
{
	const struct unwind_table *table = UNWIND_VMLINUX_TABLE;

	KUNIT_ASSERT_EQ(test, table->magic, UNWIND_TABLE_MAGIC);
	KUNIT_EXPECT_EQ(test, table->version, UNWIND_TABLE_VERSION);
	KUNIT_EXPECT_EQ(test, table->word_size, sizeof(long));
	KUNIT_EXPECT_EQ(test, table->nr_regs, UNWIND_NR_REGS);
	KUNIT_EXPECT_MEMEQ(test, table->columns, unwind_arch_columns, UNWIND_NR_REGS);
	KUNIT_EXPECT_LE(test, table->size, __end_unwind_table - __start_unwind_table);
	KUNIT_EXPECT_TRUE(test, unwind_table_is_sound(table, table->size));
	KUNIT_EXPECT_EQ(test, table->nr_bad_records, 0);
}

/* Wherever the kernel has been moved to. The host tests hold each rule against the CFI. */
static void test_texts_are_kernel_text(struct kunit *test)
{
	const struct unwind_table *table = UNWIND_VMLINUX_TABLE;
	const struct unwind_text *texts = table->texts;

	KUNIT_ASSERT_GE(test, table->nr_texts, 2);
	for (u32 i = 0; i < table->nr_texts; i++) {
		struct unwind_region region = { table, &texts[i] };
		unsigned long first = unwind_region_start(region);
		unsigned long last = first + texts[i].size - 1;

		if (i && is_kernel_inittext(first))
			KUNIT_EXPECT_TRUE(test, is_kernel_inittext(last));
		else
			KUNIT_EXPECT_TRUE(test, __is_kernel_text(first) && __is_kernel_text(last));
		KUNIT_EXPECT_PTR_EQ(test, unwind_table_region(table, first).text, &texts[i]);
		KUNIT_EXPECT_PTR_EQ(test, unwind_table_region(table, last).text, &texts[i]);
	}
}

/* Without it, every trace across an interrupt would need the checked step. */
static void test_knows_pt_regs(struct kunit *test)
{
	const struct unwind_table *table = UNWIND_VMLINUX_TABLE;
	struct unwind_frame_info *frame = kunit_kzalloc(test, sizeof(*frame), GFP_KERNEL);
	unsigned long *words = kunit_kzalloc(test, sizeof(struct pt_regs), GFP_KERNEL);
	const unsigned long *pc = (void *)words + UNWIND_PT_REGS_PC;

	KUNIT_ASSERT_TRUE(test, frame && words);
	for (size_t i = 0; i < sizeof(struct pt_regs) / sizeof(long); i++)
		words[i] = i;
	unwind_arch_init_regs(frame, (struct pt_regs *)words);

	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		KUNIT_EXPECT_EQ(test, pc[table->saved_at[reg]], frame->regs[reg]);
}

static struct kunit_case table_cases[] = {
	KUNIT_CASE(test_made_for_this_kernel),
	KUNIT_CASE(test_texts_are_kernel_text),
	KUNIT_CASE(test_knows_pt_regs),
	{}
};

static struct kunit_suite table_suite = {
	.name = "unwind_table",
	.test_cases = table_cases,
};

kunit_test_suite(table_suite);
