// SPDX-License-Identifier: GPL-2.0
/*
 * Which registers an A64 instruction writes, where it stores, and where it leads.
 *
 * Only what is in the table at the end is understood. That is exact for the integer,
 * memory and branch instructions. Floating point, SIMD and SVE are listed by the
 * classes of the Arm ARM's index, since a whole class has the same kind of result.
 */
#include "encoding.h"

#define INSN_SIZE	4

#define RD	0	/* and Rt */
#define RN	5
#define RT2	10
#define RS	16	/* and Rm */

#define LR	30
#define SP	31

#define TAG_GRANULE	16
#define MAX_BLOCK	2048	/* of dc zva, and of the stores of many tags */

/* A field in which 31 is SP, */
static u8 reg_or_sp(u32 word, int low)
{
	return word >> low & 31;
}

/* and one in which it is the zero register. */
static u8 reg(u32 word, int low)
{
	return reg_or_sp(word, low) == 31 ? ZERO : reg_or_sp(word, low);
}

static void writes(struct insn *insn, u8 reg)
{
	insn->writes |= reg == ZERO ? 0 : BIT(reg);
}

static void adds(struct insn *insn, u8 to, u8 base, int offset)
{
	insn_add_op(insn, (struct op){ OP_ADD, to, base, .offset = offset });
}

/* Data processing */

static int sign_of_sum(u32 word)
{
	return word & BIT(30) ? -1 : 1;
}

/* A sum that sets the flags cannot go to SP. */
static u8 destination_of_sum(u32 word)
{
	return word & BIT(29) ? reg(word, RD) : reg_or_sp(word, RD);
}

static void add_immediate(u32 word, struct insn *insn)
{
	int value = bits(word, 21, 10) << (word & BIT(22) ? 12 : 0);

	adds(insn, destination_of_sum(word), reg_or_sp(word, RN), sign_of_sum(word) * value);
}

static void add_with_tag(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op) {
		OP_INDEX, reg_or_sp(word, RD), reg_or_sp(word, RN), ZERO,
		.offset = sign_of_sum(word) * (int)bits(word, 21, 16) * TAG_GRANULE,
	});
}

static void add_shifted(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op) {
		OP_INDEX, reg(word, RD), reg(word, RN), reg(word, RS),
		.scale = sign_of_sum(word) * (1 << bits(word, 13, 10)),
	});
}

/* With a whole register, this is how a compiler makes a large frame. */
static void add_extended(u32 word, struct insn *insn)
{
	u32 shift = bits(word, 12, 10);

	if (shift > 4)
		not_understood(word, insn);
	else if (word & BIT(31))
		insn_add_op(insn, (struct op) {
			bits(word, 14, 13) == 3 ? OP_ADD_REG : OP_INDEX,
			destination_of_sum(word), reg_or_sp(word, RN), reg(word, RS),
			.scale = sign_of_sum(word) * (1 << shift),
		});
}

/* The immediate is a run of ones in an element, which it must not fill. */
static void logical_immediate(u32 word, struct insn *insn)
{
	u32 ones = bits(word, 15, 10), size = bits(word, 22, 22) << 6 | (~ones & 63);
	u32 full = size ? BIT(31 - __builtin_clz(size)) - 1 : 0;

	if ((ones & full) == full)
		not_understood(word, insn);
}

static void move_constant(u32 word, struct insn *insn)
{
	adds(insn, reg(word, RD), ZERO, bits(word, 20, 5));
}

static void move_register(u32 word, struct insn *insn)
{
	adds(insn, reg(word, RD), reg(word, RS), 0);
}

static void sign_register(u32 word, struct insn *insn)
{
	insn_add_op(insn, (struct op){ OP_SIGN, reg(word, RD), reg(word, RD) });
}

/* Branches, exceptions and system instructions */

static void branches(struct insn *insn, enum flow flow, long words, bool conditional)
{
	insn->flow = flow;
	insn->direct = true;
	insn->displacement = words * INSN_SIZE;
	insn->conditional = conditional;
}

static void jump(u32 word, struct insn *insn)
{
	branches(insn, FLOW_JUMP, signed_bits(word, 25, 0), false);
}

static void call(u32 word, struct insn *insn)
{
	branches(insn, FLOW_CALL, signed_bits(word, 25, 0), false);
	writes(insn, LR);
}

static void jump_if(u32 word, struct insn *insn)
{
	branches(insn, FLOW_JUMP, signed_bits(word, 23, 5), true);
}

static void jump_if_bit(u32 word, struct insn *insn)
{
	branches(insn, FLOW_JUMP, signed_bits(word, 18, 5), true);
}

static void jump_to_register(u32 word, struct insn *insn)
{
	insn->flow = FLOW_INDIRECT;
	insn->reg = reg(word, RN);
}

static void jump_to_lr(u32 word, struct insn *insn)
{
	insn->flow = FLOW_INDIRECT;
	insn->reg = LR;
}

static void call_register(u32 word, struct insn *insn)
{
	insn->flow = FLOW_CALL;
	insn->reg = reg(word, RN);
	writes(insn, LR);
}

static void stop(u32 word, struct insn *insn)
{
	insn->flow = FLOW_STOP;
}

static void trap(u32 word, struct insn *insn)
{
	insn->flow = FLOW_TRAP;
}

/* The SMC Calling Convention preserves the rest. */
static void call_firmware(u32 word, struct insn *insn)
{
	insn->writes = GENMASK(17, 0);
}

/* A hint that is not allocated is a nop. */
static void hint(u32 word, struct insn *insn)
{
	switch (bits(word, 11, 5)) {
	case 7:			/* xpaclri */
	case 24 ... 31:		/* paciasp and its kin */
		writes(insn, LR);
		insn_add_op(insn, (struct op){ OP_SIGN, LR, LR });
		break;
	case 8 ... 15:		/* pacia1716 and its kin */
		writes(insn, 17);
		insn->sources = BIT(17);
		break;
	case 40:		/* chkfeat */
		writes(insn, 16);
		break;
	}
}

static void select_sp(u32 word, struct insn *insn)
{
	writes(insn, SP);
}

/* Loads and stores */

/* Store something or other in @size bytes at [@base + @offset]. */
static void overwrites(struct insn *insn, u8 base, int offset, int size)
{
	insn_add_op(insn, (struct op){ OP_STORE, ZERO, base, .offset = offset, .size = size });
}

/* Move @size bytes between the register in a field and [Rn + @offset]. */
static void moves(struct insn *insn, u32 word, int field, bool load, int offset, int size)
{
	u8 data = word & BIT(26) ? ZERO : reg(word, field);

	if (load)
		writes(insn, data);
	if (!load || size == 8)
		insn_add_op(insn, (struct op) {
			load ? OP_LOAD : OP_STORE, data, reg_or_sp(word, RN),
			.offset = offset, .size = size,
		});
}

/* This comes last. If the base was loaded too, the result is unpredictable. */
static void writes_back(struct insn *insn, u32 word, int offset)
{
	u8 base = reg_or_sp(word, RN);

	if (insn->writes & BIT(base)) {
		not_understood(word, insn);
		return;
	}
	writes(insn, base);
	adds(insn, base, base, offset);
}

static void pair(u32 word, struct insn *insn)
{
	u32 opc = bits(word, 31, 30);
	bool load = word & BIT(22), vector = word & BIT(26);
	bool stgp = !vector && opc == 1 && !load;
	int size = vector ? 4 << opc : opc == 2 || stgp ? 8 : 4;
	int offset = signed_bits(word, 21, 15) * (stgp ? TAG_GRANULE : size);
	int first = bits(word, 24, 23) == 1 ? 0 : offset;

	if (load && !vector && reg(word, RD) == reg(word, RT2)) {
		not_understood(word, insn);
		return;
	}
	moves(insn, word, RD, load, first, size);
	moves(insn, word, RT2, load, first + size, size);
	if (word & BIT(23))
		writes_back(insn, word, offset);
}

static void single(u32 word, struct insn *insn)
{
	bool vector = word & BIT(26), load = bits(word, vector ? 22 : 23, 22);
	int size = vector && word & BIT(23) ? 16 : 1 << bits(word, 31, 30);
	int offset = signed_bits(word, 20, 12);
	bool can_extend = size < 4 || (size == 4 && !(word & BIT(22)));

	if (word & BIT(23) && (vector ? bits(word, 31, 30) : !can_extend)) {
		not_understood(word, insn);
	} else if (word & BIT(24)) {
		moves(insn, word, RD, load, bits(word, 21, 10) * size, size);
	} else if (!(word & BIT(21))) {
		moves(insn, word, RD, load, bits(word, 11, 10) == 1 ? 0 : offset, size);
		if (word & BIT(10))
			writes_back(insn, word, offset);
	} else if (load) {
		writes(insn, vector ? ZERO : reg(word, RD));
	} else {
		insn_add_op(insn, (struct op) {
			OP_STORE_INDEX, ZERO, reg_or_sp(word, RN), reg(word, RS),
			.scale = word & BIT(12) ? size : 1, .size = size,
		});
	}
}

static void store_at_base(u32 word, struct insn *insn)
{
	overwrites(insn, reg_or_sp(word, RN), 0, 1 << bits(word, 31, 30));
}

static void store_pair_at_base(u32 word, struct insn *insn)
{
	overwrites(insn, reg_or_sp(word, RN), 0, word & BIT(30) ? 16 : 8);
}

static void swap_pair(u32 word, struct insn *insn)
{
	store_pair_at_base(word, insn);
	writes(insn, reg(word, RS));
	writes(insn, reg(word | BIT(RS), RS));
}

static void store_release(u32 word, struct insn *insn)
{
	overwrites(insn, reg_or_sp(word, RN), signed_bits(word, 20, 12), 1 << bits(word, 31, 30));
}

/* Whether or not it zeroes the data, the old pointers to it stop working. */
static void store_tags(u32 word, struct insn *insn)
{
	int offset = signed_bits(word, 20, 12) * TAG_GRANULE;

	overwrites(insn, reg_or_sp(word, RN), bits(word, 11, 10) == 1 ? 0 : offset,
		   word & BIT(23) ? 2 * TAG_GRANULE : TAG_GRANULE);
	if (word & BIT(10))
		writes_back(insn, word, offset);
}

static void store_block_of_tags(u32 word, struct insn *insn)
{
	overwrites(insn, reg_or_sp(word, RN), -MAX_BLOCK, 2 * MAX_BLOCK);
}

static void zero_block(u32 word, struct insn *insn)
{
	overwrites(insn, reg(word, RD), -MAX_BLOCK, 2 * MAX_BLOCK);
}

/* The length of a vector is not known until the kernel runs. */
static void store_scalable(u32 word, struct insn *insn)
{
	overwrites(insn, reg_or_sp(word, RN), -FAR, 2 * FAR);
}

/* After the first of their three steps, the address may be that of either end. */
static void copy_or_set(u32 word, struct insn *insn)
{
	u8 to = reg(word, RD), count = reg(word, RN), from = reg(word, RS);
	bool is_set = bits(word, 23, 22) == 3;

	if (to == ZERO || count == ZERO || (from == ZERO && !is_set) ||
	    to == count || to == from || count == from)
		not_understood(word, insn);
	else
		overwrites(insn, to, -FAR, 2 * FAR);
}

/* How many bytes ld1 or one of its kin moves, or 0 if there is no such instruction. */
static int structure_size(u32 word)
{
	static const u8 nr_regs[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	int lanes = (bits(word, 13, 13) << 1 | bits(word, 21, 21)) + 1;
	bool wide = word & BIT(30), s = word & BIT(12);
	u32 size = bits(word, 11, 10);

	if (!(word & BIT(24))) {
		if (word & BIT(21) || (size == 3 && !wide && !(word & BIT(13))))
			return 0;
		return nr_regs[bits(word, 15, 12)] * (wide ? 16 : 8);
	}

	switch (bits(word, 15, 14)) {
	case 0:
		return lanes;
	case 1:
		return size & 1 ? 0 : lanes * 2;
	case 2:
		return !size ? lanes * 4 : size == 1 && !s ? lanes * 8 : 0;
	default:		/* load and replicate */
		return word & BIT(22) && !s ? lanes << size : 0;
	}
}

static void structure(u32 word, struct insn *insn)
{
	u8 base = reg_or_sp(word, RN), step = reg(word, RS);
	int size = structure_size(word);

	if (!size) {
		not_understood(word, insn);
		return;
	}
	if (!(word & BIT(22)))
		overwrites(insn, base, 0, size);
	if (word & BIT(23) && step == ZERO) {
		writes_back(insn, word, size);
	} else if (word & BIT(23)) {
		writes(insn, base);
		insn_add_op(insn, (struct op){ OP_INDEX, base, base, step, .scale = 1 });
	}
}

static const struct encoding a64[] = {
	/* Data processing, with an immediate */
	{ "... 10000 ................... wwwww" },			/* adr, adrp */
	{ "1.0 100010 ............. RRRRR WWWWW", add_immediate },
	{ "1.1 100010 ............. RRRRR wwwww", add_immediate },
	{ "0.0 100010 ............. RRRRR WWWWW" },
	{ "0.1 100010 ............. RRRRR wwwww" },
	{ "1.0 1000110 ...... 00 .... RRRRR WWWWW", add_with_tag },
	{ ".00 1000111 00.. ........ rrrrr wwwww" },			/* smax, umin */
	{ "0.. 100100 1 ............ ..... .....", not_understood },
	{ ".11 100100 . ............ rrrrr wwwww", logical_immediate },	/* ands */
	{ "... 100100 . ............ rrrrr WWWWW", logical_immediate },
	{ "0.. 100101 1. ................ .....", not_understood },
	{ ".10 100101 00 ................ wwwww", move_constant },
	{ "..0 100101 .. ................ wwwww" },			/* movn, movz */
	{ ".11 100101 .. ................ mmmmm" },			/* movk */
	{ "0.0 100110 0 0..... 0..... rrrrr wwwww" },			/* sbfm, ubfm */
	{ "1.0 100110 1 ...... ...... rrrrr wwwww" },
	{ "001 100110 0 0..... 0..... rrrrr mmmmm" },			/* bfm */
	{ "101 100110 1 ...... ...... rrrrr mmmmm" },
	{ "000 100111 00 rrrrr 0..... rrrrr wwwww" },			/* extr */
	{ "100 100111 10 rrrrr ...... rrrrr wwwww" },

	/* Data processing, with registers */
	{ "101 01010 000 rrrrr 000000 11111 wwwww", move_register },
	{ "0.. 01010 ... rrrrr 0..... rrrrr wwwww" },			/* and, orr */
	{ "1.. 01010 ... rrrrr ...... rrrrr wwwww" },
	{ "... 01011 110 ..... ...... ..... .....", not_understood },
	{ "1.. 01011 000 rrrrr 00.... rrrrr wwwww", add_shifted },
	{ "0.. 01011 ..0 rrrrr 0..... rrrrr wwwww" },
	{ "1.. 01011 ..0 rrrrr ...... rrrrr wwwww" },
	{ "..0 01011 001 rrrrr ...... RRRRR WWWWW", add_extended },
	{ "..1 01011 001 rrrrr ...... RRRRR wwwww", add_extended },
	{ "... 11010000 rrrrr 000000 rrrrr wwwww" },			/* adc, sbc */
	{ "101 11010000 ...... 00001 ..... 0...." },			/* rmif */
	{ "001 11010000 000000 .0010 ..... 01101" },			/* setf8 */
	{ "..1 11010010 ..... .....0 ..... 0...." },			/* ccmp */
	{ "..0 11010100 rrrrr ....0. rrrrr wwwww" },			/* csel */
	{ ".00 11011000 rrrrr . rrrrr rrrrr wwwww" },			/* madd */
	{ "100 11011.01 rrrrr . rrrrr rrrrr wwwww" },			/* smaddl */
	{ "100 11011.10 rrrrr 0 11111 rrrrr wwwww" },			/* smulh */
	{ ".00 11010110 rrrrr 00001. rrrrr wwwww" },			/* udiv */
	{ ".00 11010110 rrrrr 0010.. rrrrr wwwww" },			/* lslv */
	{ ".00 11010110 rrrrr 0110.. rrrrr wwwww" },			/* smax, umin */
	{ "000 11010110 ..... 010.0. ..... wwwww" },			/* crc32b, crc32h */
	{ "000 11010110 ..... 010.10 ..... wwwww" },			/* crc32w */
	{ "100 11010110 ..... 010.11 ..... wwwww" },			/* crc32x */
	{ "10. 11010110 RRRRR 000000 RRRRR wwwww" },			/* subp */
	{ "100 11010110 ..... 000100 RRRRR WWWWW" },			/* irg */
	{ "100 11010110 ..... 000101 ..... wwwww" },			/* gmi */
	{ "100 11010110 ..... 001100 ..... wwwww" },			/* pacga */
	{ "010 11010110 00000 000011 ..... .....", not_understood },
	{ ".10 11010110 00000 000... rrrrr wwwww" },			/* rbit, rev, clz */
	{ ".10 11010110 00000 001000 rrrrr wwwww" },			/* abs */
	{ "110 11010110 00001 000.0. ..... mmmmm", sign_register },	/* pacia, autia */
	{ "110 11010110 00001 001.0. 11111 mmmmm", sign_register },	/* paciza */
	{ "110 11010110 00001 010000 11111 mmmmm", sign_register },	/* xpaci */
	{ "110 11010110 00001 000.1. ..... mmmmm" },			/* pacda, autda */
	{ "110 11010110 00001 001.1. 11111 mmmmm" },			/* pacdza */
	{ "110 11010110 00001 010001 11111 mmmmm" },			/* xpacd */

	/* Branches and exceptions */
	{ "000101 ..........................", jump },
	{ "100101 ..........................", call },
	{ "01010100 ........................", jump_if },		/* b.cond */
	{ ".011010. ........................", jump_if },		/* cbz */
	{ ".011011. ........................", jump_if_bit },
	{ "1101011 00.0 11111 000000 ..... 00000", jump_to_register },	/* br, ret */
	{ "1101011 0000 11111 00001. ..... 11111", jump_to_register },	/* braaz */
	{ "1101011 1000 11111 00001. ..... .....", jump_to_register },	/* braa */
	{ "1101011 0010 11111 00001. 11111 11111", jump_to_lr },	/* retaa */
	{ "1101011 0001 11111 000000 ..... 00000", call_register },
	{ "1101011 0001 11111 00001. ..... 11111", call_register },
	{ "1101011 1001 11111 00001. ..... .....", call_register },
	{ "1101011 0100 11111 000000 11111 00000", stop },		/* eret */
	{ "1101011 0100 11111 00001. 11111 11111", stop },
	{ "11010100 000 ................ 00001", call_firmware },	/* svc */
	{ "11010100 000 ................ 0001.", call_firmware },	/* hvc, smc */
	{ "11010100 001 ................ 00000", trap },		/* brk */
	{ "11010100 010 ................ 00000", trap },		/* hlt */
	{ "0000000000000000 ................", trap },			/* udf */

	/* System: L, op0, op1, CRn, CRm, op2 and Rt */
	{ "1101010100 0 00 011 0001 0000 00. ....." },			/* wfet, wfit */
	{ "1101010100 0 00 011 0010 .... ... 11111", hint },
	{ "1101010100 0 00 011 0011 .... 011 11111", not_understood },	/* tcommit */
	{ "1101010100 0 00 011 0011 .... ... 11111" },			/* barriers */
	{ "1101010100 0 00 000 0100 .... 101 11111", select_sp },
	{ "1101010100 0 00 ... 0100 .... ... 11111" },			/* PSTATE */
	{ "1101010100 0 01 011 0111 0100 0.1 .....", zero_block },	/* dc zva, gva */
	{ "1101010100 0 01 011 0111 0100 100 .....", zero_block },	/* dc gzva */
	{ "1101010100 0 01 011 0111 0100 ... .....", not_understood },
	{ "1101010100 0 01 ... 0111 0111 ... .....", not_understood },	/* GCS */
	{ "1101010100 0 01 ... 0111 .... ... ....." },			/* at, dc, ic */
	{ "1101010100 0 01 ... 100. .... ... ....." },			/* tlbi */
	{ "1101010100 0 01 000 1011 0001 ... ....." },			/* ThunderX's caches */
	{ "1101010100 0 01 000 1100 00.. ... ....." },			/* gsb, gic */
	{ "1101010100 1 01 000 1100 0011 00. wwwww" },			/* gicr */
	{ "1101010100 0 11 000 0100 0010 000 .....", select_sp },
	{ "1101010100 0 1. ... .... .... ... ....." },			/* msr */
	{ "1101010100 1 1. ... .... .... ... wwwww" },			/* mrs */

	/* Ordinary loads and stores */
	{ "11 011000 ........................" },			/* prfm */
	{ "11 111001 10 ............ ..... ....." },
	{ "11 111000 100 ......... 00 ..... ....." },
	{ "11 111000 101 ..... .1.. 10 ..... ....." },
	{ ".. 011000 ................... wwwww" },			/* of a literal */
	{ "11 011100 ........................", not_understood },
	{ ".. 011100 ........................" },
	{ "11 101.0. ........................", not_understood },
	{ "01 101000 0 .......................", not_understood },
	{ ".. 101.0. ........................", pair },
	{ ".. 111.01 .. ............ ..... .....", single },
	{ ".. 111100 ..0 ......... 10 ..... .....", not_understood },
	{ ".. 111.00 ..0 ......... .. ..... .....", single },
	{ ".. 111.00 ..1 ..... .1.. 10 ..... .....", single },
	{ "11 111000 ..1 ......... 01 ..... wwwww" },			/* ldraa */
	{ "11 111000 ..1 ......... 11 MMMMM wwwww" },
	{ "0. 00110. 0.. 00000 ...... ..... .....", structure },
	{ "0. 00110. 1.. ..... ...... ..... .....", structure },
	{ "11 011001 000 11111 000. 11 ..... .....", store_at_base },	/* gcsstr, gcssttr */

	/* Exclusive, ordered and atomic ones */
	{ ".. 001000 000 wwwww . 11111 ..... .....", store_at_base },	/* stxr */
	{ ".. 001000 100 11111 . 11111 ..... .....", store_at_base },	/* stlr */
	{ ".. 001000 .10 11111 . 11111 ..... wwwww" },			/* ldxr, ldar */
	{ "1. 001000 001 wwwww . ..... ..... .....", store_pair_at_base },
	{ "1. 001000 011 11111 . wwwww ..... wwwww" },			/* ldxp */
	{ ".. 001000 1.1 wwwww . 11111 ..... .....", store_at_base },	/* cas */
	{ "0. 001000 0.1 ....0 . 11111 ..... ....0", swap_pair },	/* casp */
	{ ".. 111000 ..1 ..... 0... 00 ..... wwwww", store_at_base },	/* ldadd */
	{ ".. 111000 ..1 ..... 1000 00 ..... wwwww", store_at_base },	/* swp */
	{ ".. 111000 101 11111 1100 00 ..... wwwww" },			/* ldapr */
	{ ".. 011001 000 ......... 00 ..... .....", store_release },	/* stlur */
	{ ".. 011001 010 ......... 00 ..... wwwww" },			/* ldapur */
	{ "0. 011001 1.0 ......... 00 ..... wwwww" },
	{ "10 011001 100 ......... 00 ..... wwwww" },

	/* Memory tags, and the copy and set instructions */
	{ "11 011001 .01 000000000 00 ..... .....", store_block_of_tags },
	{ "11 011001 111 000000000 00 ..... wwwww" },			/* ldgm */
	{ "11 011001 011 ......... 00 ..... mmmmm" },			/* ldg */
	{ "11 011001 ..1 ......... .1 ..... .....", store_tags },
	{ "11 011001 ..1 ......... 10 ..... .....", store_tags },
	{ "00 011.01 110 ..... 11.. 01 ..... .....", not_understood },
	{ "00 011.01 110 ..... .... 01 wwwww mmmmm", copy_or_set },
	{ "00 011.01 ..0 mmmmm .... 01 wwwww mmmmm", copy_or_set },

	/* Floating point */
	{ ".00 11110 ..1 .. 01. 000000 ..... ....." },			/* scvtf */
	{ ".00 11110 ..1 .. 111 000000 ..... ....." },			/* fmov, from Xn */
	{ ".00 11110 ..1 .. ... 000000 ..... wwwww" },			/* fcvtzs, fmov */
	{ ".00 11110 ..0 00 01. ...... ..... ....." },			/* fixed point */
	{ ".00 11110 ..0 11 00. ...... ..... wwwww" },
	{ "000 11110 ..1 ..... 100000 ..... .....", not_understood },
	{ "000 11110 ..1 ..... ...... ..... ....." },			/* arithmetic */
	{ "000 11111 ... ..... ...... ..... ....." },			/* fmadd */

	/* Advanced SIMD */
	{ "0.0 01110 000 ..... 001.11 ..... wwwww" },			/* smov, umov */
	{ "0.0 01110 000 ..... 000.11 ..... ....." },			/* dup, ins */
	{ "0.0 01110 000 ..... 000001 ..... ....." },
	{ "011 01110 000 ..... 0....1 ..... ....." },
	{ "0.. 01110 ..0 ..... 0....0 ..... ....." },			/* tbl, zip, ext */
	{ "0.. 01110 ..0 ..... 1....1 ..... ....." },			/* sdot, fcmla */
	{ "0.. 01110 .10 ..... 00...1 ..... ....." },			/* half precision */
	{ "0.. 01110 ..1 ..... ...... ..... ....." },			/* arithmetic, AES */
	{ "0.. 01111 ... ..... ...... ..... ....." },			/* immediate, element */
	{ "01. 1111. ... ..... ...... ..... ....." },			/* scalar, SHA-2 */
	{ "110 01110 ... ..... ...... ..... ....." },			/* SHA-3, SM3, SM4 */

	/* SVE. The scatters that take their base from a vector are left out. */
	{ "00000100 ..0 ..... ...... ..... ....." },			/* predicated */
	{ "00000100 ..1 ..... .0.... ..... ....." },			/* not predicated */
	{ "00000100 ..1 ..... 011... ..... ....." },
	{ "00000100 ..1 ..... .100.. ..... ....." },			/* index, inch */
	{ "00000100 0.1 RRRRR 0101.. ..... WWWWW" },			/* addvl */
	{ "00000100 101 11111 0101.. ..... wwwww" },			/* rdvl */
	{ "00000100 ..1 ..... 111... ..... mmmmm" },			/* cntb, incb */
	{ "00000101 ..0 ..... ...... ..... ....." },			/* immediates */
	{ "00000101 ..1 .000. 101... ..... mmmmm" },			/* lasta, clasta */
	{ "00000101 ..1 01000 101... ..... ....." },			/* cpy */
	{ "00000101 ..1 ..... 101... ..... .....", not_understood },
	{ "00000101 ..1 ..... ...... ..... ....." },			/* permutations */
	{ "00100100 ... ..... ...... ..... ....." },			/* comparisons */
	{ "00100101 ..0 ..... ...... ..... ....." },			/* predicates */
	{ "00100101 ..1 ..... 0..... ..... ....." },			/* while */
	{ "00100101 ..1 ..... 11.... ..... ....." },			/* immediates */
	{ "00100101 ..1 00... 10.... ..... wwwww" },			/* cntp */
	{ "00100101 ..1 01... 10001. ..... mmmmm" },			/* incp */
	{ "00100101 ..1 01... 10000. ..... ....." },
	{ "00100101 ..1 01... 1001.. ..... ....." },			/* wrffr */
	{ "01.0010. ... ..... ...... ..... ....." },			/* arithmetic */
	{ "10.0010. ... ..... ...... ..... ....." },			/* loads */
	{ "1100010. ... ..... ...... ..... ....." },
	{ "1110010. ... ..... 001... ..... .....", not_understood },
	{ "1110010. .1. ..... 101... ..... .....", not_understood },
	{ "1110010. ... ..... ...... ..... .....", store_scalable },

	/* SME, as far as it takes to save and restore its state */
	{ "11100001 000 00000 0..000 ..... 0...." },			/* ldr za */
	{ "11100001 001 00000 0..000 ..... 0....", store_scalable },
	{ "11100001 000 11111 100000 ..... 00000" },			/* ldr zt0 */
	{ "11100001 001 11111 100000 ..... 00000", store_scalable },
	{ "11000000 000 01000 000000 00... ....." },			/* zero */
};

static DEFINE_ENCODINGS(encodings, a64, 31);

static void decode(const struct image *image, u32 word, struct insn *insn)
{
	if (!decode_by_table(&encodings, word, insn))
		not_understood(word, insn);
}

static bool relocates_operand(unsigned int type)
{
	return type >= R_AARCH64_MOVW_UABS_G0 && type <= R_AARCH64_LD64_GOTPAGE_LO15 &&
	       type != R_AARCH64_GOTREL64 && type != R_AARCH64_GOTREL32;
}

/* The module loader may send a relocated B by way of a PLT. */
static bool is_plain_jump(const struct image *image, u32 word, bool is_relocated)
{
	return word >> 26 == 5 && !is_relocated;
}

const struct isa isa_arm64 = {
	.elf_machine = EM_AARCH64,
	.unit = INSN_SIZE,
	.columns = { 32, SP, 29, LR },
	.preserved = GENMASK(29, 18) | BIT(SP),
	.tracer_link = 9,
	.shadow_stack = 18,
	.nop = 0xd503201f,
	/* ftrace's two instructions, and the pointer that may come before them. */
	.max_lead_in = 4 * INSN_SIZE,
	.always_little_endian = true,
	.relative_tables = true,
	.relocates_operand = relocates_operand,
	.is_plain_jump = is_plain_jump,
	.decode = decode,
};
