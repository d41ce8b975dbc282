// SPDX-License-Identifier: GPL-2.0
/* Find the code and what describes it, in an ELF file of either class. */
#include <linux/elf.h>
#include <linux/kernel.h>

#include "../dwarf/dwarf.h"
#include "elf.h"

#define MAX_NAMES	SZ_64K

/* A table of program headers or of section headers. */
struct headers {
	u64 offset;
	u32 nr, item_size;
	u8 *data;
};

/* What is being read, and is not needed afterwards. */
struct parser {
	struct ustack_elf *elf;
	struct headers segments, sections;
	u32 names_section;
	u8 *names;
};

struct segment {
	u32 type, flags;
	struct ustack_span span;
};

struct section {
	u32 name, type;
	u64 flags;
	struct ustack_span span;
};

static bool is_in_file(const struct ustack_image *image, u64 offset, u64 size)
{
	return offset <= image->size && size <= image->size - offset;
}

/* Set @copy to these bytes and a zero. Free it with kvfree(), even after an error. */
int ustack_read_copy(const struct ustack_image *image, u64 offset, u64 size, u8 **copy)
{
	*copy = NULL;
	if (!is_in_file(image, offset, size))
		return -ENOEXEC;
	if (size > UNWIND_MAX_SECTION)
		return -EFBIG;

	*copy = unwind_alloc(image->budget, size + 1, 1);
	if (!*copy)
		return -ENOMEM;
	return image->read(image, *copy, offset, size) ? 0 : -EIO;
}

const struct unwind_code *ustack_find_code(const struct ustack_elf *elf, unsigned long addr)
{
	for (size_t i = 0; i < elf->nr_codes; i++) {
		if (addr >= elf->codes[i].range.start && addr < elf->codes[i].range.end)
			return &elf->codes[i];
	}
	return NULL;
}

static int read_file_header(struct parser *p)
{
	struct ustack_elf *elf = p->elf;
	const bool is_native_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	u8 bytes[sizeof(Elf64_Ehdr)];
	struct unwind_reader r = { bytes + EI_NIDENT, bytes + sizeof(bytes) };

	if (!is_in_file(elf->image, 0, sizeof(bytes)))
		return -ENOEXEC;
	if (!elf->image->read(elf->image, bytes, 0, sizeof(bytes)))
		return -EIO;

	elf->addr_size = bytes[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	elf->big_endian = bytes[EI_DATA] == ELFDATA2MSB;
	if (memcmp(bytes, ELFMAG, SELFMAG) || elf->addr_size > sizeof(long) ||
	    elf->big_endian != is_native_big)
		return -ENOEXEC;

	r.big_endian = elf->big_endian;
	reader_split(&r, 2);	/* e_type */
	elf->machine = reader_unsigned(&r, 2);
	reader_split(&r, 4);	/* e_version */
	elf->entry = reader_unsigned(&r, elf->addr_size);
	p->segments.offset = reader_unsigned(&r, elf->addr_size);
	p->sections.offset = reader_unsigned(&r, elf->addr_size);
	elf->flags = reader_unsigned(&r, 4);
	reader_split(&r, 2);	/* e_ehsize */
	p->segments.item_size = reader_unsigned(&r, 2);
	p->segments.nr = reader_unsigned(&r, 2);
	p->sections.item_size = reader_unsigned(&r, 2);
	p->sections.nr = reader_unsigned(&r, 2);
	p->names_section = reader_unsigned(&r, 2);
	return 0;
}

static int read_headers(const struct ustack_elf *elf, struct headers *headers, size_t size_32,
			size_t size_64)
{
	if (headers->item_size != (elf->addr_size == 8 ? size_64 : size_32))
		return -ENOEXEC;
	if (headers->nr > USTACK_MAX_HEADERS)
		return -EFBIG;
	return ustack_read_copy(elf->image, headers->offset, headers->nr * headers->item_size,
				&headers->data);
}

static struct unwind_reader nth_header(const struct parser *p, const struct headers *headers,
				       u32 nth)
{
	const u8 *start = headers->data + nth * headers->item_size;

	return (struct unwind_reader){ start, start + headers->item_size, p->elf->big_endian };
}

static struct segment nth_segment(const struct parser *p, u32 nth)
{
	struct unwind_reader r = nth_header(p, &p->segments, nth);
	unsigned int size = p->elf->addr_size;
	struct segment segment = { reader_unsigned(&r, 4) };

	if (size == 8)
		segment.flags = reader_unsigned(&r, 4);
	segment.span.offset = reader_unsigned(&r, size);
	segment.span.addr = reader_unsigned(&r, size);
	reader_split(&r, size);	/* p_paddr */
	segment.span.size = reader_unsigned(&r, size);
	reader_split(&r, size);	/* p_memsz */
	if (size == 4)
		segment.flags = reader_unsigned(&r, 4);
	return segment;
}

static struct section nth_section(const struct parser *p, u32 nth)
{
	struct unwind_reader r = nth_header(p, &p->sections, nth);
	unsigned int size = p->elf->addr_size;
	struct section section = { reader_unsigned(&r, 4) };

	section.type = reader_unsigned(&r, 4);
	section.flags = reader_unsigned(&r, size);
	section.span.addr = reader_unsigned(&r, size);
	section.span.offset = reader_unsigned(&r, size);
	section.span.size = reader_unsigned(&r, size);
	return section;
}

static int find_codes(struct parser *p)
{
	struct ustack_elf *elf = p->elf;
	u64 total = 0, end_offset = 0;
	unsigned long end = 0;

	for (u32 i = 0; i < p->segments.nr; i++) {
		struct segment segment = nth_segment(p, i);
		struct ustack_span span = segment.span;

		if (segment.type != PT_LOAD || !(segment.flags & PF_X) || !span.size)
			continue;
		if (!is_in_file(elf->image, span.offset, span.size) || span.addr < end ||
		    span.offset < end_offset || span.addr > LONG_MAX ||
		    span.size > LONG_MAX - span.addr)
			return -ENOEXEC;

		end = span.addr + span.size;
		end_offset = span.offset + span.size;
		total += span.size;
		if (total > USTACK_MAX_CODE || end_offset > LONG_MAX ||
		    elf->nr_codes == USTACK_MAX_CODES)
			return -EFBIG;
		elf->codes[elf->nr_codes++] = (struct unwind_code) {
			{ span.addr, end }, .origin = span.addr - span.offset,
		};
	}
	return elf->nr_codes ? 0 : -ENOEXEC;
}

static int find_sections(const struct ustack_machine *machine, struct parser *p)
{
	struct ustack_elf *elf = p->elf;
	struct ustack_span names;
	int err;

	err = read_headers(elf, &p->sections, sizeof(Elf32_Shdr), sizeof(Elf64_Shdr));
	if (err)
		return err;
	if (p->names_section >= p->sections.nr)
		return -ENOEXEC;

	names = nth_section(p, p->names_section).span;
	names.size = min_t(u64, names.size, MAX_NAMES);
	err = ustack_read_copy(elf->image, names.offset, names.size, &p->names);
	if (err)
		return err;

	for (u32 i = 0; i < p->sections.nr; i++) {
		struct section section = nth_section(p, i);
		const char *name;

		if (section.name >= names.size || section.type == SHT_NOBITS ||
		    !is_in_file(elf->image, section.span.offset, section.span.size))
			continue;

		if (section.flags & SHF_EXECINSTR)
			elf->text_end = max_t(u64, elf->text_end,
					      section.span.addr + section.span.size);

		name = (const char *)p->names + section.name;
		if (!strcmp(name, ".eh_frame"))
			elf->eh_frame = section.span;
		if (!strcmp(name, ".pdr"))
			elf->pdr = section.span;
		for (int n = 0; n < USTACK_NR_STUBS; n++) {
			if (machine->stubs[n] && !strcmp(name, machine->stubs[n]))
				elf->stubs[n] = section.span;
		}
	}
	return 0;
}

/* Only the start of .eh_frame is known, so take the rest of its segment. */
static void place_eh_frame(struct parser *p, unsigned long addr)
{
	for (u32 i = 0; i < p->segments.nr; i++) {
		struct segment segment = nth_segment(p, i);
		unsigned long skip = addr - segment.span.addr;

		if (segment.type != PT_LOAD || skip >= segment.span.size ||
		    !is_in_file(p->elf->image, segment.span.offset, segment.span.size))
			continue;
		p->elf->eh_frame = (struct ustack_span) {
			segment.span.offset + skip,
			min_t(u64, segment.span.size - skip, UNWIND_MAX_SECTION), addr,
		};
	}
}

/* .eh_frame_hdr begins with a version, three encodings, and the address of .eh_frame. */
static int follow_eh_frame_hdr(struct parser *p)
{
	const struct ustack_image *image = p->elf->image;
	u8 bytes[8];
	struct unwind_reader r = { bytes + 4, bytes + sizeof(bytes), p->elf->big_endian };

	for (u32 i = 0; i < p->segments.nr; i++) {
		struct segment segment = nth_segment(p, i);

		if (segment.type != PT_GNU_EH_FRAME ||
		    !is_in_file(image, segment.span.offset, sizeof(bytes)))
			continue;
		if (!image->read(image, bytes, segment.span.offset, sizeof(bytes)))
			return -EIO;
		if (bytes[0] == 1 && bytes[1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
			place_eh_frame(p, segment.span.addr + 4 + reader_signed(&r, 4));
		break;
	}
	return 0;
}

static int parse(const struct ustack_machine *machine, struct parser *p)
{
	int err = read_file_header(p);

	if (err)
		return err;
	if (p->elf->machine != machine->elf_machine || !machine->word_size(p->elf))
		return -ENOEXEC;

	err = read_headers(p->elf, &p->segments, sizeof(Elf32_Phdr), sizeof(Elf64_Phdr));
	if (!err)
		err = find_codes(p);
	if (err)
		return err;

	/* A program runs without section headers, so it may have none, or bad ones. */
	err = find_sections(machine, p);
	if (err == -ENOMEM || err == -EIO)
		return err;
	return p->elf->eh_frame.size ? 0 : follow_eh_frame_hdr(p);
}

int ustack_read_headers(const struct ustack_machine *machine, const struct ustack_image *image,
			struct ustack_elf *elf)
{
	struct parser p = { elf };
	int err;

	*elf = (struct ustack_elf){ image };
	err = parse(machine, &p);
	kvfree(p.segments.data);
	kvfree(p.sections.data);
	kvfree(p.names);
	return err;
}
