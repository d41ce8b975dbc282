// SPDX-License-Identifier: GPL-2.0
/* Which A64 instructions write SP, x29 or x30. In doubt, one does. */
#include "cficheck.h"

static u32 bits(u32 insn, int high, int low)
{
	return (insn & GENMASK(high, low)) >> low;
}

static long signed_bits(u32 insn, int high, int low)
{
	return (s32)(insn << (31 - high)) >> (31 - high + low);
}

/* A field in which 31 is the zero register. */
static unsigned int reg(u32 insn, int low)
{
	switch (bits(insn, low + 4, low)) {
	case 29:
		return BIT(UNWIND_REG_FP);
	case 30:
		return BIT(UNWIND_REG_LR);
	default:
		return 0;
	}
}

static unsigned int reg_or_sp(u32 insn, int low)
{
	return bits(insn, low + 4, low) == 31 ? BIT(UNWIND_REG_SP) : reg(insn, low);
}

#define RD	0	/* and Rt */
#define RN	5
#define RT2	10
#define RS	16

static struct effect writes(unsigned int regs)
{
	return (struct effect){ .writes = regs };
}

static struct effect writes_back(u32 insn, unsigned int regs, long delta)
{
	return (struct effect){ regs | reg_or_sp(insn, RN), bits(insn, 9, 5) == 31, delta };
}

static struct effect data_immediate(u32 insn)
{
	long delta = bits(insn, 21, 10) << (insn & BIT(22) ? 12 : 0);

	switch (bits(insn, 25, 23)) {
	case 2:		/* add, sub */
		if (insn & BIT(29))
			break;
		return (struct effect){ reg_or_sp(insn, RD), bits(insn, 9, 5) == 31,
					insn & BIT(30) ? -delta : delta };
	case 3:		/* addg, subg */
		return writes(reg_or_sp(insn, RD));
	case 4:		/* logical, except ands */
		if (bits(insn, 30, 29) != 3)
			return writes(reg_or_sp(insn, RD));
	}
	return writes(reg(insn, RD));
}

static struct effect data_register(u32 insn)
{
	bool extended_add = (insn & 0x3f200000) == 0x0b200000;
	bool irg = (insn & 0xffe0fc00) == 0x9ac01000;

	return writes(extended_add || irg ? reg_or_sp(insn, RD) : reg(insn, RD));
}

static struct effect branches(long words, bool always)
{
	return (struct effect) {
		.branches = true, .displacement = words * INSN_SIZE, .leaves = always,
	};
}

/* Signing and authenticating x30 are hints, and the unwinder strips it anyway. */
static struct effect branch_or_system(u32 insn)
{
	if ((insn & 0xfc000000) == 0x94000000 || (insn & 0xfee00000) == 0xd6200000)
		return writes(BIT(UNWIND_REG_LR));	/* bl, blr */
	if ((insn & 0xfe000000) == 0xd6000000 || (insn & 0xffe0001f) == 0xd4200000)
		return (struct effect){ .leaves = true };	/* br, ret, brk */
	if ((insn & 0xfc000000) == 0x14000000)
		return branches(signed_bits(insn, 25, 0), true);	/* b */
	if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7e000000) == 0x34000000)
		return branches(signed_bits(insn, 23, 5), false);	/* b.cond, cbz */
	if ((insn & 0x7e000000) == 0x36000000)
		return branches(signed_bits(insn, 18, 5), false);	/* tbz */
	if ((insn & 0xffa00000) == 0xd5200000)
		return writes(reg(insn, RD));		/* mrs, sysl */
	return writes(0);
}

static struct effect load_store_pair(u32 insn, bool vector)
{
	u32 opc = bits(insn, 31, 30);
	bool load = insn & BIT(22);
	unsigned int regs = load && !vector ? reg(insn, RD) | reg(insn, RT2) : 0;
	long size = vector ? 4 << opc : opc == 2 ? 8 : opc == 1 && !load ? 16 : 4;

	if (insn & BIT(23))
		return writes_back(insn, regs, signed_bits(insn, 21, 15) * size);
	return writes(regs);
}

static struct effect load_store_single(u32 insn, bool vector)
{
	bool prefetch = bits(insn, 31, 30) == 3 && bits(insn, 23, 22) == 2;
	unsigned int regs = !vector && bits(insn, 23, 22) && !prefetch ? reg(insn, RD) : 0;

	if (insn & BIT(24))
		return writes(regs);
	if (!(insn & BIT(21)))
		return insn & BIT(10) ? writes_back(insn, regs, signed_bits(insn, 20, 12)) :
					writes(regs);

	switch (bits(insn, 11, 10)) {
	case 2:		/* register offset */
		return writes(regs);
	case 3:		/* ldraa with write-back */
		return writes(reg(insn, RD) | reg_or_sp(insn, RN));
	default:	/* atomics, ldraa */
		return writes(reg(insn, RD));
	}
}

static struct effect load_store(u32 insn)
{
	bool vector = insn & BIT(26);

	switch (bits(insn, 29, 28)) {
	case 0:
		if (vector)	/* ld1 and its kin */
			return writes(insn & BIT(23) ? reg_or_sp(insn, RN) : 0);
		/* Exclusives and cas. casp writes the odd register of a pair too. */
		return writes(reg(insn, RD) | reg(insn, RT2) | reg(insn, RS) |
			      reg(insn | BIT(RS), RS));
	case 1:
		if (!(insn & BIT(24)))	/* a literal */
			return writes(vector ? 0 : reg(insn, RD));
		/* Tags, ldapur, and the memory copy and set instructions. */
		return writes(reg(insn, RD) |
			      (insn & BIT(10) ? reg_or_sp(insn, RN) : 0) |
			      ((insn & 0x200400) == 0x400 ? reg(insn, RS) : 0));
	case 2:
		return load_store_pair(insn, vector);
	default:
		return load_store_single(insn, vector);
	}
}

static struct effect simd(u32 insn)
{
	bool umov_or_smov = (insn & 0xbfe0ec00) == 0x0e002c00;
	bool converts = (insn & 0x5f20fc00) == 0x1e200000 || (insn & 0x5f200000) == 0x1e000000;
	u32 opcode = bits(insn, 18, 16);
	bool to_vector = opcode == 2 || opcode == 3 || opcode == 7;

	return writes(umov_or_smov || (converts && !to_vector) ? reg(insn, RD) : 0);
}

static struct effect sve(u32 insn)
{
	if ((insn & 0xff20f000) == 0x04205000)		/* addvl, rdvl */
		return writes(reg_or_sp(insn, RD));
	if ((insn & 0xff20e000) == 0x0420e000 ||	/* cntb, incb */
	    (insn & 0xff2ee000) == 0x0520a000 ||	/* lasta, clasta */
	    (insn & 0xff30c000) == 0x25208000)		/* cntp, incp */
		return writes(reg(insn, RD));
	return writes(0);
}

static struct effect decode(u32 insn, unsigned int elf_flags)
{
	u32 group = bits(insn, 28, 25);

	if ((group & 0xe) == 0x8)
		return data_immediate(insn);
	if ((group & 0xe) == 0xa)
		return branch_or_system(insn);
	if ((group & 0x5) == 0x4)
		return load_store(insn);
	if ((group & 0x7) == 0x5)
		return data_register(insn);
	if ((group & 0x7) == 0x7)
		return simd(insn);
	return sve(insn);
}

const struct isa isa_arm64 = {
	.elf_machine = EM_AARCH64,
	.columns = { 32, 31, 29, 30 },
	.always_little_endian = true,
	.alternative_size = 12,
	.decode = decode,
};
