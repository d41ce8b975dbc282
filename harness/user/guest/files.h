/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs that play with mapped files share. Every error ends the program. */
#ifndef USER_FILES_H
#define USER_FILES_H

#include <elf.h>
#include <link.h>
#include <sys/types.h>

#include "sampler.h"

#define NOBODY	1000

typedef void library_function(void (*callback)(void));

/* One of the libraries that are made from library.c. */
struct library {
	char *data;
	size_t size;
	size_t function;	/* the offset of in_library() */
};

struct library read_library(const char *name);
void write_file(const char *path, const void *data, size_t size);
void write_text(const char *path, const char *text);

/* Map the first @size bytes of a file as code. Its functions need no relocation. */
char *map_code(const char *path, size_t size);

/* Take a sample in a callback of @function. */
void sample_through(library_function *function, struct chain *chain);
void show_through(const char *title, void *function);

/* The number after @key in a file of the kernel's. */
long number_in(const char *path, const char *key);

/* Run @fn in a child that has no privilege, unless @uid is 0. */
pid_t start_as(uid_t uid, void (*fn)(void));
void finish(pid_t child);

#endif
