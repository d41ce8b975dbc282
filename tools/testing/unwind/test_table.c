// SPDX-License-Identifier: GPL-2.0
/* The table. build() itself holds it against the decoder and the checked step. */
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
	EXPECT_EQ(machine.table->nr_rows, 5);
}

TEST(equal_rules_are_stored_once)
{
	size_t cie = asm_cie();

	for (int i = 0; i < 40; i++)
		asm_fde(cie, 8 * i, 4, OFFSET(8 + i % 2 * 8));
	build();
	EXPECT_EQ(machine.table->rules.count, 5);	/* with none, unknown and jump */
}

/* Each row has a rule and a step of its own. Only some of those steps find room. */
TEST(more_rules_than_steps)
{
	for (int shape = 0; shape < NR_SHAPES; shape++) {
		size_t fde, stepped = 0;

		machine_set_shape(shape);
		asm_reset();
		fde = asm_fde(asm_cie(), 0, TEXT_SIZE, BYTES());
		for (int i = 0; i < TEXT_SIZE / 8; i++)
			asm_bytes(BYTES(DW_CFA_def_cfa_offset_sf, 0x80 - 32 - i % 32,
					DW_CFA_offset | COL_FP, 2 + i / 32, ADVANCE(8)));
		asm_end(fde);
		build();

		for (int at = 0; at < TEXT_SIZE; at += 8) {
			struct outcome checked = checked_outcome(TEXT + at);
			bool fast;

			EXPECT(checked.stepped && fast_stepper_agrees(TEXT + at, &checked, &fast));
			stepped += fast;
		}
		EXPECT_EQ(stepped, UNWIND_MAX_STEPS - 1);
	}
}

TEST(an_fde_with_too_many_rules_costs_only_itself)
{
	size_t size = UNWIND_MAX_RULES + 100, cie = asm_cie(), fde;

	machine.text.end = TEXT + size;
	asm_fde(cie, 0, 1, OFFSET(16));
	asm_fde(cie, size - 1, 1, OFFSET(16));
	fde = asm_fde(cie, 1, size - 2, BYTES());
	for (int i = 8; i < size + 8; i++)
		asm_bytes(BYTES(DW_CFA_def_cfa_offset, i | 0x80, i >> 7 | 0x80, i >> 14,
				ADVANCE(1)));
	asm_end(fde);

	report = build_table(&section, &findings);
	EXPECT_EQ(report.error, UNWIND_ERR_TOO_MANY_RULES);
	EXPECT_EQ(rule_at(1)->kind, UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(rule_at(size - 1)->cfa.offset, 16);
}

/* The largest numbers that rows can hold: that of a late rule, and of its last successor. */
TEST(a_rule_with_thousands_of_successors)
{
	size_t nr = UNWIND_MAX_RULES - 10, fde = asm_fde(asm_cie(), 0, 2 * nr, BYTES());

	machine.text.end = TEXT + 2 * nr;
	for (int i = 9; i < nr + 9; i++)
		asm_bytes(BYTES(DW_CFA_remember_state, ADVANCE(1), DW_CFA_def_cfa_offset, i | 0x80,
				i >> 7, ADVANCE(1), DW_CFA_restore_state));
	asm_end(fde);

	EXPECT_EQ(build_table(&section, &findings).nr_bad, 0);
	for (int i = 0; i < 2 * nr; i++)
		EXPECT_EQ(rule_at(i)->cfa.offset, i % 2 ? 9 + i / 2 : 8);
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
	EXPECT_EQ(rule_at(0x100)->kind, UNWIND_RULE_NONE);
}

TEST(the_first_row_reaches_back_over_a_lead_in)
{
	size_t cie = asm_cie();

	asm_fde(cie, 0x04, 4, OFFSET(16));	/* its lead-in is not all in the text */
	asm_fde(cie, 0x18, 8, BYTES(ADVANCE(4), DW_CFA_def_cfa_offset, 16));
	asm_fde(cie, 0x24, 4, OFFSET(32));	/* too near the one before */
	asm_fde(cie, 0xa8, 4, BYTES(DW_CFA_restore_state));
	asm_fde(cie, 0x304, 4, OFFSET(48));
	findings.lead_in = 8;
	build_table(&section, &findings);

	EXPECT_EQ(rule_at(0x10)->cfa.offset, 8);
	EXPECT_EQ(rule_at(0x1c)->cfa.offset, 16);
	EXPECT_EQ(rule_at(0x2fc)->cfa.offset, 48);
	EXPECT_EQ(rule_at(0xa0)->kind, UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(rule_at(0x03)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(0x0f)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(0x23)->kind, UNWIND_RULE_NONE);
}

TEST(a_long_gap_takes_no_room)
{
	const unsigned long far = 64 << 20;
	size_t cie = asm_cie();

	machine.text.end = TEXT + 2 * far;
	asm_fde(cie, 0x10, 8, OFFSET(16));
	asm_fde(cie, far, 8, OFFSET(24));
	build_table(&section, &findings);
	EXPECT(machine.table->nr_texts == 2 && machine.table->size < 4096);
	EXPECT_EQ(rule_at(0x17)->cfa.offset, 16);
	EXPECT_EQ(rule_at(far - 1)->kind, UNWIND_RULE_NONE);
	EXPECT_EQ(rule_at(far + 7)->cfa.offset, 24);
	EXPECT_EQ(rule_at(far + 8)->kind, UNWIND_RULE_NONE);
}

/* The CFA's offset in bytes by the map alone, or 0. */
static int mapped_at(unsigned long offset)
{
	const struct unwind_table *table = machine.table;
	const struct unwind_step *steps = unwind_table_at(table, table->steps);
	unsigned long number;

	if (!unwind_map_step(unwind_table_at(table, table->texts->map), offset, &number))
		return 0;
	return steps[number].rise * W;
}

TEST(the_map_prefers_calls_and_wraps_around)
{
	const unsigned long returns[] = { TEXT + 0x08, TEXT + 0x3c, TEXT + 0x44 };
	size_t cie = asm_cie();

	asm_fde(cie, 0, 0x80, BYTES(DW_CFA_def_cfa_offset, 16, ADVANCE(10),
				    DW_CFA_def_cfa_offset, 24, ADVANCE(44),
				    DW_CFA_def_cfa_offset, 16, ADVANCE(16),
				    DW_CFA_def_cfa_offset, 32));
	build();
	EXPECT(mapped_at(0x0c) == 24 && mapped_at(0x33) == 24 && mapped_at(0x48) == 32);
	EXPECT(!mapped_at(0x07) && !mapped_at(0x0b) && !mapped_at(0x34) && !mapped_at(0x43));

	findings.returns = returns;
	findings.nr_returns = ARRAY_SIZE(returns);
	build();
	EXPECT(mapped_at(0x07) == 16 && mapped_at(0x3b) == 16 && mapped_at(0x43) == 16);
	EXPECT(!mapped_at(0x08) && !mapped_at(0x37) && !mapped_at(0x48));
}

TEST(a_stray_needs_no_scan)
{
	const unsigned long returns[] = { TEXT + 0x105, TEXT + 0x115, TEXT + 0x125 };
	size_t cie = asm_cie();
	struct unwind_table *table;

	for (int i = 0; i < 3; i++)
		asm_fde(cie, 0x100 + 16 * i, 8, OFFSET(16 + 8 * i));
	findings.returns = returns;
	findings.nr_returns = ARRAY_SIZE(returns);
	build();

	/* Without rules, a scan finds nothing. */
	table = (struct unwind_table *)machine.table;
	table->rules.count = 0;
	for (int i = 0; i < 3; i++) {
		const struct unwind_step *steps = unwind_table_at(table, table->steps);
		struct unwind_region region = { table, table->texts };
		u32 offset = returns[i] - 1 - TEXT;

		EXPECT_EQ(mapped_at(offset) ?: steps[unwind_rows_step(region, offset)].rise * W,
			  16 + 8 * i);
		EXPECT_EQ(unwind_rows_step(region, offset + 1), 0);
	}
}

TEST(randomly_damaged_sections)
{
	srandom(1);
	for (int round = 0; round < 30; round++) {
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

TEST(what_is_verified_splits_rows)
{
	const struct unwind_range verified[] = {
		{ TEXT + 0x10, TEXT + 0x14 }, { TEXT + 0x1c, TEXT + 0x20 },
		{ TEXT + 0x21, TEXT + 0x30 }, { TEXT + 0x48, TEXT + 0x50 },
	};
	size_t cie = asm_cie();

	asm_fde(cie, 0x10, 0x20, BYTES(ADVANCE(8), DW_CFA_def_cfa_offset, 16));
	asm_fde(cie, 0x40, 8, BYTES());
	asm_fde(cie, 0x48, 8, BYTES());
	asm_fde(cie, 0x50, 8, BYTES(DW_CFA_undefined, COL_PC));
	findings.verified = verified;
	findings.nr_verified = ARRAY_SIZE(verified);
	build();

	for (unsigned long at = 0; at < 0x20; at++) {
		EXPECT_EQ(is_verified(0x10 + at), at < 4 || (at >= 12 && at != 16));
		EXPECT_EQ(rule_at(0x10 + at)->cfa.offset, at < 8 ? 8 : 16);
	}
	EXPECT(!is_verified(0x47) && is_verified(0x48) && !is_verified(0x50));
}

TEST(a_mend_changes_the_cfa_of_its_own_code_only)
{
	const struct unwind_mend mends[] = {
		{ { TEXT + 0x14, TEXT + 0x18 }, 48 }, { { TEXT + 0x18, TEXT + 0x20 }, 32 },
	};

	asm_fde(asm_cie(), 0x10, 0x20,
		BYTES(DW_CFA_def_cfa, COL_FP, 16, ADVANCE(16), DW_CFA_offset | COL_FP, 2));
	findings.mends = mends;
	findings.nr_mends = ARRAY_SIZE(mends);
	build();

	for (unsigned long at = 0x10; at < 0x30; at++) {
		int offset = at < 0x14 || at >= 0x20 ? 16 : at < 0x18 ? 48 : 32;

		EXPECT_EQ(rule_at(at)->cfa.offset, offset);
		EXPECT_EQ(rule_at(at)->cfa.base, offset == 16 ? UNWIND_REG_FP : UNWIND_REG_SP);
	}
}

TEST(a_checksum_shows_any_change)
{
	u8 data[37] = {};
	u64 sum = unwind_cfi_checksum(&machine.target, 0, data, sizeof(data));

	for (size_t bit = 0; bit < 8 * sizeof(data); bit++) {
		data[bit / 8] ^= 1 << bit % 8;
		EXPECT(unwind_cfi_checksum(&machine.target, 0, data, sizeof(data)) != sum);
		data[bit / 8] = 0;
	}
	EXPECT(unwind_cfi_checksum(&machine.target, 0, data, sizeof(data) - 1) != sum);
}
