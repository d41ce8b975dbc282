// SPDX-License-Identifier: GPL-2.0
/*
 * cficheck OBJECT: check the CFI that the assembler macros gave to an object.
 *
 * The macros begin each FDE with "the stack pointer is undefined", so code that
 * was never checked is unknown to the unwinder. If the rest of the FDE agrees
 * with the code, this erases that mark. If not, it erases the rest.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cficheck.h"
#include "dwarf.h"

#define MARK_SIZE	2

/* After the length and the CIE pointer. */
#define FDE_START	8

static const struct isa * const isas[] = { &isa_arm64, NULL };

static void choose_isa(const struct object *object)
{
	for (int i = 0; isas[i]; i++) {
		if (isas[i]->elf_machine == object->header.e_machine)
			isa = isas[i];
	}
	if (!isa)
		errx(1, "%s: unknown ELF machine %d", object->path, object->header.e_machine);
}

static bool is_marked(const struct unwind_fde *fde)
{
	struct unwind_reader r = fde->program;

	return reader_u8(&r) == DW_CFA_undefined &&
	       reader_u8(&r) == isa->columns[UNWIND_REG_SP];
}

/* Return the bytes of @fde's program that must become DW_CFA_nop. */
static struct unwind_reader judge(const struct object *object, size_t eh_frame,
				  struct unwind_fde fde)
{
	struct place field = { eh_frame, fde.offset + FDE_START }, start;
	struct unwind_reader mark = fde.program;

	mark.end = mark.pos + MARK_SIZE;
	fde.program.pos = mark.end;

	/* What is not executable runs elsewhere, if at all. */
	if (object_pointer(object, field, fde.start, &start) &&
	    object_section(object, start.section).sh_flags & SHF_EXECINSTR &&
	    check_fde(object, &fde, start))
		return mark;
	return fde.program;
}

static void check_object(const struct object *object, size_t eh_frame, int fd)
{
	struct unwind_reader r = object_reader(object, (struct place){ eh_frame });
	struct unwind_section section = {
		.data = r.pos,
		.size = reader_left(&r),
		.addr_size = gelf_getclass(object->elf) == ELFCLASS32 ? 4 : 8,
		.big_endian = r.big_endian,
	};
	u8 *copy;

	if (!section.size)
		return;
	if (section.size > UNWIND_MAX_SECTION)
		errx(1, "%s: .eh_frame is larger than %d MiB", object->path,
		     UNWIND_MAX_SECTION >> 20);
	copy = malloc(section.size);
	if (!copy)
		err(1, "%s", object->path);
	memcpy(copy, section.data, section.size);

	choose_isa(object);
	for_each_fde(fde, &section) {
		if (fde.error || !is_marked(&fde))
			continue;
		r = judge(object, eh_frame, fde);
		memset(copy + (r.pos - section.data), DW_CFA_nop, reader_left(&r));
	}

	if (pwrite(fd, copy, section.size,
		   object_section(object, eh_frame).sh_offset) != section.size)
		err(1, "%s", object->path);
	free(copy);
}

int main(int argc, char **argv)
{
	struct object object;
	size_t eh_frame;
	int fd;

	if (argc != 2)
		errx(2, "usage: cficheck OBJECT");
	fd = open(argv[1], O_RDWR);
	if (fd < 0)
		err(1, "%s", argv[1]);

	object_open(&object, argv[1], fd);
	eh_frame = object_find_section(&object, ".eh_frame");
	if (eh_frame)
		check_object(&object, eh_frame, fd);
	elf_end(object.elf);
	return 0;
}
