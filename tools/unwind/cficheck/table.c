// SPDX-License-Identifier: GPL-2.0
/* Tell the compiler what code a file has and what the check found, and get the table. */
#include <string.h>
#include <linux/kernel.h>

#include "cficheck.h"

#define MAX_NAMED_RECORDS	8

struct inputs {
	DECLARE_ARRAY(struct unwind_code, codes);
	DECLARE_ARRAY(struct unwind_function, functions);
	DECLARE_ARRAY(struct unwind_range, verified);
	DECLARE_ARRAY(struct unwind_range, asides);
	DECLARE_ARRAY(unsigned long, returns);
	u64 code_checksum;
	u32 nr_bad_records;
};

/* Those of vmlinux count from the table, so that the kernel may move as a whole. */
static const char *add_vmlinux_codes(const struct code *code, struct inputs *in)
{
	const struct image *image = code->image;
	unsigned long origin = image_address(image, "__start_", "unwind_table"), last = 0;
	static const char * const names[] = { "text", "inittext" };
	bool has_cfi = false;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct unwind_range range = {
			image_address(image, "_s", names[i]), image_address(image, "_e", names[i]),
		};

		if (!origin || range.start <= last || range.end < range.start)
			return "not a vmlinux that was linked with CONFIG_UNWIND_INFO";
		if (range.end - range.start > min(UNWIND_MAX_TEXT, 64 * image->file_size))
			return "the text is larger than 1 GiB, or far larger than the file";
		array_push(in->codes, (struct unwind_code){ range, origin });
		last = range.end - 1;
	}

	/* The kernel takes the first text for its core text, without looking. */
	array_for_each(function, code->functions) {
		const struct unwind_range *core = &in->codes.at[0].range;

		has_cfi |= function->start >= core->start && function->start < core->end &&
			   function->size <= core->end - function->start;
	}
	return has_cfi ? NULL : "no CFI for any of the text";
}

/*
 * Number and checksum the sections of code as place_texts() in the kernel does. Leave out a PLT,
 * which is a placeholder of one byte until the module is loaded.
 */
static const char *add_module_codes(const struct image *image, const struct unwind_target *target,
				    struct inputs *in)
{
	array_for_each(section, image->sections) {
		struct unwind_range range = { section->addr, section->addr + section->size };
		u32 number = in->codes.nr;

		if (!section->is_code || section->size < BIT(target->insn_shift) ||
		    !strcmp(section->name, UNWIND_TABLE_SECTION))
			continue;
		if (section->size > UNWIND_MAX_TEXT)
			return "a section of code is larger than 1 GiB";

		array_push(in->codes, (struct unwind_code){ range, section->addr, number });
		in->code_checksum = unwind_cfi_checksum(target, in->code_checksum, section->data,
							section->size);
	}
	return NULL;
}

/*
 * GCC 12 starts an FDE on arm64 only after the nops that ftrace may patch. Nops change
 * nothing, so if the function's symbol is among them, they have its first row.
 */
static u32 lead_in(const struct code *code, unsigned long start)
{
	bool has_symbol = false;
	u32 size = 0;

	while (isa && size < isa->max_lead_in) {
		const struct cell *cell = code_cell(code, code_previous(code, start - size));

		if (!cell || cell->claim || !cell_is_filler(cell) || cell->word != isa->nop)
			break;
		has_symbol |= cell->flags & CELL_ENTRY;
		size += cell->size;
	}
	return has_symbol ? size : 0;
}

static void add_verified(struct inputs *in, unsigned long start, unsigned long end)
{
	struct unwind_range *last = in->verified.nr ? &in->verified.at[in->verified.nr - 1] : NULL;

	if (last && last->end == start)
		last->end = end;
	else
		array_push(in->verified, (struct unwind_range){ start, end });
}

static void add_function(const struct code *code, const struct function *function,
			 struct inputs *in)
{
	unsigned long end = function->start + function->size;

	array_push(in->functions, (struct unwind_function) {
		function->start, function->size, function->offset, lead_in(code, function->start),
		function->has_relocated_operand ? UNWIND_ERR_RELOCATION : UNWIND_OK,
	});
	if (function->rejected || end < function->start)
		return;

	if (!isa)
		add_verified(in, function->start, end);
	for (unsigned long at = function->start; isa && at < end; at = code_next(code, at)) {
		if (!(code_cell(code, at)->flags & CELL_DOUBTED))
			add_verified(in, at, code_next(code, at));
	}
}

/*
 * Leave out the delay slot of the jump back. No exception reports its PC, and a search from there
 * would find the jump of the next fixup.
 */
static void add_asides(const struct code *code, const struct text *text, struct inputs *in)
{
	for_each_insn(at, text) {
		const struct cell *cell = text_cell(text, at);

		if ((cell->flags & (CELL_ASIDE | CELL_DOUBTED | CELL_LAST_SLOT)) != CELL_ASIDE ||
		    cell_function(code, cell)->rejected)
			continue;
		if (in->asides.nr && in->asides.at[in->asides.nr - 1].end == at)
			in->asides.at[in->asides.nr - 1].end += cell->size;
		else
			array_push(in->asides, (struct unwind_range){ at, at + cell->size });
	}
}

/* Only objtool's FDEs can overlap here, and the compiler makes those unknown. */
static void order_verified(struct inputs *in)
{
	array_sort(in->verified);
	for (size_t i = 1; i < in->verified.nr; i++) {
		struct unwind_range *range = &in->verified.at[i - 1];

		range[1].end = max(range[1].end, range->end);
		range->end = min(range->end, range[1].start);
	}
}

/* @operand is that of a direct call. Calls of ftrace's hook are nops unless it is in use. */
static bool calls_fentry(const struct image *image, unsigned long operand, unsigned long fentry)
{
	const struct relocation *relocation = image_relocation(image, operand);

	if (relocation)
		return !strcmp(relocation->name, "__fentry__");
	return image_pointer(image, operand, true) + 4 == fentry;
}

/* Bytes that look like a direct call, or one through a register. A mistake costs only speed. */
static void guess_x86_returns(const struct image *image, const struct section *section,
			      unsigned long fentry, struct inputs *in)
{
	for (size_t at = 0; at + 5 <= section->size; at++) {
		const u8 *bytes = section->data + at;

		if (bytes[0] == 0xe8 && (bytes[4] == 0 || bytes[4] == 0xff) &&
		    !calls_fentry(image, section->addr + at + 1, fentry))
			array_push(in->returns, section->addr + at + 5);
		else if (bytes[0] == 0xff && (bytes[1] & 0xf8) == 0xd0)
			array_push(in->returns, section->addr + at + 2);
	}
}

static void find_returns(const struct code *code, const struct section *section, struct inputs *in)
{
	for (unsigned long addr = section->addr; addr - section->addr < section->size;
	     addr = code_next(code, addr)) {
		struct insn insn = code_insn(code, addr);

		if (insn.flow == FLOW_CALL &&
		    code_callee_kind(code, addr, insn.target) != CALLEE_MCOUNT)
			array_push(in->returns, code_after(code, addr, &insn));
	}
}

static void name_bad_record(const struct image *image, u32 *count, u32 offset,
			    enum unwind_error error)
{
	if (++*count <= MAX_NAMED_RECORDS)
		image_warn_file(image, "bad record at .eh_frame offset %#x: %s", offset,
				unwind_cfi_error_text(error));
}

static void collect(const struct code *code, struct inputs *in)
{
	unsigned long fentry = image_address(code->image, "", "__fentry__");

	array_for_each(function, code->functions)
		add_function(code, function, in);
	array_sort(in->functions);
	order_verified(in);
	array_for_each(text, code->texts)
		add_asides(code, text, in);

	array_for_each(section, code->image->sections) {
		if (section->is_code && isa)
			find_returns(code, section, in);
		else if (section->is_code && code->image->machine == EM_X86_64)
			guess_x86_returns(code->image, section, fentry, in);
	}
	array_sort(in->returns);

	for_each_fde(fde, &code->eh_frame) {
		if (fde.error)
			name_bad_record(code->image, &in->nr_bad_records, fde.offset, fde.error);
	}
}

static struct unwind_table *compile(const struct code *code, const struct unwind_target *target,
				    struct inputs *in, size_t *size)
{
	struct unwind_section eh_frame = code->eh_frame;
	struct unwind_source source = {
		.target = target, .eh_frame = &eh_frame,
		.codes = in->codes.at, .nr_codes = in->codes.nr,
		.functions = in->functions.at, .nr_functions = in->functions.nr,
		.verified = in->verified.at, .nr_verified = in->verified.nr,
		.mends = code->mends.at, .nr_mends = code->mends.nr,
		.asides = in->asides.at, .nr_asides = in->asides.nr,
		.returns = in->returns.at, .nr_returns = in->returns.nr,
		.nr_bad_records = in->nr_bad_records, .code_checksum = in->code_checksum,
	};
	struct unwind_table *table;

	eh_frame.columns = &target->columns;
	table = unwind_cfi_compile(&source, size);

	array_for_each(function, in->functions) {
		if (function->error)
			name_bad_record(code->image, &in->nr_bad_records, function->offset,
					function->error);
	}
	if (in->nr_bad_records > MAX_NAMED_RECORDS)
		image_warn_file(code->image, "and %u more bad records",
				in->nr_bad_records - MAX_NAMED_RECORDS);
	return table;
}

/* @code has been checked. Return what is wrong, or else NULL and a @table to free. */
const char *make_table(const struct code *code, const struct unwind_target *target,
		       struct unwind_table **table, size_t *size)
{
	struct inputs in = {};
	const char *error = code->image->is_linked ? add_vmlinux_codes(code, &in) :
						     add_module_codes(code->image, target, &in);

	if (!error) {
		collect(code, &in);
		*table = compile(code, target, &in, size);
		error = *table ? NULL : "the table would take too much memory";
	}

	free(in.codes.at);
	free(in.functions.at);
	free(in.verified.at);
	free(in.asides.at);
	free(in.returns.at);
	return error;
}
