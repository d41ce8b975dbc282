// SPDX-License-Identifier: GPL-2.0
/*
 * The .eh_frame of vmlinux in the form of .debug_frame, which is the only one that drgn
 * reads in a kernel. The two have the same instructions, under different headers.
 */
#include <stdio.h>

#include "cficheck.h"
#include "dwarf/dwarf.h"

#define CIE_ID		0xffffffff
#define CIE_VERSION	1

struct output {
	const struct unwind_section *section;
	size_t size;
};

static void put(struct output *out, u64 value, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		putchar(value >> 8 * (out->section->big_endian ? size - 1 - i : i) & 0xff);
	out->size += size;
}

/* Two bytes hold any alignment factor that the decoder accepts, signed or not. */
static void put_leb128(struct output *out, int value)
{
	put(out, value | 0x80, 1);
	put(out, value >> 7 & 0x7f, 1);
}

/* Start a record of so many bytes, not counting its length or its padding. */
static void put_length(struct output *out, size_t size)
{
	put(out, size + (-(4 + size) & (out->section->addr_size - 1)), 4);
}

static void put_program(struct output *out, struct unwind_reader program)
{
	while (reader_left(&program))
		put(out, reader_u8(&program), 1);
	while (out->size % out->section->addr_size)
		put(out, DW_CFA_nop, 1);
}

static void put_cie(struct output *out, const struct unwind_cie *cie)
{
	put_length(out, 11 + cie->signal_frame + reader_left(&cie->program));
	put(out, CIE_ID, 4);
	put(out, CIE_VERSION, 1);
	if (cie->signal_frame)
		put(out, 'S', 1);
	put(out, 0, 1);
	put_leb128(out, cie->code_align);
	put_leb128(out, cie->data_align);
	put(out, cie->return_column, 1);
	put_program(out, cie->program);
}

static void put_fde(struct output *out, const struct unwind_fde *fde, size_t cie)
{
	unsigned int addr_size = out->section->addr_size;

	put_length(out, 4 + 2 * addr_size + reader_left(&fde->program));
	put(out, cie, 4);
	put(out, fde->start, addr_size);
	put(out, fde->size, addr_size);
	put_program(out, fde->program);
}

/* Write it to standard output. Return what went wrong, or NULL. */
const char *print_debug_frame(const struct code *code)
{
	struct output out = { &code->eh_frame };
	const u8 *last_cie = NULL;
	size_t cie = 0;

	if (!code->image->is_linked)
		return "only a linked file has the addresses that .debug_frame needs";

	for_each_fde(fde, &code->eh_frame) {
		if (fde.error || !fde.size)
			continue;
		if (fde.cie.program.pos != last_cie) {
			last_cie = fde.cie.program.pos;
			cie = out.size;
			put_cie(&out, &fde.cie);
		}
		put_fde(&out, &fde, cie);
	}
	return fflush(stdout) || ferror(stdout) ? "cannot write .debug_frame" : NULL;
}
