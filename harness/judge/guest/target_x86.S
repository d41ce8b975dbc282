/* SPDX-License-Identifier: GPL-2.0 */
/* Frames that are laid out so that a wrong step still finds its way to the root. */
#include <linux/linkage.h>
#include <asm/nospec-branch.h>
#include <asm/unwind_hints.h>

	.text
/* The rule at the end of before_patched_short() skips a frame of just this size. */
SYM_FUNC_START(target_caller)
	push	%rbx
	call	target_short
	pop	%rbx
	RET
SYM_FUNC_END(target_caller)

SYM_FUNC_START(target_direct_call)
	CALL_DEPTH_ACCOUNT
	RET
SYM_FUNC_END(target_direct_call)

/* This leaves a return address behind, at the very bottom of the next frame. */
SYM_FUNC_START_LOCAL(target_long_gone)
	sub	$32, %rsp
	call	target_short
	add	$32, %rsp
	RET
SYM_FUNC_END(target_long_gone)

/* A frame whose size is known only at run time. */
SYM_FUNC_START_LOCAL(target_sized_at_run_time)
	sub	frame_size(%rip), %rsp
	CALL_NOSPEC rdi
	add	frame_size(%rip), %rsp
	RET
SYM_FUNC_END(target_sized_at_run_time)

SYM_FUNC_START(target_unusual)
	push	%rdi
	call	target_long_gone
	mov	(%rsp), %rdi
	call	target_sized_at_run_time
	pop	%rdi
	RET
SYM_FUNC_END(target_unusual)

/* Hints are believed, so this one gives a reliable trace that lacks the caller. */
SYM_FUNC_START_LOCAL(target_liar)
	UNWIND_HINT sp_reg=ORC_REG_SP sp_offset=16 type=UNWIND_HINT_TYPE_CALL
	CALL_NOSPEC rdi
	UNWIND_HINT_FUNC
	RET
SYM_FUNC_END(target_liar)

SYM_FUNC_START(target_false_hint)
	call	target_liar
	RET
SYM_FUNC_END(target_false_hint)

	.section .rodata
	.balign	8
frame_size:
	.quad	40
