// SPDX-License-Identifier: GPL-2.0
/*
 * Out-of-line code: MIPS's .fixup, and inline assembly in a subsection. It lies outside its
 * function's FDE, runs in the function's frame, and jumps back.
 *
 * Each of its instructions borrows the claim at the target of that jump, and is then walked
 * as a part of the function. Where the claim holds, the table gets a rule that tells the
 * kernel to look for the jump. So this has to find the same jump as the kernel will.
 */
#include "cficheck.h"

/* Return the address of the jump that the code at @addr leads up to, or 0. */
static unsigned long find_jump(const struct code *code, unsigned long addr)
{
	for (int i = 0; i < UNWIND_MAX_TO_JUMP; i++, addr = code_next(code, addr)) {
		const struct cell *cell = code_cell(code, addr);
		struct insn insn = code_insn(code, addr);

		if (!cell || (cell->claim && !(cell->flags & CELL_ASIDE)) ||
		    cell->flags & (CELL_ENTRY | CELL_PATCHED | CELL_REPLACEMENT))
			break;
		if (insn.flow == FLOW_JUMP &&
		    isa->is_plain_jump(code->image, cell->word,
				       image_relocation(code->image, addr)))
			return addr;
		if (insn.flow == FLOW_UNKNOWN || insn.flow == FLOW_TRAP ||
		    (insn.flow != FLOW_NEXT && insn.flow != FLOW_CALL && !insn.conditional))
			break;
	}
	return 0;
}

/* @function leads to @addr, which has no CFI. If that leads back, make it a part of @function. */
bool adopt_aside(struct code *code, const struct function *function, unsigned long addr)
{
	unsigned long jump = find_jump(code, addr), last;
	struct insn insn = code_insn(code, jump);
	const struct cell *target = code_cell(code, insn.target);

	last = insn.has_slot ? code_next(code, jump) : jump;
	if (!jump || cell_function(code, target) != function || target->flags & CELL_ASIDE ||
	    cell_claim(code, target)->kind != CLAIM_CALLER || !code_cell(code, last) ||
	    (code_cell(code, last)->claim && !(code_cell(code, last)->flags & CELL_ASIDE)))
		return false;

	for (; addr <= last; addr = code_next(code, addr)) {
		code_cell(code, addr)->claim = target->claim;
		code_cell(code, addr)->flags |= CELL_ASIDE;
	}
	if (insn.has_slot)
		code_cell(code, last)->flags |= CELL_LAST_SLOT;
	return true;
}

/* What was adopted for a path that turned out not to exist has no CFI after all. */
void drop_unreached_asides(struct code *code)
{
	array_for_each(text, code->texts) {
		for_each_insn(addr, text) {
			struct cell *cell = text_cell(text, addr);

			if (cell->flags & CELL_ASIDE && !(cell->flags & CELL_REACHED)) {
				cell->flags &= ~CELL_ASIDE;
				cell->claim = 0;
			}
		}
	}
}
