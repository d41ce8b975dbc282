/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Without CONFIG_CALL_PADDING, the byte before a function may be the last of another,
 * which may have a frame there. These two are laid out that way in any configuration.
 */
#include <linux/linkage.h>
#include <asm/ibt.h>

	.text
SYM_FUNC_START_LOCAL(before_patched_short)
	push	%rbx
	push	%rbp
	jmp	2f
1:	pop	%rbp
	pop	%rbx
	RET
2:	jmp	1b
SYM_FUNC_END(before_patched_short)

SYM_FUNC_START_NOALIGN(patched_short)
	ENDBR
	mov	%edi, %eax
	RET
SYM_FUNC_END(patched_short)
