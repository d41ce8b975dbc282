// SPDX-License-Identifier: GPL-2.0
/* For the CFI unwinder: code that has no rule of its own, and only leads somewhere else. */
#include <linux/unwind_arch.h>
#include <asm/insn.h>
#include <asm/patching.h>

#define RET_X10		0xd65f0140
#define BR_X16		0xd61f0200

/* Return 0, which is an undefined instruction, if there is none. */
static noinline u32 read_insn(unsigned long pc)
{
	u32 insn = 0;

	aarch64_insn_read((void *)pc, &insn);
	return insn;
}

static bool is_add_x16(u32 insn)
{
	return (insn & 0xffc003ff) == 0x91000210;
}

/*
 * A PLT is adrp x16; add x16, x16; br x16. A veneer for erratum 843419 ends differently.
 * Return the target of the one that @pc is in, or 0.
 */
static noinline unsigned long plt_target(unsigned long pc)
{
	u32 adrp, add;

	pc -= read_insn(pc) == BR_X16 ? 8 : is_add_x16(read_insn(pc)) ? 4 : 0;
	adrp = read_insn(pc);
	add = read_insn(pc + 4);
	if ((adrp & 0x9f00001f) != 0x90000010 || !is_add_x16(add) || read_insn(pc + 8) != BR_X16)
		return 0;
	return ALIGN_DOWN(pc, SZ_4K) + aarch64_insn_adrp_get_offset(adrp) +
	       aarch64_insn_decode_immediate(AARCH64_INSN_IMM_12, add);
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
