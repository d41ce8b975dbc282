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

#define SP_COLUMN	(isa->columns[UNWIND_REG_SP])
#define FP_COLUMN	(isa->columns[UNWIND_REG_FP])

static const struct claim *claim_at(const struct code *code, unsigned long addr)
{
	return &code->claims.at[code_cell(code, addr)->claim];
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

	claim.row.cfa.value = SP_COLUMN;
	claim.row.cfa_offset = mend->cfa_offset;
	array_push(code->claims, claim);
	code_cell(code, mend->range.start)->claim = code->claims.nr - 1;
}

/*
 * The instruction before @addr has overwritten the frame pointer. If straight code leads from
 * there to a row that is based on SP, work that row back. Return where the straight code ends.
 */
static unsigned long mend_epilogue(struct code *code, const struct function *function,
				   unsigned long addr)
{
	size_t first = code->mends.nr;
	struct state state;
	/* The offset of this is how far SP has risen since @addr. */
	const struct value *sp = &state.regs[SP_COLUMN];

	state_on_entry(&state);
	for (; is_based_on(code, function, addr, FP_COLUMN); addr = code_next(code, addr)) {
		struct insn insn = code_insn(code, addr);
		struct unwind_range range = { addr, code_next(code, addr) };

		if (insn.flow != FLOW_NEXT)
			break;
		array_push(code->mends, (struct unwind_mend){ range, -sp->offset });
		state_execute(&state, code->image, &insn);
	}

	if (sp->origin != THE_CFA || !is_based_on(code, function, addr, SP_COLUMN))
		code->mends.nr = first;

	for (size_t i = first; i < code->mends.nr; i++) {
		struct unwind_mend *mend = &code->mends.at[i];

		mend->cfa_offset += (s64)claim_at(code, addr)->row.cfa_offset + sp->offset;
		apply(code, mend);
	}
	return addr;
}

static void mend_function(struct code *code, const struct function *function)
{
	unsigned long addr = function->start;
	bool uses_shadow_stack = false;

	while (addr != function->start + function->size) {
		u32 writes = code_insn(code, addr).writes;
		bool spoils_cfa = writes & BIT(FP_COLUMN) &&
				  is_based_on(code, function, addr, FP_COLUMN);

		uses_shadow_stack |= writes & BIT(isa->shadow_stack);
		addr = code_next(code, addr);
		if (uses_shadow_stack && spoils_cfa)
			addr = mend_epilogue(code, function, addr);
	}
}

/* Change the claims that have the fault, and list them in code::mends for the compiler. */
void mend_epilogues(struct code *code)
{
	array_for_each(function, code->functions) {
		if (function->is_mapped && !function->interrupted && isa->shadow_stack != ZERO)
			mend_function(code, function);
	}
	array_sort(code->mends);
}
