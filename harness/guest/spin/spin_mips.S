/* SPDX-License-Identifier: GPL-2.0 */
/* Assembly that was written with no thought of the CFI unwinder. */
#include <asm/asm.h>
#include <asm/regdef.h>

LEAF(spin_with_a_frame)
	PTR_ADDIU	sp, -48
	LONG_S		ra, 40(sp)
	li		ra, 2000
1:	addiu		ra, -1
	bnez		ra, 1b
	LONG_L		ra, 40(sp)
	PTR_ADDIU	sp, 48
	jr		ra
END(spin_with_a_frame)
