// SPDX-License-Identifier: GPL-2.0
/* Reading a relocatable ELF file, of either class and byte order. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "cficheck.h"

static void __noreturn refuse(const struct object *object)
{
	errx(1, "%s: damaged ELF file: %s", object->path, elf_errmsg(-1));
}

GElf_Shdr object_section(const struct object *object, size_t section)
{
	GElf_Shdr shdr;

	if (!gelf_getshdr(elf_getscn(object->elf, section), &shdr))
		refuse(object);
	return shdr;
}

/* Return 0 if there is none. */
size_t object_find_section(const struct object *object, const char *name)
{
	size_t names;

	if (elf_getshdrstrndx(object->elf, &names))
		refuse(object);
	for (size_t i = 1; elf_getscn(object->elf, i); i++) {
		if (!strcmp(elf_strptr(object->elf, names,
				       object_section(object, i).sh_name) ?: "", name))
			return i;
	}
	return 0;
}

void object_open(struct object *object, const char *path, int fd)
{
	size_t symtab;

	elf_version(EV_CURRENT);
	*object = (struct object){ .path = path, .elf = elf_begin(fd, ELF_C_READ, NULL) };
	if (!gelf_getehdr(object->elf, &object->header) || object->header.e_type != ET_REL)
		errx(1, "%s: not a relocatable ELF file", path);

	symtab = object_find_section(object, ".symtab");
	if (!symtab)
		return;
	object->symbols = elf_getdata(elf_getscn(object->elf, symtab), NULL);
	if (!object->symbols)
		refuse(object);
	object->nr_symbols = object->symbols->d_size /
			     gelf_fsize(object->elf, ELF_T_SYM, 1, EV_CURRENT);
	object->symbol_names = object_section(object, symtab).sh_link;
}

/* From @place to the end of its section. */
struct unwind_reader object_reader(const struct object *object, struct place place)
{
	Elf_Data *data = elf_rawdata(elf_getscn(object->elf, place.section), NULL);

	if (!data || !data->d_buf || place.offset > data->d_size)
		return (struct unwind_reader){ .failed = true };
	return (struct unwind_reader) {
		.pos = data->d_buf + place.offset,
		.end = data->d_buf + data->d_size,
		.big_endian = object->header.e_ident[EI_DATA] == ELFDATA2MSB,
	};
}

static GElf_Sym symbol_at(const struct object *object, size_t index)
{
	GElf_Sym symbol;

	if (!gelf_getsym(object->symbols, index, &symbol))
		refuse(object);
	return symbol;
}

/* Not all versions of libelf know that MIPS64 always has the symbol first. */
static size_t read_symbol_index(const struct object *object, struct unwind_reader *r)
{
	u32 first = reader_unsigned(r, 4), second;

	if (gelf_getclass(object->elf) == ELFCLASS32)
		return ELF32_R_SYM(first);
	second = reader_unsigned(r, 4);
	return r->big_endian || object->header.e_machine == EM_MIPS ? first : second;
}

/* Find where the relocation at @at points. */
bool object_pointer(const struct object *object, struct place at, long implicit_addend,
		    struct place *target)
{
	int word = gelf_getclass(object->elf) == ELFCLASS32 ? 4 : 8;

	for (size_t i = 1; elf_getscn(object->elf, i); i++) {
		GElf_Shdr shdr = object_section(object, i);
		struct unwind_reader r;

		if ((shdr.sh_type != SHT_REL && shdr.sh_type != SHT_RELA) ||
		    shdr.sh_info != at.section)
			continue;

		for (r = object_reader(object, (struct place){ i }); reader_left(&r);) {
			unsigned long offset = reader_unsigned(&r, word);
			size_t index = read_symbol_index(object, &r);
			long addend = shdr.sh_type == SHT_RELA ? reader_signed(&r, word) :
								 implicit_addend;

			if (offset == at.offset && !r.failed) {
				GElf_Sym symbol = symbol_at(object, index);

				*target = (struct place){ symbol.st_shndx,
							  symbol.st_value + addend };
				return true;
			}
		}
	}
	return false;
}

/* The nearest symbol at or before @place: a mapping symbol, or else a named one. */
static const char *last_symbol(const struct object *object, struct place place,
			       bool mapping, unsigned long *value)
{
	const char *found = NULL;

	for (size_t i = 1; i < object->nr_symbols; i++) {
		GElf_Sym symbol = symbol_at(object, i);
		const char *name = elf_strptr(object->elf, object->symbol_names, symbol.st_name);

		if (symbol.st_shndx != place.section || symbol.st_value > place.offset ||
		    !name || !*name || *name == '.' || (*name == '$') != mapping)
			continue;
		if (!found || symbol.st_value >= *value) {
			found = name;
			*value = symbol.st_value;
		}
	}
	return found;
}

/* Is @place in a literal pool? */
bool object_is_data(const struct object *object, struct place place)
{
	unsigned long value = 0;
	const char *name = last_symbol(object, place, true, &value);

	return name && name[1] == 'd';
}

void object_warn(const struct object *object, struct place place, const char *text)
{
	unsigned long value = 0;
	const char *name = last_symbol(object, place, false, &value);

	fprintf(stderr, "%s: warning: cficheck: %s+0x%lx: %s\n", object->path,
		name ?: "(no symbol)", place.offset - value, text);
}
