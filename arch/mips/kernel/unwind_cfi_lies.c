// SPDX-License-Identifier: GPL-2.0
/* False CFI, for the tests. The build warns about each of these. */
#include <kunit/unwind.h>
#include <linux/compiler.h>
#include <linux/stringify.h>
#include <asm/asm.h>

#define FUNCTION(name, body)						\
	void name(void (*fn)(void));					\
	asm(".pushsection .text; .set push; .set noreorder\n"		\
	    ".balign 4\n"						\
	    ".globl " #name "\n"					\
	    ".type " #name ", @function\n"				\
	    #name ": .cfi_startproc\n"					\
	    body							\
	    "jr $31; nop\n"						\
	    ".cfi_endproc\n"						\
	    ".size " #name ", . - " #name "\n"				\
	    ".set pop; .popsection")

#define MOVE_SP(n)	__stringify(PTR_ADDIU) " $29, " #n "\n"
#define SAVE_RA		__stringify(LONG_S) " $31, 24($29)\n"
#define LOAD_RA		__stringify(LONG_L) " $31, 24($29)\n"

/* Call from a frame of 32 bytes, and say that it has @size with $31 at CFA + @offset. */
#define FRAME(size, offset, call)					\
	MOVE_SP(-32) ".cfi_def_cfa_offset " #size "\n"			\
	SAVE_RA ".cfi_offset 31, " #offset "\n"				\
	call "; nop\n"							\
	LOAD_RA MOVE_SP(32) ".cfi_def_cfa_offset 0; .cfi_restore 31\n"

static noinline void lie_moves_sp(void (*fn)(void))
{
	asm volatile(MOVE_SP(-32) "jalr %0\n" MOVE_SP(32) : : "r" (fn) :
		     "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$9", "$10", "$11", "$12", "$13",
		     "$14", "$15", "$24", "$25", "$31", "memory");
}

FUNCTION(lie_of_a_leaf, MOVE_SP(-32) SAVE_RA "jalr $4; nop\n" LOAD_RA MOVE_SP(32));
FUNCTION(lie_about_offset, FRAME(32, -16, "jalr $4"));
FUNCTION(lie_skips_caller, FRAME(64, -8, "jalr $4"));
FUNCTION(skipped_caller, FRAME(32, -8, "jal lie_skips_caller"));

/* This one is true, but has an empty FDE at its address. */
asm(".pushsection .text; .balign 4; .cfi_startproc; .cfi_endproc; .popsection");
FUNCTION(beside_empty_fdes, FRAME(32, -8, "jalr $4"));

const struct unwind_lie unwind_test_lies[] = {
	{ "inline asm moves SP", lie_moves_sp, 1 },
	{ "a leaf makes a call", lie_of_a_leaf, 1 },
	{ "wrong offset", lie_about_offset, 1 },
	{ "leads to the root", skipped_caller, 2 },
	{ "beside an empty FDE", beside_empty_fdes, 1 },
	{}
};
