// SPDX-License-Identifier: GPL-2.0
/* The parts of the benchmark that need system calls. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "guest.h"

#define NR_LOADS	20

static long long to_ns(struct timespec time)
{
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Say how long it takes to allocate and free many kernel objects. This never sleeps. */
int time_allocations(void)
{
	struct timespec from, to;
	char buffer[100] = {};

	clock_gettime(CLOCK_MONOTONIC, &from);
	for (int i = 0; i < 300; i++) {
		int ends[2], file = open("/scratch", O_RDWR | O_CREAT, 0600);

		if (unlink("/scratch") || close(file) || pipe(ends) || close(ends[0]) ||
		    close(ends[1]) || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) ||
		    write(ends[0], buffer, 100) != read(ends[1], buffer, 100) || close(ends[0]) ||
		    close(ends[1]))
			return -1;
	}
	clock_gettime(CLOCK_MONOTONIC, &to);
	say("benchmark allocations: start_ns=%lld ns=%lld", to_ns(from), to_ns(to) - to_ns(from));
	return 0;
}

/* Say how much CPU time it takes to load a module. That leaves out the waits for RCU. */
int time_insmod(const char *path, const char *name)
{
	int file = open(path, O_RDONLY);
	long long ns = 0;

	for (int i = 0; i < NR_LOADS; i++) {
		struct timespec from, to;

		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);
		if (syscall(SYS_finit_module, file, "", 0))
			return -1;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &to);
		ns += to_ns(to) - to_ns(from);

		/* Let its init memory be freed. */
		usleep(100000);
		if (syscall(SYS_delete_module, name, 0))
			return -1;
	}
	say("benchmark insmod: ns=%lld", ns / NR_LOADS);
	return 0;
}
