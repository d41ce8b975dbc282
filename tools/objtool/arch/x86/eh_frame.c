// SPDX-License-Identifier: GPL-2.0
/* objtool's state for an x86-64 instruction, in DWARF's terms. */
#include <string.h>

#include <linux/kernel.h>
#include <linux/objtool_types.h>

#include <objtool/eh_frame.h>

#define COLUMN_BP	6
#define COLUMN_SP	7
#define COLUMN_RA	16

const int arch_eh_return_column = COLUMN_RA;
const int arch_eh_data_align = -8;

/* objtool numbers registers as opcodes do; the psABI does not. */
const int arch_eh_columns[CFI_NUM_REGS] = {
	[CFI_AX] = 0, [CFI_DX] = 1, [CFI_CX] = 2, [CFI_BX] = 3,
	[CFI_SI] = 4, [CFI_DI] = 5, [CFI_BP] = COLUMN_BP, [CFI_SP] = COLUMN_SP,
	[CFI_R8] = 8, [CFI_R9] = 9, [CFI_R10] = 10, [CFI_R11] = 11,
	[CFI_R12] = 12, [CFI_R13] = 13, [CFI_R14] = 14, [CFI_R15] = 15,
	[CFI_RA] = COLUMN_RA,
};

/* The start of struct pt_regs. Then come orig_ax and the iret frame. */
static const int pt_regs_gprs[] = {
	CFI_R15, CFI_R14, CFI_R13, CFI_R12, CFI_BP, CFI_BX, CFI_R11, CFI_R10,
	CFI_R9, CFI_R8, CFI_AX, CFI_CX, CFI_DX, CFI_SI, CFI_DI,
};

#define PT_REGS_IRET	(16 * 8)
#define IRET_SP		(3 * 8)

static struct eh_loc at_cfa(int offset)
{
	return (struct eh_loc){ EH_AT_CFA, 0, offset };
}

static bool convert_cfa(const struct cfi_reg *cfa, struct eh_row *row)
{
	if (cfa->base == CFI_SP_INDIRECT)
		row->cfa = (struct eh_loc){ EH_AT_REG_PLUS, COLUMN_SP, cfa->offset };
	else if (cfa->base == CFI_BP_INDIRECT)
		row->cfa = (struct eh_loc){ EH_AT_REG, COLUMN_BP, cfa->offset };
	else if (cfa->base >= 0)
		row->cfa = (struct eh_loc){ EH_REG, arch_eh_columns[cfa->base], cfa->offset };
	else
		return false;
	return true;
}

static void convert_call(const struct cfi_state *cfi, struct eh_row *row)
{
	for (int reg = 0; reg < CFI_RA; reg++) {
		const struct cfi_reg *saved = &cfi->regs[reg];
		struct eh_loc *loc = &row->columns[arch_eh_columns[reg]];

		if (saved->base == CFI_BP)
			*loc = (struct eh_loc){ EH_AT_REG, COLUMN_BP, saved->offset };
		else if (saved->base == CFI_CFA)
			*loc = at_cfa(saved->offset);
	}
	row->columns[COLUMN_RA] = at_cfa(-8);
}

/* In these two, objtool's "CFA" is the address of the saved registers. */
static void convert_iret_frame(struct eh_row *row, int offset)
{
	row->columns[COLUMN_RA] = at_cfa(offset);
	row->columns[COLUMN_SP] = at_cfa(offset + IRET_SP);
}

static void convert_pt_regs(struct eh_row *row)
{
	for (int i = 0; i < ARRAY_SIZE(pt_regs_gprs); i++)
		row->columns[arch_eh_columns[pt_regs_gprs[i]]] = at_cfa(i * 8);
	convert_iret_frame(row, PT_REGS_IRET);
}

void arch_eh_row(const struct cfi_state *cfi, struct eh_row *row)
{
	memset(row, 0, sizeof(*row));
	row->type = cfi ? cfi->type : UNWIND_HINT_TYPE_UNDEFINED;

	if (row->type == UNWIND_HINT_TYPE_UNDEFINED ||
	    row->type == UNWIND_HINT_TYPE_END_OF_STACK || !convert_cfa(&cfi->cfa, row)) {
		/* A debugger stops at both. Only one is the end of the stack. */
		row->cfa = (struct eh_loc){ EH_REG, COLUMN_SP, 8 };
		row->columns[COLUMN_RA].how = EH_UNDEFINED;
		if (row->type != UNWIND_HINT_TYPE_END_OF_STACK)
			row->columns[COLUMN_SP].how = EH_UNDEFINED;
		row->type = UNWIND_HINT_TYPE_UNDEFINED;
		return;
	}

	row->signal = cfi->signal;
	if (row->type == UNWIND_HINT_TYPE_REGS)
		convert_pt_regs(row);
	else if (row->type == UNWIND_HINT_TYPE_REGS_PARTIAL)
		convert_iret_frame(row, 0);
	else
		convert_call(cfi, row);
}
