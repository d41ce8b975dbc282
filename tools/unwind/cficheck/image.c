// SPDX-License-Identifier: GPL-2.0
/* Reading vmlinux or a module. Nothing here trusts the file. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <linux/string.h>

#include "image.h"

#define DAMAGED		"damaged ELF file"

/* Where a module's sections are put: clear of 0, and of each other. */
#define FIRST_ADDRESS	0x10000
#define SECTION_GAP	0x100

struct loader {
	struct image *image;
	u8 *data;
	size_t size, nr_sections;
	unsigned long *addresses;	/* by section; 0 if it is not in memory */
	Elf_Data *symbols;
	size_t symbol_names;
};

/* As the decoder has them. */
static unsigned long to_address(const struct image *image, u64 value)
{
	return image->word_size == 4 ? (s32)value : value;
}

static bool get_section(const struct loader *l, size_t index, GElf_Shdr *shdr)
{
	return gelf_getshdr(elf_getscn(l->image->elf, index), shdr) &&
	       shdr->sh_type != SHT_NOBITS &&
	       shdr->sh_offset <= l->size && shdr->sh_size <= l->size - shdr->sh_offset;
}

static bool load_sections(struct loader *l)
{
	unsigned long next = FIRST_ADDRESS;
	struct image *image = l->image;
	size_t names, total = 0;
	GElf_Shdr shdr;

	if (elf_getshdrstrndx(image->elf, &names))
		return false;

	for (size_t i = 1; i < l->nr_sections; i++) {
		if (!get_section(l, i, &shdr))
			continue;
		/* Sections that share bytes could multiply the work. */
		total += shdr.sh_size;
		if (total > l->size)
			return false;
		if (!(shdr.sh_flags & SHF_ALLOC))
			continue;

		/* An empty section can have symbols: lld leaves the table so in the first link. */
		l->addresses[i] = image->is_linked ? to_address(image, shdr.sh_addr) : next;
		next += (shdr.sh_size / SECTION_GAP + 2) * SECTION_GAP;
		if (!shdr.sh_size)
			continue;
		array_push(image->sections, (struct section) {
			l->addresses[i], shdr.sh_size,
			elf_strptr(image->elf, names, shdr.sh_name) ?: "",
			l->data + shdr.sh_offset,
			shdr.sh_type == SHT_PROGBITS && shdr.sh_flags & SHF_EXECINSTR, i,
		});
	}
	array_sort(image->sections);
	return true;
}

/* Return 0 if it is not in this file's memory. */
static unsigned long symbol_address(const struct loader *l, const GElf_Sym *symbol)
{
	if (symbol->st_shndx >= l->nr_sections || !l->addresses[symbol->st_shndx])
		return 0;
	return to_address(l->image, symbol->st_value) +
	       (l->image->is_linked ? 0 : l->addresses[symbol->st_shndx]);
}

/*
 * The link puts symbols on out-of-line code that nothing calls. For arm64's erratum 843419,
 * ld and lld move an instruction to a veneer, and label that as a function. And MIPS's
 * .fixup starts where the text of softirqs ends.
 */
static bool is_entry(const GElf_Sym *symbol, const char *name)
{
	if (strstarts(name, "e843419@") || strstarts(name, "__CortexA53843419_") ||
	    !strcmp(name, "__softirqentry_text_end"))
		return false;
	return GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
	       GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
}

static void load_symbols(struct loader *l, size_t section, size_t names)
{
	struct image *image = l->image;
	GElf_Sym symbol;

	l->symbols = elf_getdata(elf_getscn(image->elf, section), NULL);
	l->symbol_names = names;
	for (int i = 1; gelf_getsym(l->symbols, i, &symbol); i++) {
		const char *name = elf_strptr(image->elf, names, symbol.st_name);
		unsigned long addr = symbol_address(l, &symbol);

		if (addr && name && *name && *name != '.')
			array_push(image->symbols, (struct symbol) {
				addr, name, is_entry(&symbol, name),
				GELF_ST_TYPE(symbol.st_info) == STT_OBJECT,
			});
	}
	array_sort(image->symbols);

	for (size_t i = 0, last_named = 0; i < image->symbols.nr; i++) {
		if (image->symbols.at[i].name[0] != '$')
			last_named = i + 1;
		image->symbols.at[i].last_named = last_named;
	}
}

/* Not all versions of libelf know that MIPS64 has the symbol first and the type last. */
static u32 read_symbol_index(const struct image *image, struct unwind_reader *r, u32 *type)
{
	u32 first = reader_unsigned(r, 4), second;

	if (image->word_size == 4) {
		*type = ELF32_R_TYPE(first);
		return ELF32_R_SYM(first);
	}

	second = reader_unsigned(r, 4);
	if (image->machine == EM_MIPS) {
		*type = r->big_endian ? second & 0xff : second >> 24;
		return first;
	}
	*type = r->big_endian ? second : first;
	return r->big_endian ? first : second;
}

static long low_half(const struct image *image, unsigned long addr)
{
	struct unwind_reader r = image_reader(image, addr);

	return (s16)reader_unsigned(&r, 4);
}

/*
 * MIPS o32 keeps an addend in the two instructions that load an address, and lists their
 * relocations together. If the last two are such a pair, give both the whole address.
 */
static void pair_halves(struct image *image)
{
	struct relocation *low = &image->relocations.at[image->relocations.nr - 1], *high = low - 1;

	if (high->type != R_MIPS_HI16 || low->type != R_MIPS_LO16 || !high->adds_field ||
	    !low->target || high->target != low->target)
		return;
	low->target += low_half(image, high->addr) * 0x10000 + low_half(image, low->addr);
	low->adds_field = false;
	high->target = low->target;
	high->adds_field = false;
}

/* Absolute or relative, each kind that we look at points at its symbol plus the addend. */
static void load_relocations(struct loader *l, const GElf_Shdr *shdr)
{
	struct image *image = l->image;
	struct unwind_reader r = {
		l->data + shdr->sh_offset, l->data + shdr->sh_offset + shdr->sh_size,
		image->big_endian,
	};

	while (reader_left(&r)) {
		unsigned long offset = reader_unsigned(&r, image->word_size), target = 0;
		u32 type, index = read_symbol_index(image, &r, &type);
		long addend = shdr->sh_type == SHT_RELA ? reader_signed(&r, image->word_size) : 0;
		GElf_Sym symbol = {};

		if (gelf_getsym(l->symbols, index, &symbol))
			target = symbol_address(l, &symbol);
		array_push(image->relocations, (struct relocation) {
			l->addresses[shdr->sh_info] + offset, target ? target + addend : 0,
			type, shdr->sh_type == SHT_REL,
			elf_strptr(image->elf, l->symbol_names, symbol.st_name) ?: "",
		});
		if (image->machine == EM_MIPS && image->relocations.nr > 1)
			pair_halves(image);
	}
}

static bool load(struct loader *l)
{
	GElf_Shdr shdr;

	if (!load_sections(l))
		return false;

	for (size_t i = 1; i < l->nr_sections && !l->symbols; i++) {
		if (get_section(l, i, &shdr) && shdr.sh_type == SHT_SYMTAB)
			load_symbols(l, i, shdr.sh_link);
	}
	for (size_t i = 1; i < l->nr_sections && !l->image->is_linked; i++) {
		if (get_section(l, i, &shdr) &&
		    (shdr.sh_type == SHT_REL || shdr.sh_type == SHT_RELA) &&
		    shdr.sh_info < l->nr_sections && l->addresses[shdr.sh_info])
			load_relocations(l, &shdr);
	}
	array_sort(l->image->relocations);
	return true;
}

/* @data is the whole file. Return what is wrong with it, or NULL. Close it either way. */
const char *image_open(struct image *image, const char *path, void *data, size_t size)
{
	struct loader l = { image, data, size };
	GElf_Ehdr header;
	bool loaded;

	elf_version(EV_CURRENT);
	*image = (struct image){ .path = path, .elf = elf_memory(data, size), .file_size = size };
	if (!gelf_getehdr(image->elf, &header))
		return "not an ELF file";
	if (elf_getshdrnum(image->elf, &l.nr_sections) || !l.nr_sections)
		return DAMAGED;

	image->machine = header.e_machine;
	image->flags = header.e_flags;
	image->word_size = gelf_getclass(image->elf) == ELFCLASS32 ? 4 : 8;
	image->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	image->is_linked = header.e_type != ET_REL;

	l.addresses = calloc(l.nr_sections, sizeof(*l.addresses));
	if (!l.addresses)
		err(1, "%s", path);
	loaded = load(&l);
	free(l.addresses);
	return loaded ? NULL : DAMAGED;
}

void image_close(struct image *image)
{
	free(image->sections.at);
	free(image->symbols.at);
	free(image->relocations.at);
	elf_end(image->elf);
}

const struct section *image_section(const struct image *image, const char *name)
{
	array_for_each(section, image->sections) {
		if (!strcmp(section->name, name))
			return section;
	}
	return NULL;
}

/* Of the symbol whose name is those two together, or 0. */
unsigned long image_address(const struct image *image, const char *prefix, const char *name)
{
	size_t length = strlen(prefix);

	array_for_each(symbol, image->symbols) {
		if (!strncmp(symbol->name, prefix, length) && !strcmp(symbol->name + length, name))
			return symbol->addr;
	}
	return 0;
}

/* Find the address and size of an input section, which the linker may have merged. */
struct section image_table(const struct image *image, const char *name)
{
	const struct section *section = image_section(image, name);
	struct unwind_reader r;
	struct section table;

	if (section)
		return *section;

	table = (struct section){ image_address(image, "__start_", name) };
	table.size = image_address(image, "__stop_", name) - table.addr;
	r = image_reader(image, table.addr);
	return table.size <= reader_left(&r) ? table : (struct section){};
}

/* From @addr to the end of its section. */
struct unwind_reader image_reader(const struct image *image, unsigned long addr)
{
	size_t rank = array_rank(image->sections, addr);
	const struct section *section = rank ? &image->sections.at[rank - 1] : NULL;

	if (!section || addr - section->addr >= section->size)
		return (struct unwind_reader){ .failed = true };
	return (struct unwind_reader) {
		section->data + (addr - section->addr), section->data + section->size,
		image->big_endian,
	};
}

const struct relocation *image_relocation(const struct image *image, unsigned long addr)
{
	size_t rank = array_rank(image->relocations, addr);
	const struct relocation *found = rank ? &image->relocations.at[rank - 1] : NULL;

	return found && found->addr == addr ? found : NULL;
}

/* A relative pointer has 32 bits. */
unsigned long image_pointer(const struct image *image, unsigned long addr, bool relative)
{
	struct unwind_reader r = image_reader(image, addr);
	long field = reader_signed(&r, relative ? 4 : image->word_size);
	const struct relocation *relocation = image_relocation(image, addr);

	return relocation ? relocation_target(relocation, field) : (relative ? addr : 0) + field;
}

/* The last symbol at or before @addr, other than the marks for code and data. */
static const struct symbol *image_symbol(const struct image *image, unsigned long addr)
{
	static const struct symbol none = { 0, "(no symbol)" };
	size_t rank = array_rank(image->symbols, addr);

	rank = rank ? image->symbols.at[rank - 1].last_named : 0;
	return rank ? &image->symbols.at[rank - 1] : &none;
}

void image_warn_file(const struct image *image, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!image->quiet)
		fprintf(stderr, "%s: warning: cficheck: %s\n", image->path, text);
}

void image_warn(const struct image *image, unsigned long addr, const char *text)
{
	const struct symbol *symbol = image_symbol(image, addr);

	image_warn_file(image, "%s+0x%lx: %s", symbol->name, addr - symbol->addr, text);
}
