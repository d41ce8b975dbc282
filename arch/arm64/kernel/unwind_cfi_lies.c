// SPDX-License-Identifier: GPL-2.0
/* False CFI, for the tests. The build warns about each of these. */
#include <kunit/unwind.h>
#include <linux/compiler.h>

#define FUNCTION(name, body)						\
	void name(void (*fn)(void));				\
	asm(".pushsection .text\n"					\
	    ".balign 4\n"						\
	    ".globl " #name "\n"					\
	    ".type " #name ", %function\n"				\
	    #name ": .cfi_startproc\n"					\
	    "hint #34\n"						\
	    body							\
	    "ret\n"							\
	    ".cfi_endproc\n"						\
	    ".size " #name ", . - " #name "\n"				\
	    ".popsection")

#define PUSH	"stp x29, x30, [sp, #-16]!\n"
#define POP	"ldp x29, x30, [sp], #16\n"

/* Call from a frame of 16 bytes, and say that it has @size with x30 at CFA + @offset. */
#define FRAME(size, offset, call)					\
	PUSH ".cfi_def_cfa_offset " #size "; .cfi_offset 29, -16; .cfi_offset 30, " #offset "\n" \
	"mov x29, sp\n" call "\n"					\
	POP ".cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30\n"

static noinline void lie_moves_sp(void (*fn)(void))
{
	asm volatile("sub sp, sp, #32; blr %0; add sp, sp, #32" : : "r" (fn) :
		     "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",
		     "x12", "x13", "x14", "x15", "x16", "x17", "x30", "cc", "memory");
}

FUNCTION(lie_of_a_leaf, PUSH "mov x29, sp; blr x0\n" POP);
FUNCTION(lie_about_offset, FRAME(16, -16, "blr x0"));
FUNCTION(lie_skips_caller, FRAME(32, -8, "blr x0"));
FUNCTION(skipped_caller, FRAME(16, -8, "bl lie_skips_caller"));

/* This one is true, but has an empty FDE at its address. */
asm(".pushsection .text; .balign 4; .cfi_startproc; .cfi_endproc; .popsection");
FUNCTION(beside_empty_fdes, FRAME(16, -8, "blr x0"));

const struct unwind_lie unwind_test_lies[] = {
	{ "inline asm moves SP", lie_moves_sp, 1 },
	{ "a leaf makes a call", lie_of_a_leaf, 1 },
	{ "wrong offset", lie_about_offset, 1 },
	{ "leads to the root", skipped_caller, 2 },
	{ "beside an empty FDE", beside_empty_fdes, 1 },
	{}
};
