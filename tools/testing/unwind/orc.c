// SPDX-License-Identifier: GPL-2.0
/*
 * arch/x86/kernel/unwind_orc.c as it is, with the least of a kernel around it. Whatever
 * it calls is replaced by something cheaper, so that a comparison errs in its favour.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/sort.h>
#include <linux/types.h>

#include "orc.h"
#include "orc_kernel.h"

#include "../../../arch/x86/kernel/unwind_orc.c"

unsigned long host_text, host_text_end;
int (*host_ips)[], (*host_ips_end)[];
struct orc_entry (*host_entries)[], (*host_entries_end)[];
unsigned int (*host_lookup)[], (*host_lookup_end)[];

struct pair {
	unsigned long ip;
	struct orc_entry entry;
};

/* As scripts/sorttable has it: the end of one section yields to the start of the next. */
static int by_ip(const void *a, const void *b)
{
	const struct pair *x = a, *y = b;

	if (x->ip != y->ip)
		return x->ip < y->ip ? -1 : 1;
	return (x->entry.type != ORC_TYPE_UNDEFINED) - (y->entry.type != ORC_TYPE_UNDEFINED);
}

/*
 * Lay the table out as a kernel has it, and return all of its memory. Its addresses are
 * 32-bit distances, so it has to lie near the text. The lowest addresses are, as the
 * kernel's are the highest.
 */
const void *orc_load(const struct orc_source *source, size_t *size)
{
	size_t nr = source->ips_size / sizeof(int);
	size_t nr_blocks = source->text_size / LOOKUP_BLOCK_SIZE + 2;
	struct pair *pairs = calloc(nr, sizeof(*pairs));
	struct orc_entry *entries;
	unsigned int *lookup;
	int *ips;

	*size = nr * (sizeof(*ips) + sizeof(*entries)) + nr_blocks * sizeof(*lookup);
	lookup = mmap((void *)0x100000, *size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	if (!pairs || lookup == MAP_FAILED)
		err(1, "memory for the ORC table");
	ips = (int *)(lookup + nr_blocks);
	entries = (struct orc_entry *)(ips + nr);

	for (size_t i = 0; i < nr; i++) {
		pairs[i].ip = source->ips_addr + i * sizeof(int) + source->ips[i];
		pairs[i].entry = ((const struct orc_entry *)source->entries)[i];
	}
	qsort(pairs, nr, sizeof(*pairs), by_ip);
	for (size_t i = 0; i < nr; i++) {
		ips[i] = pairs[i].ip - (unsigned long)&ips[i];
		entries[i] = pairs[i].entry;
		if (orc_ip(&ips[i]) != pairs[i].ip)
			errx(1, "the text is too far from the ORC table");
	}
	free(pairs);

	host_text = source->text_addr;
	host_text_end = host_text + source->text_size;
	host_ips = (void *)ips;
	host_ips_end = (void *)(ips + nr);
	host_entries = (void *)entries;
	host_entries_end = (void *)(entries + nr);
	host_lookup = (void *)lookup;
	host_lookup_end = (void *)(lookup + nr_blocks);
	unwind_init();
	return lookup;
}

/* As arch_stack_walk() does, but straight into the array. */
void orc_walk(const struct random_stack *stack, unsigned long *pcs)
{
	struct unwind_state state = {
		.stack_info = { STACK_TYPE_TASK, (void *)stack->low, (void *)stack->high },
		.ip = stack->pcs[0], .sp = stack->sp,
	};

	for (int depth = 0; depth < DEPTH && unwind_next_frame(&state); depth++)
		pcs[depth] = unwind_get_return_address(&state);
}
