/* SPDX-License-Identifier: GPL-2.0 */
/* ORC is right about this, but objtool cannot prove it: %rsp may be any value in between. */
#include <linux/linkage.h>

SYM_FUNC_START(spin_with_a_frame)
	ENDBR
	push	%rbx
	mov	%rsp, %rbx
	xchg	%rbx, %rsp
	mov	$2000, %eax
1:	dec	%eax
	jnz	1b
	pop	%rbx
	RET
SYM_FUNC_END(spin_with_a_frame)
