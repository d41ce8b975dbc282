/* SPDX-License-Identifier: GPL-2.0 */
/* Wrap code and what describes it in an ELF file. Its addresses are its offsets. */
#ifndef _HOST_USER_LINKER_H
#define _HOST_USER_LINKER_H

#include <linux/elf.h>
#include <linux/types.h>

#include "machine.h"

/* The code is at TEXT, and .eh_frame at SECTION, as for the assembler. */
#define LINKED_MAX_PART		0x4000
#define LINKED_ENTRY		(TEXT + 0x800)

enum { PART_TEXT = 1, PART_EH_FRAME, PART_PDR, PART_PLT, PART_NAMES, NR_PARTS };

struct linked {
	Elf64_Ehdr header;
	Elf64_Phdr load, eh_frame_hdr;
	Elf64_Shdr sections[NR_PARTS];
	char names[48];
	struct {
		u8 version, encodings[3];
		s32 eh_frame;
	} index;
};

/* Return a file of *@size bytes, for free(). Its code is zeros, and it has no .pdr. */
struct linked *link_file(u16 machine, const void *eh_frame, size_t eh_frame_size, size_t *size);
void link_part(struct linked *file, int part, const void *data, size_t size);

#endif /* _HOST_USER_LINKER_H */
