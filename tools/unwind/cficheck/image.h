/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file, of either class and byte order, as memory with addresses. */
#ifndef _CFICHECK_IMAGE_H
#define _CFICHECK_IMAGE_H

#include <gelf.h>
#include <linux/compiler.h>

#include "array.h"
#include "dwarf/eh_frame.h"

struct section {
	unsigned long addr, size;
	const char *name;
	u8 *data;
	bool is_code;
	size_t index;		/* among the headers */
};

struct symbol {
	unsigned long addr;
	const char *name;
	bool is_entry;		/* a function, or a label that other files can call */
	bool is_data;
	size_t last_named;	/* counting from 1: the last up to here that is no mere mark */
};

struct relocation {
	unsigned long addr;
	unsigned long target;	/* or 0, if that is in another file */
	unsigned int type;
	bool adds_field;	/* the addend is in the place itself */
	const char *name;	/* of its symbol */
};

/* @field is what the file has in the place. */
static inline unsigned long relocation_target(const struct relocation *relocation, long field)
{
	return relocation->target + (relocation->target && relocation->adds_field ? field : 0);
}

/* The arrays are in order of address. A module's sections are given made-up ones. */
struct image {
	const char *path;
	Elf *elf;
	size_t file_size;
	unsigned int machine, flags, word_size;
	bool big_endian, is_linked;
	bool quiet;		/* give no warnings */
	DECLARE_ARRAY(struct section, sections);
	DECLARE_ARRAY(struct symbol, symbols);
	DECLARE_ARRAY(struct relocation, relocations);
};

const char *image_open(struct image *image, const char *path, void *data, size_t size);
void image_close(struct image *image);

const struct section *image_section(const struct image *image, const char *name);
unsigned long image_address(const struct image *image, const char *prefix, const char *name);
struct section image_table(const struct image *image, const char *name);
struct unwind_reader image_reader(const struct image *image, unsigned long addr);
const struct relocation *image_relocation(const struct image *image, unsigned long addr);
unsigned long image_pointer(const struct image *image, unsigned long addr, bool relative);
void image_warn(const struct image *image, unsigned long addr, const char *text);
void __printf(2, 3) image_warn_file(const struct image *image, const char *format, ...);

#endif /* _CFICHECK_IMAGE_H */
