/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ftrace trampoline that passes a struct ftrace_regs, and obeys changes to it.
 *
 * GCC calls _mcount after the prologue of the traced function, with:
 *
 *	ra	where that function goes on
 *	AT	the function's own return address
 *	$12	where the prologue has saved that, or 0 (with -mmcount-ra-address)
 *
 * ftrace.c describes the call sites.
 */
#include <linux/export.h>
#include <asm/asm.h>
#include <asm/asm-offsets.h>
#include <asm/ftrace.h>
#include <asm/regdef.h>

/* o32 callees own the lowest four words of the frame, and a call site pushes two. */
#ifdef CONFIG_32BIT
#define FREGS		16
#define PUSHED		8
#else
#define FREGS		0
#define PUSHED		0
#endif
#define FRAME_SIZE	((FREGS + FREGS_SIZE + ALSZ) & ALMASK)

	.text
	.set	noreorder
	.set	noat

	/* The caller's PC is exact, as it may be the first instruction of a function. */
	.macro	cfi_trampoline
	.cfi_signal_frame
	.cfi_return_column CFI_PC
	.endm

	.macro	cfi_no_frame, pushed=0
	.cfi_def_cfa_offset \pushed
	.cfi_register CFI_PC, 31
	.cfi_same_value 29
	.cfi_same_value 30
	.cfi_register 31, 1
	.endm

	.macro	move_args, op
	.irp	n, 4, 5, 6, 7, 8, 9, 10, 11
	.if	\n - 4 < FTRACE_NR_ARGS
	\op	$\n, FREGS + FREGS_ARGS + (\n - 4) * LONGSIZE(sp)
	.endif
	.endr
	\op	v0, FREGS + FREGS_RESULT(sp)
	.endm

/* Modules call this, and so does the kernel until ftrace_init() has changed its sites. */
NESTED(_mcount, 0, ra)
	cfi_trampoline
	cfi_no_frame pushed=PUSHED
	b	.Lresume			/* ftrace_dyn_arch_init() makes this a nop */
	 PTR_ADDIU sp, PUSHED
	cfi_no_frame
	b	.Lsave
	 PTR_ADDIU v1, ra, -MCOUNT_MODULE_SITE_SIZE
	END(_mcount)
EXPORT_SYMBOL(_mcount)

NESTED(ftrace_caller, FRAME_SIZE, ra)
	cfi_trampoline
	cfi_no_frame
	PTR_ADDIU v1, ra, -MCOUNT_KERNEL_SITE_SIZE
.Lsave:
	move	t9, sp
	PTR_ADDIU sp, -FRAME_SIZE
	.cfi_def_cfa_offset FRAME_SIZE
	move_args LONG_S
	LONG_S	ra, FREGS + FREGS_SITE(sp)
#ifdef KBUILD_MCOUNT_RA_ADDRESS
	LONG_S	$12, FREGS + FREGS_RA_SLOT(sp)
#else
	LONG_S	zero, FREGS + FREGS_RA_SLOT(sp)
#endif
	LONG_S	ra, FREGS + FREGS_PC(sp)
	LONG_S	t9, FREGS + FREGS_SP(sp)
	LONG_S	fp, FREGS + FREGS_FP(sp)
	LONG_S	AT, FREGS + FREGS_RA(sp)

	/* So a trace shows where the task will go on, as soon as a callback has changed that. */
	.cfi_rel_offset CFI_PC, FREGS + FREGS_PC
	.cfi_rel_offset 29, FREGS + FREGS_SP
	.cfi_rel_offset 30, FREGS + FREGS_FP
	.cfi_rel_offset 31, FREGS + FREGS_RA

	move	a0, v1				/* ip */
	move	a1, AT				/* parent_ip */
	move	a2, zero			/* the list function finds each ops */
	.globl	ftrace_call
ftrace_call:
	jal	ftrace_stub			/* see ftrace_update_ftrace_func() */
	 PTR_ADDIU a3, sp, FREGS

	move_args LONG_L
	LONG_L	ra, FREGS + FREGS_PC(sp)
	LONG_L	AT, FREGS + FREGS_RA(sp)
	LONG_L	fp, FREGS + FREGS_FP(sp)
	LONG_L	sp, FREGS + FREGS_SP(sp)
	cfi_no_frame
.Lresume:
	jr	ra
	 move	ra, AT
	END(ftrace_caller)

LEAF(ftrace_stub)
	jr	ra
	 nop
	END(ftrace_stub)
