// SPDX-License-Identifier: GPL-2.0
/* Change a mapped file, or its mapping, and after each change print a stack through it. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "files.h"

#define PATH	"/tmp/changing"
#define LIMIT	"/proc/sys/kernel/unwind_user_max_kb"

/* They have the same size, and their functions the same place. */
static struct library one, other;

/* A sample asks for the table that it lacks, and a worker makes that. */
FRAME void show_in_time(const char *title, void *function)
{
	struct chain chain;

	for (int tries = 0; tries < 300; tries++) {
		sample_through(function, &chain);
		if (!strcmp(chain.verdict, "complete"))
			break;
		usleep(100000);
	}
	sampler_print(title, &chain);
}

static char *map_new_file(void)
{
	unlink(PATH);
	write_file(PATH, one.data, one.size);
	return map_code(PATH, one.size);
}

static void overwrite(void)
{
	char *code = map_new_file();
	int fd;

	show_through("at first", code + one.function);
	write_file(PATH, other.data, other.size);
	__builtin___clear_cache(code, code + one.size);
	show_through("overwritten", code + one.function);
	show_in_time("overwritten, later", code + one.function);

	fd = open(PATH, O_RDWR);
	show_through("open for writing", map_code(PATH, one.size) + one.function);
	close(fd);
	show_through("closed again", map_code(PATH, one.size) + one.function);
}

/* On tmpfs this changes neither the file's size nor its times. */
static void write_through_mapping(void)
{
	char *code = map_new_file(), *shared;
	int fd = open(PATH, O_RDWR);

	shared = mmap(NULL, one.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
	memcpy(shared, other.data, other.size);
	munmap(shared, one.size);
	close(fd);
	__builtin___clear_cache(code, code + one.size);
	show_in_time("written through a mapping", code + one.function);
}

static void move(void)
{
	char *code = map_new_file();
	char *place = mmap(NULL, one.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mremap(code, one.size, one.size, MREMAP_MAYMOVE | MREMAP_FIXED, place) != place)
		err(1, "mremap");
	show_through("moved", place + one.function);

	if (mmap(place, one.size, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != place)
		err(1, "mmap");
	memcpy(place, other.data, other.size);
	__builtin___clear_cache(place, place + one.size);
	show_through("replaced by memory", place + one.function);
}

static void protect(void)
{
	char *code;
	int fd;

	unlink(PATH);
	write_file(PATH, one.data, one.size);
	fd = open(PATH, O_RDONLY);
	code = mmap(NULL, one.size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mprotect(code, one.size, PROT_READ | PROT_EXEC) || close(fd))
		err(1, "mprotect");
	show_through("made executable", code + one.function);
}

static void use_memfd(void)
{
	int fd = memfd_create("code", MFD_ALLOW_SEALING);
	char path[32];

	sprintf(path, "/proc/self/fd/%d", fd);
	if (write(fd, one.data, one.size) != one.size)
		err(1, "memfd");
	show_through("in a memfd", map_code(path, one.size) + one.function);
	if (fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE))
		err(1, "sealing");
	show_through("in a sealed memfd", map_code(path, one.size) + one.function);
}

static void exceed_quota(void)
{
	char limit[32], *code;

	sprintf(limit, "%ld", number_in(LIMIT, ""));
	write_text(LIMIT, "1");
	code = map_new_file();
	show_through("past the quota", code + one.function);
	write_text(LIMIT, limit);
	show_in_time("within it again", code + one.function);
}

int main(int argc, char **argv)
{
	sampler_open(argv);
	one = read_library("libfirst.so");
	other = read_library("libsecond.so");
	if (one.size != other.size || one.function != other.function)
		errx(1, "the libraries are not alike");

	overwrite();
	write_through_mapping();
	move();
	protect();
	use_memfd();
	exceed_quota();
	return 0;
}
