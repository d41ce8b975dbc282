// SPDX-License-Identifier: GPL-2.0
/*
 * The CFI unwinder's fallback. MIPS has no chain of frames, so all of this is
 * guessing: from the function's prologue, or else from the words on the stack.
 */
#include <linux/kallsyms.h>
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/unwind_arch.h>
#include <asm/inst.h>
#include <asm/irq.h>

#define INSN_SIZE	4

#define IN_PT_REGS(field)	UNWIND_SAVED_AT(offsetof(struct pt_regs, field))

/* The first word of the IRQ stack points at the interrupted registers. */
static const struct unwind_rule irq_stack_rule = {
	.kind = UNWIND_RULE_REGS,
	.flags = UNWIND_RULE_SIGNAL | UNWIND_RULE_GUESS,
	.cfa = { .how = UNWIND_AT, .base = UNWIND_REG_SP },
	.regs[UNWIND_REG_PC] = IN_PT_REGS(cp0_epc),
	.regs[UNWIND_REG_SP] = IN_PT_REGS(regs[29]),
	.regs[UNWIND_REG_FP] = IN_PT_REGS(regs[30]),
	.regs[UNWIND_REG_S0 ... UNWIND_REG_S7] = { .how = UNWIND_LOST },
	.regs[UNWIND_REG_RA] = IN_PT_REGS(regs[31]),
};

/* $30 is left as it is, since little code uses it. */
static const struct unwind_rule blank_guess = {
	.kind = UNWIND_RULE_CALL,
	.flags = UNWIND_RULE_GUESS,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, 0),
	.regs[UNWIND_REG_PC] = UNWIND_REG_PLUS(UNWIND_REG_RA, 0),
	.regs[UNWIND_REG_S0 ... UNWIND_REG_S7] = { .how = UNWIND_LOST },
};

/* One with a delay slot. Release 6 spells jr as a jalr that links to $0. */
bool unwind_is_call(const union mips_instruction *insn)
{
	return insn->j_format.opcode == jal_op ||
	       (insn->r_format.opcode == spec_op && insn->r_format.func == jalr_op &&
		insn->r_format.rd) ||
	       (insn->i_format.opcode == bcond_op && insn->i_format.rt == bgezal_op);
}

static bool is_compact_call(union mips_instruction insn)
{
	return IS_ENABLED(CONFIG_CPU_MIPSR6) &&
	       (insn.j_format.opcode == balc6_op ||
		(insn.i_format.opcode == pop76_op && !insn.i_format.rs));
}

/* This tells a return address from a pointer to a function. */
static bool follows_call(unsigned long addr)
{
	const union mips_instruction *insn = (void *)addr;

	return !(addr % INSN_SIZE) &&
	       __kernel_text_address(addr - INSN_SIZE) &&
	       __kernel_text_address(addr - 2 * INSN_SIZE) &&
	       (unwind_is_call(&insn[-2]) || is_compact_call(insn[-1]));
}

/* Start @rule as the guess of a frame of @size bytes. */
static void guess_size(struct unwind_rule *rule, int size)
{
	*rule = blank_guess;
	rule->cfa.offset = size;
}

/* These guesses write @rule only if they succeed. This one is inlined to save stack. */
static __always_inline bool guess_slot(const struct unwind_frame_info *frame, int frame_size,
				       int ra_offset, struct unwind_rule *rule)
{
	unsigned long ra;

	if (frame_size > S16_MAX || ra_offset >= frame_size ||
	    unwind_cfi_read(frame, UNW_SP(frame) + ra_offset, &ra) || !follows_call(ra))
		return false;

	guess_size(rule, frame_size);
	rule->regs[UNWIND_REG_PC] = (struct unwind_loc)UNWIND_SAVED_AT(ra_offset - frame_size);
	return true;
}

/* Return the size of the frame, or a negative number. This is not inlined, to save stack. */
static noinline int read_prologue(const struct unwind_frame_info *frame, int *ra_offset)
{
	unsigned long addr = UNW_PC(frame) - !frame->exact, size, offset;

	if (UNW_PC(frame) % INSN_SIZE || !__kernel_text_address(addr) ||
	    !kallsyms_lookup_size_offset(addr, &size, &offset) ||
	    (addr - offset) % INSN_SIZE || !__kernel_text_address(addr - offset))
		return -1;
	return analyse_prologue(addr - offset, UNW_PC(frame), ra_offset);
}

static bool guess_from_prologue(const struct unwind_frame_info *frame,
				struct unwind_rule *rule)
{
	int ra_offset, frame_size = read_prologue(frame, &ra_offset);

	if (frame_size < 0 || frame_size > S16_MAX)
		return false;
	if (ra_offset >= 0)
		return guess_slot(frame, frame_size, ra_offset, rule);

	if (!(frame->known & BIT(UNWIND_REG_RA)) || !follows_call(frame->regs[UNWIND_REG_RA]))
		return false;
	guess_size(rule, frame_size);
	return true;
}

/* Compilers save the return address at the top of the frame. */
static bool guess_from_stack(const struct unwind_frame_info *frame, struct unwind_rule *rule)
{
	unsigned long room = min_t(unsigned long, frame->stack.high - UNW_SP(frame), S16_MAX);

	for (int offset = 0; offset < room; offset += sizeof(long)) {
		if (guess_slot(frame, offset + sizeof(long), offset, rule))
			return true;
	}
	return false;
}

const struct unwind_rule *unwind_arch_fallback(const struct unwind_frame_info *frame,
					       enum unwind_verdict why,
					       struct unwind_rule *scratch)
{
	if (UNW_SP(frame) == (unsigned long)irq_stack[raw_smp_processor_id()] + IRQ_STACK_START)
		return &irq_stack_rule;
	if (unwind_arch_is_root(frame, UNW_SP(frame), false))
		return NULL;

	if (guess_from_prologue(frame, scratch))
		return scratch;
	/* A rule that was not verified is a better bet than a scan. */
	return why != UNWIND_UNVERIFIED && guess_from_stack(frame, scratch) ? scratch : NULL;
}
