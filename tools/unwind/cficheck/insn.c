// SPDX-License-Identifier: GPL-2.0
/* Decode an instruction, with its relocation and the address that it jumps to. */
#include <linux/kernel.h>

#include "cficheck.h"

/* What one jump instruction of MIPS can reach. */
#define JUMP_REGION	GENMASK(27, 0)

/* The file does not have an operand of @insn. On MIPS, that may be a callee's address. */
static void forget_operand(const struct code *code, unsigned long addr,
			   const struct relocation *relocation, struct insn *insn)
{
	struct op op = insn->ops[0];
	bool stores = insn->nr_ops && op_is_store(&op);
	/* The target is then only the start of the callee's section. */
	bool is_partial = relocation->adds_field && !*relocation->name;

	insn->nr_ops = 0;
	if (stores)
		insn_add_op(insn, (struct op) {
			OP_STORE, ZERO, op.base, .offset = -FAR, .size = 2 * FAR,
		});
	else if (insn->writes && insn->flow == FLOW_NEXT && !is_partial)
		insn_add_op(insn, (struct op) {
			OP_CALLEE, __builtin_ctz(insn->writes),
			.offset = code_callee_kind(code, addr, relocation->target),
		});
}

struct insn code_insn(const struct code *code, unsigned long addr)
{
	const struct cell *cell = code_cell(code, addr);
	struct insn insn = { .flow = cell ? FLOW_NEXT : FLOW_STOP };
	const struct relocation *relocation = image_relocation(code->image, addr);

	if (relocation && !isa->relocates_operand(relocation->type))
		return (struct insn){ .flow = FLOW_UNKNOWN };
	if (cell)
		isa->decode(code->image, cell->word, &insn);

	if (relocation && insn.direct) {
		if (relocation->target)
			insn.target = relocation_target(relocation, insn.displacement) +
				      (insn.absolute ? 0 : isa->branch_bias);
	} else if (relocation) {
		forget_operand(code, addr, relocation, &insn);
	} else if (insn.absolute) {
		insn.target = (code_next(code, addr) & ~JUMP_REGION) | insn.displacement;
	} else if (insn.direct) {
		insn.target = addr + isa->branch_bias + insn.displacement;
	}
	return insn;
}
