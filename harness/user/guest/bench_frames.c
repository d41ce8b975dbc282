// SPDX-License-Identifier: GPL-2.0
/*
 * What a user frame costs a sample. As a program this measures a chain of different functions.
 * Preloaded, it measures the stack on which the program calls umask().
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "sampler.h"

#define NR_SAMPLES	200
#define FEW		8
#define MANY		72

static void await_tables(void)
{
	for (int files = 1, tables = 0; tables < files; usleep(100000)) {
		FILE *stats = fopen("/sys/kernel/debug/unwind_user_stats", "r");

		if (!stats || fscanf(stats, "files: %d tables: %d", &files, &tables) != 2)
			return;
		fclose(stats);
	}
}

/* Return the time of the quickest sample of at most @depth frames, and set that to their number. */
static long time_sample(int *depth)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_callchain_kernel = 1,
		.sample_max_stack = *depth,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), size = getpagesize();
	char *page = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct perf_event_mmap_page *ring;
	long least = 1L << 30, used = 0;

	ring = mmap(NULL, 65 * size, PROT_READ, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "perf_event_open");
	await_tables();

	for (int i = 0; i < NR_SAMPLES; i++) {
		struct timespec from, to;
		long ns;

		madvise(page, size, MADV_DONTNEED);
		clock_gettime(CLOCK_MONOTONIC, &from);
		used = -ring->data_head;
		*page = 1;
		KEEP(page);
		used += ring->data_head;
		clock_gettime(CLOCK_MONOTONIC, &to);
		ns = (to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec;
		least = ns < least ? ns : least;
	}
	munmap(ring, 65 * size);
	close(fd);
	/* Less the header, the count and the mark of user mode. */
	*depth = used / 8 - 3;
	return least;
}

mode_t umask(mode_t mask)
{
	int few = FEW, many = MANY;
	long ns = -time_sample(&few);

	ns += time_sample(&many);
	printf("benchmark frames: frames=%d ns=%ld\n", many - few, ns);
	exit(0);
}

#ifndef PRELOADED
/* Functions of several sizes, with frames of several sizes. */
#define LINK(name, next)					\
	static FRAME void name(void)				\
	{							\
		char room[8 + __COUNTER__ % 13 * 16];		\
								\
		for (int i = 0; i < __COUNTER__ % 5; i++)	\
			KEEP(getpid());				\
		KEEP(room);					\
		next();						\
		KEEP(room);					\
	}

#define THREE(name, next)	LINK(name##2, next) LINK(name##1, name##2) LINK(name, name##1)
#define NINE(name, next)	THREE(name##b, next) THREE(name##a, name##b) THREE(name, name##a)
#define MORE(name, next)	NINE(name##y, next) NINE(name##x, name##y) NINE(name, name##x)

static void measure(void)
{
	umask(0);
}

MORE(third, measure)
MORE(second, third)
MORE(first, second)

int main(void)
{
	first();
	return 0;
}
#endif
