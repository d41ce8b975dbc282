// SPDX-License-Identifier: GPL-2.0
/* stackfold on any bytes. Whatever it accepts must come out as folded stacks. */
#include <assert.h>

#include "stackfold.h"

static void check_stack(struct text stack)
{
	assert(!empty(stack) && !starts(stack, ";") && !ends(stack, ";"));
	assert(!find(stack, ";;") && !find(stack, "\\'"));
	for (const char *at = stack.start; at < stack.end; at++)
		assert((unsigned char)*at >= ' ');
}

int fuzz_one(const unsigned char *data, size_t size)
{
	/* The size picks the options, so that any sample is a seed as it stands. */
	struct fold fold = {
		.mark_kernel = size & 1, .modules = size & 2, .comm = size % 3,
		.off_cpu = memmem(data, size, "sched_switch", strlen("sched_switch")) && size % 5,
	};
	FILE *file = allocated(fmemopen((void *)data, size, "r"));

	if (fold_file(&fold, file)) {
		assert(fold.counts.used);
		counts_sort(&fold.counts);
		for (size_t i = 0; i < fold.counts.used; i++) {
			const struct count *count = fold.counts.slots[i];

			check_stack(span(count->key, count->key + count->length));
		}
	}
	assert(fold.line && fold.line <= size + 1);
	assert(fold.error.line <= size + 1 && !fold.error.line == !*fold.error.text);
	fclose(file);
	fold_free(&fold);
	return 0;
}
