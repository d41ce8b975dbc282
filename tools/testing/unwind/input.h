/* SPDX-License-Identifier: GPL-2.0 */
/* The .eh_frame, the text and the table of a linked ELF file. Errors end the program. */
#ifndef _HOST_INPUT_H
#define _HOST_INPUT_H

#include <gelf.h>

#include "oracle.h"

struct input {
	const char *path;
	struct unwind_section section;
	unsigned long address_mask;
	int elf_machine;
	Elf *elf;
};

void input_open(struct input *in, const char *path);
void *input_section(const struct input *in, const char *name, unsigned long *addr, size_t *size);
void input_build_table(struct input *in);
bool input_load_table(struct input *in);

#endif /* _HOST_INPUT_H */
