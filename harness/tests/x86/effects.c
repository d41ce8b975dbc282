// SPDX-License-Identifier: GPL-2.0
/*
 * effects SEED COUNT
 *
 * Hold arch_eh_effect() against Zydis, on COUNT random encodings. Print a line for
 * each disagreement, and then the totals.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <Zydis/Zydis.h>

#include <asm/insn.h>
#include <arch/cfi_regs.h>
#include <objtool/eh_effect.h>

#define MNEMONIC(name)	ZYDIS_MNEMONIC_##name

/* Opcodes, by whether they have a VEX or EVEX prefix and by map. */
static struct {
	bool exists, accepted;
} opcodes[2][4][256];

static ZydisDecodedInstruction theirs;
static ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
static struct eh_effect ours;

static int random_byte(void)
{
	return random() & 0xff;
}

/* Few strings of random bytes would reach the longer opcodes, so pick each part. */
static void generate(unsigned char *bytes, int *vex, int *map, int *opcode)
{
	static const unsigned char prefixes[] = {
		0x66, 0x66, 0x66, 0xf2, 0xf2, 0xf3, 0xf3, 0xf0, 0x2e, 0x3e, 0x64, 0x65, 0x67,
	};
	unsigned char *p = bytes;

	for (int i = 0; i < MAX_INSN_SIZE; i++)
		bytes[i] = random_byte();

	*vex = random() % 5 < 2;
	*map = *vex ? 1 + random() % 3 : random() % 6 % 4;
	for (int i = 0; i < 3 && random() % (*vex ? 20 : 5) < 2; i++)
		*p++ = prefixes[random() % sizeof(prefixes)];

	if (*vex) {
		/* Most instructions need vvvv to be all ones. */
		int w_vvvv_l_pp = random_byte() | (random() % 2 ? 0x78 : 0);
		int form = random() % 3;

		if (form == 0 && *map == 1) {
			*p++ = 0xc5;
			*p++ = w_vvvv_l_pp;
		} else if (form < 2) {
			*p++ = 0xc4;
			*p++ = (random_byte() & 0xe0) | *map;
			*p++ = w_vvvv_l_pp;
		} else {
			*p++ = 0x62;
			*p++ = (random_byte() & 0xf0) | *map;
			*p++ = w_vvvv_l_pp | 4;
			*p++ = random() % 4 ? (random_byte() & 0x60) | 8 : random_byte();
		}
	} else {
		if (random() % 3)
			*p++ = 0x40 | (random_byte() & (random() % 2 ? 0xf : 0x8));
		if (*map)
			*p++ = 0x0f;
		if (*map > 1)
			*p++ = *map == 2 ? 0x38 : 0x3a;
	}
	*opcode = *p;

	/* Favour (%rsp), which takes a particular ModRM and SIB. */
	if (random() % 4 == 0) {
		p[1] = (p[1] & ~7) | 4;
		p[2] = 0x24;
	}
}

/* objtool's number for the general register that @reg is part of, or -1. */
static int gpr(ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(reg) : -1;
}

static struct eh_operand in_reg(int reg)
{
	return (struct eh_operand){ .type = EH_OP_REG, .reg = reg };
}

static struct eh_operand at_sp(int offset, int size)
{
	return (struct eh_operand){ EH_OP_MEM, CFI_SP, size, offset };
}

static struct eh_operand convert(const ZydisDecodedOperand *op)
{
	struct eh_operand none = {};
	int base, index;

	if (op->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return gpr(op->reg.value) < 0 ? none : in_reg(gpr(op->reg.value));
	if (op->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return none;

	base = gpr(op->mem.base);
	index = gpr(op->mem.index);
	/* With an address of 32 bits, Zydis 4.0 takes "no base" for %r13d. */
	if (base == CFI_R13 && theirs.attributes & ZYDIS_ATTRIB_HAS_SIB && !theirs.raw.modrm.mod)
		return none;

	if (!op->mem.base && op->mem.scale == 1)
		base = index;
	else if (op->mem.index)
		return none;
	if (base < 0)
		return none;

	/* Zydis gives the slot of a push as (%rsp). */
	if (base == CFI_SP && op->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	    op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE && theirs.mnemonic != MNEMONIC(MOVDIR64B))
		return at_sp(-op->size / 8, op->size / 8);
	return (struct eh_operand){ EH_OP_MEM, base, op->size / 8, op->mem.disp.value };
}

static bool covers(const struct eh_operand *a, const struct eh_operand *b)
{
	bool a_is_reg = a->type == EH_OP_REG, b_is_reg = b->type == EH_OP_REG;

	if (a->reg != b->reg || a_is_reg != b_is_reg)
		return false;
	return a->type != EH_OP_MEM ||
	       (a->offset <= b->offset && a->offset + a->size >= b->offset + b->size);
}

static bool we_write(struct eh_operand dest)
{
	if (dest.type == EH_OP_REG &&
	    (ours.clobbers >> dest.reg & 1 || (dest.reg == CFI_SP && ours.sp_alignment)))
		return true;

	for (int i = 0; i < ours.nr_writes; i++) {
		if (covers(&ours.writes[i].dest, &dest))
			return true;
	}
	return false;
}

static bool same(struct eh_operand a, struct eh_operand b)
{
	return a.type == b.type && a.reg == b.reg &&
	       (a.type == EH_OP_REG || (a.offset == b.offset && a.size == 8 && b.size == 8));
}

static bool is(const struct eh_write *write, struct eh_operand dest, struct eh_operand src,
	       long addend)
{
	return same(write->dest, dest) && same(write->src, src) && write->addend == addend;
}

/* We say what value @write gives. Does that follow from the mnemonic and operands? */
static bool value_is_right(const struct eh_write *write)
{
	struct eh_operand first = convert(&operands[0]), second = convert(&operands[1]);
	struct eh_operand sp = in_reg(CFI_SP), bp = in_reg(CFI_BP);
	int width = theirs.operand_width / 8;
	bool is_imm = width == 8 && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	long imm = operands[1].imm.value.s;

	switch (theirs.mnemonic) {
	case MNEMONIC(MOV):
		return width == 8 && is(write, first, second, 0);
	case MNEMONIC(LEA):
		return width == 8 && theirs.address_width == 64 && second.type == EH_OP_MEM &&
		       is(write, first, in_reg(second.reg), second.offset);
	case MNEMONIC(ADD):
		return is_imm && is(write, first, first, imm);
	case MNEMONIC(SUB):
		return is_imm && is(write, first, first, -imm);
	case MNEMONIC(PUSH):
		return is(write, sp, sp, -width) || is(write, at_sp(-8, width), first, 0);
	case MNEMONIC(PUSHF): case MNEMONIC(PUSHFQ): case MNEMONIC(CALL):
		return is(write, sp, sp, -width);
	case MNEMONIC(POP):
		return is(write, sp, sp, width) || is(write, first, at_sp(-8, width), 0);
	case MNEMONIC(POPF): case MNEMONIC(POPFQ):
		return is(write, sp, sp, width);
	case MNEMONIC(LEAVE):
		return is(write, sp, bp, width) || is(write, bp, at_sp(-8, width), 0);
	case MNEMONIC(RET):
		return is(write, sp, sp, 8 + theirs.raw.imm[0].value.u);
	case MNEMONIC(IRETQ):
		return is(write, sp, at_sp(24, 8), 0);
	default:
		return false;
	}
}

static const char *disagreement(const unsigned char *bytes)
{
	struct insn insn;

	insn_decode(&insn, bytes, MAX_INSN_SIZE, INSN_MODE_64);
	if (insn.length != theirs.length)
		return "length";
	if (theirs.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	    theirs.mnemonic == MNEMONIC(XBEGIN))
		return "a branch that objtool does not follow";

	for (int i = 0; i < theirs.operand_count; i++) {
		struct eh_operand dest = convert(&operands[i]);

		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    dest.type != EH_OP_NONE && !we_write(dest))
			return dest.type == EH_OP_REG ? "missed register" : "missed store";
	}
	for (int i = 0; i < ours.nr_writes; i++) {
		if (ours.writes[i].src.type != EH_OP_NONE && !value_is_right(&ours.writes[i]))
			return "wrong value";
	}
	if (ours.sp_alignment &&
	    (theirs.mnemonic != MNEMONIC(AND) || operands[0].reg.value != ZYDIS_REGISTER_RSP ||
	     operands[1].imm.value.s != -ours.sp_alignment ||
	     __builtin_popcountl(ours.sp_alignment) != 1))
		return "wrong alignment";
	if (ours.lowers &&
	    ((theirs.mnemonic != MNEMONIC(SUB) && theirs.mnemonic != MNEMONIC(AND)) ||
	     operands[0].size != 64 ||
	     !same(convert(&operands[0]), in_reg(__builtin_ctz(ours.lowers)))))
		return "wrong subtraction";
	return NULL;
}

static bool they_write_sp(void)
{
	for (int i = 0; i < theirs.operand_count; i++) {
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    same(convert(&operands[i]), in_reg(CFI_SP)))
			return true;
	}
	return false;
}

int main(int argc, char **argv)
{
	long valid = 0, understood = 0, write_sp = 0, false_alarms = 0;
	ZydisDecoder decoder;

	if (argc != 3)
		return 2;
	srandom(atoi(argv[1]));
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);

	for (long count = atol(argv[2]); count > 0; count--) {
		unsigned char bytes[MAX_INSN_SIZE];
		int vex, map, opcode;
		const char *why;
		bool accepted;

		generate(bytes, &vex, &map, &opcode);
		accepted = arch_eh_effect(bytes, sizeof(bytes), 0, &ours);
		opcodes[vex][map][opcode].accepted |= accepted;
		if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, sizeof(bytes), &theirs,
						       operands)))
			continue;
		opcodes[vex][map][opcode].exists = true;
		valid++;
		if (!accepted)
			continue;

		understood++;
		write_sp += they_write_sp();
		false_alarms += !they_write_sp() && we_write(in_reg(CFI_SP));
		why = disagreement(bytes);
		if (!why)
			continue;
		printf("wrong: %s: %s:", why, ZydisMnemonicGetString(theirs.mnemonic));
		for (int i = 0; i < theirs.length; i++)
			printf(" %02x", bytes[i]);
		putchar('\n');
	}

	for (int i = 0; i < 4 * 256; i++) {
		int map = i / 256, op = i % 256;

		/* These three start a VEX or EVEX prefix. */
		if (!map && (op == 0x62 || op == 0xc4 || op == 0xc5))
			continue;
		if ((opcodes[0][map][op].accepted || opcodes[1][map][op].accepted) &&
		    !opcodes[0][map][op].exists && !opcodes[1][map][op].exists)
			printf("wrong: no such opcode: map %d: %02x\n", map, op);
	}
	printf("valid %ld\nunderstood %ld\nwrite_sp %ld\nfalse_alarms %ld\n",
	       valid, understood, write_sp, false_alarms);
	return 0;
}
