// SPDX-License-Identifier: GPL-2.0
/* Copy a file's .eh_frame, and list its functions. */
#include <linux/sort.h>

#include "cfi.h"

/* The decoder passes over these without rescheduling. A linker leaves none unused. */
#define MAX_CIES_IN_A_ROW	1024

void ustack_cfi_add_function(struct ustack_cfi *cfi, unsigned long start, unsigned long size,
			     u32 offset)
{
	if (!cfi->error && cfi->nr_functions == USTACK_MAX_FUNCTIONS)
		cfi->error = -EFBIG;
	if (cfi->error)
		return;

	cfi->functions = unwind_grow(cfi->budget, cfi->functions, &cfi->max_functions,
				     cfi->nr_functions + 1, sizeof(*cfi->functions));
	if (!cfi->functions) {
		cfi->error = -ENOMEM;
		return;
	}
	cfi->functions[cfi->nr_functions++] = (struct unwind_function){ start, size, offset };
}

/*
 * Return how much of @section is records that are small enough. A linker ends them with a
 * zero, and if the file has no section headers, other data follows.
 */
static size_t measure(const struct unwind_section *section)
{
	struct unwind_reader r = unwind_section_reader(section, 0);

	for (unsigned int nr_cies = 0;;) {
		size_t offset = r.pos - section->data;
		struct unwind_reader record = reader_split(&r, reader_unsigned(&r, 4));

		cond_resched();
		if (!reader_left(&record) || reader_left(&record) > USTACK_MAX_FDE)
			return offset;
		nr_cies = reader_unsigned(&record, 4) ? 0 : nr_cies + 1;
		if (nr_cies > MAX_CIES_IN_A_ROW)
			return offset;
	}
}

/* Free @cfi even if this fails. */
int ustack_cfi_read(struct ustack_cfi *cfi, const struct ustack_elf *elf,
		    const struct unwind_columns *columns)
{
	const struct ustack_span *span = &elf->eh_frame;

	*cfi = (struct ustack_cfi){ elf->image->budget };
	cfi->error = ustack_read_copy(elf->image, span->offset, span->size, &cfi->data);
	if (cfi->error)
		return cfi->error;

	cfi->room = span->size;
	cfi->section = (struct unwind_section) {
		cfi->data, span->size, span->addr, elf->addr_size, elf->big_endian, columns,
	};
	cfi->section.size = measure(&cfi->section);

	for_each_fde(fde, &cfi->section) {
		if (!fde.error && fde.size && ustack_find_code(elf, fde.start))
			ustack_cfi_add_function(cfi, fde.start, fde.size, fde.offset);
		if (!cfi->error && !unwind_spend(cfi->budget, 0))
			cfi->error = -ENOMEM;
		if (cfi->error)
			break;
	}
	return cfi->error;
}

static int by_start(const void *a, const void *b)
{
	const struct unwind_function *x = a, *y = b;

	cond_resched();
	return (x->start > y->start) - (x->start < y->start);
}

void ustack_cfi_sort(struct ustack_cfi *cfi)
{
	for (size_t i = 1; i < cfi->nr_functions; i++) {
		if (cfi->functions[i].start < cfi->functions[i - 1].start) {
			sort(cfi->functions, cfi->nr_functions, sizeof(*cfi->functions), by_start,
			     NULL);
			return;
		}
	}
}

/* How many bytes from @addr are in none of the first @nr functions, which are sorted? */
unsigned long ustack_cfi_gap_at(const struct ustack_cfi *cfi, size_t nr, unsigned long addr)
{
	const struct unwind_function *functions = cfi->functions;
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (functions[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (low && addr - functions[low - 1].start < functions[low - 1].size)
		return 0;
	return (low < nr ? functions[low].start : ULONG_MAX) - addr;
}

void ustack_cfi_free(struct ustack_cfi *cfi)
{
	kvfree(cfi->data);
	kvfree(cfi->functions);
}
