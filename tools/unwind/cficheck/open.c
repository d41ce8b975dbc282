// SPDX-License-Identifier: GPL-2.0
/* Map each instruction of a file to the row that covers it. */
#include <string.h>
#include <linux/kernel.h>

#include "cficheck.h"
#include "dwarf/dwarf.h"
#include "targets.h"

/* After the length and the CIE pointer. */
#define FDE_START	8

static const struct isa * const decoders[] = { &isa_arm64, &isa_mips };

/* Cut @section into instructions, from its start. What is too short for one is left out. */
static void add_text(struct code *code, const struct section *section)
{
	struct unwind_reader r = { section->data, section->data + section->size };
	struct text text = { section->addr };

	r.big_endian = code->image->big_endian && !isa->always_little_endian;
	text.cells = calloc(section->size / isa->unit + 1, sizeof(*text.cells));
	if (!text.cells)
		err(1, "%s", code->image->path);

	for (;;) {
		struct cell *cell = text_cell(&text, text.addr + text.size);
		struct unwind_reader ahead = r;
		u32 first_unit = reader_unsigned(&ahead, isa->unit);
		unsigned int size = isa->size_of ? isa->size_of(first_unit) : isa->unit;

		if (reader_left(&r) < size)
			break;
		cell->word = reader_unsigned(&r, size);
		cell->size = size;
		text.size += size;
	}
	array_push(code->texts, text);
}

/* As the compiler of the table reads the row. */
static struct claim to_claim(const struct unwind_rows *rows, const struct function *function)
{
	const struct unwind_cie *cie = &rows->fde->cie;
	int ra = unwind_column_reg(rows->fde->section->columns, cie->return_column);
	struct claim claim = { CLAIM_CALLER, .row = { rows->row.cfa, rows->row.cfa_offset } };

	memcpy(claim.row.regs, rows->row.regs, sizeof(claim.row.regs));
	if (ra < 0 || claim.row.regs[UNWIND_REG_SP].rule == UNWIND_COL_UNDEFINED)
		claim.kind = CLAIM_UNKNOWN;
	else if (claim.row.regs[ra].rule == UNWIND_COL_UNDEFINED)
		claim.kind = CLAIM_END;
	else if (!function->interrupted && (ra != UNWIND_REG_LR || cie->signal_frame))
		claim.kind = CLAIM_UNCHECKABLE;
	return claim;
}

static bool may_exit(const struct code *code, const struct function *function, unsigned long addr,
		     const struct insn *insn)
{
	if (insn->flow == FLOW_JUMP)
		return insn->target - function->start >= function->size;
	/* Assembly may run on into the next function, or be written at run time. */
	if (code_next(code, addr) == function->start + function->size && insn->flow == FLOW_NEXT)
		return !code_insn(code, code_previous(code, addr)).has_slot;
	return insn->flow == FLOW_INDIRECT || insn->flow == FLOW_UNKNOWN;
}

/* A fault that gets its warning when the table is made. */
static const char BAD_RECORD[] = "";

static const char *add_claims(struct code *code, const struct unwind_fde *fde,
			      struct function *function)
{
	struct unwind_rows rows;

	unwind_cfi_init_rows(&rows, fde);
	while (unwind_cfi_next_row(&rows)) {
		struct claim claim = to_claim(&rows, function);

		if (rows.to % isa->unit || code_is_within_insn(code, fde->start + rows.to))
			return "has a row that ends within an instruction";

		claim.function = function - code->functions.at;
		array_push(code->claims, claim);
		for (unsigned long at = fde->start + rows.from; at != fde->start + rows.to;
		     at = code_next(code, at)) {
			struct cell *cell = code_cell(code, at);

			if (!cell || cell->claim)
				return cell ? BAD_RECORD : "runs past its section";
			cell->claim = code->claims.nr - 1;
			if (!function->has_exit) {
				struct insn insn = code_insn(code, at);

				function->has_exit = may_exit(code, function, at, &insn);
			}
		}
	}
	return rows.error ? BAD_RECORD : NULL;
}

/* objtool starts its CIEs with an instruction that does nothing. */
static bool is_from_objtool(const struct unwind_fde *fde)
{
	struct unwind_reader r = fde->cie.program;

	return reader_u8(&r) == DW_CFA_GNU_args_size;
}

/* The table holds an expression as the file has it, and nothing will relocate that. */
static bool has_relocated_operand(const struct code *code, const struct unwind_reader *program)
{
	unsigned long start = code->eh_frame.addr + (program->pos - code->eh_frame.data);

	return array_rank(code->image->relocations, start - 1) !=
	       array_rank(code->image->relocations, start + reader_left(program) - 1);
}

static void add_function(struct code *code, struct unwind_fde fde)
{
	unsigned long field = code->eh_frame.addr + fde.offset + FDE_START;
	struct function *function;
	const char *error;

	if (!code->image->is_linked) {
		const struct relocation *relocation = image_relocation(code->image, field);
		long addend = fde.start - (fde.cie.pointer_encoding & DW_EH_PE_pcrel ? field : 0);

		fde.start = relocation ? relocation_target(relocation, addend) : 0;
	}

	array_push(code->functions, (struct function){ fde.start, fde.size, fde.offset });
	function = &code->functions.at[code->functions.nr - 1];
	function->has_relocated_operand = has_relocated_operand(code, &fde.program) ||
					  has_relocated_operand(code, &fde.cie.program);

	/* Neither gets a warning: there is nothing here that could be put right. */
	if (!isa || !code_cell(code, fde.start)) {
		function->rejected = isa || !is_from_objtool(&fde);
		return;
	}

	function->interrupted = fde.cie.signal_frame &&
				fde.cie.return_column == isa->columns[UNWIND_REG_PC];
	error = add_claims(code, &fde, function);
	function->is_mapped = !error;
	function->unbalanced = error;
	function->rejected = error == BAD_RECORD;
	if (error)
		code_reject(code, function, fde.start, error);
}

/*
 * arm64's assemblers put the symbol $d where data starts within text. Any other symbol
 * may be a way into code, so the data is taken to end there.
 */
static void mark_data(struct code *code)
{
	const struct symbol *symbols = code->image->symbols.at;

	for (size_t i = 0; i + 1 < code->image->symbols.nr; i++) {
		unsigned long addr = symbols[i].addr;

		if (strncmp(symbols[i].name, "$d", 2) || (i && symbols[i - 1].addr == addr))
			continue;
		for (; addr < symbols[i + 1].addr && code_cell(code, addr);
		     addr = code_next(code, addr))
			code_cell(code, addr)->flags |= CELL_DATA;
	}
}

static void map_text(struct code *code)
{
	array_for_each(section, code->image->sections) {
		if (section->is_code && !(section->addr % isa->unit))
			add_text(code, section);
	}
	array_for_each(symbol, code->image->symbols) {
		struct cell *cell = code_cell(code, symbol->addr);

		if (cell && strstr(symbol->name, ".cold")) {
			cell->flags |= CELL_COLD;
		} else if (cell && symbol->is_entry) {
			cell->flags |= CELL_ENTRY;
			cell->callee_kind = cell->callee_kind ?: callee_kind_by_name(symbol->name);
		}
	}
	mark_data(code);
	collect_patches(code);
}

/* Return what is wrong with @image, or NULL. Close @code either way. */
const char *code_open(struct code *code, const struct image *image)
{
	const struct section *eh_frame = image_section(image, ".eh_frame");
	struct unwind_target target;

	*code = (struct code){ image };
	if (!find_target(image->machine, image->word_size, image->big_endian, &target))
		return "not for an architecture that has the CFI unwinder";

	isa = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(decoders); i++) {
		if (decoders[i]->elf_machine == image->machine)
			isa = decoders[i];
	}
	if (isa)
		map_text(code);
	for (; isa && code->columns.nr < NR_CHECKED; code->columns.nr++)
		code->columns.numbers[code->columns.nr] = isa->columns[code->columns.nr];
	array_push(code->claims, (struct claim){ CLAIM_UNKNOWN });

	if (!eh_frame)
		return NULL;
	if (eh_frame->size > UNWIND_MAX_SECTION)
		return ".eh_frame is larger than 64 MiB";

	code->eh_frame = (struct unwind_section) {
		eh_frame->data, eh_frame->size, eh_frame->addr, image->word_size, image->big_endian,
		&code->columns,
	};
	for_each_fde(fde, &code->eh_frame) {
		if (!fde.error && fde.size)
			add_function(code, fde);
	}
	array_for_each(patch, code->patches) {
		struct function *function = cell_function(code, code_cell(code, patch->addr));

		if (function)
			function->has_exit |= may_exit(code, function, patch->addr, &patch->insn);
	}
	return NULL;
}

void code_close(struct code *code)
{
	array_for_each(text, code->texts)
		free(text->cells);
	free(code->texts.at);
	free(code->functions.at);
	free(code->claims.at);
	free(code->patches.at);
	free(code->mends.at);
}
