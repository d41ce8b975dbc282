/* SPDX-License-Identifier: GPL-2.0 */
/* Frames for the CFI unwinder's tests. See <kunit/unwind.h>. */
#include <asm/asm.h>
#include <asm/regdef.h>

#define FRAME_SIZE	(16 * LONGSIZE)
#define RA_SLOT		(15 * LONGSIZE)

	.set	noreorder

	/* The stale return address in its frame would mislead a scan. */
	.globl	unwind_test_no_cfi
	.type	unwind_test_no_cfi, @function
unwind_test_no_cfi:
	PTR_ADDIU sp, -FRAME_SIZE
	LONG_S	ra, RA_SLOT(sp)
	jalr	a0
	 LONG_S	ra, 4 * LONGSIZE(sp)
	LONG_L	ra, RA_SLOT(sp)
	jr	ra
	 PTR_ADDIU sp, FRAME_SIZE
	.size	unwind_test_no_cfi, . - unwind_test_no_cfi

LEAF(unwind_test_set_regs)
	PTR_ADDIU sp, -FRAME_SIZE
	.cfi_def_cfa_offset FRAME_SIZE
	LONG_S	ra, RA_SLOT(sp)
	.cfi_rel_offset ra, RA_SLOT
	.irp	n, 16, 17, 18, 19, 20, 21, 22, 23
	LONG_S	$\n, (\n - 12) * LONGSIZE(sp)
	.cfi_rel_offset \n, (\n - 12) * LONGSIZE
	LONG_ADDIU $\n, a1, \n - 13
	.endr
	jalr	a0
	 nop
	.irp	n, 16, 17, 18, 19, 20, 21, 22, 23
	LONG_L	$\n, (\n - 12) * LONGSIZE(sp)
	.endr
	LONG_L	ra, RA_SLOT(sp)
	PTR_ADDIU sp, FRAME_SIZE
	.cfi_def_cfa_offset 0
	.irp	n, 16, 17, 18, 19, 20, 21, 22, 23, 31
	.cfi_restore \n
	.endr
	jr	ra
	 nop
	END(unwind_test_set_regs)

	/* The fault is in a delay slot, so EPC is at the jump. */
LEAF(unwind_test_fault)
	jr	ra
	 break
	END(unwind_test_fault)
