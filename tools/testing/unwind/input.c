// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "../../unwind/cficheck/targets.h"
#include "input.h"

static unsigned long address_of(const struct input *in, const GElf_Shdr *shdr)
{
	return in->section.addr_size == 4 ? (s32)shdr->sh_addr : shdr->sh_addr;
}

/* Return the contents of a section, or NULL if it is missing or empty. */
void *input_section(const struct input *in, const char *name, unsigned long *addr, size_t *size)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	size_t names;

	elf_getshdrstrndx(in->elf, &names);
	while ((scn = elf_nextscn(in->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		Elf_Data *data;

		if (strcmp(elf_strptr(in->elf, names, shdr.sh_name) ?: "", name))
			continue;
		data = elf_rawdata(scn, NULL);
		if (data && data->d_size) {
			*addr = address_of(in, &shdr);
			*size = data->d_size;
			return data->d_buf;
		}
	}
	return NULL;
}

/* All the code counts as one text, from the first section of it to the last. */
static void find_text(const struct input *in)
{
	struct unwind_range *text = &machine.text;
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	*text = (struct unwind_range){};
	while ((scn = elf_nextscn(in->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if (shdr.sh_flags & SHF_EXECINSTR && address_of(in, &shdr) >= text->end) {
			text->start = text->start ?: address_of(in, &shdr);
			text->end = address_of(in, &shdr) + shdr.sh_size;
		}
	}
}

void input_open(struct input *in, const char *path)
{
	struct unwind_section *section = &in->section;
	int fd = open(path, O_RDONLY);
	GElf_Ehdr ehdr;

	if (fd < 0)
		err(1, "%s", path);
	elf_version(EV_CURRENT);
	in->path = path;
	in->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(in->elf, &ehdr))
		errx(1, "%s: not an ELF file", path);
	if (ehdr.e_type == ET_REL)
		errx(1, "%s: not linked, so its addresses are not known", path);

	in->elf_machine = ehdr.e_machine;
	section->addr_size = gelf_getclass(in->elf) == ELFCLASS32 ? 4 : 8;
	in->address_mask = section->addr_size == 4 ? 0xffffffff : -1UL;
	section->big_endian = ehdr.e_ident[EI_DATA] == ELFDATA2MSB;
	section->data = input_section(in, ".eh_frame", &section->addr, &section->size);
	if (!section->data)
		errx(1, "%s: no .eh_frame", path);

	machine_start();
	find_text(in);
	if (section->size > UNWIND_MAX_SECTION ||
	    machine.text.end - machine.text.start > UNWIND_MAX_TEXT)
		errx(1, "%s: over the limit of %d MiB of .eh_frame or %lu MiB of text", path,
		     UNWIND_MAX_SECTION >> 20, UNWIND_MAX_TEXT >> 20);
}

static void use_target(struct input *in, unsigned int word_size)
{
	if (!find_target(in->elf_machine, word_size, machine.target.big_endian, &machine.target))
		errx(1, "unknown ELF machine %d", in->elf_machine);
	in->section.columns = &machine.target.columns;
}

/* Make machine.table from the file's CFI, all of which counts as verified. */
void input_build_table(struct input *in)
{
	struct report report;

	/* The host can step only through a table of its own word size. */
	use_target(in, sizeof(long));
	report = build_table(&in->section, &all_verified);
	if (report.nr_bad)
		errx(1, "%u bad records, the first at offset %#x: %s", report.nr_bad, report.offset,
		     unwind_cfi_error_text(report.error));
}

static void swap(void *items, size_t count, size_t size)
{
	for (u8 *item = items; count--; item += size) {
		for (size_t i = 0; i < size / 2; i++) {
			u8 byte = item[i];

			item[i] = item[size - 1 - i];
			item[size - 1 - i] = byte;
		}
	}
}

#define SWAP(field)	swap(&(field), 1, sizeof(field))

/* Swap @count fields of type u32, from @first on. */
#define SWAP_FIELDS(object, first, count) \
	swap((u8 *)(object) + offsetof(typeof(*(object)), first), count, sizeof(u32))

/* Turn a table that the build has made for the other byte order into the host's. */
static void swap_table(struct unwind_table *table)
{
	struct unwind_packed_rule *rule;
	struct unwind_packed_loc *loc;
	u16 *lists;

	SWAP_FIELDS(table, magic, 2);
	SWAP_FIELDS(table, size, 4);
	SWAP(table->steps);
	SWAP_FIELDS(table, rules, 4 * 2);

	for (u32 i = 0; i < table->nr_texts; i++) {
		struct unwind_text *text = &table->texts[i];

		SWAP(text->start);
		SWAP_FIELDS(text, size, 4);
		swap(unwind_table_at(table, text->map),
		     DIV_ROUND_UP(text->size, UNWIND_GRANULE_SIZE), sizeof(u16));
		swap(unwind_table_at(table, text->blocks),
		     DIV_ROUND_UP(text->size, 1U << table->block_shift) + 1, sizeof(u32));
	}

	loc = unwind_table_at(table, table->locs.offset);
	for (u32 i = 0; i < table->locs.count; i++)
		SWAP(loc[i].offset);

	/* The bytes of expressions have no order, so they are swapped back. */
	lists = unwind_table_at(table, table->lists.offset);
	swap(lists, table->lists.count, sizeof(u16));
	rule = unwind_table_at(table, table->rules.offset);
	for (u32 i = 0; i < table->rules.count; i++, rule++) {
		SWAP(rule->list);
		swap(&lists[rule->list + rule->nr_locs], (rule->expr_size + 1) / 2, sizeof(u16));
	}
}

/* With GCC's shadow call stack, cficheck has a popped return address read from there. */
static void find_popped_return(const struct unwind_table *table)
{
	const struct unwind_packed_loc *loc = unwind_table_at(table, table->locs.offset);

	for (u32 i = 0; i < table->locs.count; i++, loc++) {
		if (loc->reg == UNWIND_REG_PC && loc->how == UNWIND_AT &&
		    loc->base < table->nr_regs && table->columns[loc->base] == 18)
			machine.target.popped_return =
				(struct unwind_loc){ loc->how, loc->base, loc->offset };
	}
}

/* Make machine.table the one that cficheck has put into the file, if there is one. */
bool input_load_table(struct input *in)
{
	struct unwind_table *table;
	unsigned long addr;
	size_t size;
	void *data = input_section(in, UNWIND_TABLE_SECTION, &addr, &size);

	if (!data || size < sizeof(*table))
		return false;

	use_target(in, in->section.addr_size);
	table = memcpy(malloc(size), data, size);
	if (table->magic == bswap_32(UNWIND_TABLE_MAGIC))
		swap_table(table);
	if (table->magic != UNWIND_TABLE_MAGIC || table->version != UNWIND_TABLE_VERSION ||
	    table->size > size || !unwind_table_is_sound(table, table->size))
		errx(1, "%s: its table is damaged, or of another version", in->path);

	find_popped_return(table);
	machine_use_table(table, addr);
	return true;
}
