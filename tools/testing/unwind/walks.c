// SPDX-License-Identifier: GPL-2.0
/*
 * unwind-walks FILE <ADDRESSES
 *
 * Walk stacks of random frames with the table of an x86-64 ELF file, for cachegrind
 * or a profiler to watch. The input has one return address a line, in hex.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <linux/sizes.h>

#include "input.h"
#include "stacks.h"

#define NR_WALKS	2000

/* Leave nothing of the table in a first-level cache. */
static void evict(void)
{
	static char other_data[SZ_128K];

	for (size_t i = 0; i < sizeof(other_data); i += 64)
		WRITE_ONCE(other_data[i], 0);
}

int main(int argc, char **argv)
{
	static struct input in;
	size_t nr_sites;

	if (argc != 2)
		errx(2, "usage: unwind-walks FILE <ADDRESSES");
	input_open(&in, argv[1]);
	if (!input_load_table(&in))
		input_build_table(&in);
	machine_use_as_vmlinux();
	nr_sites = read_sites();

	for (int i = 0; i < NR_WALKS; i++) {
		struct random_stack stack;
		unsigned long pcs[DEPTH];

		evict();
		make_stack(&stack);
		walk_stack(&stack, pcs);
		if (memcmp(pcs, stack.pcs + 1, sizeof(pcs)))
			errx(1, "the frames are not those that were stacked");
	}
	printf("%d frames, at %zu call sites\n", NR_WALKS * DEPTH, nr_sites);
	return 0;
}
