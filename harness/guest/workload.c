// SPDX-License-Identifier: GPL-2.0
/* Processes that keep the kernel busy, each in its own way. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

#define CHUNK	(64 << 10)

static char buffer[CHUNK];

static void ignore(int number)
{
}

static int fault_and_write(void)
{
	char *memory = mmap(NULL, CHUNK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	int file = open("/scratch", O_RDWR | O_CREAT | O_TRUNC, 0600);

	signal(SIGUSR1, ignore);
	/* The kernel itself takes the first faults on this memory. */
	return memory == MAP_FAILED || raise(SIGUSR1) || write(file, memory, CHUNK) != CHUNK ||
	       pread(file, memory, CHUNK, 0) != CHUNK || usleep(500);
}

static int fork_round(void)
{
	int status;

	if (!fork())
		_exit(fault_and_write());
	return wait(&status) < 0 || status;
}

static int exchange(int type)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int server = socket(AF_INET, type, 0), client = socket(AF_INET, type, 0), peer;
	struct linger reset = { 1, 0 };
	struct sockaddr *name = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);

	if (bind(server, name, size) || getsockname(server, name, &size) ||
	    (type == SOCK_STREAM && listen(server, 1)) || connect(client, name, size))
		return -1;
	peer = type == SOCK_STREAM ? accept(server, NULL, NULL) : dup(server);

	for (int length = 1; length < 8000; length *= 7) {
		if (send(client, buffer, length, 0) != length ||
		    recv(peer, buffer, length, MSG_WAITALL) != length)
			return -1;
	}
	/* Or closed connections would use up the ports. */
	setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
	return close(client) || close(peer) || close(server);
}

static int network_round(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	return ioctl(fd, SIOCSIFFLAGS, &loopback) || close(fd) || exchange(SOCK_STREAM) ||
	       exchange(SOCK_DGRAM);
}

static int module_round(void)
{
	int fd = open("/unwind_demo.ko", O_RDONLY);

	return syscall(SYS_finit_module, fd, "busy=1", 0) || close(fd) ||
	       syscall(SYS_delete_module, "unwind_demo", 0);
}

/* Most of these processes are short-lived, so errors are to be expected. */
static int stacks_round(void)
{
	glob_t found;

	if (glob("/proc/[0-9]*/stack", 0, NULL, &found))
		return -1;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY);

		while (read(fd, buffer, sizeof(buffer)) > 0)
			;
		close(fd);
	}
	globfree(&found);
	return 0;
}

/* Bad addresses, which the kernel finds by faulting in each of its ways to reach user memory. */
static int faults_round(void)
{
	char *bad = mmap(NULL, CHUNK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int ends[2];

	return pipe(ends) || write(ends[1], bad, 100) != -1 || write(ends[1], buffer, 100) != 100 ||
	       ioctl(ends[0], FIONREAD, bad) != -1 || ioctl(ends[0], FIONBIO, bad) != -1 ||
	       read(ends[0], bad, 100) != -1 || open(bad, O_RDONLY) != -1 || close(ends[0]) ||
	       close(ends[1]) || munmap(bad, CHUNK) || usleep(20000);
}

#define CALL	"/sys/module/judge_target/parameters/call"

static int calls_round(void)
{
	return write_file(CALL, "usual", 0);
}

static int unusual_round(void)
{
	return write_file(CALL, "unusual", 0);
}

static int false_hint_round(void)
{
	return write_file(CALL, "false-hint", 0);
}

#define PATCH	"/sys/kernel/livepatch/judge_patch"

/* Wait for each transition to end: until then, the kernel refuses the next step. */
static int livepatch_round(void)
{
	int fd = open("/judge_patch.ko", O_RDONLY);

	if (syscall(SYS_finit_module, fd, "", 0) || close(fd) ||
	    await_text(PATCH "/transition", "0"))
		return -1;
	usleep(200000);

	if (write_file(PATCH "/enabled", "0", 0))
		return -1;
	while (syscall(SYS_delete_module, "judge_patch", 0))
		usleep(20000);
	return 0;
}

static const struct {
	const char *name;
	int (*round)(void);
} workers[] = {
	{ "fork", fork_round },
	{ "network", network_round },
	{ "module", module_round },
	{ "stacks", stacks_round },
	{ "seccomp", seccomp_round },
	{ "filters", filters_round },
	{ "churn", churn_round },
	{ "trampolines", trampolines_round },
	{ "faults", faults_round },
	{ "calls", calls_round },
	{ "unusual", unusual_round },
	{ "false-hint", false_hint_round },
	{ "livepatch", livepatch_round },
};

/*
 * It goes on in the background until stop_workers(), and then says how far it got. With @warm,
 * first wait for one round, which does whatever the worker has to set up.
 */
int start_worker(const char *name, bool warm)
{
	unsigned int i = 0, rounds = 0;

	while (strcmp(workers[i].name, name)) {
		errno = EINVAL;
		if (++i == sizeof(workers) / sizeof(*workers))
			return -1;
	}
	if (mknod("/working", S_IFREG, 0) && errno != EEXIST)
		return -1;
	if (warm && workers[i].round())
		return -1;
	if (fork())
		return 0;

	/* Or the script would take as long to change a tracer as to sample under it. */
	if (nice(10) < 0)
		return -1;
	for (; !access("/working", F_OK); rounds++) {
		/* A change of tracers waits until each task has slept. */
		if (workers[i].round() || usleep(1))
			return -1;
	}
	say("worker %s: %u rounds", name, rounds);
	return 0;
}

/* Only init may call this: the workers are its children by now. */
void stop_workers(void)
{
	unlink("/working");
	while (wait(NULL) > 0)
		;
}
