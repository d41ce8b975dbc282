// SPDX-License-Identifier: GPL-2.0
/* The table. build() itself holds it against a search at every PC. */
#include "test.h"

#define OFFSET(n)	BYTES(DW_CFA_def_cfa_offset, n)

TEST(unsorted_fdes_across_blocks)
{
	size_t cie = asm_cie();

	asm_fde(cie, 0xf00, 0x100, OFFSET(32));
	asm_fde(cie, 0x0ff, 0x402, OFFSET(24));
	asm_fde(cie, 0x010, 0x0ef, OFFSET(16));
	build();
	EXPECT_EQ(rule_at(0x00f)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(0x0fe)->cfa.offset, 16);
	EXPECT_EQ(rule_at(0x0ff)->cfa.offset, 24);
	EXPECT_EQ(rule_at(0x500)->cfa.offset, 24);
	EXPECT_EQ(rule_at(0x501)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(0xfff)->cfa.offset, 32);
	/* 0, 0x10, 0x80, 0xff, from 0x100, 0x501, from 0x580, and from 0xf00. */
	EXPECT_EQ(machine.table->nr_rows, 8);
}

TEST(equal_rules_are_stored_once)
{
	size_t cie = asm_cie();

	for (int i = 0; i < 40; i++)
		asm_fde(cie, 8 * i, 4, OFFSET(8 + i % 2 * 8));
	build();
	EXPECT_EQ(machine.table->nr_rules, 4);	/* with none and unknown */
}

TEST(more_rules_than_short_codes)
{
	const struct unwind_text text = { TEXT, TEXT_SIZE };

	for (int shape = 0; shape < NR_SHAPES; shape++) {
		size_t fde, nr;

		machine_shape = machine_shapes[shape];
		nr = TEXT_SIZE >> UNWIND_INSN_SHIFT >> !shape;
		asm_reset();
		fde = asm_fde(asm_cie(), 0, TEXT_SIZE, BYTES());
		for (int i = 0; i < nr; i++)
			asm_bytes(BYTES(DW_CFA_def_cfa_offset, i | 0x80, (i >> 7) + 1,
					ADVANCE(TEXT_SIZE / nr)));
		asm_end(fde);

		free((void *)machine.table);
		machine.table = machine_build(&section, &text, &report);
		for (int at = 0; at < TEXT_SIZE; at++) {
			EXPECT_EQ(rule_at(at)->cfa.offset, 128 + at / (TEXT_SIZE / nr));
			EXPECT(machine_short_cut_agrees(TEXT + at));
		}
		EXPECT(shape == SHAPE_MIPS || machine.table->last_rule > UNWIND_SHORT_CODES);
	}
}

TEST(an_fde_with_too_many_rules_costs_only_itself)
{
	const struct unwind_text text = { TEXT, TEXT_SIZE * 3 / 2 };
	size_t cie = asm_cie(), fde;

	asm_fde(cie, 0, 1, OFFSET(16));
	asm_fde(cie, text.size - 1, 1, OFFSET(16));
	fde = asm_fde(cie, 1, text.size - 2, BYTES());
	for (int i = 0; i < text.size; i++)
		asm_bytes(BYTES(DW_CFA_def_cfa_offset, i | 0x80, i >> 7, ADVANCE(1)));
	asm_end(fde);

	report = (struct unwind_report){};
	machine.table = machine_build(&section, &text, &report);
	EXPECT_EQ(report.named[0].error, UNWIND_ERR_TOO_MANY_RULES);
	EXPECT_EQ(rule_at(1)->kind, UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(rule_at(text.size - 1)->cfa.offset, 16);
}

TEST(an_empty_fde_hides_nothing)
{
	size_t cie = asm_cie();

	asm_fde(cie, 0, 0, OFFSET(64));
	asm_fde(cie, 0, 8, OFFSET(16));
	asm_fde(cie, 8, 8, OFFSET(24));
	asm_fde(cie, 8, 0, OFFSET(64));
	build();
	EXPECT_EQ(rule_at(0)->cfa.offset, 16);
	EXPECT_EQ(rule_at(8)->cfa.offset, 24);
	EXPECT_EQ(report.nr_bad, 0);
}

TEST(overlapping_fdes_are_all_unknown)
{
	size_t cie = asm_cie();

	asm_fde(cie, 0x10, 0x300, OFFSET(16));
	asm_fde(cie, 0x20, 8, OFFSET(24));
	asm_fde(cie, 0x300, 0x20, OFFSET(24));
	asm_fde(cie, 0x320, 8, OFFSET(32));
	build();
	EXPECT_EQ(rule_at(0x10)->kind, UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(rule_at(0x31f)->kind, UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(rule_at(0x320)->cfa.offset, 32);
	EXPECT_EQ(report.nr_bad, 3);
}

TEST(an_fde_outside_the_text_is_left_out)
{
	size_t cie = asm_cie();

	asm_fde(cie, -4, 8, BYTES());
	asm_fde(cie, TEXT_SIZE - 4, 8, BYTES());
	asm_fde(cie, 0x100, -1, BYTES());
	build();
	EXPECT_EQ(machine.table->nr_rows, 1);
	EXPECT_EQ(rule_at(0x100)->kind, UNWIND_RULE_NONE);
}

TEST(the_first_row_reaches_back_over_a_patch_site)
{
	static const unsigned long sites[] = {
		TEXT + 0x2fc, TEXT + 0x10, TEXT + 0x44, TEXT + 0x80, TEXT + 0xa0, TEXT - 4, 0,
	};
	size_t cie = asm_cie();

	asm_fde(cie, 0x04, 4, OFFSET(16));	/* its site is not all in the text */
	asm_fde(cie, 0x18, 8, BYTES(ADVANCE(4), DW_CFA_def_cfa_offset, 16));
	asm_fde(cie, 0x30, 0x16, OFFSET(24));	/* after no site, and into the next */
	asm_fde(cie, 0x4c, 4, OFFSET(32));
	asm_fde(cie, 0x8c, 4, OFFSET(40));	/* too far from its site */
	asm_fde(cie, 0xa8, 4, BYTES(DW_CFA_restore_state));
	asm_fde(cie, 0x304, 4, OFFSET(48));
	section.sites = sites;
	section.nr_sites = ARRAY_SIZE(sites);
	build();

	EXPECT_EQ(rule_at(0x10)->cfa.offset, 8);
	EXPECT_EQ(rule_at(0x1c)->cfa.offset, 16);
	EXPECT_EQ(rule_at(0x2fc)->cfa.offset, 48);
	EXPECT_EQ(rule_at(0xa0)->kind, UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(rule_at(0x03)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(0x0f)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(0x2f)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(0x4b)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(0x87)->kind, UNWIND_RULE_NONE);
}

TEST(bad_records_are_counted_once_for_a_section)
{
	const struct unwind_text texts[] = { { TEXT, TEXT_SIZE }, { TEXT + TEXT_SIZE, 16 } };
	void *work;

	for (int i = 0; i < 20; i++)
		asm_fde(-64, i, 1, BYTES());
	work = malloc(unwind_cfi_work_size(&section, texts, 2));
	report = (struct unwind_report){};
	unwind_cfi_build(&section, texts, 2, work, &report);
	free(work);
	EXPECT_EQ(report.nr_bad, 20);
}

TEST(tables_that_share_their_rules)
{
	const struct unwind_text texts[] = { { TEXT + 0x800, 0x123 }, { TEXT, 0x400 } };
	size_t cie = asm_cie();
	struct unwind_table *first, *second;

	asm_fde(cie, 0x010, 8, OFFSET(16));
	asm_fde(cie, 0x810, 8, OFFSET(24));
	asm_fde(cie, 0x820, 8, OFFSET(16));
	asm_fde(cie, 0x3f8, 8, OFFSET(32));
	first = malloc(unwind_cfi_work_size(&section, texts, 2));
	unwind_cfi_build(&section, texts, 2, first, &report);
	first = realloc(first, first->bytes);
	second = (void *)first + first->next;

	EXPECT(unwind_table_fits(first) && unwind_table_fits(second) && !second->next);
	EXPECT(unwind_table_lookup(first, TEXT + 0x820) ==
	       unwind_table_lookup(second, TEXT + 0x10));
	EXPECT_EQ(unwind_table_lookup(first, TEXT + 0x810)->cfa.offset, 24);
	EXPECT_EQ(unwind_table_lookup(second, TEXT + 0x3ff)->cfa.offset, 32);
	free(first);
}

TEST(randomly_damaged_sections)
{
	srandom(1);
	for (int round = 0; round < 100; round++) {
		size_t cie;

		asm_reset();
		cie = asm_cie();
		for (int i = 0; i < 3; i++)
			asm_fde(cie, 0x1f0 * i, 0x180,
				BYTES(ADVANCE(1), DW_CFA_def_cfa_offset, 16, DW_CFA_remember_state,
				      DW_CFA_advance_loc1, 0xf0, DW_CFA_expression, COL_FP, 2,
				      DW_OP_lit0, DW_OP_plus, ADVANCE(9), DW_CFA_restore_state));
		for (int i = 0; i <= round % 4; i++)
			section_bytes[random() % section.size] = random();
		build();
	}
}

static bool is_verified(unsigned long offset)
{
	return !(rule_at(offset)->flags & UNWIND_RULE_UNVERIFIED);
}

TEST(doubts_split_rows)
{
	struct unwind_verified *verified = calloc(1, 64);
	size_t cie = asm_cie(), first, second;

	first = asm_fde(cie, 0x10, 0x20, BYTES(ADVANCE(8), DW_CFA_def_cfa_offset, 16));
	second = asm_fde(cie, 0x40, 8, BYTES());
	asm_fde(cie, 0x48, 8, BYTES());
	verified->checked = cpu_to_le32(asm_fde(cie, 0x50, 8, BYTES(DW_CFA_undefined, COL_PC)));
	verified->nr_doubts = cpu_to_le32(3);
	verified->doubts[0] = (struct unwind_doubt){ cpu_to_le32(first), cpu_to_le32(4),
						     cpu_to_le32(12) };
	verified->doubts[1] = (struct unwind_doubt){ cpu_to_le32(first), cpu_to_le32(16),
						     cpu_to_le32(17) };
	verified->doubts[2] = (struct unwind_doubt){ cpu_to_le32(second), 0, ~0U };
	section.verified = verified;
	build();

	for (unsigned long at = 0; at < 0x20; at++) {
		EXPECT_EQ(is_verified(0x10 + at), at < 4 || (at >= 12 && at != 16));
		EXPECT_EQ(rule_at(0x10 + at)->cfa.offset, at < 8 ? 8 : 16);
	}
	EXPECT(!is_verified(0x47) && is_verified(0x48) && !is_verified(0x50));
	free(verified);
}

TEST(a_result_must_be_whole_and_match)
{
	struct unwind_verified *verified = calloc(1, 36);
	u8 *bytes = (u8 *)verified;
	u32 sum;

	verified->nr_doubts = cpu_to_le32(2);
	EXPECT(unwind_cfi_verified(verified, 36));
	EXPECT(!unwind_cfi_verified(verified, 35));
	EXPECT(!unwind_cfi_verified(NULL, 0));

	asm_fde(asm_cie(), 0, 8, OFFSET(16));
	sum = unwind_cfi_checksum(verified, section.data, section.size);
	for (size_t i = 4; i < 36 + section.size; i++) {
		u8 *byte = i < 36 ? &bytes[i] : &section_bytes[i - 36];
		u8 old = *byte;

		*byte = i >= 8 && i < 12 ? 0 : old ^ 0x80;
		EXPECT_EQ(unwind_cfi_checksum(verified, section.data, section.size) == sum,
			  *byte == old);
		*byte = old;
	}
	free(verified);
}
