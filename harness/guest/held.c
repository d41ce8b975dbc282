// SPDX-License-Identifier: GPL-2.0
/* Load a livepatch while a task is held preempted in the middle of its seccomp filter. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/sched.h>
#include <linux/sched/types.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

/* It gets 20 ms in 4 s, and spends nearly all of that in its filters. */
static void run_filters(void)
{
	struct sched_attr attr = {
		.size = sizeof(attr), .sched_policy = SCHED_DEADLINE,
		.sched_runtime = 20000000, .sched_deadline = 4000000000, .sched_period = 4000000000,
	};

	for (int i = 0; i < 7; i++) {
		if (add_seccomp_filter(4000))
			_exit(1);
	}
	if (syscall(SYS_sched_setattr, 0, &attr, 0))
		_exit(1);
	kill(getppid(), SIGUSR1);
	for (;;)
		getppid();
}

static int show(pid_t pid, const char *file)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return cat(path);
}

/* A filter has no symbol. */
static int is_in_filter(pid_t pid)
{
	char path[64], stack[2000] = {};
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stack", pid);
	fd = open(path, O_RDONLY);
	return read(fd, stack, sizeof(stack) - 1) > 0 && !close(fd) && strstr(stack, "] 0x");
}

/* A task's time may also run out between two filters. Another is then tried. */
static pid_t hold_in_filter(void)
{
	sigset_t ready;

	sigemptyset(&ready);
	sigaddset(&ready, SIGUSR1);
	sigprocmask(SIG_BLOCK, &ready, NULL);
	for (int i = 0; i < 10; i++) {
		pid_t pid = fork();

		if (!pid)
			run_filters();
		if (sigwaitinfo(&ready, NULL) < 0 || usleep(100000 + 137 * i))
			break;
		if (is_in_filter(pid))
			return pid;
		kill(pid, SIGKILL);
		wait(NULL);
	}
	return -1;
}

int patch_around_filter(const char *patch)
{
	pid_t pid = hold_in_filter();

	return pid < 0 || show(pid, "stack") ||
	       show(pid, "status") || syscall(SYS_finit_module, open(patch, O_RDONLY), "", 0) ||
	       sleep(2) || cat("/sys/kernel/livepatch/klp_patch/transition") ||
	       show(pid, "status") || kill(pid, SIGKILL) || wait(NULL) < 0;
}
