// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's first program, and mostly its only one.
 * It runs the lines of /script, each in a child, as an oops kills its process.
 * All output goes through the kernel's log, which keeps it in order with the
 * kernel's own.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/module.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

void say(const char *format, ...)
{
	FILE *kmsg = fopen("/dev/kmsg", "w");
	va_list args;

	fputs("guest: ", kmsg);
	va_start(args, format);
	vfprintf(kmsg, format, args);
	va_end(args);
	fputc('\n', kmsg);
	fclose(kmsg);
}

/* Show the lines of a file that have @text in them. */
static int grep(const char *path, const char *text)
{
	FILE *file = fopen(path, "r");
	char line[800];

	if (!file)
		return -1;
	while (fgets(line, sizeof(line), file)) {
		if (strstr(line, text))
			say("%.*s", (int)strcspn(line, "\n"), line);
	}
	return ferror(file) ? -1 : fclose(file);
}

int cat(const char *path)
{
	return grep(path, "");
}

int write_file(const char *path, const char *text, int flags)
{
	int fd = open(path, O_WRONLY | flags);
	ssize_t done = fd;

	/* Some of the tracer's files take a word at a time. */
	for (; *text && done > 0; text += done)
		done = write(fd, text, strlen(text));
	return done < 0 ? -1 : close(fd);
}

/* Show /proc/PID/@file of a process that is waiting to read from a pipe. */
static int show_sleeper(const char *file)
{
	char path[64], byte;
	int ends[2];
	pid_t pid;

	if (pipe(ends))
		return -1;
	pid = fork();
	if (!pid) {
		close(ends[1]);
		_exit(read(ends[0], &byte, 1));
	}
	usleep(500000);
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return cat(path);
}

/* Wait until the number in a file has reached @wanted. */
static int await_number(const char *path, long wanted)
{
	for (long number = 0; number < wanted; sleep(1)) {
		FILE *file = fopen(path, "r");

		if (!file || fscanf(file, "%ld", &number) != 1 || fclose(file))
			return -1;
	}
	return 0;
}

/* Wait until a file has @text in it. */
int await_text(const char *path, const char *text)
{
	for (;; usleep(20000)) {
		FILE *file = fopen(path, "r");
		char line[800];
		bool found = false;

		if (!file)
			return -1;
		while (!found && fgets(line, sizeof(line), file))
			found = strstr(line, text);
		fclose(file);
		if (found)
			return 0;
	}
}

/* Load a module while the @nth allocation that this takes fails. */
static int insmod_failing(const char *path, const char *nth)
{
	int fd = open(path, O_RDONLY);

	if (write_file("/proc/self/fail-nth", nth, 0))
		return -1;
	return syscall(SYS_finit_module, fd, "busy=1", 0);
}

/* Run a program, which needs no userland, with the words of @rest as its arguments. */
static int run_program(char *path, char *rest)
{
	char *argv[40] = { path };

	for (int i = 1; rest && i < 39; i++)
		argv[i] = strsep(&rest, " ");
	return run_and_show(argv);
}

static int run(char *rest)
{
	const char *command = strsep(&rest, " ");
	char *first;

	if (!strcmp(command, "bash"))
		return rest ? run_in_bash(rest) : run_interactive_bash();

	first = strsep(&rest, " ") ?: "";
	if (!strcmp(command, "run"))
		return run_program(first, rest);
	if (!strcmp(command, "fifo"))
		return sched_setscheduler(1, SCHED_FIFO, &(struct sched_param){ 1 });
	if (!strcmp(command, "sleep"))
		return sleep(atoi(first));
	if (!strcmp(command, "cat"))
		return cat(first);
	if (!strcmp(command, "grep"))
		return grep(first, rest ?: "");
	if (!strcmp(command, "write"))
		return write_file(first, rest ?: "\n", 0);
	if (!strcmp(command, "append"))
		return write_file(first, rest ?: "\n", O_APPEND);
	if (!strcmp(command, "mkdir"))
		return mkdir(first, 0755);
	if (!strcmp(command, "rmdir"))
		return rmdir(first);
	if (!strcmp(command, "truncate"))
		return write_file(first, "", O_TRUNC);
	if (!strcmp(command, "until"))
		return await_text(first, rest ?: "");
	if (!strcmp(command, "insmod"))
		return syscall(SYS_finit_module, open(first, O_RDONLY), rest ?: "",
			       strstr(first, ".ko.") ? MODULE_INIT_COMPRESSED_FILE : 0);
	if (!strcmp(command, "rmmod"))
		return syscall(SYS_delete_module, first, 0);
	if (!strcmp(command, "sleeper"))
		return show_sleeper(first);
	if (!strcmp(command, "perf"))
		return show_perf_callchains(first);
	if (!strcmp(command, "bpf"))
		return run_bpf_program();
	if (!strcmp(command, "patch-around-filter"))
		return patch_around_filter(first);
	if (!strcmp(command, "insmod-failing"))
		return insmod_failing(first, rest ?: "");
	if (!strcmp(command, "allocations"))
		return time_allocations();
	if (!strcmp(command, "time-insmod"))
		return time_insmod(first, rest ?: "");
	if (!strcmp(command, "start"))
		return start_worker(first, rest && !strcmp(rest, "warm"));
	if (!strcmp(command, "await"))
		return await_number(first, atol(rest ?: "0"));
	errno = EINVAL;
	return -1;
}

int main(void)
{
	FILE *script = fopen("/script", "r");
	char line[512];

	mount("proc", "/proc", "proc", 0, NULL);
	mount("sysfs", "/sys", "sysfs", 0, NULL);
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);

	while (script && fgets(line, sizeof(line), script)) {
		pid_t pid;

		line[strcspn(line, "\n")] = '\0';
		say("$ %s", line);
		if (line[0] == '#')
			continue;
		if (!strcmp(line, "stop")) {
			stop_workers();
			continue;
		}

		pid = fork();
		if (!pid) {
			if (run(line))
				say("error: %s", strerror(errno));
			_exit(0);
		}
		waitpid(pid, NULL, 0);
	}
	say("$ exit");
	return reboot(RB_AUTOBOOT);
}
