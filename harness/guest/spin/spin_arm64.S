/* SPDX-License-Identifier: GPL-2.0 */
/* Assembly that was written with no thought of the CFI unwinder. */
#include <linux/linkage.h>
#include <asm/assembler.h>

	.macro	count_down
	mov	x0, #2000
1:	subs	x0, x0, #1
	b.ne	1b
	.endm

SYM_FUNC_START(spin_with_a_frame)
	stp	x29, x30, [sp, #-48]!
	mov	x29, sp
	count_down
	ldp	x29, x30, [sp], #48
	ret
SYM_FUNC_END(spin_with_a_frame)

SYM_FUNC_START(spin_with_own_cfi)
	.cfi_startproc
	sub	sp, sp, #32
	.cfi_def_cfa_offset 32
	count_down
	add	sp, sp, #32
	.cfi_def_cfa_offset 0
	ret
	.cfi_endproc
SYM_FUNC_END(spin_with_own_cfi)

/* As GCC has it with the shadow call stack. The CFI is false from the first nop to the add. */
SYM_FUNC_START(spin_in_gcc_epilogue)
	.cfi_startproc
	sub	sp, sp, #80
	.cfi_def_cfa_offset 80
	str	x30, [x18], #8
	stp	x29, x30, [sp, #32]
	.cfi_offset 29, -48
	.cfi_offset 30, -40
	add	x29, sp, #32
	.cfi_def_cfa 29, 48
	ldr	x29, [sp, #32]
	.rept	200
	nop
	.endr
	add	sp, sp, #80
	.cfi_restore 29
	.cfi_def_cfa 31, 0
	ldr	x30, [x18, #-8]!
	.cfi_restore 30
	ret
	.cfi_endproc
SYM_FUNC_END(spin_in_gcc_epilogue)

/* The rest only has to assemble. */
	.cfi_startproc
SYM_FUNC_START(own_cfi_around_the_symbol)
	frame_push 0
	.cfi_adjust_cfa_offset 16
	frame_pop
	ret
SYM_FUNC_END(own_cfi_around_the_symbol)
	.cfi_endproc

SYM_CODE_START(frame_outside_a_function)
	frame_push 2
	frame_pop
	ret
SYM_CODE_END(frame_outside_a_function)

/* The loader makes one like this only if the module happens to be far from the kernel. */
SYM_CODE_START(spin_in_plt)
	adr_l	x16, spin_nowhere
	br	x16
SYM_CODE_END(spin_in_plt)

SYM_CODE_START(spin_in_false_plt)
	stp	x29, x30, [sp, #-16]!
	adr_l	x16, 1f
	br	x16
1:	ldp	x29, x30, [sp], #16
	ret
SYM_CODE_END(spin_in_false_plt)
