// SPDX-License-Identifier: GPL-2.0
/* Put a table into the section that the linker has made for it. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "cficheck.h"

static const char *write_at(int fd, const void *data, size_t size, off_t offset)
{
	ssize_t written = pwrite(fd, data, size, offset);

	if (written != size)
		return written < 0 ? strerror(errno) : "the disk is full";
	return NULL;
}

static const char *write_header(const struct image *image, int fd, Elf_Scn *scn, GElf_Shdr *shdr)
{
	size_t size = gelf_fsize(image->elf, ELF_T_SHDR, 1, EV_CURRENT);
	Elf64_Shdr bytes;
	Elf_Data native = { NULL, ELF_T_SHDR, EV_CURRENT, size };
	Elf_Data in_file = { &bytes, ELF_T_SHDR, EV_CURRENT, size };
	GElf_Ehdr header;

	if (!gelf_getehdr(image->elf, &header) || !gelf_update_shdr(scn, shdr))
		return elf_errmsg(-1);
	native.d_buf = image->word_size == 4 ? (void *)elf32_getshdr(scn) : elf64_getshdr(scn);
	if (!gelf_xlatetof(image->elf, &in_file, &native, header.e_ident[EI_DATA]))
		return elf_errmsg(-1);
	return write_at(fd, &bytes, size, header.e_shoff + elf_ndxscn(scn) * size);
}

/*
 * A module's section is only a token, so it moves to the end of the file. The header is
 * written last: if this is cut short, the module has no table but is otherwise whole.
 */
static const char *append(const struct image *image, int fd, Elf_Scn *scn, GElf_Shdr *shdr,
			  const void *table, size_t size)
{
	const char *error;

	if (shdr->sh_offset + shdr->sh_size != image->file_size || shdr->sh_offset % sizeof(u64))
		shdr->sh_offset = round_up(image->file_size, sizeof(u64));
	shdr->sh_size = size;
	shdr->sh_flags = SHF_ALLOC;
	shdr->sh_addralign = sizeof(u64);

	error = write_at(fd, table, size, shdr->sh_offset);
	if (!error && ftruncate(fd, shdr->sh_offset + size))
		error = strerror(errno);
	return error ?: write_header(image, fd, scn, shdr);
}

/* @fd is the file of @image. Return what went wrong, or NULL. */
const char *store_table(const struct image *image, int fd, const void *table, size_t size)
{
	const struct section *section = image_section(image, UNWIND_TABLE_SECTION);
	Elf_Scn *scn = section ? elf_getscn(image->elf, section->index) : NULL;
	GElf_Shdr shdr;

	if (!gelf_getshdr(scn, &shdr))
		return "no " UNWIND_TABLE_SECTION " section: not linked with CONFIG_UNWIND_INFO";
	if (!image->is_linked)
		return append(image, fd, scn, &shdr, table, size);
	if (size > shdr.sh_size)
		return "the table has outgrown the room that the first link measured for it";
	return write_at(fd, table, size, shdr.sh_offset);
}
