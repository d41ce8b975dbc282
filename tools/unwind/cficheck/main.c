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

static const struct isa * const isas[] = { &isa_arm64, &isa_mips, NULL };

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

/* What is not executable runs elsewhere, if at all, and stays unknown. */
static struct function to_function(const struct object *object, size_t eh_frame,
				   struct unwind_fde fde)
{
	struct place field = { eh_frame, fde.offset + FDE_START };
	struct function function = { fde };

	function.fde.program.pos += MARK_SIZE;
	function.failed = !object_pointer(object, field, fde.start, &function.start) ||
			  !(object_section(object, function.start.section).sh_flags &
			    SHF_EXECINSTR);
	return function;
}

/* @copy is of the section. */
static void record_result(const struct function *function, u8 *copy)
{
	const struct unwind_reader *program = &function->fde.program;
	u8 *rest = copy + (program->pos - function->fde.section->data);

	if (function->failed)
		memset(rest, DW_CFA_nop, reader_left(program));
	else
		memset(rest - MARK_SIZE, DW_CFA_nop, MARK_SIZE);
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
	struct function *functions;
	size_t nr = 0;
	u8 *copy;

	if (!section.size)
		return;
	if (section.size > UNWIND_MAX_SECTION)
		errx(1, "%s: .eh_frame is larger than %d MiB", object->path,
		     UNWIND_MAX_SECTION >> 20);
	copy = malloc(section.size);
	functions = calloc(section.size / FDE_START + 1, sizeof(*functions));
	if (!copy || !functions)
		err(1, "%s", object->path);
	memcpy(copy, section.data, section.size);

	choose_isa(object);
	for_each_fde(fde, &section) {
		if (!fde.error && is_marked(&fde))
			functions[nr++] = to_function(object, eh_frame, fde);
	}
	check_functions(object, functions, nr);
	for (size_t i = 0; i < nr; i++)
		record_result(&functions[i], copy);

	if (pwrite(fd, copy, section.size,
		   object_section(object, eh_frame).sh_offset) != section.size)
		err(1, "%s", object->path);
	free(functions);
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
