// SPDX-License-Identifier: GPL-2.0
/* Decode a MIPS32 or MIPS64 instruction of user code, of Release 6 or before. */
#include <linux/bits.h>

#include "mips.h"

#define OPCODE(word)	((word) >> 26)
#define RS(word)	((word) >> 21 & 31)
#define RT(word)	((word) >> 16 & 31)
#define RD(word)	((word) >> 11 & 31)
#define FUNCTION(word)	((word) & 63)

/* @bits is the width of the offset, which counts instructions from the next one. */
static void set_branch(struct mips_insn *insn, enum mips_flow flow, u32 word, unsigned long addr,
		       unsigned int bits)
{
	insn->flow = flow;
	insn->target = addr + 4 + 4L * ((s32)(word << (32 - bits)) >> (32 - bits));
	if (flow == MIPS_CALL)
		insn->dest = MIPS_RA;
}

static void set_delayed(struct mips_insn *insn, enum mips_flow flow, u32 word, unsigned long addr,
			bool is_likely)
{
	set_branch(insn, flow, word, addr, 16);
	insn->has_delay_slot = true;
	insn->is_likely = is_likely;
}

static void decode_special(struct mips_insn *insn, u32 word)
{
	insn->dest = RD(word);
	insn->number = 0;

	switch (FUNCTION(word)) {
	case 0x08 ... 0x09:	/* jr, jalr */
		insn->flow = insn->dest ? MIPS_CALL : MIPS_JUMP_REG;
		insn->has_delay_slot = true;
		break;
	case 0x0d:		/* break */
		insn->flow = MIPS_TRAP;
		fallthrough;
	case 0x0c:		/* syscall */
	case 0x0e:		/* sdbbp */
	case 0x30 ... 0x34:	/* conditional traps, which have a code in place of rd */
	case 0x36:
		insn->dest = 0;
		if (FUNCTION(word) == 0x34 && insn->rs == insn->rt)
			insn->flow = MIPS_TRAP;
		break;
	case 0x25:		/* or, which is a move if one operand is $0 */
		if (insn->rs && insn->rt)
			break;
		fallthrough;
	case 0x20 ... 0x21:	/* add, addu */
	case 0x2c ... 0x2d:	/* dadd, daddu */
		insn->effect = MIPS_ADD;
		break;
	case 0x22 ... 0x23:	/* sub, subu */
	case 0x2e ... 0x2f:	/* dsub, dsubu */
		insn->effect = MIPS_SUB;
		break;
	}
}

static void decode_regimm(struct mips_insn *insn, u32 word, unsigned long addr)
{
	bool on_zero = insn->rt & 1, is_likely = insn->rt & 2;

	switch (insn->rt) {
	case 0x00 ... 0x03:	/* bltz, bgez */
		set_delayed(insn, on_zero && !insn->rs ? MIPS_JUMP : MIPS_BRANCH, word, addr,
			    is_likely);
		break;
	case 0x10 ... 0x13:	/* bltzal, bgezal */
		set_delayed(insn, MIPS_CALL, word, addr, is_likely);
		/* These only put the PC into $31. The vDSO has a word of data there. */
		if (!on_zero && !insn->rs)
			insn->target = addr + 8;
		if (insn->target == addr + 8 || insn->target == addr + 12)
			insn->flow = MIPS_JUMP;
		break;
	case 0x1c ... 0x1d:	/* bposge32, bposge64 */
		set_delayed(insn, MIPS_BRANCH, word, addr, false);
		break;
	}
}

static void decode_coprocessor(struct mips_insn *insn, u32 word, unsigned long addr)
{
	if (insn->rs <= 0x03)		/* a move from it */
		insn->dest = insn->rt;
	else if (insn->rs == 0x08)	/* bc1f, bc1t */
		set_delayed(insn, MIPS_BRANCH, word, addr, insn->rt & 2);
	else if ((insn->rs >= 0x09 && insn->rs <= 0x0f) || insn->rs >= 0x18)	/* R6's, MSA's */
		set_delayed(insn, MIPS_BRANCH, word, addr, false);
}

/* Release 6 has compact branches in place of older instructions. Return false for any other. */
static bool decode_compact(struct mips_insn *insn, u32 word, unsigned long addr)
{
	bool links;

	switch (OPCODE(word)) {
	case 0x06 ... 0x07:
		if (!insn->rt)
			return false;
		links = !insn->rs || insn->rs == insn->rt;
		set_branch(insn, links ? MIPS_CALL : MIPS_BRANCH, word, addr, 16);
		return true;
	case 0x08:
	case 0x18:
		set_branch(insn, !insn->rs && insn->rt ? MIPS_CALL : MIPS_BRANCH, word, addr, 16);
		return true;
	case 0x16 ... 0x17:
		set_branch(insn, MIPS_BRANCH, word, addr, 16);
		return true;
	case 0x32:		/* bc */
		set_branch(insn, MIPS_JUMP, word, addr, 26);
		return true;
	case 0x3a:		/* balc */
		set_branch(insn, MIPS_CALL, word, addr, 26);
		return true;
	case 0x36:		/* beqzc, jic */
	case 0x3e:		/* bnezc, jialc */
		if (insn->rs) {
			set_branch(insn, MIPS_BRANCH, word, addr, 21);
		} else {
			insn->flow = OPCODE(word) == 0x36 ? MIPS_JUMP_REG : MIPS_CALL;
			insn->dest = insn->flow == MIPS_CALL ? MIPS_RA : 0;
			insn->rs = insn->rt;
		}
		return true;
	case 0x1d:		/* daui */
		insn->dest = insn->rt;
		return true;
	case 0x3b:		/* relative to the PC */
		insn->dest = insn->rs;
		return true;
	default:
		return false;
	}
}

/* Octeon has branches in place of coprocessor 2's loads and stores. Return false for any other. */
static bool decode_octeon(struct mips_insn *insn, u32 word, unsigned long addr)
{
	u32 function = FUNCTION(word);

	if ((OPCODE(word) & 0x33) == 0x32)		/* bbit0, bbit1 */
		set_delayed(insn, MIPS_BRANCH, word, addr, false);
	else if (OPCODE(word) == 0x1c && function >= 0x2e && function <= 0x3b)
		insn->dest = insn->rt;			/* seqi, snei, cins, exts */
	else
		return false;
	return true;
}

static void set_immediate(struct mips_insn *insn, enum mips_effect effect, s32 number)
{
	insn->effect = effect;
	insn->number = number;
	insn->dest = insn->rt;
	insn->rt = 0;
}

struct mips_insn ustack_mips_decode(const struct mips_analysis *analysis, u32 word,
				    unsigned long addr)
{
	struct mips_insn insn = { .rs = RS(word), .rt = RT(word), .number = (s16)word };
	u32 opcode = OPCODE(word);

	if (analysis->is_r6 && decode_compact(&insn, word, addr))
		return insn;
	if (analysis->is_octeon && decode_octeon(&insn, word, addr))
		return insn;

	switch (opcode) {
	case 0x00:
		decode_special(&insn, word);
		break;
	case 0x01:
		decode_regimm(&insn, word, addr);
		break;
	case 0x02 ... 0x03:	/* j, jal */
	case 0x1d:		/* jalx */
		set_delayed(&insn, opcode == 0x02 ? MIPS_JUMP : MIPS_CALL, word, addr, false);
		insn.target = ((addr + 4) & ~GENMASK(27, 0)) | (word & GENMASK(25, 0)) << 2;
		break;
	case 0x04 ... 0x07:	/* beq, bne, blez, bgtz */
	case 0x14 ... 0x17:	/* the same, likely */
		set_delayed(&insn, opcode % 4 == 0 && insn.rs == insn.rt ? MIPS_JUMP : MIPS_BRANCH,
			    word, addr, opcode >= 0x14);
		break;
	case 0x08 ... 0x09:	/* addi, addiu */
	case 0x18 ... 0x19:	/* daddi, daddiu */
		set_immediate(&insn, MIPS_ADD, insn.number);
		break;
	case 0x0d:		/* ori */
		set_immediate(&insn, MIPS_OR, (u16)word);
		break;
	case 0x0f:		/* lui, aui */
		set_immediate(&insn, MIPS_ADD, word << 16);
		break;
	case 0x11 ... 0x12:
		decode_coprocessor(&insn, word, addr);
		break;
	case 0x1c:		/* mul, clz and their kin */
		insn.dest = RD(word);
		break;
	case 0x1e:		/* MSA: cfcmsa, copy_s, copy_u */
		if (FUNCTION(word) == 0x19 && (word >> 22 & 15) - 1 < 3)
			insn.dest = word >> 6 & 31;
		break;
	case 0x1f:		/* ext and ins, R6's ll and sc, and rdhwr write to rt */
		if (FUNCTION(word) <= 0x07 || FUNCTION(word) == 0x3b ||
		    (FUNCTION(word) & 0x2e) == 0x26)
			insn.dest = insn.rt;
		else
			insn.dest = RD(word);
		break;
	case 0x2b:		/* sw */
	case 0x3f:		/* sd */
		if (analysis->word_size == (opcode == 0x2b ? 4 : 8))
			insn.effect = MIPS_STORE;
		break;
	case 0x0a ... 0x0c:	/* slti, sltiu, andi */
	case 0x0e:		/* xori */
	case 0x1a ... 0x1b:	/* ldl, ldr */
	case 0x20 ... 0x27:	/* other loads */
	case 0x30:		/* ll */
	case 0x34:		/* lld */
	case 0x37 ... 0x38:	/* ld, sc */
	case 0x3c:		/* scd */
		insn.dest = insn.rt;
		break;
	}
	return insn;
}
