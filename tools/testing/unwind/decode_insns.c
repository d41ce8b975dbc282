// SPDX-License-Identifier: GPL-2.0
/*
 * decode-insns MACHINE WORD_SIZE FLAGS
 *
 * Print what cficheck makes of each instruction, for comparison with a disassembler.
 * The arguments describe an ELF file. The input has a word a line, in hexadecimal.
 */
#include <stdio.h>

#include "isa.h"

static const char * const flows[] = {
	[FLOW_NEXT] = "next", [FLOW_JUMP] = "jump", [FLOW_CALL] = "call",
	[FLOW_INDIRECT] = "indirect", [FLOW_TRAP] = "trap", [FLOW_STOP] = "stop",
	[FLOW_UNKNOWN] = "unknown",
};

static const char * const kinds[] = {
	[OP_ADD] = "add", [OP_ADD_REG] = "add-reg", [OP_INDEX] = "index", [OP_SIGN] = "sign",
	[OP_LOAD] = "load", [OP_CALLEE] = "callee", [OP_STORE] = "store",
	[OP_STORE_INDEX] = "store-index", [OP_OR] = "or", [OP_UPPER_HALF] = "upper-half",
};

static void print_insn(const struct insn *insn)
{
	printf("%s %u %u %d %d %d %d %ld", flows[insn->flow], insn->writes, insn->sources,
	       insn->conditional, insn->has_slot, insn->likely, insn->direct,
	       insn->direct ? insn->displacement : insn->reg);
	for (const struct op *op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		printf(",%s %d %d %d %d %d %d %d", kinds[op->kind], op->reg, op->base, op->index,
		       op->scale, op->offset, op->size, op->aligned);
	putchar('\n');
}

int main(int argc, char **argv)
{
	const struct isa *chosen;
	struct image image = {};
	char line[32];

	if (argc != 4)
		errx(2, "usage: decode-insns MACHINE WORD_SIZE FLAGS");
	image.machine = strtoul(argv[1], NULL, 0);
	image.word_size = strtoul(argv[2], NULL, 0);
	image.flags = strtoul(argv[3], NULL, 0);

	chosen = image.machine == isa_arm64.elf_machine ? &isa_arm64 : &isa_mips;
	if (image.machine != chosen->elf_machine)
		errx(2, "no decoder for machine %s", argv[1]);

	while (fgets(line, sizeof(line), stdin)) {
		struct insn insn = {};

		chosen->decode(&image, strtoul(line, NULL, 16), &insn);
		print_insn(&insn);
	}
	return 0;
}
