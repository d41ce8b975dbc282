// SPDX-License-Identifier: GPL-2.0
/* Running other programs, such as Debian's bash in a guest that has a userland. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

/* What an init system would do. Each step fails harmlessly the second time. */
static int set_up(void)
{
	mount("dev", "/dev", "devtmpfs", 0, NULL);
	mkdir("/tmp", 0);
	chmod("/tmp", 01777);
	if (symlink("/proc/self/fd", "/dev/fd") && access("/dev/fd", F_OK))
		return -1;
	return setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin", 1) || setenv("HOME", "/tmp", 1);
}

/* Its output comes afterwards, as tests may look at the kernel's log meanwhile. */
int run_and_show(char * const *argv)
{
	int status, fd = open("/output", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	if (fd < 0 || set_up())
		return -1;
	if (!fork()) {
		dup2(fd, STDOUT_FILENO);
		dup2(fd, STDERR_FILENO);
		return execv(argv[0], argv);
	}
	if (wait(&status) < 0 || cat("/output"))
		return -1;
	if (status)
		say("error: %s ended with status %#x", strrchr(argv[0], '/') + 1, status);
	return 0;
}

int run_in_bash(char *command)
{
	return run_and_show((char *[]){ "/bin/bash", "-ec", command, NULL });
}

int run_interactive_bash(void)
{
	if (set_up() || setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 1))
		return -1;
	return execl("/bin/bash", "bash", "--norc", NULL);
}
