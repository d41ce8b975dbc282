// SPDX-License-Identifier: GPL-2.0
/* cficheck on any file. Its table must be sound, and call nothing verified that is not. */
#include <assert.h>
#include <string.h>
#include <linux/kernel.h>

#include "cficheck.h"
#include "table/lookup.h"
#include "targets.h"

/* Give the texts of @table the addresses that cficheck has made up for a module's sections. */
static void place_texts(const struct image *image, struct unwind_table *table)
{
	u32 number = 0, next = 0;

	array_for_each(section, image->sections) {
		if (!section->is_code || section->size < BIT(table->insn_shift) ||
		    !strcmp(section->name, UNWIND_TABLE_SECTION))
			continue;
		for (; next < table->nr_texts && table->texts[next].section == number; next++) {
			assert(table->texts[next].start + table->texts[next].size <= section->size);
			table->texts[next].start += section->addr - (unsigned long)table;
		}
		number++;
	}
	assert(next == table->nr_texts);
}

/* The rule must have the CFA that was checked, be that the file's or a mended one. */
static void check_rule(const struct code *code, const struct unwind_target *target,
		       const struct unwind_table *table, unsigned long pc)
{
	struct unwind_region region = unwind_table_region(table, pc);
	const struct cell *cell = code_cell(code, pc);
	const struct checked_row *row = &code->claims.at[cell->claim].row;
	struct unwind_rule rule;

	if (!region.text)
		return;

	unwind_rows_rule(region, pc, &rule);
	if (cell_function(code, cell)->rejected || cell->flags & CELL_DOUBTED)
		assert(rule.kind <= UNWIND_RULE_UNKNOWN || rule.flags & UNWIND_RULE_UNVERIFIED);
	else if (rule.kind == UNWIND_RULE_CALL && row->cfa.rule == UNWIND_COL_REGISTER)
		assert(target->columns.numbers[rule.cfa.base] == row->cfa.value &&
		       rule.cfa.offset == row->cfa_offset);
}

static void check_table(const struct code *code)
{
	const struct image *image = code->image;
	struct unwind_target target;
	struct unwind_table *table;
	size_t size;

	find_target(image->machine, image->word_size, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
		    &target);
	if (make_table(code, &target, &table, &size))
		return;
	assert(unwind_table_is_sound(table, size));

	if (!image->is_linked)
		place_texts(image, table);
	array_for_each(function, code->functions) {
		/* One that runs past its section is left out, and so may lie under another. */
		for (u32 at = 0; !image->is_linked && function->is_mapped && at < function->size;
		     at += code_cell(code, function->start + at)->size)
			check_rule(code, &target, table, function->start + at);
	}
	free(table);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	void *file = malloc(size + !size);
	struct image image;
	struct code code;

	assert(file);
	if (!image_open(&image, "fuzz", memcpy(file, data, size), size)) {
		if (!code_open(&code, &image)) {
			check_functions(&code);
			check_table(&code);
			print_stats(&code);
		}
		code_close(&code);
	}
	image_close(&image);
	free(file);
	return 0;
}
