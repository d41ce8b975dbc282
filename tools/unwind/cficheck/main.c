// SPDX-License-Identifier: GPL-2.0
/*
 * cficheck FILE		check the CFI of vmlinux or a module, and put its table in it
 * cficheck --size FILE		change nothing, warn of nothing, and print the table's size
 * cficheck --stats FILE	change nothing, and list the code that is not verified
 * cficheck --debug-frame FILE	change nothing, and print vmlinux's CFI as a .debug_frame
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cficheck.h"
#include "targets.h"

static void *map_file(const char *path, int fd, size_t *size)
{
	struct stat status;
	void *data;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	if (!S_ISREG(status.st_mode) || !status.st_size)
		errx(1, "%s: not an ELF file", path);

	*size = status.st_size;
	data = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(1, "%s", path);
	return data;
}

/* Store the table in @fd or, if @only_size, print its size. Return what went wrong, or NULL. */
static const char *output_table(const struct code *code, int fd, bool only_size)
{
	const struct image *image = code->image;
	struct unwind_target target;
	struct unwind_table *table;
	const char *error;
	size_t size;

	find_target(image->machine, image->word_size, image->big_endian, &target);
	error = make_table(code, &target, &table, &size);
	if (error)
		return error;

	if (only_size)
		printf("%zu\n", size);
	else
		error = store_table(image, fd, table, size);
	free(table);
	return error;
}

int main(int argc, char **argv)
{
	bool stats = argc == 3 && !strcmp(argv[1], "--stats");
	bool only_size = argc == 3 && !strcmp(argv[1], "--size");
	bool debug_frame = argc == 3 && !strcmp(argv[1], "--debug-frame");
	const char *path = argv[argc - 1], *error;
	struct image image;
	struct code code;
	size_t size;
	void *file;
	int fd;

	if ((argc != 2 && !stats && !only_size && !debug_frame) || *path == '-')
		errx(2, "usage: cficheck [--size | --stats | --debug-frame] FILE");

	fd = open(path, argc == 2 ? O_RDWR : O_RDONLY);
	file = map_file(path, fd, &size);
	error = image_open(&image, path, file, size);
	image.quiet = only_size || debug_frame;
	if (!error)
		error = code_open(&code, &image);
	if (!error && stats && !isa)
		error = "objtool checks this architecture, so there is nothing to count here";
	if (error)
		errx(1, "%s: %s", path, error);

	if (debug_frame) {
		error = print_debug_frame(&code);
	} else {
		check_functions(&code);
		if (stats)
			print_stats(&code);
		else
			error = output_table(&code, fd, only_size);
	}
	if (error)
		errx(1, "%s: %s", path, error);

	code_close(&code);
	image_close(&image);
	return 0;
}
