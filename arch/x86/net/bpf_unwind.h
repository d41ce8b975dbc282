/* SPDX-License-Identifier: GPL-2.0 */
/* The states of the frame of a BPF program or trampoline, for the CFI unwinder. */
#ifndef _X86_BPF_UNWIND_H
#define _X86_BPF_UNWIND_H

#include <linux/unwind_jit.h>

enum bpf_frame_state {
	FRAME_NONE,		/* the return address is on top of the stack */
	FRAME_PUSHED,		/* after "push rbp" */
	FRAME_IN_RBP,		/* after "mov rbp, rsp"; the code may push and pop as it likes */
	FRAME_IN_RDX,		/* an exception's callback has adopted SP, but not yet rbp */
};

#ifdef CONFIG_STACK_UNWIND
#include <linux/unwind_arch.h>

/*
 * From @offset on, the frame is in @state. If @from_ftrace, the return address is the
 * place in the traced function that will run next. A livepatch may have changed that to
 * the first byte of another function, so it is not looked up one byte back.
 */
static inline void describe_frame(struct unwind_jit *rows, size_t offset,
				  enum bpf_frame_state state, bool from_ftrace)
{
	struct unwind_rule rule;

	if (!rows)
		return;

	rule = unwind_arch_entry_rule;
	rule.flags = from_ftrace ? UNWIND_RULE_SIGNAL : 0;
	if (state != FRAME_NONE) {
		rule.cfa.offset = 16;
		rule.regs[UNWIND_REG_FP] = (struct unwind_loc)UNWIND_SAVED_AT(-16);
	}
	if (state >= FRAME_IN_RBP) {
		rule.cfa.base = state == FRAME_IN_RBP ? UNWIND_REG_FP : UNWIND_REG_DX;
		for (int reg = UNWIND_REG_BX; reg <= UNWIND_REG_R15; reg++)
			rule.regs[reg].how = UNWIND_LOST;
	}
	unwind_jit_row(rows, offset, &rule);
}
#else
static inline void describe_frame(struct unwind_jit *rows, size_t offset,
				  enum bpf_frame_state state, bool from_ftrace)
{
}
#endif

#endif /* _X86_BPF_UNWIND_H */
