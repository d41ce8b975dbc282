// SPDX-License-Identifier: GPL-2.0
/* For the CFI unwinder: code that has no rule of its own, and only leads somewhere else. */
#include <linux/bitfield.h>
#include <linux/uaccess.h>
#include <linux/unwind_arch.h>
#include <asm/insn.h>

#define RET_X10		0xd65f0140
#define BR_X16		0xd61f0200

/* Calls of aarch64_insn_decode_*() would cost plt_target() 16 more bytes of stack. */
#define INSN_RD		GENMASK(4, 0)
#define INSN_IMM_12	GENMASK(21, 10)

/* Return 0, which is an undefined instruction, if there is none. */
static noinline u32 read_insn(unsigned long pc)
{
	__le32 insn;

	return get_kernel_nofault(insn, (__le32 *)pc) ? 0 : le32_to_cpu(insn);
}

/* Is it a 64-bit ADD of a number below 4096 to @reg? */
static bool is_add_to(u32 insn, unsigned int reg)
{
	return (insn & ~INSN_IMM_12) == (0x91000000 | reg << 5 | reg);
}

/*
 * The module loader writes two kinds of entry into a PLT:
 *
 *	a far branch			a veneer for erratum 843419
 *	adrp	x16, target		adrp	xN, page
 *	add	x16, x16, :lo12:target	add	xN, xN, #0
 *	br	x16			b	target
 *
 * Return the target of the one that @pc is in, or 0.
 */
static noinline unsigned long plt_target(unsigned long pc)
{
	u32 insn = read_insn(pc), adrp, add, branch, reg, low;

	if (!aarch64_insn_is_adrp(insn))
		pc -= aarch64_insn_is_add_imm(insn) ? 4 : 8;
	adrp = read_insn(pc);
	add = read_insn(pc + 4);
	branch = read_insn(pc + 8);
	reg = FIELD_GET(INSN_RD, adrp);
	low = FIELD_GET(INSN_IMM_12, add);
	if (!aarch64_insn_is_adrp(adrp) || !is_add_to(add, reg))
		return 0;

	if (reg == AARCH64_INSN_REG_16 && branch == BR_X16)
		return ALIGN_DOWN(pc, SZ_4K) + aarch64_insn_adrp_get_offset(adrp) + low;
	/* The target's rule may need the value that FP or LR is about to get. */
	if (reg < AARCH64_INSN_REG_FP && !low && aarch64_insn_is_b(branch))
		return pc + 8 + aarch64_get_branch_offset(branch);
	return 0;
}

/* Out-of-line code ends with a B. Return its target, or 0. */
static noinline unsigned long next_jump(unsigned long pc)
{
	for (int i = 0; i < UNWIND_MAX_TO_JUMP; i++) {
		u32 insn = read_insn(pc);

		if (aarch64_insn_is_b(insn))
			return pc + aarch64_get_branch_offset(insn);
		/* A kprobe may have taken its place. */
		if (!insn || aarch64_insn_is_brk(insn))
			break;
		pc += AARCH64_INSN_SIZE;
	}
	return 0;
}

/* Tracers' trampolines leave by "ret x10", and no rule can name that register. Return it, or 0. */
static unsigned long return_to_x10(const struct unwind_frame_info *frame)
{
	unsigned long x10 = 0;

	if (read_insn(UNW_PC(frame)) == RET_X10)
		unwind_cfi_read_saved(frame, frame->entry_regs, offsetof(struct pt_regs, regs[10]),
				      &x10);
	return x10;
}

/* To save stack, the two searches are not inlined. */
bool unwind_arch_thunk_rule(const struct unwind_frame_info *frame, struct unwind_rule *rule)
{
	unsigned long target;

	if (!frame->exact)
		return false;

	if (rule->kind == UNWIND_RULE_JUMP)
		target = next_jump(UNW_PC(frame));
	else
		target = return_to_x10(frame) ?: plt_target(UNW_PC(frame));

	if (target)
		unwind_cfi_jump_rule(rule, target, 0);
	return target;
}
