// SPDX-License-Identifier: GPL-2.0
/*
 * Which general registers and which memory an x86-64 instruction may write.
 *
 * decode.c picks out the instructions that compilers use on the stack, and takes
 * all others to be harmless. This file works the other way round: an opcode that
 * is not listed here is not understood. It may name more than is written, but
 * never less, except that a string instruction names only its first element.
 */
#include <string.h>

#include <asm/insn.h>
#include <arch/cfi_regs.h>
#include <objtool/eh_effect.h>

#define R(name)		(1U << CFI_##name)
#define ALL_REGS	0xffffU

struct decoder {
	struct insn insn;
	struct eh_effect *effect;
	int map, opcode;	/* maps 1 to 3 are those of 0f, 0f 38 and 0f 3a */
	int prefix;		/* the INAT_PFX_* that selects among the forms of an opcode */
	int rex;		/* its W, R, X and B bits, which VEX has too */
	int group;		/* ModRM.reg, where that is part of the opcode */
	int reg;		/* ModRM.reg, where that is a register */
	int size;		/* of an operand that can be 2, 4 or 8 bytes */
	int vector_size;
	bool vex, evex, is_mem;
	bool has_66, other_space, disp_relocated, imm_relocated;
};

static const struct eh_operand unknown;

static struct eh_operand in_reg(int reg)
{
	return (struct eh_operand){ .type = EH_OP_REG, .reg = reg };
}

static struct eh_operand at_reg(int reg, long offset, int size)
{
	return (struct eh_operand){ EH_OP_MEM, reg, size, offset };
}

static struct eh_operand near_reg(int reg)
{
	return (struct eh_operand){ .type = EH_OP_NEAR, .reg = reg };
}

static int extend(int reg, bool high)
{
	return (reg & 7) + 8 * high;
}

/* The memory that ModRM names. A @size of 0 means that it has no fixed size. */
static struct eh_operand memory(const struct decoder *d, int size)
{
	int modrm = d->insn.modrm.bytes[0], sib = d->insn.sib.bytes[0];
	int base = extend(d->insn.sib.nbytes ? sib : modrm, X86_REX_B(d->rex));
	int index = extend(X86_SIB_INDEX(sib), X86_REX_X(d->rex));
	bool has_base = X86_MODRM_MOD(modrm) || (base & 7) != CFI_BP;
	bool has_index = d->insn.sib.nbytes && index != CFI_SP;
	long offset = d->insn.displacement.value;

	if (has_index && !has_base && !X86_SIB_SCALE(sib))
		base = index;
	else if (has_index || !has_base)
		return unknown;

	/* EVEX scales a short displacement, in a way that depends on the opcode. */
	if (d->evex && d->insn.displacement.nbytes == 1) {
		if (d->map != 1 || size != d->vector_size)
			return near_reg(base);
		offset *= size;
	}
	if (!size || d->other_space || d->disp_relocated)
		return near_reg(base);
	return at_reg(base, offset, size);
}

static struct eh_operand rm(const struct decoder *d, int size)
{
	if (d->is_mem)
		return memory(d, size);
	return in_reg(extend(d->insn.modrm.bytes[0], X86_REX_B(d->rex)));
}

/* Each of these returns true, so that a case can end with "return clobber(...)". */
static bool clobber(struct decoder *d, unsigned int regs)
{
	d->effect->clobbers |= regs;
	return true;
}

static bool copy(struct decoder *d, struct eh_operand dest, struct eh_operand src, long addend)
{
	if (src.type == EH_OP_NEAR || dest.type == EH_OP_NEAR)
		src = unknown;
	if (dest.type != EH_OP_NONE)
		d->effect->writes[d->effect->nr_writes++] = (struct eh_write){ dest, src, addend };
	return true;
}

static bool store(struct decoder *d, struct eh_operand dest)
{
	return copy(d, dest, unknown, 0);
}

static bool write_reg(struct decoder *d, int reg, int size)
{
	/* Without REX, byte registers 4 to 7 are %ah, %ch, %dh and %bh. */
	if (size == 1 && !d->insn.rex_prefix.nbytes)
		reg &= 3;
	return clobber(d, 1U << reg);
}

/* The destination is a general register in ModRM.reg. */
static bool write_g(struct decoder *d)
{
	return write_reg(d, d->reg, d->size);
}

/* The destination is a general register or memory, in ModRM.rm. */
static bool write_e(struct decoder *d, int size)
{
	return d->is_mem ? store(d, memory(d, size)) : write_reg(d, rm(d, size).reg, size);
}

/* The destination is memory or some other kind of register, in ModRM.rm. */
static bool write_m(struct decoder *d, int size)
{
	return !d->is_mem || store(d, memory(d, size));
}

static bool write_vvvv(struct decoder *d)
{
	return clobber(d, 1U << (X86_VEX_V(d->insn.vex_prefix.bytes[2]) ^ 15));
}

static int stack_slot_size(const struct decoder *d)
{
	return d->size == 2 ? 2 : 8;
}

static bool push(struct decoder *d, struct eh_operand src)
{
	int size = stack_slot_size(d);

	copy(d, at_reg(CFI_SP, -size, size), size == 8 ? src : unknown, 0);
	return copy(d, in_reg(CFI_SP), in_reg(CFI_SP), -size);
}

/* As in the processor, SP has moved by the time that @dest is worked out. */
static bool pop(struct decoder *d, int from, struct eh_operand dest)
{
	int size = stack_slot_size(d);

	copy(d, in_reg(CFI_SP), in_reg(from), size);
	return copy(d, dest, size == 8 ? at_reg(CFI_SP, -8, 8) : unknown, 0);
}

static bool move(struct decoder *d, struct eh_operand dest, struct eh_operand src)
{
	return copy(d, dest, d->size == 8 ? src : unknown, 0);
}

static bool lea(struct decoder *d)
{
	struct eh_operand address = memory(d, 8);

	if (d->size != 8 || address.type != EH_OP_MEM)
		return write_g(d);
	return copy(d, in_reg(d->reg), in_reg(address.reg), address.offset);
}

/* If this is sub of a register or memory from a whole register, return the bit of that. */
static unsigned int subtracts_from(const struct decoder *d)
{
	if (d->size != 8)
		return 0;
	if (d->opcode == 0x29 && !d->is_mem)
		return 1U << rm(d, 8).reg;
	return d->opcode == 0x2b ? 1U << d->reg : 0;
}

/* Opcodes 80, 81 and 83: arithmetic with an immediate. */
static bool group_1(struct decoder *d, int size)
{
	enum { ADD = 0, AND = 4, SUB = 5, CMP = 7 };
	struct eh_operand dest = rm(d, size);
	long imm = d->insn.immediate.value;

	if (d->group == CMP)
		return true;
	if (size != 8 || d->imm_relocated)
		return write_e(d, size);

	if (d->group == ADD || d->group == SUB)
		return copy(d, dest, dest, d->group == ADD ? imm : -imm);
	if (d->group == AND && !d->is_mem && imm < 0 && !(-imm & ~imm)) {
		if (dest.reg == CFI_SP) {
			d->effect->sp_alignment = -imm;
			return true;
		}
		d->effect->lowers = 1U << dest.reg;
	}
	return write_e(d, size);
}

/* Opcode ff. decode.c does not know it with REX.R, and would miss a branch. */
static bool group_5(struct decoder *d)
{
	switch (d->reg) {
	case 0 ... 1:			/* inc, dec */
		return write_e(d, d->size);
	case 2:				/* call */
		return !d->has_66 && push(d, unknown);
	case 4:				/* jmp */
		return !d->has_66;
	case 6:
		return push(d, rm(d, 8));
	default:
		return false;
	}
}

static bool x87(struct decoder *d)
{
	/* The bytes that d9, db, dd and df store, by ModRM.reg. */
	static const unsigned char sizes[4][8] = {
		{ 0, 0, 4, 4, 0, 0,  28,  2 },
		{ 0, 4, 4, 4, 0, 0,   0, 10 },
		{ 0, 8, 8, 8, 0, 0, 108,  2 },
		{ 0, 2, 2, 2, 0, 0,  10,  8 },
	};
	int size = d->opcode & 1 ? sizes[d->opcode >> 1 & 3][d->group] : 0;

	if (!d->is_mem)
		return clobber(d, d->opcode == 0xdf ? R(AX) : 0);	/* fnstsw */
	return !size || write_m(d, size);
}

static bool one_byte(struct decoder *d)
{
	int op = d->opcode, low_reg = extend(op, X86_REX_B(d->rex));
	/* In most of this map, an even opcode works on bytes. */
	int size = op & 1 ? d->size : 1;

	switch (op) {
	case 0x00 ... 0x3f:		/* add, or, adc, sbb, and, sub, xor, cmp */
		if ((op & 7) > 5)
			return false;
		if (op >= 0x38)
			return true;
		if (op & 4)
			return clobber(d, R(AX));
		d->effect->lowers = subtracts_from(d);
		return op & 2 ? write_reg(d, d->reg, size) : write_e(d, size);
	case 0x50 ... 0x57:
		return push(d, in_reg(low_reg));
	case 0x58 ... 0x5f:
		return pop(d, CFI_SP, in_reg(low_reg));
	case 0x63: case 0x69: case 0x6b:	/* movsxd, imul */
		return write_g(d);
	case 0x68: case 0x6a: case 0x9c:
		return push(d, unknown);
	case 0x6c ... 0x6d:		/* ins */
	case 0xa4 ... 0xa5:		/* movs */
	case 0xaa ... 0xab:		/* stos; with rep, this is the first element */
		store(d, at_reg(CFI_DI, 0, size));
		return clobber(d, R(CX) | R(SI) | R(DI));
	case 0x6e ... 0x6f:		/* outs */
	case 0xa6 ... 0xa7:		/* cmps */
	case 0xac ... 0xaf:		/* lods, scas */
		return clobber(d, R(AX) | R(CX) | R(SI) | R(DI));
	case 0x70 ... 0x7f: case 0xe3: case 0xe9: case 0xeb:
		/* Intel and AMD disagree about a branch with an operand-size prefix. */
		return !d->has_66;
	case 0x80 ... 0x81: case 0x83:
		return group_1(d, size);
	case 0x86 ... 0x87:		/* xchg */
		return write_e(d, size) && write_reg(d, d->reg, size);
	case 0x88:			/* mov */
	case 0xc0 ... 0xc1:		/* shifts */
	case 0xd0 ... 0xd3:
		return write_e(d, size);
	case 0x89:
		return move(d, rm(d, size), in_reg(d->reg));
	case 0x8a:
		return write_reg(d, d->reg, 1);
	case 0x8b:
		return move(d, in_reg(d->reg), rm(d, size));
	case 0x8c:			/* mov from a segment register */
		return write_e(d, 2);
	case 0x8d:
		return d->is_mem && lea(d);
	case 0x8f:			/* the rest of the group is AMD's XOP prefix */
		return !d->group && pop(d, CFI_SP, rm(d, stack_slot_size(d)));
	case 0x90 ... 0x97:		/* nop, xchg */
		return low_reg == CFI_AX || clobber(d, R(AX) | 1U << low_reg);
	case 0x98: case 0x9f:		/* cltq, lahf */
	case 0xa0 ... 0xa1: case 0xd7:	/* mov from an absolute address, xlat */
	case 0xcd:			/* int */
	case 0xe4 ... 0xe5:		/* in */
	case 0xec ... 0xed:
		return clobber(d, R(AX));
	case 0x99:			/* cqto */
		return clobber(d, R(DX));
	case 0x9d:			/* popf */
		return pop(d, CFI_SP, unknown);
	case 0xb0 ... 0xbf:		/* mov of an immediate */
		return write_reg(d, low_reg, op < 0xb8 ? 1 : d->size);
	case 0xc2 ... 0xc3:		/* ret */
		return !d->has_66 && copy(d, in_reg(CFI_SP), in_reg(CFI_SP),
					  8 + (unsigned short)d->insn.immediate.value);
	case 0xc6 ... 0xc7:		/* mov; the rest are xabort and xbegin */
		return !d->group && write_e(d, size);
	case 0xc9:			/* leave */
		return pop(d, CFI_BP, in_reg(CFI_BP));
	case 0xcf:			/* iretq */
		return d->size == 8 && copy(d, in_reg(CFI_SP), at_reg(CFI_SP, 3 * 8, 8), 0);
	case 0xd8 ... 0xdf:
		return x87(d);
	case 0xe0 ... 0xe2:		/* loop */
		return !d->has_66 && clobber(d, R(CX));
	case 0xe8:			/* call */
		return !d->has_66 && push(d, unknown);
	case 0xf6 ... 0xf7:		/* test; not, neg; mul, div */
		if (d->group < 2)
			return true;
		return d->group < 4 ? write_e(d, size) : clobber(d, R(AX) | R(DX));
	case 0xfe:			/* inc, dec */
		return d->group < 2 && write_e(d, 1);
	case 0xff:
		return group_5(d);
	case 0x84 ... 0x85:		/* test */
	case 0xa8 ... 0xa9:
	case 0x8e:			/* mov to a segment register */
	case 0x9b: case 0x9e:		/* fwait, sahf */
	case 0xa2 ... 0xa3:		/* mov to an absolute address */
	case 0xcc: case 0xf1:		/* int3, int1 */
	case 0xe6 ... 0xe7:		/* out */
	case 0xee ... 0xef:
	case 0xf4 ... 0xf5:		/* hlt, cmc */
	case 0xf8 ... 0xfd:		/* clc to std */
		return true;
	default:
		return false;
	}
}

/* Opcode 0f 01: system instructions. */
static bool group_7(struct decoder *d)
{
	if (d->group == 4)		/* smsw */
		return write_e(d, 2);
	if (d->is_mem)			/* sgdt, sidt and rstorssp store */
		return (d->group > 1 && d->group != 5) || write_m(d, 10);

	switch (d->insn.modrm.bytes[0]) {
	case 0xca ... 0xcb:		/* clac, stac; with a prefix, eretu and erets */
	case 0xf8:			/* swapgs */
		return !d->prefix;
	case 0xd7 ... 0xd8:		/* enclu and vmrun run other code */
		return clobber(d, ALL_REGS & ~R(SP));
	case 0xec:			/* uiret */
		return false;
	case 0xfc:			/* clzero */
		return store(d, near_reg(CFI_AX));
	default:			/* many call a hypervisor or firmware */
		return clobber(d, ALL_REGS & ~(R(SP) | R(BP)));
	}
}

/* Opcode 0f ae. */
static bool group_15(struct decoder *d)
{
	if (!d->is_mem)			/* rdfsbase, rdgsbase; fences and others */
		return d->group > 1 || write_e(d, 8);

	switch (d->group) {
	case 0:				/* fxsave */
		return write_m(d, 512);
	case 3:				/* stmxcsr */
		return write_m(d, 4);
	case 4: case 6:			/* xsave, xsaveopt; with 66, clwb */
		return d->prefix == INAT_PFX_OPNDSZ || write_m(d, 0);
	default:
		return true;
	}
}

/* Opcode 0f c7. */
static bool group_9(struct decoder *d)
{
	switch (d->group) {
	case 1:				/* cmpxchg8b, cmpxchg16b */
		return write_m(d, d->size == 8 ? 16 : 8) && clobber(d, R(AX) | R(DX));
	case 3:				/* xrstors */
		return true;
	case 4 ... 5:			/* xsavec, xsaves */
		return write_m(d, 0);
	case 6:				/* vmptrld and others; rdrand */
		return d->is_mem || write_e(d, 8);
	case 7:				/* vmptrst; rdseed, rdpid */
		return write_e(d, 8);
	default:
		return false;
	}
}

/* The opcodes after 0f that are not vector instructions, and have no VEX form. */
static bool two_byte(struct decoder *d)
{
	int op = d->opcode;

	switch (op) {
	case 0x00:			/* sldt, str; lldt to lkgs */
		return d->group < 2 ? write_e(d, 2) : d->group < 7;
	case 0x01:
		return group_7(d);
	case 0x02 ... 0x03:		/* lar, lsl */
	case 0x40 ... 0x4f:		/* cmov */
	case 0xaf:			/* imul */
	case 0xb2: case 0xb4 ... 0xb8:	/* lss, lfs, lgs, movzx, popcnt */
	case 0xbc ... 0xbf:		/* bsf, bsr, movsx */
		return write_g(d);
	case 0x1e:			/* rdssp; endbr */
		return d->is_mem || d->group != 1 || write_e(d, 8);
	case 0x20 ... 0x21:		/* mov from a control or debug register */
		return !d->is_mem && write_e(d, 8);
	case 0x22 ... 0x23:		/* mov to one */
		return !d->is_mem;
	case 0x31 ... 0x33:		/* rdtsc, rdmsr, rdpmc */
		return clobber(d, R(AX) | R(DX));
	case 0x78:			/* vmread */
		return !d->prefix && write_e(d, 8);
	case 0x79:			/* vmwrite */
		return !d->prefix;
	case 0x80 ... 0x8f:		/* jcc */
		return !d->has_66;
	case 0x90 ... 0x9f:		/* setcc */
		return write_e(d, 1);
	case 0xa0: case 0xa8:		/* of %fs and %gs */
		return push(d, unknown);
	case 0xa1: case 0xa9:
		return pop(d, CFI_SP, unknown);
	case 0xa2:			/* cpuid */
		return clobber(d, R(AX) | R(BX) | R(CX) | R(DX));
	case 0xa4 ... 0xa5:		/* shld, shrd */
	case 0xac ... 0xad:
	case 0xab: case 0xb3: case 0xbb:	/* bts, btr, btc */
		return write_e(d, d->size);
	case 0xa6 ... 0xa7:		/* VIA PadLock */
		if (op == 0xa7 && d->group > 1)
			store(d, at_reg(CFI_AX, 0, 16));	/* the cipher's IV */
		store(d, at_reg(CFI_DI, 0, 8));
		return !d->is_mem && clobber(d, R(AX) | R(BX) | R(CX) | R(DX) | R(SI) | R(DI));
	case 0xae:
		return group_15(d);
	case 0xb0 ... 0xb1:		/* cmpxchg */
		return write_e(d, op & 1 ? d->size : 1) && clobber(d, R(AX));
	case 0xba:			/* bt; bts, btr, btc */
		return d->group == 4 || (d->group > 4 && write_e(d, d->size));
	case 0xc0 ... 0xc1:		/* xadd */
		return write_e(d, op & 1 ? d->size : 1) &&
		       write_reg(d, d->reg, op & 1 ? d->size : 1);
	case 0xc3:			/* movnti */
		return write_m(d, d->size);
	case 0xc7:
		return group_9(d);
	case 0xc8 ... 0xcf:		/* bswap */
		return write_reg(d, extend(op, X86_REX_B(d->rex)), d->size);
	case 0x06: case 0x08 ... 0x09:	/* clts, invd, wbinvd */
	case 0x0b: case 0xb9:		/* ud2, ud1 */
	case 0x0d: case 0x18:		/* prefetch */
	case 0x0e:			/* femms */
	case 0x1c: case 0x1f:		/* cldemote, nop */
	case 0x30: case 0xa3:		/* wrmsr, bt */
		return true;
	default:
		return false;
	}
}

/* The opcodes after 0f that only VEX or EVEX has, or that mean something else there. */
static bool two_byte_vex(struct decoder *d)
{
	switch (d->opcode) {
	case 0x41 ... 0x42:		/* work on mask registers */
	case 0x44 ... 0x47:
	case 0x4a ... 0x4b:
	case 0x90: case 0x92:
	case 0x98 ... 0x99:
		return !d->evex;
	case 0x78 ... 0x79:		/* conversions; the scalar ones are to an integer */
		return d->evex && (d->prefix < INAT_PFX_REPE || write_g(d));
	case 0x7a ... 0x7b:
		return d->evex;
	case 0x91:			/* kmov */
		return write_m(d, 8);
	case 0x93:
		return write_g(d);
	case 0xae:			/* vldmxcsr, vstmxcsr */
		return d->is_mem && group_15(d);
	default:
		return false;
	}
}

static bool map_0f(struct decoder *d)
{
	bool scalar = d->prefix >= INAT_PFX_REPE;

	switch (d->opcode) {
	case 0x11: case 0x2b:		/* movups, movss, movsd, and their movnt */
		if (scalar)
			return write_m(d, d->prefix == INAT_PFX_REPE ? 4 : 8);
		return write_m(d, d->vector_size);
	case 0x13: case 0x17: case 0xd6:	/* movlps, movhps, movq */
		return write_m(d, 8);
	case 0x29:			/* movaps */
		return write_m(d, d->vector_size);
	case 0x2c ... 0x2d:		/* conversions; the scalar ones are to an integer */
		return !scalar || write_g(d);
	case 0x50: case 0xc5: case 0xd7:	/* movmskps, pextrw, pmovmskb */
		return write_g(d);
	case 0x71 ... 0x73:		/* shifts; odd prefixes hide their immediate */
		return d->insn.immediate.nbytes;
	case 0x7e:			/* movd, movq; with f3, a load */
		return d->prefix == INAT_PFX_REPE || write_e(d, d->size == 8 ? 8 : 4);
	case 0x7f: case 0xe7:		/* movdqa, movntdq; with no prefix, MMX */
		return write_m(d, d->prefix ? d->vector_size : 8);
	case 0xf7:			/* maskmovdqu */
		return store(d, at_reg(CFI_DI, 0, 16));
	case 0x10: case 0x12: case 0x14 ... 0x16: case 0x28: case 0x2a: case 0x2e ... 0x2f:
	case 0x51 ... 0x70: case 0x74 ... 0x77: case 0x7c ... 0x7d:
	case 0xc2: case 0xc4: case 0xc6:
	case 0xd0 ... 0xd5: case 0xd8 ... 0xe6: case 0xe8 ... 0xf6: case 0xf8 ... 0xfe:
		return true;		/* the destination is a vector register */
	default:
		return d->vex ? two_byte_vex(d) : two_byte(d);
	}
}

/* Opcodes 0f 38 f0 and up, which work on general registers. */
static bool map_0f38_integer(struct decoder *d)
{
	switch (d->opcode) {
	case 0xf0:			/* movbe, crc32 */
	case 0xf2: case 0xf7:		/* andn, bextr, shlx */
		return write_g(d);
	case 0xf1:			/* crc32; movbe */
		return d->prefix == INAT_PFX_REPNE ? write_g(d) : write_m(d, d->size);
	case 0xf3:			/* blsr, blsmsk, blsi */
		return d->vex && write_vvvv(d);
	case 0xf5:			/* bzhi, pext, pdep; wruss */
		return d->vex ? write_g(d) : write_m(d, 8);
	case 0xf6:			/* mulx; adcx, adox; wrss */
		if (d->vex)
			return write_g(d) && write_vvvv(d);
		return d->prefix ? write_g(d) : write_m(d, 8);
	case 0xf8:			/* movdir64b, enqcmds */
		return d->is_mem && store(d, at_reg(d->reg, 0, 64));
	case 0xf9:			/* movdiri */
		return write_m(d, d->size);
	default:
		return false;
	}
}

static bool map_0f38(struct decoder *d)
{
	switch (d->opcode) {
	case 0x10 ... 0x15:		/* with f3, vpmov narrows and stores */
	case 0x20 ... 0x25:
	case 0x30 ... 0x35:
		return d->prefix != INAT_PFX_REPE || write_m(d, d->vector_size / 2);
	case 0x2e ... 0x2f: case 0x8e:	/* vmaskmov */
	case 0x63: case 0x8a ... 0x8b:	/* vcompress */
		return write_m(d, d->vector_size);
	case 0x00 ... 0x0f: case 0x16 ... 0x1f: case 0x26 ... 0x2d: case 0x36 ... 0x47:
	case 0x4c ... 0x55: case 0x58 ... 0x5b: case 0x62: case 0x64 ... 0x66: case 0x68:
	case 0x70 ... 0x73: case 0x75 ... 0x7f: case 0x83: case 0x88 ... 0x89:
	case 0x8c ... 0x8d: case 0x8f ... 0x93: case 0x96 ... 0x9f: case 0xa6 ... 0xaf:
	case 0xb4 ... 0xbf: case 0xc4: case 0xc8 ... 0xcd: case 0xcf: case 0xdb ... 0xdf:
		return true;		/* the destination is a vector or mask register */
	case 0x49:			/* sttilecfg; ldtilecfg, tilerelease, tilezero */
		return d->prefix != INAT_PFX_OPNDSZ || write_m(d, 64);
	case 0x80 ... 0x82:		/* invept, invvpid, invpcid */
		return true;
	default:
		/* With EVEX these are APX instructions, which have more operands. */
		return !d->evex && map_0f38_integer(d);
	}
}

static bool map_0f3a(struct decoder *d)
{
	switch (d->opcode) {
	case 0x14:			/* pextrb, whose register is a whole one */
		return write_e(d, d->is_mem ? 1 : 4);
	case 0x15:			/* pextrw */
		return write_e(d, 2);
	case 0x16 ... 0x17:		/* pextrd, pextrq, extractps */
		return write_e(d, d->size == 8 ? 8 : 4);
	case 0x19: case 0x39:		/* vextract */
		return write_m(d, 16);
	case 0x1b: case 0x3b:
		return write_m(d, 32);
	case 0x1d:			/* vcvtps2ph */
		return write_m(d, d->vector_size / 2);
	case 0x61: case 0x63:		/* pcmpestri, pcmpistri */
		return clobber(d, R(CX));
	case 0xf0:			/* rorx */
		return d->vex && !d->evex && write_g(d);
	case 0x00 ... 0x06: case 0x08 ... 0x0f: case 0x18: case 0x1a: case 0x1e ... 0x23:
	case 0x25 ... 0x27: case 0x30 ... 0x33: case 0x38: case 0x3a: case 0x3e ... 0x44:
	case 0x46: case 0x4a ... 0x4c: case 0x50 ... 0x51: case 0x54 ... 0x57: case 0x60:
	case 0x62: case 0x66 ... 0x67: case 0x70 ... 0x73: case 0xc2: case 0xcc:
	case 0xce ... 0xcf: case 0xdf:
		return true;		/* the destination is a vector or mask register */
	default:
		return false;
	}
}

static bool has_modrm_in_0f(int opcode)
{
	switch (opcode) {
	case 0x05 ... 0x0b: case 0x0e: case 0x30 ... 0x37: case 0x77: case 0x80 ... 0x8f:
	case 0xa0 ... 0xa2: case 0xa8 ... 0xaa: case 0xc8 ... 0xcf:
		return false;
	default:
		return true;
	}
}

static void read_legacy_prefixes(struct decoder *d)
{
	const insn_byte_t *bytes = d->insn.kaddr + d->insn.emulate_prefix_size;

	for (int i = 0; i < d->insn.prefixes.nbytes; i++) {
		if (bytes[i] == 0x66)
			d->has_66 = true;
		else if (bytes[i] == 0xf2 || bytes[i] == 0xf3)
			d->prefix = inat_get_last_prefix_id(bytes[i]);
		else if (bytes[i] == 0x64 || bytes[i] == 0x65 || bytes[i] == 0x67)
			d->other_space = true;	/* %fs, %gs, or an address of 32 bits */
	}
	if (d->has_66 && !d->prefix)
		d->prefix = INAT_PFX_OPNDSZ;
}

static bool read_vex(struct decoder *d)
{
	const insn_byte_t *vex = d->insn.vex_prefix.bytes;

	d->vex = true;
	d->evex = insn_is_evex(&d->insn);
	d->map = insn_vex_m_bits(&d->insn);
	d->prefix = insn_vex_p_bits(&d->insn);
	/* R, X and B are inverted. The short form has only R. */
	d->rex = (vex[1] >> 5 ^ 7) & (d->insn.vex_prefix.nbytes == 2 ? 4 : 7);
	if (insn_vex_w_bit(&d->insn))
		d->rex |= 8;
	d->vector_size <<= d->evex ? vex[3] >> 5 & 3 : !!X86_VEX_L(vex[2]);

	/* APX uses these two bits of EVEX to reach %r16 and up. */
	return d->map && !(d->evex && (vex[1] & 8 || !(vex[2] & 4)));
}

bool arch_eh_effect(const void *bytes, int size, int reloc, struct eh_effect *effect)
{
	struct decoder d = { .effect = effect, .vector_size = 16 };
	struct insn *insn = &d.insn;

	memset(effect, 0, sizeof(*effect));
	if (insn_decode(insn, bytes, size, INSN_MODE_64) < 0 || insn_is_rex2(insn))
		return false;

	read_legacy_prefixes(&d);
	d.rex = insn->rex_prefix.bytes[0];
	d.opcode = insn->opcode.bytes[insn->opcode.nbytes - 1];
	d.map = insn->opcode.nbytes - 1 + (insn->opcode.nbytes == 3 &&
					   insn->opcode.bytes[1] == 0x3a);
	/* AMD's XOP prefix, 0x8f, looks like a VEX prefix but has other opcode maps. */
	if (insn->vex_prefix.nbytes && (insn->vex_prefix.bytes[0] == 0x8f || !read_vex(&d)))
		return false;

	d.size = X86_REX_W(d.rex) ? 8 : d.has_66 ? 2 : 4;
	d.group = X86_MODRM_REG(insn->modrm.bytes[0]);
	d.reg = extend(d.group, X86_REX_R(d.rex));
	d.is_mem = X86_MODRM_MOD(insn->modrm.bytes[0]) != 3;

	if (reloc && reloc < insn_offset_displacement(insn))
		return false;
	d.disp_relocated = reloc && reloc < insn_offset_immediate(insn);
	d.imm_relocated = reloc;

	/* insn_decode() gives no ModRM byte to a form that the opcode map lacks. */
	switch (d.map) {
	case 0:
		return one_byte(&d);
	case 1:
		return (insn->modrm.nbytes || !has_modrm_in_0f(d.opcode)) && map_0f(&d);
	case 2:
		return insn->modrm.nbytes && map_0f38(&d);
	case 3:
		return insn->modrm.nbytes && map_0f3a(&d);
	default:
		return false;
	}
}
