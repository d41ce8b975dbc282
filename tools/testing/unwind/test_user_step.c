// SPDX-License-Identifier: GPL-2.0
/* User stacks that take more than a common step. The model's columns are those of x86. */
#include "fuzz_user.h"
#include "test.h"
#include "user_file.h"
#include "user_linker.h"

#define SP0		(PROCESS_STACK + 0x100)
#define COL_R11		11

/* The function under test is at TEXT. Its caller has its frame at FP, and is called by the root. */
#define CALLER		(TEXT + 0x105)
#define ROOT		(TEXT + 0x205)
#define CALLER_FP	(PROCESS_STACK + PROCESS_STACK_SIZE - 0x400)

static void put(unsigned long addr, unsigned long word)
{
	process.stack[(addr - PROCESS_STACK) / W] = word;
}

static void start(struct bytes program)
{
	size_t cie = asm_cie(), size;
	struct user_file user = {};
	struct linked *file;

	asm_fde(cie, 0, 0x40, program);
	asm_fde(cie, 0x100, 0x10, BYTES(DW_CFA_def_cfa, COL_FP, 16, DW_CFA_offset | COL_FP, 2));
	asm_fde(cie, 0x200, 0x10, BYTES(DW_CFA_undefined, COL_PC));
	file = link_file(EM_X86_64, section.data, section.size, &size);
	EXPECT_EQ(user_file_load(&user, file, size), 0);
	free(file);

	free((void *)process.table.table);
	process = (struct process) {
		user.table, { W, .has_frame_records = true }, { TEXT, SP0, CALLER_FP },
	};
	put(CALLER_FP + W, ROOT);
}

static void expect_trace(enum ustack_verdict verdict, const unsigned long *frames, size_t nr)
{
	struct user_trace trace = process_walk();

	EXPECT_EQ(trace.verdict, verdict);
	EXPECT_EQ(trace.nr, nr);
	for (size_t i = 0; i < nr; i++)
		EXPECT_EQ(trace.frames[i], frames[i]);
}

#define EXPECT_TRACE(verdict, ...) ({				\
	const unsigned long frames[] = { __VA_ARGS__ };		\
	expect_trace(verdict, frames, ARRAY_SIZE(frames));	\
})

#define EXPECT_WHOLE()	EXPECT_TRACE(USTACK_COMPLETE, process.regs[UNWIND_REG_PC], CALLER, ROOT)

TEST(user_frame_of_more_than_32_kib)
{
	/* 0x18000 bytes, with FP at the very bottom. */
	start(BYTES(DW_CFA_def_cfa_offset, 0x80, 0x80, 6, DW_CFA_offset | COL_FP, 0x80, 0x60));
	process.regs[UNWIND_REG_FP] = 0;
	put(SP0, CALLER_FP);
	put(SP0 + 0x18000 - W, CALLER);
	EXPECT_WHOLE();
}

TEST(user_slot_in_the_red_zone)
{
	start(BYTES(DW_CFA_offset | COL_FP, 17));
	process.regs[UNWIND_REG_FP] = 0;
	put(SP0 - 128, CALLER_FP);
	put(SP0, CALLER);
	EXPECT_WHOLE();
}

TEST(user_plt)
{
	start(BYTES(DW_CFA_def_cfa_expression, 11, DW_OP_breg0 + COL_SP, 8, DW_OP_breg0 + COL_PC, 0,
		    DW_OP_lit0 + 15, DW_OP_and, DW_OP_lit0 + 11, DW_OP_ge, DW_OP_lit0 + 3,
		    DW_OP_shl, DW_OP_plus));
	for (int offset = 0; offset < 0x20; offset++) {
		bool has_pushed = offset % 16 >= 11;

		process.regs[UNWIND_REG_PC] = TEXT + offset;
		put(SP0, has_pushed ? 7 : CALLER);
		put(SP0 + W, has_pushed ? CALLER : 7);
		EXPECT_WHOLE();
	}
}

/* libcrypto keeps the old SP in the frame, or in any register. */
TEST(user_saved_stack_pointer)
{
	start(BYTES(DW_CFA_def_cfa_expression, 5, DW_OP_breg0 + COL_SP, 24, DW_OP_deref,
		    DW_OP_plus_uconst, 8));
	put(SP0 + 24, SP0 + 0x200);
	put(SP0 + 0x200, CALLER);
	EXPECT_WHOLE();
}

TEST(user_scratch_register_serves_only_the_first_frame)
{
	start(BYTES(DW_CFA_def_cfa, COL_R11, 8));
	process.others[COL_R11] = SP0 + 0x200;
	put(SP0 + 0x200, CALLER);
	EXPECT_WHOLE();

	put(SP0 + 0x200, TEXT + 5);
	EXPECT_TRACE(USTACK_LOST_REG, TEXT, TEXT + 5);
}

TEST(user_expression_is_never_run)
{
	start(BYTES(DW_CFA_def_cfa_expression, 4, DW_OP_breg0 + COL_SP, 0, DW_OP_lit0 + 8,
		    DW_OP_plus));
	put(SP0, CALLER);
	EXPECT_TRACE(USTACK_UNKNOWN, TEXT, ROOT);
}

TEST(user_stack_that_is_damaged)
{
	start(BYTES());
	EXPECT_TRACE(USTACK_BAD_RETURN, TEXT);

	put(SP0, CALLER);
	process.regs[UNWIND_REG_FP] = -0x1000;
	EXPECT_TRACE(USTACK_BAD_READ, TEXT, CALLER);

	process.regs[UNWIND_REG_FP] = CALLER_FP;
	put(CALLER_FP, CALLER_FP);
	put(CALLER_FP + W, CALLER);
	EXPECT_TRACE(USTACK_BAD_SP, TEXT, CALLER, CALLER);
}

TEST(user_loop_of_two_frames_ends)
{
	start(BYTES());
	put(SP0, CALLER);
	put(CALLER_FP, CALLER_FP + 0x20);
	put(CALLER_FP + W, CALLER);
	put(CALLER_FP + 0x20, CALLER_FP);
	put(CALLER_FP + 0x20 + W, CALLER);
	EXPECT_EQ(process_walk().verdict, USTACK_BAD_SP);
}

/* In a library, the entry point is only the start of the text. */
TEST(user_entry_point_is_the_root_only_on_top_of_the_stack)
{
	start(BYTES());
	process.regs[UNWIND_REG_PC] = LINKED_ENTRY + 8;
	EXPECT_TRACE(USTACK_NO_CFI, LINKED_ENTRY + 8, ROOT);

	process.regs[UNWIND_REG_SP] = PROCESS_STACK + PROCESS_STACK_SIZE - 16;
	EXPECT_TRACE(USTACK_COMPLETE, LINKED_ENTRY + 8);
}

/* libc calls frame_dummy(), which has no CFI and is linked just after the entry code. */
TEST(user_constructor_is_not_the_root)
{
	start(BYTES());
	process.regs[UNWIND_REG_PC] = LINKED_ENTRY + 8;
	for (int depth = 40; depth <= 256; depth += 8) {
		process.regs[UNWIND_REG_SP] = PROCESS_STACK + PROCESS_STACK_SIZE - depth;
		EXPECT_EQ(process_walk().verdict, USTACK_NO_CFI);
	}
}

static u8 likely_instruction(void)
{
	static const u8 likely[] = {
		ADVANCE(1), DW_CFA_def_cfa_offset, DW_CFA_def_cfa_register, DW_CFA_register,
		DW_CFA_offset | COL_FP, DW_CFA_offset | COL_SAVED, DW_CFA_undefined, DW_CFA_nop,
		COL_SP, COL_FP, COL_SAVED, COL_PC, 1, 2, 16, 24,
	};

	return likely[random() % ARRAY_SIZE(likely)];
}

/* The fuzzers' properties, on seeded input. */
TEST(any_user_file_and_any_stack)
{
	int longest = 0, most_rows = 0;

	free((void *)process.table.table);
	srandom(1);
	for (int round = 0; round < 300; round++) {
		u8 input[sizeof(struct fuzz_process) + 1024];
		size_t cie, size;

		asm_reset();
		cie = asm_cie();
		for (unsigned long start = 0; start < TEXT_SIZE; start += 0x200) {
			size_t fde = asm_fde(cie, start, 0x1f0, BYTES());

			for (int left = random() % 5; left--;)
				asm_int(likely_instruction(), 1);
			asm_end(fde);
		}
		for (size_t i = 0; i < sizeof(input); i++)
			input[i] = random() % (i % 2 ? 0x100 : 0x80);
		most_rows = max(most_rows, fuzz_user_pdr(input, sizeof(input)));

		memcpy(input + sizeof(struct fuzz_process), section.data, section.size);
		size = sizeof(struct fuzz_process) + section.size;
		longest = max(longest, fuzz_user_step(input, size));
	}
	process.table.table = NULL;
	EXPECT(longest >= 3 && most_rows >= 3);
}
