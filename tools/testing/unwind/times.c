// SPDX-License-Identifier: GPL-2.0
/*
 * unwind-times FILE <ADDRESSES
 *
 * Time the kernel's ORC walker and ours on the same stacks of random frames. FILE is an
 * x86-64 vmlinux with both kinds of table. The input has one return address a line, in hex.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <x86intrin.h>

#include "input.h"
#include "orc.h"

#define NR_WARM_WALKS	200000
#define NR_COLD_WALKS	2000

struct walker {
	const char *name;
	void (*walk)(const struct random_stack *stack, unsigned long *pcs);
	const void *tables;
	size_t size;
};

static void no_walk(const struct random_stack *stack, unsigned long *pcs)
{
}

static void flush(const struct walker *walker)
{
	for (size_t i = 0; i < walker->size; i += 64)
		_mm_clflushopt((void *)walker->tables + i);
	_mm_mfence();
}

static long now(void)
{
	struct timespec time;

	_mm_lfence();
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int by_value(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/*
 * The mean nanoseconds of a walk. No stack comes twice, so the CPU cannot learn its branches.
 * The slowest hundredth is left out, as those are the walks that the host has interrupted.
 */
static double time_walks(const struct walker *walker, int nr, bool cold)
{
	static long times[NR_WARM_WALKS];
	double sum = 0;

	srandom(1);
	for (int i = 0; i < nr; i++) {
		unsigned long pcs[DEPTH] = {};
		struct random_stack stack;

		if (cold)
			flush(walker);
		make_stack(&stack);
		times[i] = now();
		walker->walk(&stack, pcs);
		times[i] = now() - times[i];
		if (walker->walk != no_walk && memcmp(pcs, stack.pcs + 1, sizeof(pcs)))
			errx(1, "%s: the frames are not those that were stacked", walker->name);
	}

	qsort(times, nr, sizeof(*times), by_value);
	nr -= nr / 100;
	for (int i = 0; i < nr; i++)
		sum += times[i];
	return sum / nr;
}

static void load_orc(const struct input *in, struct walker *orc)
{
	struct orc_source source = {};
	unsigned long addr;
	size_t size;

	source.ips = input_section(in, ".orc_unwind_ip", &source.ips_addr, &source.ips_size);
	source.entries = input_section(in, ".orc_unwind", &addr, &size);
	if (!source.ips || !source.entries ||
	    !input_section(in, ".text", &source.text_addr, &source.text_size))
		errx(1, "%s: no ORC table", in->path);
	orc->tables = orc_load(&source, &orc->size);
}

int main(int argc, char **argv)
{
	struct walker walkers[] = { { "orc", orc_walk }, { "cfi", walk_stack } };
	const struct walker nothing = { "nothing", no_walk };
	static struct input in;
	double overhead;

	if (argc != 2)
		errx(2, "usage: unwind-times FILE <ADDRESSES");
	input_open(&in, argv[1]);
	if (!input_load_table(&in))
		errx(1, "%s: no table", argv[1]);
	machine_use_as_vmlinux();
	walkers[1].tables = machine.table;
	walkers[1].size = machine.table->size;
	load_orc(&in, &walkers[0]);
	read_sites();

	overhead = time_walks(&nothing, NR_WARM_WALKS, false);
	for (int i = 0; i < ARRAY_SIZE(walkers); i++)
		printf("%s warm=%.2f cold=%.2f\n", walkers[i].name,
		       (time_walks(&walkers[i], NR_WARM_WALKS, false) - overhead) / DEPTH,
		       (time_walks(&walkers[i], NR_COLD_WALKS, true) - overhead) / DEPTH);
	return 0;
}
