// SPDX-License-Identifier: GPL-2.0
/*
 * The rules for an optimised probe's buffer. It builds a pt_regs, calls the handler, pops
 * that again, runs copies of the instructions that the probe's jump replaced, and jumps back.
 */
#include <linux/kprobes.h>
#include <linux/unwind_arch.h>
#include <linux/unwind_jit.h>
#include <asm/text-patching.h>

#include "common.h"

/* How many bytes an instruction of the template pushes. */
static int pushed_by(const struct insn *insn)
{
	switch (insn->opcode.bytes[0]) {
	case 0x50 ... 0x57:	/* push %reg */
	case 0x6a:		/* push $imm */
	case 0x9c:		/* pushf */
		return 8;
	case 0x58 ... 0x5f:	/* pop %reg */
	case 0x9d:		/* popf */
		return -8;
	case 0x83:		/* sub $imm, %rsp or add $imm, %rsp */
		return insn->modrm.value == 0xec ? insn->immediate.value :
		       insn->modrm.value == 0xc4 ? -insn->immediate.value : 0;
	}
	return 0;
}

/* The last @depth bytes of the pt_regs are on the stack. The other registers are live. */
static void describe_template(struct unwind_jit *rows, size_t offset, int depth,
			      const kprobe_opcode_t *probed)
{
	static const struct unwind_loc in_pt_regs[UNWIND_NR_REGS] = UNWIND_ALL_IN_PT_REGS;
	struct unwind_rule rule;

	/* The probed function has the PC that an int3 would leave, as the handler's regs do. */
	unwind_cfi_jump_rule(&rule, (unsigned long)probed + INT3_INSN_SIZE, depth);
	rule.flags &= ~UNWIND_RULE_SIGNAL;

	for (int reg = UNWIND_REG_FP; reg < UNWIND_NR_REGS; reg++) {
		int below_cfa = sizeof(struct pt_regs) - in_pt_regs[reg].offset;

		if (below_cfa <= depth)
			rule.regs[reg] = (struct unwind_loc)UNWIND_SAVED_AT(-below_cfa);
	}
	unwind_jit_row(rows, offset, &rule);
}

/* @code is what the buffer of @op will hold. The copied instructions start at offset @copy. */
void describe_optprobe(const struct optimized_kprobe *op, const u8 *code, unsigned int copy)
{
	size_t jump = copy + op->optinsn.size;
	struct unwind_jit rows = {};
	int depth = 0, described = -1;
	struct insn insn;

	for (size_t offset = 0; offset <= jump; offset += insn.length) {
		if (insn_decode_kernel(&insn, code + offset)) {
			unwind_jit_discard(&rows);
			return;
		}

		if (offset >= copy)
			unwind_jit_copy(&rows, offset, op->kp.addr + offset - copy);
		else if (depth != described)
			describe_template(&rows, offset, depth, op->kp.addr);
		described = depth;
		depth += pushed_by(&insn);
	}
	unwind_jit_add(&rows, op->optinsn.insn, jump + JMP32_INSN_SIZE);
}
