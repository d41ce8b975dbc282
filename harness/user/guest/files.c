// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "files.h"

struct library read_library(const char *name)
{
	void *handle = dlopen(name, RTLD_NOW);
	char *function = handle ? dlsym(handle, "in_library") : NULL;
	struct library library = {};
	struct stat status;
	Dl_info info;
	int fd;

	if (!function || !dladdr(function, &info))
		errx(1, "cannot load %s", name);
	fd = open(info.dli_fname, O_RDONLY);
	if (fstat(fd, &status))
		err(1, "%s", name);

	library = (struct library) {
		malloc(status.st_size), status.st_size, function - (char *)info.dli_fbase,
	};
	if (read(fd, library.data, library.size) != library.size || close(fd) || dlclose(handle))
		err(1, "%s", name);
	return library;
}

/* In place, if the file is there. */
void write_file(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0755);

	if (write(fd, data, size) != size || close(fd))
		err(1, "writing %s", path);
}

void write_text(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}

char *map_code(const char *path, size_t size)
{
	int fd = open(path, O_RDONLY);
	char *code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	if (code == MAP_FAILED || close(fd))
		err(1, "mapping %s", path);
	return code;
}

static char page[1 << 16] __attribute__((aligned(1 << 16)));

FRAME void leaf(void)
{
	page[0] = 1;
}

FRAME void sample_through(library_function *function, struct chain *chain)
{
	sampler_arm(page);
	function(leaf);
	sampler_take(chain);
}

FRAME void show_through(const char *title, void *function)
{
	struct chain chain;

	sample_through(function, &chain);
	sampler_print(title, &chain);
}

long number_in(const char *path, const char *key)
{
	static char text[8192];
	int fd = open(path, O_RDONLY);
	ssize_t size = read(fd, text, sizeof(text) - 1);

	if (size < 0 || close(fd))
		err(1, "%s", path);
	text[size] = '\0';
	if (!strstr(text, key))
		errx(1, "%s has no %s", path, key);
	return atol(strstr(text, key) + strlen(key));
}

pid_t start_as(uid_t uid, void (*fn)(void))
{
	pid_t child = fork();

	if (child < 0 || (!child && setuid(uid)))
		err(1, "starting a child");
	if (!child) {
		fn();
		exit(0);
	}
	return child;
}

void finish(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) != child || status)
		errx(1, "a child ended with status %#x", status);
}
