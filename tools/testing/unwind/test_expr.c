// SPDX-License-Identifier: GPL-2.0
/* The expression evaluator. */
#include "test.h"

#define LIT(n)		(DW_OP_lit0 + (n))
#define MINUS(n)	DW_OP_consts, (0x80 - (n))

static enum unwind_verdict evaluate(struct bytes expr, unsigned long *result)
{
	struct unwind_frame_info frame = { .known = BIT(UNWIND_REG_SP) };
	const unsigned long cfa = 1000;

	UNW_SP(&frame) = (unsigned long)machine.stacks[TASK_STACK];
	unwind_cfi_enter_stack(&frame);
	return unwind_cfi_evaluate(&frame, expr.data, expr.size, &cfa, result);
}

static unsigned long value(struct bytes expr)
{
	unsigned long result;

	EXPECT_EQ(evaluate(expr, &result), UNWIND_RELIABLE);
	return result;
}

static enum unwind_verdict failure(struct bytes expr)
{
	unsigned long result;

	return evaluate(expr, &result);
}

TEST(constants)
{
	EXPECT_EQ(value(BYTES()), 1000);
	EXPECT_EQ(value(BYTES(LIT(31), DW_OP_nop)), 31);
	EXPECT_EQ(value(BYTES(DW_OP_const1u, 0xff)), 255);
	EXPECT_EQ(value(BYTES(DW_OP_const1u + 1, 0xff)), -1);
	EXPECT_EQ(value(BYTES(DW_OP_const1u + 2, 0x81, 0x81)), 0x8181);
	EXPECT_EQ(value(BYTES(DW_OP_const1u + 5, 0xff, 0xff, 0xff, 0xff)), -1);
	EXPECT_EQ(value(BYTES(DW_OP_const8s, 0, 0, 0, 1, 1, 0, 0, 0)), 0x101000000);
	EXPECT_EQ(value(BYTES(DW_OP_addr, 0, 0, 0, 1, 1, 0, 0, 0)), 0x101000000);
	EXPECT_EQ(value(BYTES(DW_OP_constu, 0x80, 1)), 128);
}

TEST(arithmetic)
{
	static const struct {
		u8 op;
		long result;
	} of_minus_7_and_2[] = {
		{ DW_OP_and, 0 }, { DW_OP_or, -5 }, { DW_OP_xor, -5 }, { DW_OP_plus, -5 },
		{ DW_OP_minus, -9 }, { DW_OP_mul, -14 }, { DW_OP_div, -3 }, { DW_OP_mod, 1 },
		{ DW_OP_shl, -28 }, { DW_OP_shr, -7UL >> 2 }, { DW_OP_shra, -2 },
		{ DW_OP_eq, 0 }, { DW_OP_ne, 1 }, { DW_OP_lt, 1 }, { DW_OP_le, 1 },
		{ DW_OP_gt, 0 }, { DW_OP_ge, 0 },
	};

	for (int i = 0; i < ARRAY_SIZE(of_minus_7_and_2); i++)
		EXPECT_EQ(value(BYTES(MINUS(7), LIT(2), of_minus_7_and_2[i].op)),
			  of_minus_7_and_2[i].result);
	EXPECT_EQ(value(BYTES(MINUS(7), DW_OP_abs)), 7);
	EXPECT_EQ(value(BYTES(LIT(7), DW_OP_neg, DW_OP_not)), 6);
	EXPECT_EQ(value(BYTES(DW_OP_plus_uconst, 5)), 1005);
	EXPECT_EQ(value(BYTES(DW_OP_const1u, 200, DW_OP_shl)), 0);
	EXPECT_EQ(value(BYTES(LIT(1), DW_OP_const1u, 63, DW_OP_shl, MINUS(1), DW_OP_div)),
		  1UL << 63);
}

TEST(stack_operations)
{
	EXPECT_EQ(value(BYTES(DW_OP_dup, DW_OP_plus)), 2000);
	EXPECT_EQ(value(BYTES(LIT(1), DW_OP_drop)), 1000);
	EXPECT_EQ(value(BYTES(LIT(1), LIT(2), DW_OP_over)), 1);
	EXPECT_EQ(value(BYTES(LIT(1), LIT(2), DW_OP_pick, 2)), 1000);
	EXPECT_EQ(value(BYTES(LIT(1), DW_OP_swap, DW_OP_minus)), -999);
	EXPECT_EQ(value(BYTES(LIT(1), LIT(2), DW_OP_rot)), 1);
	EXPECT_EQ(value(BYTES(LIT(1), LIT(2), DW_OP_rot, DW_OP_drop, DW_OP_drop)), 2);
}

/* Branch offsets are in host byte order. */
#define REL(n)	((const u8 *)&(s16){ n })[0], ((const u8 *)&(s16){ n })[1]

TEST(branches)
{
	EXPECT_EQ(value(BYTES(DW_OP_skip, REL(1), LIT(1))), 1000);
	EXPECT_EQ(value(BYTES(LIT(1), DW_OP_bra, REL(1), LIT(5))), 1000);
	EXPECT_EQ(value(BYTES(LIT(0), DW_OP_bra, REL(1), LIT(5))), 5);
	EXPECT_EQ(failure(BYTES(DW_OP_skip, REL(-3))), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(DW_OP_skip, REL(-4))), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(DW_OP_skip, REL(1))), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(DW_OP_dup, DW_OP_skip, REL(-4))), UNWIND_BAD_RULE);
}

TEST(memory_is_only_the_stacks)
{
	const u8 sp = DW_OP_breg0 + COL_SP;

	machine.stacks[TASK_STACK][1] = 42;
	((u8 *)machine.stacks[TASK_STACK])[19] = 7;
	EXPECT_EQ(value(BYTES(sp, 8, DW_OP_deref)), 42);
	EXPECT_EQ(value(BYTES(DW_OP_bregx, COL_SP, 19, DW_OP_deref_size, 1)), 7);
	EXPECT_EQ(failure(BYTES(sp, 4, DW_OP_deref)), UNWIND_BAD_READ);
	EXPECT_EQ(failure(BYTES(sp, 0x80, 0x04, DW_OP_deref)), UNWIND_BAD_READ);
	EXPECT_EQ(failure(BYTES(sp, 0, DW_OP_deref_size, 9)), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(DW_OP_breg0 + COL_FP, 0)), UNWIND_LOST_REG);
}

TEST(malformed_expressions)
{
	EXPECT_EQ(failure(BYTES(DW_OP_drop)), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(DW_OP_swap)), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(DW_OP_const1u)), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(LIT(0), DW_OP_div)), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(LIT(0), DW_OP_mod)), UNWIND_BAD_RULE);
	EXPECT_EQ(failure(BYTES(LIT(0), 0xe0)), UNWIND_BAD_RULE);
}
