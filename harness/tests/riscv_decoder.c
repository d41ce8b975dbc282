// SPDX-License-Identifier: GPL-2.0
/* A few of RISC-V's instructions, of both sizes, for test_porting.py. */
#include <elf.h>

#include "encoding.h"

#define RA	1
#define SP	2
#define FP	8

static unsigned int size_of(u32 first_unit)
{
	return (first_unit & 3) == 3 ? 4 : 2;
}

static void adds(struct insn *insn, u8 to, u8 base, int offset)
{
	insn->writes = to ? BIT(to) : 0;
	insn->sources = BIT(base);
	if (to)
		insn_add_op(insn, (struct op){ OP_ADD, to, base ?: ZERO, .offset = offset });
}

static void decode_short(u32 word, struct insn *insn)
{
	u8 rd = bits(word, 11, 7), rs = bits(word, 6, 2);
	u32 opcode = word & 0xe003;

	if (opcode == 0x0001) {			/* c.addi */
		adds(insn, rd, rd, signed_bits(word, 12, 12) * 32 + rs);
	} else if (opcode == 0xe002) {		/* c.sdsp */
		insn_add_op(insn, (struct op) {
			OP_STORE, rs ?: ZERO, SP, .size = 8,
			.offset = bits(word, 12, 10) << 3 | bits(word, 9, 7) << 6,
		});
	} else if (opcode == 0x6002) {		/* c.ldsp */
		insn->writes = BIT(rd);
		insn_add_op(insn, (struct op) {
			OP_LOAD, rd, SP, .size = 8,
			.offset = bits(word, 12, 12) << 5 | bits(word, 6, 5) << 3 |
				  bits(word, 4, 2) << 6,
		});
	} else if (opcode == 0x8002 && !rs) {	/* c.jr and c.jalr */
		insn->flow = word & BIT(12) ? FLOW_CALL : FLOW_INDIRECT;
		insn->writes = word & BIT(12) ? BIT(RA) : 0;
		insn->reg = rd;
	} else {
		insn->flow = FLOW_UNKNOWN;
	}
}

static void decode(const struct image *image, u32 word, struct insn *insn)
{
	if (size_of(word) == 2)
		decode_short(word, insn);
	else if ((word & 0x707f) == 0x0013)	/* addi */
		adds(insn, bits(word, 11, 7), bits(word, 19, 15), signed_bits(word, 31, 20));
	else
		insn->flow = FLOW_UNKNOWN;
}

static bool relocates_operand(unsigned int type)
{
	return false;
}

const struct isa isa_riscv = {
	.elf_machine = EM_RISCV,
	.unit = 2,
	.size_of = size_of,
	.columns = { 64, SP, FP, RA },
	.preserved = BIT(SP) | GENMASK(9, 8) | GENMASK(27, 18),
	.shadow_stack = ZERO,
	.nop = 1,
	.relocates_operand = relocates_operand,
	.decode = decode,
};
