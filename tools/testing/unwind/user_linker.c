// SPDX-License-Identifier: GPL-2.0
#include "dwarf/dwarf.h"
#include "user_linker.h"

#define FILE_SIZE	(SECTION + 2 * LINKED_MAX_PART)

static const struct {
	const char *name;
	size_t offset, size;
} parts[NR_PARTS] = {
	[PART_TEXT]	= { ".text", TEXT, TEXT_SIZE },
	[PART_EH_FRAME]	= { ".eh_frame", SECTION },
	[PART_PDR]	= { ".pdr", SECTION + LINKED_MAX_PART },
	[PART_PLT]	= { ".plt", TEXT - LINKED_MAX_PART },
	[PART_NAMES]	= { ".shstrtab", offsetof(struct linked, names), 48 },
};

void link_part(struct linked *file, int part, const void *data, size_t size)
{
	size = min_t(size_t, size, part == PART_TEXT ? TEXT_SIZE : LINKED_MAX_PART);
	memcpy((void *)file + parts[part].offset, data, size);
	file->sections[part].sh_size = parts[part].size ?: size;
}

struct linked *link_file(u16 machine, const void *eh_frame, size_t eh_frame_size, size_t *size)
{
	const bool is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	struct linked *file = calloc(1, FILE_SIZE);
	size_t index = offsetof(struct linked, index);
	char *name = file->names + 1;

	file->header = (Elf64_Ehdr) {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     is_big ? ELFDATA2MSB : ELFDATA2LSB },
		.e_machine = machine,
		.e_entry = LINKED_ENTRY,
		.e_phoff = offsetof(struct linked, load),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 2,
		.e_shoff = offsetof(struct linked, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = NR_PARTS,
		.e_shstrndx = PART_NAMES,
	};
	file->load = (Elf64_Phdr) { PT_LOAD, PF_R | PF_X, .p_filesz = SECTION + LINKED_MAX_PART };
	file->eh_frame_hdr = (Elf64_Phdr) { PT_GNU_EH_FRAME, PF_R, index, index };
	file->index.version = 1;
	file->index.encodings[0] = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
	file->index.eh_frame = SECTION - offsetof(struct linked, index.eh_frame);

	for (int part = 1; part < NR_PARTS; part++) {
		file->sections[part] = (Elf64_Shdr) {
			name - file->names, SHT_PROGBITS, part == PART_TEXT ? SHF_EXECINSTR : 0,
			parts[part].offset, parts[part].offset, parts[part].size,
		};
		name = stpcpy(name, parts[part].name) + 1;
	}
	link_part(file, PART_EH_FRAME, eh_frame, eh_frame_size);
	*size = FILE_SIZE;
	return file;
}
