/* SPDX-License-Identifier: GPL-2.0 */
/* The states of the frame of a BPF program or trampoline, for the CFI unwinder. */
#ifndef _ARM64_BPF_UNWIND_H
#define _ARM64_BPF_UNWIND_H

#include <linux/unwind_jit.h>
#include <asm/insn.h>

enum bpf_frame_state {
	/* A program, or a trampoline for struct_ops, has one frame record, at its top. */
	FRAME_NONE,
	FRAME_PUSHED,
	FRAME_IN_FP,		/* SP is then free to move */
	/*
	 * Other trampolines are called as ftrace_caller is, so they give back both the PC
	 * and the link register of the traced function. They push a record for each.
	 */
	TRACED_NONE,
	TRACED_ONE_PUSHED,
	TRACED_TWO_PUSHED,
	TRACED_IN_FP,
	TRACED_IN_X10,		/* at "ret x10", which the unwinder knows by sight */
};

#ifdef CONFIG_STACK_UNWIND
#include <linux/unwind_arch.h>

#define ONE_RECORD(base)						\
	.kind = UNWIND_RULE_CALL,					\
	.cfa = UNWIND_REG_PLUS(base, 16),				\
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-8),			\
	.regs[UNWIND_REG_FP] = UNWIND_SAVED_AT(-16)

#define PARENT_RECORD(base, size)					\
	.kind = UNWIND_RULE_CALL,					\
	.flags = UNWIND_RULE_SIGNAL,					\
	.cfa = UNWIND_REG_PLUS(base, size),				\
	.regs[UNWIND_REG_LR] = UNWIND_SAVED_AT(-8),			\
	.regs[UNWIND_REG_FP] = UNWIND_SAVED_AT(-16)

static const struct unwind_rule bpf_frame_pushed = {
	ONE_RECORD(UNWIND_REG_SP),
}, bpf_frame_in_fp = {
	ONE_RECORD(UNWIND_REG_FP),
	.regs[UNWIND_REG_X19 ... UNWIND_REG_X28] = { .how = UNWIND_LOST },
}, bpf_traced_one_pushed = {
	PARENT_RECORD(UNWIND_REG_SP, 16),
	.regs[UNWIND_REG_PC] = UNWIND_REG_PLUS(UNWIND_REG_LR, 0),
}, bpf_traced_two_pushed = {
	PARENT_RECORD(UNWIND_REG_SP, 32),
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-24),
}, bpf_traced_in_fp = {
	PARENT_RECORD(UNWIND_REG_FP, 32),
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-24),
	.regs[UNWIND_REG_X19 ... UNWIND_REG_X28] = { .how = UNWIND_LOST },
};

/* From instruction number @idx on, the frame is in @state. */
static inline void bpf_unwind_row(struct unwind_jit *rows, int idx, enum bpf_frame_state state)
{
	static const struct unwind_rule * const rules[] = {
		[FRAME_NONE]		= &unwind_arch_entry_rule,
		[FRAME_PUSHED]		= &bpf_frame_pushed,
		[FRAME_IN_FP]		= &bpf_frame_in_fp,
		[TRACED_NONE]		= &unwind_callsite_rule,
		[TRACED_ONE_PUSHED]	= &bpf_traced_one_pushed,
		[TRACED_TWO_PUSHED]	= &bpf_traced_two_pushed,
		[TRACED_IN_FP]		= &bpf_traced_in_fp,
		[TRACED_IN_X10]		= &unwind_jit_unknown,
	};

	unwind_jit_row(rows, idx * AARCH64_INSN_SIZE, rules[state]);
}
#else
static inline void bpf_unwind_row(struct unwind_jit *rows, int idx, enum bpf_frame_state state)
{
}
#endif

#endif /* _ARM64_BPF_UNWIND_H */
