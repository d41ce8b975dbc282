// SPDX-License-Identifier: GPL-2.0
/* bench_costs FILE...: what processes and mappings cost, with no consumer and with one. */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sampler.h"

#define ROUNDS		100
#define MAX_PROCESSES	1000

static char *self;
static int file;

static long long time_of(void (*fn)(void))
{
	struct timespec from, to;

	clock_gettime(CLOCK_MONOTONIC, &from);
	fn();
	clock_gettime(CLOCK_MONOTONIC, &to);
	return (to.tv_sec - from.tv_sec) * 1000000000LL + to.tv_nsec - from.tv_nsec;
}

static int by_value(const void *a, const void *b)
{
	return *(const long long *)a > *(const long long *)b ? 1 : -1;
}

/* The median leaves out the rounds that a timer or RCU came into. */
static void measure(const char *name, const char *when, void (*fn)(void))
{
	long long times[ROUNDS];

	for (int i = 0; i < ROUNDS; i++)
		times[i] = time_of(fn);
	qsort(times, ROUNDS, sizeof(*times), by_value);
	printf("benchmark %s-%s: ns=%lld\n", name, when, times[ROUNDS / 2]);
}

static void fork_and_exit(void)
{
	if (!fork())
		_exit(0);
	wait(NULL);
}

static void exec_and_exit(void)
{
	if (!vfork())
		_exit(execl(self, "exit", NULL));
	wait(NULL);
}

/* The cost depends on the place, which the size of the vDSO would otherwise move. */
static void map_and_unmap(void)
{
	void *place = (void *)0x20000000;

	if (munmap(mmap(place, 1 << 16, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0), 1 << 16))
		err(1, "mmap");
}

static void measure_calls(const char *when)
{
	measure("fork", when, fork_and_exit);
	measure("exec", when, exec_and_exit);
	measure("mmap", when, map_and_unmap);
}

/* This takes no sample, but wants the user stacks of all tasks. */
static int watch_all(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

/* What the kernel does meanwhile makes this take longer. */
static void keep_busy(void)
{
	for (int i = 0; i < 200000000; i++)
		KEEP(i);
}

/* The first consumer has all running processes swept, and the tables of their files made. */
static void measure_sweep(int nr)
{
	static pid_t sleepers[MAX_PROCESSES];
	long long ns;
	int fd;

	for (int i = 0; i < nr; i++) {
		sleepers[i] = fork();
		if (!sleepers[i])
			pause();
	}
	/* The tables of the last consumer are freed meanwhile. */
	sleep(3);
	ns = -time_of(keep_busy);
	fd = watch_all();
	ns += time_of(keep_busy);
	printf("benchmark sweep-%d: ns=%lld\n", nr, ns);
	measure("exec", nr == MAX_PROCESSES ? "crowded" : "among-some", exec_and_exit);

	close(fd);
	for (int i = 0; i < nr; i++) {
		kill(sleepers[i], SIGKILL);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	int fd;

	if (!strcmp(argv[0], "exit"))
		return 0;
	self = argv[0];
	file = open(self, O_RDONLY);
	setlinebuf(stdout);

	measure_calls("alone");
	for (int nr = 0; nr <= MAX_PROCESSES; nr = nr ? 2 * nr : MAX_PROCESSES / 4)
		measure_sweep(nr);

	fd = watch_all();
	sleep(1);
	measure_calls("watched");
	for (int i = 1; i < argc; i++) {
		file = open(argv[i], O_RDONLY);
		printf("benchmark file-%d: ns=%lld\n", i, time_of(map_and_unmap));
	}
	return close(fd);
}
