// SPDX-License-Identifier: GPL-2.0
/* Call frame instructions, and the rules that their rows are lowered to. */
#include "test.h"

#define CFA	UNWIND_BASE_CFA

static void run(struct bytes program)
{
	asm_reset();
	asm_fde(asm_cie(), 0, 0x800, program);
	build();
}

static bool is(struct unwind_loc loc, enum unwind_how how, int base, int offset)
{
	return loc.how == how && loc.base == base && loc.offset == offset;
}

static struct unwind_loc fp_after(struct bytes program)
{
	run(program);
	return rule_at(0)->regs[UNWIND_REG_FP];
}

static struct unwind_loc cfa_after(struct bytes program)
{
	run(program);
	return rule_at(0)->cfa;
}

static enum unwind_rule_kind kind_after(struct bytes program)
{
	run(program);
	return rule_at(0)->kind;
}

static enum unwind_error error_of(struct bytes program)
{
	EXPECT_EQ(kind_after(program), UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(report.nr_bad, 1);
	return report.error;
}

TEST(cfa_instructions)
{
	const int sp = UNWIND_REG_SP, fp = UNWIND_REG_FP;

	EXPECT(is(cfa_after(BYTES(DW_CFA_def_cfa, COL_FP, 16)), UNWIND_VALUE, fp, 16));
	EXPECT(is(cfa_after(BYTES(DW_CFA_def_cfa_sf, COL_FP, 3)), UNWIND_VALUE, fp, -24));
	EXPECT(is(cfa_after(BYTES(DW_CFA_def_cfa_register, COL_FP)), UNWIND_VALUE, fp, 8));
	EXPECT(is(cfa_after(BYTES(DW_CFA_def_cfa_offset, 0x80, 1)), UNWIND_VALUE, sp, 128));
	EXPECT(is(cfa_after(BYTES(DW_CFA_def_cfa_offset_sf, 0x7e)), UNWIND_VALUE, sp, 16));
	EXPECT(is(cfa_after(BYTES(DW_CFA_GNU_args_size, 16, DW_CFA_AARCH64_negate_ra_state)),
		  UNWIND_VALUE, sp, 8));
}

TEST(register_instructions)
{
	EXPECT(is(fp_after(BYTES(DW_CFA_offset | COL_FP, 1)), UNWIND_AT, CFA, -8));
	EXPECT(is(fp_after(BYTES(DW_CFA_offset_extended, COL_FP, 1)), UNWIND_AT, CFA, -8));
	EXPECT(is(fp_after(BYTES(DW_CFA_offset_extended_sf, COL_FP, 0x7f)), UNWIND_AT, CFA, 8));
	EXPECT(is(fp_after(BYTES(DW_CFA_GNU_negative_offset_extended, COL_FP, 2)),
		  UNWIND_AT, CFA, 16));
	EXPECT(is(fp_after(BYTES(DW_CFA_val_offset, COL_FP, 2)), UNWIND_VALUE, CFA, -16));
	EXPECT(is(fp_after(BYTES(DW_CFA_val_offset_sf, COL_FP, 0x7e)), UNWIND_VALUE, CFA, 16));
	EXPECT(is(fp_after(BYTES(DW_CFA_register, COL_FP, COL_SAVED)),
		  UNWIND_VALUE, UNWIND_REG_SAVED, 0));
	EXPECT_EQ(fp_after(BYTES(DW_CFA_undefined, COL_FP)).how, UNWIND_LOST);
	EXPECT_EQ(fp_after(BYTES(DW_CFA_register, COL_FP, 55)).how, UNWIND_LOST);
	EXPECT_EQ(fp_after(BYTES(DW_CFA_offset | COL_FP, 2, DW_CFA_same_value, COL_FP)).how,
		  UNWIND_SAME);
}

TEST(restore_goes_back_to_the_cie)
{
	run(BYTES(DW_CFA_def_cfa_offset, 64,
		  DW_CFA_offset | COL_PC, 4, ADVANCE(1), DW_CFA_restore | COL_PC, ADVANCE(1),
		  DW_CFA_offset | COL_PC, 5, ADVANCE(1), DW_CFA_restore_extended, COL_PC));
	EXPECT_EQ(rule_at(0)->regs[UNWIND_REG_PC].offset, -32);
	EXPECT_EQ(rule_at(1)->regs[UNWIND_REG_PC].offset, -8);
	EXPECT_EQ(rule_at(2)->regs[UNWIND_REG_PC].offset, -40);
	EXPECT_EQ(rule_at(3)->regs[UNWIND_REG_PC].offset, -8);
}

TEST(advances)
{
	static const int starts[] = { 0x3f, 0x13e, 0x23f, 0x240, 0x242 };

	run(BYTES(ADVANCE(0x3f), DW_CFA_def_cfa_offset, 16,
		  DW_CFA_advance_loc1, 0xff, DW_CFA_def_cfa_offset, 24,
		  DW_CFA_advance_loc2, 1, 1, ADVANCE(0), DW_CFA_def_cfa_offset, 32,
		  DW_CFA_advance_loc4, 1, 0, 0, 0, DW_CFA_def_cfa_offset, 40,
		  DW_CFA_MIPS_advance_loc8, 2, 0, 0, 0, 0, 0, 0, 0, DW_CFA_def_cfa_offset, 48,
		  DW_CFA_advance_loc4, 0xff, 0xff, 0xff, 0xff, DW_CFA_def_cfa_offset, 56));
	for (int i = 0; i < ARRAY_SIZE(starts); i++) {
		EXPECT_EQ(rule_at(starts[i] - 1)->cfa.offset, 8 + 8 * i);
		EXPECT_EQ(rule_at(starts[i])->cfa.offset, 16 + 8 * i);
	}
	EXPECT_EQ(rule_at(0x7ff)->cfa.offset, 48);
	EXPECT_EQ(rule_at(0x800)->kind, UNWIND_RULE_NONE);
}

static void run_set_loc(int target)
{
	size_t fde;

	asm_reset();
	fde = asm_fde(asm_cie(), 0, 0x20, BYTES(ADVANCE(4), DW_CFA_set_loc));
	asm_int(TEXT + target - SECTION - section.size, 4);
	asm_bytes(BYTES(DW_CFA_def_cfa_offset, 16));
	asm_end(fde);
	build();
}

TEST(set_loc)
{
	run_set_loc(0x10);
	EXPECT_EQ(rule_at(0x0f)->cfa.offset, 8);
	EXPECT_EQ(rule_at(0x10)->cfa.offset, 16);
	run_set_loc(3);
	EXPECT_EQ(report.error, UNWIND_ERR_LOCATION);
}

TEST(nested_states_include_the_cfa)
{
	run(BYTES(DW_CFA_def_cfa_offset, 16, DW_CFA_remember_state,
		  DW_CFA_def_cfa_offset, 24, DW_CFA_offset | COL_FP, 2, DW_CFA_remember_state,
		  DW_CFA_def_cfa_offset, 32, ADVANCE(1),
		  DW_CFA_restore_state, ADVANCE(1), DW_CFA_restore_state));
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(rule_at(i)->cfa.offset, 32 - 8 * i);
		EXPECT_EQ(rule_at(i)->regs[UNWIND_REG_FP].how, i < 2 ? UNWIND_AT : UNWIND_SAME);
	}
}

TEST(an_error_spoils_the_rows_before_it_too)
{
	const u8 remember = DW_CFA_remember_state;

	EXPECT_EQ(error_of(BYTES(ADVANCE(9), 0x3f)), UNWIND_ERR_OPCODE);
	EXPECT_EQ(error_of(BYTES(ADVANCE(9), DW_CFA_def_cfa, COL_SP)), UNWIND_ERR_TRUNCATED);
	EXPECT_EQ(error_of(BYTES(DW_CFA_def_cfa_expression, 2, 0)), UNWIND_ERR_TRUNCATED);
	EXPECT_EQ(error_of(BYTES(DW_CFA_restore_state)), UNWIND_ERR_NO_STATE);
	EXPECT_EQ(error_of(BYTES(remember, remember, remember, remember)),
		  UNWIND_ERR_TOO_MANY_STATES);
	EXPECT_EQ(error_of(BYTES(DW_CFA_def_cfa_offset, 0xff, 0xff, 0xff, 0xff, 0x7f)),
		  UNWIND_ERR_OPERAND);
}

TEST(end_and_unknown_differ)
{
	EXPECT_EQ(kind_after(BYTES(DW_CFA_undefined, COL_PC)), UNWIND_RULE_END);
	EXPECT_EQ(kind_after(BYTES(DW_CFA_undefined, COL_PC, DW_CFA_undefined, COL_SP)),
		  UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(kind_after(BYTES(DW_CFA_same_value, COL_PC)), UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(kind_after(BYTES(DW_CFA_def_cfa, 55, 8)), UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(kind_after(BYTES(DW_CFA_def_cfa_offset, 0x80, 0x80, 2)), UNWIND_RULE_UNKNOWN);
	EXPECT_EQ(kind_after(BYTES(DW_CFA_offset | COL_PC, 2, DW_CFA_offset | COL_SP, 0)),
		  UNWIND_RULE_REGS);
	EXPECT_EQ(kind_after(BYTES(DW_CFA_val_expression, 18, 2, 0x82, 0x78)), UNWIND_RULE_CALL);
}

TEST(only_the_layout_of_a_pt_regs_makes_an_exception)
{
	const u8 save_sp = DW_CFA_offset | COL_SP;

	for (int is_signal = 0; is_signal < 2; is_signal++) {
		const char *augmentation = is_signal ? "zRS" : "zR";

		asm_reset();
		asm_fde(asm_cie_with(augmentation, PCREL4, COL_PC, CALL_FRAME), 0, 0x800,
			BYTES(DW_CFA_offset | COL_PC, 4, save_sp, 1, ADVANCE(1), save_sp, 2,
			      ADVANCE(1), save_sp, 3, ADVANCE(1), save_sp, 6));
		build();
		for (int at = 0; at < 4; at++)
			EXPECT_EQ(rule_at(at)->kind, at == 1 ? UNWIND_RULE_REGS : UNWIND_RULE_CALL);
	}
}

TEST(common_expressions_need_no_evaluator)
{
	const u8 def = DW_CFA_def_cfa_expression, breg_fp = DW_OP_breg0 + COL_FP;

	EXPECT(is(cfa_after(BYTES(def, 3, breg_fp, 0x58, DW_OP_deref)),
		  UNWIND_AT, UNWIND_REG_FP, -40));
	EXPECT(is(cfa_after(BYTES(def, 5, DW_OP_breg0 + COL_SP, 0, DW_OP_deref,
				  DW_OP_plus_uconst, 24)), UNWIND_AT_PLUS, UNWIND_REG_SP, 24));
	EXPECT(is(fp_after(BYTES(DW_CFA_expression, COL_FP, 2, breg_fp, 0)),
		  UNWIND_AT, UNWIND_REG_FP, 0));
	EXPECT(is(fp_after(BYTES(DW_CFA_val_expression, COL_FP, 2, breg_fp, 8)),
		  UNWIND_VALUE, UNWIND_REG_FP, 8));

	EXPECT_EQ(cfa_after(BYTES(def, 4, breg_fp, 0, DW_OP_lit0 + 8, DW_OP_plus)).how,
		  UNWIND_EXPR_VALUE);
	EXPECT_EQ(rule_at(0)->expr[3], DW_OP_plus);
}
