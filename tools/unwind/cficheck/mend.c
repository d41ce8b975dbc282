// SPDX-License-Identifier: GPL-2.0
/*
 * Mend a fault in GCC's CFI for functions that use the shadow call stack. Their epilogue
 * restores the frame pointer, but bases the CFA on it until the frame is popped:
 *
 *	ldr	x29, [sp, #32]		CFA = x29 + 48
 *	ldp	x19, x20, [sp, #48]	CFA = x29 + 48, which is false. We say sp + 80.
 *	add	sp, sp, #80		the same
 *	ldr	x30, [x18, #-8]!	CFA = sp
 *
 * This runs before the check, and so a mended row is verified like any other.
 */
#include "state.h"

static const struct claim *claim_at(const struct code *code, unsigned long addr)
{
	return cell_claim(code, code_cell(code, addr));
}

/* Is @addr in @function, with a CFA that is based on the register of @column? */
static bool is_based_on(const struct code *code, const struct function *function,
			unsigned long addr, unsigned int column)
{
	const struct claim *claim;

	if (cell_function(code, code_cell(code, addr)) != function)
		return false;
	claim = claim_at(code, addr);
	return claim->kind == CLAIM_CALLER && claim->row.cfa.rule == UNWIND_COL_REGISTER &&
	       claim->row.cfa.value == column;
}

static void apply(struct code *code, const struct unwind_mend *mend)
{
	struct claim claim = *claim_at(code, mend->range.start);

	claim.row.cfa.value = REG(SP);
	claim.row.cfa_offset = mend->cfa_offset;
	array_push(code->claims, claim);
	code_cell(code, mend->range.start)->claim = code->claims.nr - 1;
}

/*
 * The instruction before @addr has overwritten the frame pointer, and left @state. If straight
 * code leads from there to a row that is based on SP, then each instruction's offset is that
 * row's, plus how far SP has yet to rise. Return where the straight code ends.
 */
static unsigned long mend_epilogue(struct code *code, const struct function *function,
				   unsigned long addr, struct state *state)
{
	struct value *sp = &state->regs[REG(SP)];
	size_t first = code->mends.nr;

	/* From here on, its offset is how far it has risen. */
	*sp = (struct value){ THE_CFA };
	for (; is_based_on(code, function, addr, REG(FP)); addr = code_next(code, addr)) {
		struct insn insn = code_insn(code, addr);
		struct unwind_range range = { addr, code_next(code, addr) };

		if (insn.flow != FLOW_NEXT)
			break;
		/* The loop below adds the whole rise, and the offset of the last row. */
		array_push(code->mends, (struct unwind_mend){ range, -sp->offset });
		state_execute(state, code->image, &insn);
	}

	if (sp->origin != THE_CFA || !is_based_on(code, function, addr, REG(SP)))
		code->mends.nr = first;

	for (size_t i = first; i < code->mends.nr; i++) {
		struct unwind_mend *mend = &code->mends.at[i];

		mend->cfa_offset += (s64)claim_at(code, addr)->row.cfa_offset + sp->offset;
		apply(code, mend);
	}
	return addr;
}

/*
 * A large frame is popped by a constant in a register, so keep a state. It takes no notice of
 * branches and may be wrong, but then the check rejects the mended row.
 */
static void mend_function(struct code *code, const struct function *function)
{
	unsigned long addr = function->start;
	struct state state;

	state_on_entry(&state);
	while (addr != function->start + function->size) {
		struct insn insn = {};

		if (is_based_on(code, function, addr, REG(FP))) {
			insn = code_insn(code, addr);
			state_execute(&state, code->image, &insn);
		}
		addr = code_next(code, addr);
		if (insn.writes & BIT(REG(FP)))
			addr = mend_epilogue(code, function, addr, &state);
	}
}

static bool uses_shadow_stack(const struct code *code, const struct function *function)
{
	for (unsigned long addr = function->start;
	     isa->shadow_stack != ZERO && addr != function->start + function->size;
	     addr = code_next(code, addr)) {
		if (code_insn(code, addr).writes & BIT(isa->shadow_stack))
			return true;
	}
	return false;
}

/* Change the claims that have the fault, and list them in code::mends for the compiler. */
void mend_epilogues(struct code *code)
{
	array_for_each(function, code->functions) {
		if (function->is_mapped && !function->interrupted &&
		    uses_shadow_stack(code, function))
			mend_function(code, function);
	}
	array_sort(code->mends);
}
