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

static void check_doubted(const struct unwind_table *table, unsigned long pc)
{
	struct unwind_region region = unwind_table_region(table, pc);
	struct unwind_rule rule;

	if (region.text) {
		unwind_rows_rule(region, pc, &rule);
		assert(rule.kind <= UNWIND_RULE_UNKNOWN || rule.flags & UNWIND_RULE_UNVERIFIED);
	}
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
		     at += code_cell(code, function->start + at)->size) {
			unsigned long pc = function->start + at;

			if (function->rejected || code_cell(code, pc)->flags & CELL_DOUBTED)
				check_doubted(table, pc);
		}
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
