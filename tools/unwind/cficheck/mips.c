// SPDX-License-Identifier: GPL-2.0
/* Which MIPS32 and MIPS64 instructions write $29, $30 or $31. In doubt, one does. */
#include "cficheck.h"

#define ARCH_32R6	0x90000000
#define ARCH_64R6	0xa0000000

#define RS(insn)	((insn) >> 21 & 31)
#define RT(insn)	((insn) >> 16 & 31)
#define RD(insn)	((insn) >> 11 & 31)
#define FUNC(insn)	((insn) & 63)

#define NONE		0
#define SP		29
#define FP		30
#define RA		31

static unsigned int special(u32 insn)
{
	switch (FUNC(insn)) {
	case 0x0c ... 0x0f:	/* syscall, break, sdbbp, sync */
	case 0x30 ... 0x34:	/* traps */
	case 0x36:
		return NONE;
	default:
		return RD(insn);
	}
}

static unsigned int special3(u32 insn)
{
	switch (FUNC(insn)) {
	case 0x00 ... 0x07:	/* ext, ins */
	case 0x19 ... 0x1a:	/* lwle, lwre */
	case 0x1e:		/* sce */
	case 0x26 ... 0x2f:	/* sc, EVA loads */
	case 0x36 ... 0x37:	/* ll */
	case 0x3b:		/* rdhwr */
		return RT(insn);
	case 0x1b ... 0x1d:	/* EVA stores, cache and prefetch */
	case 0x1f:
	case 0x21 ... 0x23:
	case 0x25:
	case 0x35:
		return NONE;
	default:
		return RD(insn);
	}
}

static unsigned int coprocessor(u32 insn)
{
	if (RS(insn) <= 3)	/* mfc, dmfc, cfc, mfhc */
		return RT(insn);
	if (insn >> 26 != 0x10)
		return NONE;
	if (RS(insn) == 8 || RS(insn) == 10)	/* mftr, rdpgpr */
		return RD(insn);
	return RS(insn) == 11 ? RT(insn) : NONE;	/* di, ei */
}

/* Release 6 gave these opcodes to compact branches. Return -1 for any other. */
static int release6(u32 insn)
{
	u32 rs = RS(insn), rt = RT(insn);

	switch (insn >> 26) {
	case 0x06 ... 0x07:	/* blezalc, bgezalc, bgtzalc, bltzalc */
		return rt && (!rs || rs == rt) ? RA : NONE;
	case 0x08:		/* beqzalc, bnezalc */
	case 0x18:
		return rt && !rs ? RA : NONE;
	case 0x1d:		/* daui */
		return rt;
	case 0x3a:		/* balc */
		return RA;
	case 0x3b:		/* PC-relative loads */
		return rs;
	case 0x3e:		/* jialc */
		return rs ? NONE : RA;
	default:
		return -1;
	}
}

static unsigned int written_reg(u32 insn, bool is_r6)
{
	if (is_r6 && release6(insn) >= 0)
		return release6(insn);

	switch (insn >> 26) {
	case 0x00:
		return special(insn);
	case 0x01:		/* bltzal, bgezal; dahi, dati */
		return (RT(insn) & 0x1c) == 0x10 ? RA :
		       RT(insn) == 0x06 || RT(insn) == 0x1e ? RS(insn) : NONE;
	case 0x03:		/* jal, jalx */
	case 0x1d:
		return RA;
	case 0x08 ... 0x0f:	/* immediates */
	case 0x18 ... 0x1b:
	case 0x20 ... 0x27:	/* loads, ll and sc */
	case 0x30:
	case 0x34:
	case 0x37 ... 0x38:
	case 0x3c:
		return RT(insn);
	case 0x10 ... 0x12:
		return coprocessor(insn);
	case 0x1c:
		return RD(insn);
	case 0x1e:		/* MSA: cfcmsa, copy_s, copy_u */
		return FUNC(insn) == 0x19 && (insn >> 22 & 15) - 1 < 3 ? insn >> 6 & 31 : NONE;
	case 0x1f:
		return special3(insn);
	default:
		return NONE;
	}
}

/* Release 6's compact branches are left out: assemblers do not choose them. */
static struct effect branch(u32 insn, bool is_r6)
{
	struct effect effect = { .displacement = ((s16)insn + 1) * INSN_SIZE };

	switch (insn >> 26) {
	case 0x00:		/* jr, which is jalr to $0 in Release 6 */
		effect.leaves = (FUNC(insn) == 0x08 || FUNC(insn) == 0x09) && !RD(insn);
		break;
	case 0x01:		/* bltz, bgez */
		effect.branches = RT(insn) <= 3;
		break;
	case 0x02:		/* j */
		effect = (struct effect){ .branches = true, .absolute = true, .leaves = true };
		effect.displacement = (insn & GENMASK(25, 0)) * INSN_SIZE;
		break;
	case 0x04 ... 0x05:	/* beq, bne */
		effect.branches = true;
		effect.leaves = insn >> 26 == 0x04 && RS(insn) == RT(insn);
		break;
	case 0x06 ... 0x07:	/* blez, bgtz */
		effect.branches = !RT(insn);
		break;
	case 0x11:		/* bc1f, bc1t */
		effect.branches = RS(insn) == 8;
		break;
	case 0x14 ... 0x17:	/* the "likely" forms of 4 to 7 */
		effect.branches = !is_r6;
	}
	return effect;
}

static struct effect decode(u32 insn, unsigned int elf_flags)
{
	unsigned int arch = elf_flags & EF_MIPS_ARCH;
	bool addiu = insn >> 26 == 0x09 || insn >> 26 == 0x19;
	bool move = !(insn >> 26) && !RT(insn) &&
		    (FUNC(insn) == 0x21 || FUNC(insn) == 0x25 || FUNC(insn) == 0x2d);
	bool from_sp = (addiu || move) && RS(insn) == SP;
	long delta = addiu ? (s16)insn : 0;
	bool is_r6 = arch == ARCH_32R6 || arch == ARCH_64R6;

	switch (written_reg(insn, is_r6)) {
	case SP:
		return (struct effect){ BIT(UNWIND_REG_SP), from_sp, delta };
	case FP:
		return (struct effect){ BIT(UNWIND_REG_FP), from_sp, delta };
	case RA:
		return (struct effect){ BIT(UNWIND_REG_LR) };
	default:
		return branch(insn, is_r6);
	}
}

const struct isa isa_mips = {
	.elf_machine = EM_MIPS,
	.columns = { 66, SP, FP, RA },
	.has_delay_slots = true,
	.decode = decode,
};
