// SPDX-License-Identifier: GPL-2.0
/*
 * False CFI, for the tests. objtool replaces what the compiler or the author wrote,
 * so what misleads it is a false hint, or an instruction that it cannot follow.
 */
#include <kunit/unwind.h>
#include <linux/objtool.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>
#include <asm/unwind_hints.h>

#define FUNCTION(name, body)						\
	void name(void (*fn)(void));					\
	asm(".pushsection .text\n"					\
	    ASM_FUNC_ALIGN "\n"						\
	    ".globl " #name "\n"					\
	    ".type " #name ", @function\n"				\
	    #name ": .cfi_startproc\n"					\
	    body							\
	    ASM_RET							\
	    ".cfi_endproc\n"						\
	    ".size " #name ", . - " #name "\n"				\
	    ".popsection")

#ifdef CONFIG_MITIGATION_RETPOLINE
#define CALL_RDI	".byte 0x2e; call __x86_indirect_thunk_rdi\n"
#else
#define CALL_RDI	"call *%rdi\n"
#endif

/* Call from a frame of 16 bytes, and make @claim about it. */
#define FRAME(claim, call)	"sub $8, %rsp\n" claim "\n" call "add $8, %rsp\n"

#define CFI_SIZE(n)	".cfi_def_cfa_offset " #n
#define HINT_SIZE(n)	UNWIND_HINT(UNWIND_HINT_TYPE_CALL, ORC_REG_SP, n, 0)

static noinline void lie_moves_sp(void (*fn)(void))
{
	asm volatile("sub $32, %%rsp\n" CALL_NOSPEC "add $32, %%rsp"
		     : ASM_CALL_CONSTRAINT : THUNK_TARGET(fn) :
		     "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
}

FUNCTION(lie_of_a_leaf, ASM_ENDBR FRAME("", CALL_RDI));
FUNCTION(lie_about_offset, ASM_ENDBR FRAME(HINT_SIZE(8), CALL_RDI));
FUNCTION(lie_skips_caller, FRAME(CFI_SIZE(32), CALL_RDI));
FUNCTION(skipped_caller, ASM_ENDBR FRAME(CFI_SIZE(16), "call lie_skips_caller\n"));
FUNCTION(lie_in_a_hint, FRAME(HINT_SIZE(32), CALL_RDI));
FUNCTION(skipped_by_hint, ASM_ENDBR FRAME(CFI_SIZE(16), "call lie_in_a_hint\n"));

/*
 * These move SP by an amount that is in memory, and so uncover the return address of
 * the call before. To a rule that missed the move, that looks like one more frame.
 */
static const long lie_size __used = 8;

FUNCTION(lie_returns_at_once, "");
FUNCTION(lie_subtracts_memory, ASM_ENDBR "call lie_returns_at_once\n"
	 "sub lie_size(%rip), %rsp\n" CALL_RDI "add lie_size(%rip), %rsp\n");
FUNCTION(lie_adds_an_index, ASM_ENDBR "call lie_returns_at_once\n"
	 "imul $-1, lie_size(%rip), %rax; lea (%rsp, %rax), %rsp\n" CALL_RDI
	 "mov lie_size(%rip), %rax; lea (%rsp, %rax), %rsp\n");

const struct unwind_lie unwind_test_lies[] = {
	{ "inline asm moves SP", lie_moves_sp, 1 },
	{ "a leaf makes a call", lie_of_a_leaf, 1 },
	{ "wrong offset", lie_about_offset, 1 },
	{ "leads to the root", skipped_caller, 2 },
	{ "a hint that leads to the root", skipped_by_hint, 2 },
	{ "SP less a word in memory", lie_subtracts_memory, 1 },
	{ "SP plus an index", lie_adds_an_index, 1 },
	{}
};
