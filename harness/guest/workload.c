// SPDX-License-Identifier: GPL-2.0
/* A mixed workload, while perf has the kernel unwind from every timer interrupt. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

#define PERIOD_NS	400000
#define FAULTED_BYTES	(64 << 10)

/* A ring that is mapped read-only is overwritten, so it never fills. */
static int start_sampling(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_user = 1,
		.exclude_callchain_user = 1,
	};

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);

		if (fd < 0 ||
		    mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
			return -1;
	}
	return 0;
}

static void ignore(int number)
{
}

static int child_work(void)
{
	char *memory = mmap(NULL, FAULTED_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int file = open("/scratch", O_RDWR | O_CREAT | O_TRUNC, 0600);

	signal(SIGUSR1, ignore);
	/* The kernel itself takes the first faults on this memory. */
	return memory == MAP_FAILED || raise(SIGUSR1) ||
	       write(file, memory, FAULTED_BYTES) != FAULTED_BYTES ||
	       pread(file, memory, FAULTED_BYTES, 0) != FAULTED_BYTES || usleep(500);
}

int run_workload(int rounds)
{
	if (start_sampling())
		return -1;

	while (rounds--) {
		int status;

		if (!fork())
			_exit(child_work());
		if (wait(&status) < 0 || status)
			return -1;
	}
	return 0;
}
