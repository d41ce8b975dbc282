// SPDX-License-Identifier: GPL-2.0
/* Count the instructions that are verified, and list the rest by cause and symbol. */
#include <stdio.h>

#include "cficheck.h"

enum cause { VERIFIED, REJECTED, UNREACHED, UNKNOWN, STUB, NO_CFI, NR_CAUSES, NOT_CODE };

static const char * const names[] = {
	"verified", "rejected", "unreached", "unknown", "stub", "no-cfi",
};

static enum cause cause_of(const struct code *code, const struct cell *cell)
{
	const struct claim *claim = cell_claim(code, cell);
	const struct function *function = cell_function(code, cell);

	if (cell_is_filler(cell) && !(cell->flags & CELL_REACHED))
		return NOT_CODE;

	/* An alternative is checked at the place that it is copied to. */
	if (!function)
		return cell->flags & CELL_REACHED ? VERIFIED :
		       cell->flags & CELL_STUB ? STUB : NO_CFI;
	if (function->rejected || cell->flags & CELL_DOUBTED)
		return function->rejected || cell->flags & CELL_REACHED ? REJECTED : UNREACHED;
	return claim->kind == CLAIM_UNKNOWN ? UNKNOWN : VERIFIED;
}

static void flush(unsigned long *counts, unsigned long *totals, const char *symbol)
{
	for (int cause = 0; cause < NR_CAUSES; cause++) {
		if (counts[cause] && cause != VERIFIED)
			printf("%s %lu %s\n", names[cause], counts[cause], symbol);
		totals[cause] += counts[cause];
		counts[cause] = 0;
	}
}

static void count_text(const struct code *code, const struct text *text, unsigned long *totals)
{
	const struct image *image = code->image;
	size_t next = array_rank(image->symbols, text->addr - 1);
	unsigned long counts[NR_CAUSES] = {};
	const char *symbol = "(no symbol)";
	bool in_pool = false, in_object = false;

	for_each_insn(addr, text) {
		enum cause cause = cause_of(code, text_cell(text, addr));

		for (; next < image->symbols.nr && image->symbols.at[next].addr <= addr; next++) {
			const char *name = image->symbols.at[next].name;

			/* arm64's assemblers mark where data starts and ends. */
			if (name[0] == '$') {
				in_pool = name[1] == 'd';
			} else {
				flush(counts, totals, symbol);
				symbol = name;
				in_object = image->symbols.at[next].is_data;
			}
		}
		if (cause == VERIFIED || (cause != NOT_CODE && !in_pool && !in_object))
			counts[cause]++;
	}
	flush(counts, totals, symbol);
}

void print_stats(const struct code *code)
{
	unsigned long totals[NR_CAUSES] = {};

	array_for_each(text, code->texts)
		count_text(code, text, totals);
	for (int cause = 0; cause < NR_CAUSES; cause++)
		printf("total %lu %s\n", totals[cause], names[cause]);
}
