/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call frame information for assembly. The SYM_FUNC_* macros describe a leaf,
 * frame_push describes its frame, and the build checks both. See
 * Documentation/core-api/unwind/architectures.rst.
 */
#ifndef __ASM_ASM_CFI_H
#define __ASM_ASM_CFI_H

#include <asm/asm-offsets.h>

/* The nVHE hypervisor and the vDSO are not part of the kernel's text. */
#if defined(CONFIG_UNWIND_INFO) && !defined(__KVM_NVHE_HYPERVISOR__) && !defined(BUILD_VDSO)
#define HAS_CFI
#define CFI(directives...)	directives
#else
#define CFI(directives...)
#endif

/* The DWARF column of the PC, where that is not the link register. */
#define CFI_PC	32

/* Who has opened the FDE that the code is in: nobody, these macros, or the file itself. */
#define CFI_CLOSED	0
#define CFI_OURS	1
#define CFI_THEIRS	2

	CFI(.set .Lcfi_open, CFI_CLOSED)

/* These macros describe a frame only in an FDE of their own. */
#define IF_OURS(directives...)	CFI(.if .Lcfi_open == CFI_OURS; directives; .endif)

	.macro	cfi_end
	IF_OURS(.cfi_endproc; .set .Lcfi_open, CFI_CLOSED)
	.endm

	/* A function may run on into the next, so this ends any open FDE. */
	.macro	cfi_start
	cfi_end
	CFI(.if .Lcfi_open == CFI_CLOSED; .cfi_startproc; .set .Lcfi_open, CFI_OURS; .endif)
	.endm

	/*
	 * Assembly from other projects may bring its own CFI, and FDEs cannot nest. So the
	 * preprocessor turns its .cfi_startproc and .cfi_endproc into these two.
	 */
	.macro	.cfi_their_start, how
	cfi_end
	.cfi_startproc \how
	.set	.Lcfi_open, CFI_THEIRS
	.endm

	.macro	.cfi_their_end
	.cfi_endproc
	.set	.Lcfi_open, CFI_CLOSED
	.endm

#ifdef HAS_CFI
#define cfi_startproc	cfi_their_start
#define cfi_endproc	cfi_their_end
#endif

	/* For code that does not return by way of the link register. */
	.macro	cfi_start_interrupted
	cfi_start
	IF_OURS(.cfi_signal_frame)
	IF_OURS(.cfi_return_column CFI_PC)
	.endm

	/* From here on, there is no telling who the caller is. */
	.macro	cfi_unknown
	IF_OURS(.cfi_undefined sp)
	.endm

	/* From here on, there is no caller: SP is at task_pt_regs(). */
	.macro	cfi_root
	IF_OURS(.cfi_same_value sp)
	IF_OURS(.cfi_undefined x30)
	.endm

	/* After "stp x29, x30, [sp, #-size]!". */
	.macro	cfi_push_record, size
	IF_OURS(.cfi_def_cfa_offset \size)
	IF_OURS(.cfi_offset x29, -(\size))
	IF_OURS(.cfi_offset x30, 8 - (\size))
	.endm

	/* After "mov x29, sp". SP is then free to move. */
	.macro	cfi_use_fp
	IF_OURS(.cfi_def_cfa_register x29)
	.endm

	/* After "ldp x29, x30, [sp], #size". */
	.macro	cfi_pop_record
	IF_OURS(.cfi_def_cfa sp, 0)
	.irp	n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	IF_OURS(.cfi_restore \n)
	.endr
	.endm

	/* The first @count registers from x19 are saved at CFA + @offset. */
	.macro	cfi_saved_regs, count, offset
	.irp	n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
	.if	\n - 19 < \count
	IF_OURS(.cfi_offset \n, (\offset) + (\n - 19) * 8)
	.endif
	.endr
	.endm

	/* SP points at a complete pt_regs. */
	.macro	cfi_pt_regs
	IF_OURS(.cfi_def_cfa sp, PT_REGS_SIZE)
	IF_OURS(.cfi_offset CFI_PC, S_PC - PT_REGS_SIZE)
	IF_OURS(.cfi_offset sp, S_SP - PT_REGS_SIZE)
	IF_OURS(.cfi_offset x9, 9 * 8 - PT_REGS_SIZE)
	IF_OURS(.cfi_offset x18, 18 * 8 - PT_REGS_SIZE)
	IF_OURS(.cfi_offset x29, 29 * 8 - PT_REGS_SIZE)
	IF_OURS(.cfi_offset x30, S_LR - PT_REGS_SIZE)
	cfi_saved_regs 10, (19 * 8 - PT_REGS_SIZE)
	.endm

#endif /* __ASM_ASM_CFI_H */
