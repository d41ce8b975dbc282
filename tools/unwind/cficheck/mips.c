// SPDX-License-Identifier: GPL-2.0
/*
 * Which registers a MIPS instruction writes, where it stores, and where
 * it leads.
 *
 * Only what is in the tables is understood. They are exact but for the arithmetic of
 * the FPU, MSA and DSP, which is listed by opcode. An instruction that a CPU lacks
 * raises an exception, so one table serves for every CPU. The others hold the
 * opcodes to which some CPUs give a meaning of their own.
 *
 * On the R3000 and R4000, the opcode of mftr is a branch. Neither is supported.
 */
#include "encoding.h"

#define INSN_SIZE	4

#define ARCH_32R6	0x90000000
#define ARCH_64R6	0xa0000000

/* In the ELF header's flags: the CPU that the code is for. */
#define MACH(flags)		bits(flags, 23, 16)
#define MACH_OCTEON		0x8b
#define MACH_OCTEON2		0x8d
#define MACH_OCTEON3		0x8e
#define MACH_LOONGSON_2E	0xa0
#define MACH_GS464		0xa2
#define MACH_GS264E		0xa4

/* Not every <elf.h> has the relocations of Release 6. */
#define RELOC_PC21_S2	60
#define RELOC_PCLO16	65

#define OPCODE(word)	((word) >> 26)
#define RS(word)	((word) >> 21 & 31)
#define RT(word)	((word) >> 16 & 31)
#define RD(word)	((word) >> 11 & 31)
#define FUNC(word)	((word) & 63)

#define AT		1
#define SP		29
#define FP		30
#define RA		31

#define PRESERVED	(GENMASK(23, 16) | GENMASK(FP, 28))

static u8 reg(unsigned int number)
{
	return number ?: ZERO;
}

/* Arithmetic and loads. These are followed only if they are as wide as a pointer. */

static void add_immediate(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op) {
		OP_ADD, reg(RT(word)), reg(RS(word)), .offset = (s16)word,
	});
}

/* These two make the size of a large frame. */
static void load_upper(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op){ OP_ADD, reg(RT(word)), ZERO, .offset = (s32)(word << 16) });
}

static void or_immediate(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op){ OP_OR, reg(RT(word)), reg(RS(word)), .offset = (u16)word });
}

static void shift_to_upper_half(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op){ OP_UPPER_HALF, reg(RD(word)), reg(RT(word)) });
}

static void move(u32 word, struct insn *insn)
{
	if (!RS(word) || !RT(word))
		insn_add_op(insn, (struct op){ OP_ADD, reg(RD(word)), reg(RS(word) | RT(word)) });
}

static void add_or_subtract(u32 word, struct insn *insn)
{
	bool subtract = word & BIT(1);

	if (!RT(word) || (!RS(word) && !subtract))
		move(word, insn);
	else
		insn_add_op(insn, (struct op) {
			OP_ADD_REG, reg(RD(word)), reg(RS(word)), reg(RT(word)),
			.scale = subtract ? -1 : 1,
		});
}

/* Before Release 6, two fields name the result, and they must agree. */
static void count_bits(u32 word, struct insn *insn)
{
	if (RT(word) != RD(word))
		not_understood(word, insn);
}

static void load(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op) {
		OP_LOAD, reg(RT(word)), reg(RS(word)), .offset = (s16)word,
	});
}

/* Stores */

static struct op *overwrites(struct insn *insn, u32 word, int offset, int size)
{
	insn_add_op(insn, (struct op) {
		OP_STORE, ZERO, reg(RS(word)), .offset = offset, .size = size,
	});
	return &insn->ops[insn->nr_ops - 1];
}

static void store(u32 word, struct insn *insn)
{
	switch (OPCODE(word)) {
	case 0x28 ... 0x29:	/* sb, sh */
		overwrites(insn, word, (s16)word, OPCODE(word) & 1 ? 2 : 1);
		break;
	case 0x2b:		/* sw, sd */
	case 0x3f:
		overwrites(insn, word, (s16)word, OPCODE(word) & 4 ? 8 : 4)->reg = reg(RT(word));
		break;
	case 0x2a:		/* swl, swr */
	case 0x2e:
		overwrites(insn, word, (s16)word, 4)->aligned = true;
		break;
	case 0x2c ... 0x2d:	/* sdl, sdr */
		overwrites(insn, word, (s16)word, 8)->aligned = true;
		break;
	default:		/* sc, swc1; scd, sdc1 */
		overwrites(insn, word, (s16)word, OPCODE(word) & 4 ? 8 : 4);
	}
}

/* Those of EVA, and sc and scd in Release 6. */
static void store_special3(u32 word, struct insn *insn)
{
	u32 func = FUNC(word);
	int size = func == 0x1c ? 1 : func == 0x1d ? 2 : func == 0x27 ? 8 : 4;

	overwrites(insn, word, signed_bits(word, 15, 7), size)->aligned =
		func == 0x21 || func == 0x22;
}

static void store_msa(u32 word, struct insn *insn)
{
	overwrites(insn, word, signed_bits(word, 25, 16) * (1 << bits(word, 1, 0)), 16)->base =
		reg(RD(word));
}

static void store_fpu_indexed(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op) {
		OP_STORE_INDEX, ZERO, reg(RS(word)), reg(RT(word)), .aligned = FUNC(word) == 0x0d,
		.scale = 1, .size = word & 1 ? 8 : 4,
	});
}

static void store_loongson_pair(u32 word, struct insn *insn)
{
	overwrites(insn, word, signed_bits(word, 14, 6) * 16, 16);
}

static void store_loongson_indexed(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op) {
		OP_STORE_INDEX, ZERO, reg(RS(word)), reg(RD(word)),
		.offset = signed_bits(word, 10, 3), .scale = 1, .size = 1 << bits(word, 1, 0),
	});
}

/* Octeon's atomic operations, which have no offset. */
static void store_octeon(u32 word, struct insn *insn)
{
	overwrites(insn, word, 0, word & (FUNC(word) == 0x1f ? BIT(6) : BIT(0)) ? 8 : 4);
}

/* Branches and exceptions */

/* The offset is in the low @width bits of the word. */
static void branches(struct insn *insn, u32 word, int width, bool conditional, bool links)
{
	insn->flow = links ? FLOW_CALL : FLOW_JUMP;
	insn->writes = links ? BIT(RA) : 0;
	insn->direct = true;
	insn->displacement = signed_bits(word, width - 1, 0) * INSN_SIZE;
	insn->conditional = conditional;
}

static void jump(u32 word, struct insn *insn)
{
	branches(insn, word, 26, false, OPCODE(word) & 1);
	insn->has_slot = true;
	insn->absolute = true;
	insn->displacement = bits(word, 25, 0) * INSN_SIZE;
}

static void jump_to_register(u32 word, struct insn *insn)
{
	insn->flow = RD(word) ? FLOW_CALL : FLOW_INDIRECT;
	insn->reg = reg(RS(word));
	insn->has_slot = true;
}

static void branch(u32 word, struct insn *insn)
{
	branches(insn, word, 16, true, false);
	insn->has_slot = true;
}

static void branch_on_comparison(u32 word, struct insn *insn)
{
	branch(word, insn);
	insn->conditional = OPCODE(word) != 0x04 || RS(word) != RT(word);
	insn->likely = OPCODE(word) >= 0x14;
}

static void branch_on_sign(u32 word, struct insn *insn)
{
	branches(insn, word, 16, RS(word) || !(RT(word) & 1), RT(word) & 0x10);
	insn->has_slot = true;
	insn->likely = RT(word) & 2;
}

static void branch_on_coprocessor(u32 word, struct insn *insn)
{
	branch(word, insn);
	insn->likely = RT(word) & 2;
}

/* Each opcode holds several comparisons, which the order of the registers tells apart. */
static void compact_branch(u32 word, struct insn *insn)
{
	u32 opcode = OPCODE(word), rs = RS(word), rt = RT(word);
	bool links = opcode == 0x08 || opcode == 0x18 ? rt && !rs :
		     opcode <= 0x07 && (!rs || rs == rt);

	branches(insn, word, 16, true, links);
}

static void compact_branch_on_zero(u32 word, struct insn *insn)
{
	branches(insn, word, 21, true, false);
}

static void compact_jump(u32 word, struct insn *insn)
{
	branches(insn, word, 26, false, OPCODE(word) & 8);
}

static void compact_jump_to_register(u32 word, struct insn *insn)
{
	insn->flow = OPCODE(word) & 8 ? FLOW_CALL : FLOW_INDIRECT;
	insn->writes = insn->flow == FLOW_CALL ? BIT(RA) : 0;
	insn->reg = (s16)word ? ZERO : reg(RT(word));
}

static void trap(u32 word, struct insn *insn)
{
	insn->flow = FLOW_TRAP;
}

static void trap_if_equal(u32 word, struct insn *insn)
{
	if (RS(word) == RT(word))
		trap(word, insn);
}

static void stop(u32 word, struct insn *insn)
{
	insn->flow = FLOW_STOP;
}

static void call_system(u32 word, struct insn *insn)
{
	insn->writes = GENMASK(FP, AT) & ~PRESERVED;
}

static const struct encoding pointers32[] = {
	{ "001001 rrrrr wwwww ................", add_immediate },	/* addiu */
	{ "000000 rrrrr rrrrr wwwww 00000 1000.1", add_or_subtract },	/* addu, subu */
	{ "100011 ..... wwwww ................", load },		/* lw */
};

static const struct encoding pointers64[] = {
	{ "011001 rrrrr wwwww ................", add_immediate },	/* daddiu */
	{ "000000 rrrrr rrrrr wwwww 00000 1011.1", add_or_subtract },	/* daddu, dsubu */
	{ "000000 00000 rrrrr wwwww 00000 111100", shift_to_upper_half }, /* dsll32 by 0 */
	{ "110111 ..... wwwww ................", load },		/* ld */
};

static const struct encoding release6[] = {
	{ "000000 rrrrr rrrrr wwwww 0001. 011..." },			/* mul, div, mod */
	{ "000000 ..... 00000 wwwww 00001 0100.." },			/* clz, clo */
	{ "000000 rrrrr ..... wwwww 00000 1101.1" },			/* seleqz, selnez */
	{ "000000 .................... 001110" },			/* sdbbp */
	{ "000001 mmmmm 00110 ................" },			/* dahi */
	{ "000001 mmmmm 11110 ................" },			/* dati */
	{ "000001 00000 10111 ................", trap },		/* sigrie */
	{ "001111 rrrrr wwwww ................" },			/* aui */
	{ "011101 00000 ..... ................", not_understood },
	{ "011101 rrrrr wwwww ................" },			/* daui */
	{ "111011 wwwww 1110. ................", not_understood },
	{ "111011 wwwww ..... ................" },			/* addiupc, lwpc */
	{ "0.011. ..... 00000 ................", branch_on_comparison },
	{ "0.011. ..... ..... ................", compact_branch },
	{ "0.1000 ..... ..... ................", compact_branch },
	{ "11.010 ..........................", compact_jump },		/* bc, balc */
	{ "11.110 00000 ..... ................", compact_jump_to_register },
	{ "11.110 ..... ..... ................", compact_branch_on_zero },
	{ "010001 01.01 ..... ................", branch },		/* bc1eqz */
	{ "010010 01.01 ..... ................", branch },		/* bc2eqz */
	{ "011111 00000 rrrrr wwwww 00000 100.00" },			/* bitswap */
	{ "011111 rrrrr rrrrr wwwww 010.. 100000" },			/* align */
	{ "011111 rrrrr rrrrr wwwww 01... 100100" },			/* dalign */
	{ "011111 ..... ..... ......... 0 1.0101" },			/* cache, pref */
	{ "011111 ..... wwwww ......... 0 11011." },			/* ll, lld */
	{ "011111 ..... wwwww ......... 0 10011.", store_special3 },	/* sc, scd */
};

static const struct encoding loongson[] = {
	{ "011100 rrrrr rrrrr wwwww 00000 010..." },			/* gsmult, gsdiv */
	{ "011100 rrrrr rrrrr wwwww 00000 0111.." },			/* gsmod */
	{ "110010 ..... wwwww 0 ......... 1 wwwww" },			/* gslq */
	{ "110010 ..... ..... 1 ......... 1 ....." },			/* gslqc1 */
	{ "111010 ..... ..... . ......... 1 .....", store_loongson_pair },
	{ "110110 ..... wwwww ..... ........ 0.." },			/* gslbx */
	{ "110110 ..... ..... ..... ........ 11." },			/* gslwxc1 */
	{ "111110 ..... ..... ..... ........ 0..", store_loongson_indexed },
	{ "111110 ..... ..... ..... ........ 11.", store_loongson_indexed },
};

static const struct encoding loongson_2e[] = {
	{ "010001 01.11 ..... ................", not_understood },	/* vectors, not MSA */
	{ "010001 11... ..... ................", not_understood },
	{ "011111 rrrrr rrrrr wwwww 00000 011..." },			/* mult.g, div.g */
	{ "011111 rrrrr rrrrr wwwww 00000 100.1." },			/* mod.g */
};

static const struct encoding octeon[] = {
	{ "11..10 ..... ..... ................", branch },		/* bbit0, bbit1 */
	{ "011100 rrrrr rrrrr wwwww 00000 000011" },			/* dmul */
	{ "011100 rrrrr rrrrr wwwww 00000 101000" },			/* baddu */
	{ "011100 ..... ..... wwwww 00000 10101." },			/* seq, sne */
	{ "011100 ..... 00000 wwwww 00000 10110." },			/* pop, dpop */
	{ "011100 ..... wwwww .......... 10111." },			/* seqi, snei */
	{ "011100 rrrrr wwwww ..... ..... 11.01." },			/* cins, exts */
	{ "011100 ..... ..... 00000 00000 0010.." },			/* mtm0, mtp0 */
	{ "011100 ..... ..... 00000 00000 00110." },			/* mtm1, mtm2 */
	{ "011100 rrrrr rrrrr wwwww 00000 001111" },			/* vmulu */
	{ "011100 rrrrr rrrrr wwwww 00000 01000." },			/* vmm0, v3mulu */
	{ "011100 ..... ..... 00000 00000 01100.", store_octeon },	/* saa, saad */
	{ "011100 ..... 00000 wwwww 0..1. 011111", store_octeon },	/* lai, lad, las, lac */
	{ "011100 ..... ..... wwwww 10.1. 011111", store_octeon },	/* laa, law */
	{ "011111 ..... ..... wwwww 01000 001010" },			/* ldx */
	{ "011111 ..... ..... wwwww 10.00 001010" },			/* lwux, lhux */
	{ "011111 ..... ..... wwwww 10110 001010" },			/* lbx */
	{ "010010 00001 wwwww ................" },			/* dmfc2 */
	{ "010010 00101 ..... ................" },			/* dmtc2 */
};

static const struct encoding common[] = {
	/* Arithmetic */
	{ "000000 00000 rrrrr wwwww ..... 000000" },			/* sll, nop, ehb */
	{ "000000 0000. rrrrr wwwww ..... 000010" },			/* srl, rotr */
	{ "000000 00000 rrrrr wwwww ..... 000011" },			/* sra */
	{ "000000 00000 rrrrr wwwww ..... 111.00" },			/* dsll */
	{ "000000 0000. rrrrr wwwww ..... 111.10" },			/* dsrl, drotr */
	{ "000000 00000 rrrrr wwwww ..... 111.11" },			/* dsra */
	{ "000000 ..... rrrrr wwwww 00000 0.0100" },			/* sllv */
	{ "000000 ..... rrrrr wwwww 0000. 0.0110" },			/* srlv, rotrv */
	{ "000000 ..... rrrrr wwwww 00000 0.0111" },			/* srav */
	{ "000000 rrrrr rrrrr wwwww 000.. 0.0101" },			/* lsa */
	{ "000000 rrrrr ...0. mmmmm 00000 000001" },			/* movf, movt */
	{ "000000 rrrrr ..... mmmmm 00000 00101." },			/* movz, movn */
	{ "000000 000.. 00000 wwwww 00000 0100.0" },			/* mfhi, mflo */
	{ "000000 ..... 00000 000.. 00000 0100.1" },			/* mthi, mtlo */
	{ "000000 ..... ..... 000.. 00000 01100." },			/* mult */
	{ "000000 ..... ..... 00000 00000 011..." },			/* div, dmult */
	{ "000000 rrrrr rrrrr wwwww 00000 100101", move },		/* or */
	{ "000000 rrrrr rrrrr wwwww 00000 100..." },			/* add, and */
	{ "000000 ..... ..... wwwww 00000 10101." },			/* slt */
	{ "000000 rrrrr rrrrr wwwww 00000 1011.." },			/* dadd */
	{ "00100. rrrrr wwwww ................" },			/* addi */
	{ "00101. ..... wwwww ................" },			/* slti */
	{ "001101 rrrrr wwwww ................", or_immediate },	/* ori */
	{ "0011.0 rrrrr wwwww ................" },			/* andi, xori */
	{ "001111 00000 wwwww ................", load_upper },		/* lui */
	{ "01100. rrrrr wwwww ................" },			/* daddi */
	{ "011100 ..... ..... 000.. 00000 000.0." },			/* madd, msub */
	{ "011100 rrrrr rrrrr wwwww 00000 000010" },			/* mul */
	{ "011100 ..... ..... wwwww 00000 100.0.", count_bits },	/* clz, clo */
	{ "011111 rrrrr wwwww ..... ..... 0000.." },			/* ext */
	{ "011111 rrrrr mmmmm ..... ..... 0001.." },			/* ins */
	{ "011111 00000 rrrrr wwwww 00010 100.00" },			/* wsbh, dsbh */
	{ "011111 00000 rrrrr wwwww 1.000 100000" },			/* seb, seh */
	{ "011111 00000 rrrrr wwwww 00101 100100" },			/* dshd */
	{ "011111 ..... wwwww 00000 00... 001111" },			/* crc32 */

	/* Branches and exceptions */
	{ "000000 ..... 00000 00000 .0000 001000", jump_to_register },
	{ "000000 ..... 00000 wwwww .0000 001001", jump_to_register },
	{ "000001 ..... .00.. ................", branch_on_sign },
	{ "00001. ..........................", jump },
	{ "0.010. ..... ..... ................", branch_on_comparison },
	{ "0.011. ..... 00000 ................", branch_on_comparison },
	{ "000000 .................... 001100", call_system },
	{ "000000 0000001100 0000000000 001101", stop },		/* BUG() */
	{ "000000 .................... 001101", trap },			/* break */
	{ "000000 .................... 110100", trap_if_equal },
	{ "000000 .................... 1100.." },			/* tge, tlt */
	{ "000000 .................... 110110" },			/* tne */
	{ "000001 ..... 010.. ................" },			/* tgei, tlti */
	{ "000001 ..... 011.0 ................" },			/* teqi, tnei */
	{ "011100 .................... 111111" },			/* sdbbp */

	/* Memory */
	{ "100.10 ..... mmmmm ................" },			/* lwl, lwr */
	{ "01101. ..... mmmmm ................" },			/* ldl, ldr */
	{ "100... ..... wwwww ................" },			/* lb, lw */
	{ "110.00 ..... wwwww ................" },			/* ll, lld */
	{ "110111 ..... wwwww ................" },			/* ld */
	{ "101111 ..... ..... ................" },			/* cache */
	{ "110011 ..... ..... ................" },			/* pref */
	{ "101... ..... ..... ................", store },
	{ "111111 ..... ..... ................", store },		/* sd */
	{ "111.00 ..... wwwww ................", store },		/* sc, scd */
	{ "000000 00000 00000 00000 ..... 001111" },			/* sync */
	{ "000001 ..... 11111 ................" },			/* synci */
	{ "011111 ..... 00000 00000 00000 111101" },			/* ginvi */
	{ "011111 ..... 00000 00000 0..10 111101" },			/* ginvt */

	/* EVA */
	{ "011111 ..... mmmmm ......... 0 011001" },			/* lwle */
	{ "011111 ..... mmmmm ......... 0 011010" },			/* lwre */
	{ "011111 ..... wwwww ......... 0 10100." },			/* lbue, lhue */
	{ "011111 ..... wwwww ......... 0 1011.." },			/* lbe, lle, lwe */
	{ "011111 ..... ..... ......... 0 011011" },			/* cachee */
	{ "011111 ..... ..... ......... 0 100011" },			/* prefe */
	{ "011111 ..... wwwww ......... 0 011110", store_special3 },	/* sce */
	{ "011111 ..... ..... ......... 0 0111..", store_special3 },	/* sbe, she, swe */
	{ "011111 ..... ..... ......... 0 100001", store_special3 },	/* swle */
	{ "011111 ..... ..... ......... 0 100010", store_special3 },	/* swre */

	/* Coprocessor 0, with MT and VZ. The previous shadow set may be the current one. */
	{ "010000 0000. wwwww ..... 00000 000..." },			/* mfc0, dmfc0 */
	{ "010000 0010. ..... ..... 00000 000..." },			/* mtc0, dmtc0 */
	{ "010000 00010 wwwww ..... 00000 000..." },			/* mfhc0 */
	{ "010000 00110 ..... ..... 00000 000..." },			/* mthc0 */
	{ "010000 00011 wwwww ..... 00.00 000..." },			/* mfgc0, dmfgc0 */
	{ "010000 00011 ..... ..... 01.00 000..." },			/* mtgc0, dmtgc0 */
	{ "010000 00011 wwwww ..... 10000 000..." },			/* mfhgc0 */
	{ "010000 00011 ..... ..... 11000 000..." },			/* mthgc0 */
	{ "010000 01000 ..... wwwww 00000 ..0..." },			/* mftr */
	{ "010000 01100 ..... ..... 00000 ..0..." },			/* mttr */
	{ "010000 01.10 rrrrr wwwww 00000 000000" },			/* rdpgpr, wrpgpr */
	{ "010000 01011 wwwww 01100 00000 .00000" },			/* di, ei */
	{ "010000 01011 wwwww 00000 00000 .00001" },			/* dvpe, evpe */
	{ "010000 01011 wwwww 00001 01111 .00001" },			/* dmt, emt */
	{ "010000 01011 wwwww 00000 00000 .00100" },			/* dvp, evp */
	{ "010000 10000 00000 00000 00000 000000", not_understood },
	{ "010000 10000 00000 00000 00000 00.0.." },			/* tlbr, tlbwi, tlbp */
	{ "010000 10000 00000 00000 00000 00.1.0" },			/* tlbinvf, tlbwr */
	{ "010000 10000 00000 00000 00000 010000" },			/* tlbgp */
	{ "010000 10000 00000 00000 0000. 011000", stop },		/* eret, eretnc */
	{ "010000 10000 00000 00000 00000 011111", stop },		/* deret */
	{ "010000 1.... ..... ..... ..... 100000" },			/* wait */
	{ "010000 10000 ..... ..... 00000 101000", call_system },	/* hypcall */
	{ "011111 ..... 00000 wwwww 00000 001001" },			/* yield */
	{ "011111 00000 wwwww ..... 00... 111011" },			/* rdhwr */

	/* The FPU, and moves to and from coprocessor 2 */
	{ "010001 000.. wwwww ..... 00000 000000" },			/* mfc1, cfc1 */
	{ "010001 001.. ..... ..... 00000 000000" },			/* mtc1, ctc1 */
	{ "010001 01000 ..... ................", branch_on_coprocessor },
	{ "010001 10.0. ..... ................" },			/* arithmetic */
	{ "010001 10110 ..... ................" },
	{ "010011 ..... ..... ..... ..... 1....." },			/* madd.s */
	{ "010011 ..... ..... 00000 ..... 00000." },			/* lwxc1, ldxc1 */
	{ "010011 ..... ..... 00000 ..... 000101" },			/* luxc1 */
	{ "010011 ..... ..... ..... 00000 001111" },			/* prefx */
	{ "010011 ..... ..... ..... 00000 00100.", store_fpu_indexed },
	{ "010011 ..... ..... ..... 00000 001101", store_fpu_indexed },
	{ "110.01 ..... ..... ................" },			/* lwc1, ldc1 */
	{ "111.01 ..... ..... ................", store },
	{ "010010 000.. wwwww ..... 00000 000000" },			/* mfc2, cfc2 */
	{ "010010 001.. ..... ..... 00000 000000" },			/* mtc2, ctc2 */
	{ "010010 01000 ..... ................", branch_on_coprocessor },

	/* MSA */
	{ "010001 01.11 ..... ................", branch },		/* bz.v */
	{ "010001 11... ..... ................", branch },		/* bz.b */
	{ "011110 0001 111110 ..... wwwww 011001" },			/* cfcmsa */
	{ "011110 0010 111110 ..... ..... 011001" },			/* move.v */
	{ "011110 001. ...... ..... wwwww 011001" },			/* copy_s, copy_u */
	{ "011110 0.0. ...... ..... ..... 011001" },			/* ctcmsa, insert */
	{ "011110 .... ...... ..... ..... 011001", not_understood },
	{ "011110 .... ...... ..... ..... 0....." },			/* arithmetic */
	{ "011110 .... ...... ..... ..... 1000.." },			/* ld */
	{ "011110 .... ...... ..... ..... 1001..", store_msa },

	/* DSP */
	{ "000001 00000 11100 ................", branch },		/* bposge32 */
	{ "011111 ..... ..... wwwww 00.00 001010" },			/* lwx, lhx */
	{ "011111 ..... ..... wwwww 00110 001010" },			/* lbux */
	{ "011111 rrrrr mmmmm 00000 00000 001100" },			/* insv */
	{ "011111 rrrrr mmmmm ..... 1111. 010001" },			/* precr_sra.ph.w */
	{ "011111 rrrrr rrrrr wwwww ..... 0100.." },			/* arithmetic */
	{ "011111 rrrrr rrrrr wwwww ..... 011000" },
	{ "011111 ..... ..... 000.. ..... 110000" },			/* dpa.w.ph */
	{ "011111 rrrrr mmmmm ..... ..... 110001" },			/* append */
	{ "011111 ..... wwwww 000.. 0.... 111000" },			/* extr.w, extp */
	{ "011111 ..... ..... wwwww 10010 111000" },			/* rddsp */
	{ "011111 ..... ..... ..... 10011 111000" },			/* wrdsp */
	{ "011111 ..... ..... 000.. 11... 111000" },			/* shilo, mthlip */

	/* SmartMIPS */
	{ "011100 ..... ..... wwwww 00010 001000" },			/* lwxs */
	{ "000000 00000 00000 wwwww 00001 010010" },			/* mflhxu */
	{ "000000 ..... 00000 00000 00001 010011" },			/* mtlhx */

	/* BMIPS has 16 selects of register 22, and no flag in the ELF header. */
	{ "010000 00000 wwwww 10110 00000 001..." },			/* mfc0 */
	{ "010000 00100 ..... 10110 00000 001..." },			/* mtc0 */

	/* Loongson's control registers, which any build may probe for */
	{ "110010 ..... 0.... wwwww 00100 011000" },			/* cpucfg, rdcsr */
};

static DEFINE_ENCODINGS(pointers32_encodings, pointers32, 0);
static DEFINE_ENCODINGS(pointers64_encodings, pointers64, 0);
static DEFINE_ENCODINGS(release6_encodings, release6, 0);
static DEFINE_ENCODINGS(loongson_encodings, loongson, 0);
static DEFINE_ENCODINGS(loongson_2e_encodings, loongson_2e, 0);
static DEFINE_ENCODINGS(octeon_encodings, octeon, 0);
static DEFINE_ENCODINGS(common_encodings, common, 0);

static bool is_release6(const struct image *image)
{
	unsigned int arch = image->flags & EF_MIPS_ARCH;

	return arch == ARCH_32R6 || arch == ARCH_64R6;
}

/* The opcodes that the CPU of @image gives a meaning of its own, or NULL. */
static struct encodings *own_encodings(const struct image *image)
{
	switch (MACH(image->flags)) {
	case MACH_OCTEON:
	case MACH_OCTEON2 ... MACH_OCTEON3:
		return &octeon_encodings;
	case MACH_LOONGSON_2E:
		return &loongson_2e_encodings;
	case MACH_GS464 ... MACH_GS264E:
		return &loongson_encodings;
	default:
		return is_release6(image) ? &release6_encodings : NULL;
	}
}

static void decode(const struct image *image, u32 word, struct insn *insn)
{
	struct encodings *own = own_encodings(image);

	if (decode_by_table(image->word_size == 8 ? &pointers64_encodings : &pointers32_encodings,
			    word, insn))
		return;
	if (own && decode_by_table(own, word, insn))
		return;
	if (!decode_by_table(&common_encodings, word, insn))
		not_understood(word, insn);
}

static bool relocates_operand(unsigned int type)
{
	switch (type) {
	case R_MIPS_NONE:
	case R_MIPS_26 ... R_MIPS_CALL16:
	case R_MIPS_HIGHER ... R_MIPS_HIGHEST:
	case R_MIPS_JALR:
	case RELOC_PC21_S2 ... RELOC_PCLO16:
		return true;
	default:
		return false;
	}
}

/* J, B or Release 6's BC. */
static bool is_plain_jump(const struct image *image, u32 word, bool is_relocated)
{
	return word >> 26 == 0x02 || word >> 16 == 0x1000 ||
	       (word >> 26 == 0x32 && is_release6(image));
}

const struct isa isa_mips = {
	.elf_machine = EM_MIPS,
	.unit = INSN_SIZE,
	.columns = { 66, SP, FP, RA },
	.preserved = PRESERVED,
	.tracer_link = AT,
	.arguments = GENMASK(11, 4),
	.shadow_stack = ZERO,
	.branch_bias = INSN_SIZE,
	.relocates_operand = relocates_operand,
	.is_plain_jump = is_plain_jump,
	.decode = decode,
};
