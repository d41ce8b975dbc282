// SPDX-License-Identifier: GPL-2.0
/* Framing, CIEs and encoded pointers. */
#include "test.h"

static struct unwind_fde first_fde(void)
{
	struct unwind_fde fde = { .section = &section };

	EXPECT(unwind_cfi_next_fde(&fde));
	return fde;
}

static u64 leb(struct bytes bytes, bool is_signed, bool fails)
{
	struct unwind_reader r = { bytes.data, bytes.data + bytes.size };
	u64 value = is_signed ? reader_sleb(&r) : reader_uleb(&r);

	EXPECT_EQ(r.failed, fails);
	EXPECT_EQ(reader_left(&r), 0);
	return value;
}

#define NINE(byte) byte, byte, byte, byte, byte, byte, byte, byte, byte

TEST(leb128)
{
	EXPECT_EQ(leb(BYTES(0xb9, 0x64), false, false), 12857);
	EXPECT_EQ(leb(BYTES(0xff, 0x7e), true, false), -129);
	EXPECT_EQ(leb(BYTES(0xff, 0x00), true, false), 127);
	EXPECT_EQ(leb(BYTES(NINE(0xff), 0x01), false, false), -1);
	EXPECT_EQ(leb(BYTES(NINE(0x80), 0x7f), true, false), 1ULL << 63);
	leb(BYTES(NINE(0x80), 0x02), false, true);
	leb(BYTES(NINE(0x80), 0x80, 0x00), true, true);
	leb(BYTES(0x80), false, true);
}

static struct unwind_fde encoded_fde(u8 encoding, u64 start, int size)
{
	size_t cie = asm_cie_with("zR", BYTES(encoding), COL_PC, CALL_FRAME), fde = asm_begin();

	asm_int(section.size - cie, 4);
	asm_int(encoding & DW_EH_PE_pcrel ? start - SECTION - section.size : start, size);
	asm_int(0x30, size);
	asm_int(0, 1);
	asm_end(fde);
	build();
	return first_fde();
}

TEST(pointer_encodings_in_both_byte_orders)
{
	static const struct {
		u8 encoding, addr_size, size;
		u64 start;
	} cases[] = {
		{ DW_EH_PE_absptr, 8, 8, 0xa800000000100000 },
		{ DW_EH_PE_absptr, 4, 4, 0xffffffff80100000 },
		{ DW_EH_PE_uleb128, 8, 1, 0x7f },
		{ DW_EH_PE_sleb128, 8, 1, 0x3f },
		{ DW_EH_PE_udata2, 8, 2, 0xfedc },
		{ DW_EH_PE_udata4, 8, 4, 0xffffffff80100000 },
		{ DW_EH_PE_sdata4, 8, 4, 0xffffffff80100000 },
		{ DW_EH_PE_udata8, 8, 8, 0x123456789a },
		{ DW_EH_PE_sdata8, 8, 8, 0xffffffff80100000 },
		{ DW_EH_PE_pcrel | DW_EH_PE_sdata2, 8, 2, SECTION - 100 },
		{ DW_EH_PE_pcrel | DW_EH_PE_sdata4, 8, 4, TEXT },
		{ DW_EH_PE_pcrel | DW_EH_PE_sdata8, 8, 8, 0xffff800000000000 },
	};

	for (int i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		struct unwind_fde fde;

		asm_reset();
		section.big_endian = i % 2;
		section.addr_size = cases[i / 2].addr_size;
		fde = encoded_fde(cases[i / 2].encoding, cases[i / 2].start, cases[i / 2].size);
		EXPECT_EQ(fde.error, UNWIND_OK);
		EXPECT_EQ(fde.start, cases[i / 2].start);
		EXPECT_EQ(fde.size, 0x30);
	}
}

TEST(unsupported_pointer_encodings)
{
	static const u8 encodings[] = { 0x05, 0x2b, 0x3b, 0x4b, 0x50, 0x9b, 0xff };

	for (int i = 0; i < ARRAY_SIZE(encodings); i++) {
		asm_reset();
		EXPECT_EQ(encoded_fde(encodings[i], TEXT, 4).error, UNWIND_ERR_ENCODING);
	}
}

TEST(augmentations)
{
	const struct bytes personality = BYTES(0x9b, 1, 2, 3, 4, 0x1b, 0x1b);

	asm_fde(asm_cie_with("zRS", PCREL4, COL_PC, CALL_FRAME), 0, 1, BYTES());
	asm_fde(asm_cie_with("zPLR", personality, COL_PC, CALL_FRAME), 1, 1, BYTES());
	asm_fde(asm_cie_with("zRB", PCREL4, COL_PC, CALL_FRAME), 2, 1, BYTES());
	asm_fde(asm_cie_with("zRG", PCREL4, COL_PC, CALL_FRAME), 3, 1, BYTES());
	asm_fde(asm_cie_with("zRX", PCREL4, COL_PC, CALL_FRAME), 4, 1, BYTES());
	asm_fde(asm_cie(), 5, 1, BYTES());
	build();

	for (int i = 0; i <= 5; i++) {
		EXPECT_EQ(rule_at(i)->kind, i == 4 ? UNWIND_RULE_NONE : UNWIND_RULE_CALL);
		EXPECT_EQ(!!(rule_at(i)->flags & UNWIND_RULE_SIGNAL), i == 0);
	}
	EXPECT_EQ(report.nr_bad, 1);
	EXPECT_EQ(report.error, UNWIND_ERR_AUGMENTATION);
}

TEST(augmentation_without_data)
{
	size_t cie = asm_cie_with("S", BYTES(), COL_PC, CALL_FRAME);
	size_t fde = asm_begin();

	asm_int(section.size - cie, 4);
	asm_int(TEXT, 8);
	asm_int(4, 8);
	asm_bytes(BYTES(DW_CFA_def_cfa_offset, 32));
	asm_end(fde);
	build();
	EXPECT_EQ(rule_at(3)->cfa.offset, 32);
	EXPECT(rule_at(3)->flags & UNWIND_RULE_SIGNAL);
}

static enum unwind_error cie_error(struct bytes body)
{
	size_t cie;

	asm_reset();
	cie = asm_begin();
	asm_int(0, 4);
	asm_bytes(body);
	asm_end(cie);
	asm_fde(cie, 0, 1, BYTES());
	return first_fde().error;
}

TEST(cie_versions_and_damage)
{
	EXPECT_EQ(cie_error(BYTES(3, 'z', 'R', 0, 1, 0x78, 0x90, 0x01, 1, 0x1b)), UNWIND_OK);
	EXPECT_EQ(first_fde().cie.return_column, 144);
	EXPECT_EQ(cie_error(BYTES(4, 'z', 'R', 0, 8, 0, 1, 0x78, 16, 1, 0x1b)), UNWIND_OK);
	EXPECT_EQ(cie_error(BYTES(4, 'z', 'R', 0, 4, 0, 1, 0x78, 16, 1, 0x1b)),
		  UNWIND_ERR_VERSION);
	EXPECT_EQ(cie_error(BYTES(2, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b)), UNWIND_ERR_VERSION);
	EXPECT_EQ(cie_error(BYTES(1, 'z', 'R')), UNWIND_ERR_TRUNCATED);
	EXPECT_EQ(cie_error(BYTES(1, 'z', 'R', 0, 1, 0x78, 16, 9, 0x1b)), UNWIND_ERR_TRUNCATED);
	EXPECT_EQ(cie_error(BYTES(1, 'z', 'R', 0, 0xff, 0x7f, 0x78, 16, 1, 0x1b)),
		  UNWIND_ERR_OPERAND);
}

TEST(terminators_anywhere_or_nowhere)
{
	size_t cie = asm_cie();

	asm_fde(cie, 0, 1, BYTES());
	asm_int(0, 4);
	asm_fde(cie, 1, 1, BYTES());
	for (int i = 0; i < 2; i++) {
		build();
		EXPECT_EQ(rule_at(1)->kind, UNWIND_RULE_CALL);
		EXPECT_EQ(report.nr_bad, 0);
		asm_int(0, 4);
	}
}

TEST(extended_length)
{
	size_t cie = asm_cie();

	asm_int(0xffffffff, 4);
	asm_int(13, 8);
	asm_int(section.size - cie, 4);
	asm_int(TEXT - SECTION - section.size, 4);
	asm_int(1, 4);
	asm_int(0, 1);

	asm_int(0xffffffff, 4);
	asm_int(-12, 8);
	build();
	EXPECT_EQ(rule_at(0)->kind, UNWIND_RULE_CALL);
	EXPECT_EQ(report.nr_bad, 1);
	EXPECT_EQ(report.error, UNWIND_ERR_LENGTH);
}

TEST(cie_pointer_to_no_cie)
{
	size_t cie = asm_cie();
	size_t good = asm_fde(cie, 0, 1, BYTES());
	size_t bad = asm_fde(good, 1, 1, BYTES());

	asm_fde(-64, 2, 1, BYTES());
	asm_fde(cie, 3, 1, BYTES());
	build();
	EXPECT_EQ(report.nr_bad, 2);
	EXPECT_EQ(report.offset, bad);
	EXPECT_EQ(report.error, UNWIND_ERR_CIE_POINTER);
	EXPECT_EQ(rule_at(3)->kind, UNWIND_RULE_CALL);
}

TEST(section_cut_at_every_byte)
{
	size_t cie = asm_cie(), first = asm_fde(cie, 0, 1, BYTES());
	size_t second = asm_fde(cie, 1, 1, BYTES(DW_CFA_nop));

	while (--section.size) {
		build();
		EXPECT_EQ(rule_at(0)->kind == UNWIND_RULE_CALL, section.size >= second);
		EXPECT_EQ(report.nr_bad, section.size != first && section.size != second);
	}
}

/* Each FDE runs its CIE again, so two long ones that are used in turn would be quadratic. */
TEST(a_cie_has_a_limit)
{
	for (int size = UNWIND_MAX_CIE - 20; size <= UNWIND_MAX_CIE + 20; size += 40) {
		size_t cie;

		asm_reset();
		cie = asm_cie();
		while (section.size < size)
			asm_int(DW_CFA_nop, 1);
		asm_end(cie);
		asm_fde(cie, 0, 8, BYTES());
		EXPECT_EQ(first_fde().error,
			  size > UNWIND_MAX_CIE ? UNWIND_ERR_CIE_SIZE : UNWIND_OK);
	}
}
