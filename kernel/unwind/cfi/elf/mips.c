// SPDX-License-Identifier: GPL-2.0
/*
 * MIPS's files. GCC writes no .eh_frame for most C functions. But the assembler writes a record
 * for each function into .pdr, which is not loaded, and which strip leaves alone.
 */
#include <linux/bitops.h>
#include <linux/elf.h>
#include <linux/kernel.h>
#include <linux/sort.h>

#include "mips.h"

#define FLAG_N32	0x20
#define ARCH_SHIFT	28
#define ARCH_32R6	9
#define MACH_SHIFT	16
#define MACH_OCTEON	0x8b
#define MACH_OCTEON2	0x8d
#define MACH_OCTEON3	0x8e

struct record {
	u32 addr;		/* only the low half, in a 64-bit file */
	u32 saved_regs;
	s32 saved_offset;	/* from the CFA, of the highest; the others are below it */
	u32 saved_fp_regs;
	s32 saved_fp_offset;
	u32 frame_size, frame_reg, return_reg;
};

static u8 word_size(const struct ustack_elf *elf)
{
	u8 size = elf->addr_size == 8 || (elf->flags & FLAG_N32) ? 8 : 4;

	return size <= sizeof(long) ? size : 0;
}

/* Read @nr instructions at @addr, and make room to analyse them. */
static int load_code(struct mips_analysis *a, const struct unwind_code *code, unsigned long addr,
		     u32 nr)
{
	const struct ustack_image *image = a->elf->image;

	a->code = unwind_grow(image->budget, a->code, &a->max_code, nr, sizeof(*a->code));
	a->states = unwind_grow(image->budget, a->states, &a->max_states, nr, sizeof(*a->states));
	a->edges = unwind_grow(image->budget, a->edges, &a->max_edges, nr, sizeof(*a->edges));
	if (!a->code || !a->states || !a->edges || !unwind_spend(image->budget, 0))
		return -ENOMEM;
	return image->read(image, a->code, addr - code->origin, 4 * nr) ? 0 : -EIO;
}

/* How many instructions from @addr are in its code, before @end, and in none of the FDEs? */
static u32 nr_bare_insns(const struct ustack_elf *elf, const struct ustack_cfi *cfi, size_t nr_fdes,
			 unsigned long addr, unsigned long end)
{
	const struct unwind_code *code = ustack_find_code(elf, addr);
	unsigned long size;

	/* An odd address is that of microMIPS or MIPS16 code. */
	if (!code || addr % 4 || end <= addr || cfi->error)
		return 0;
	size = min(min(end, code->range.end) - addr, ustack_cfi_gap_at(cfi, nr_fdes, addr));
	return min_t(unsigned long, size, USTACK_MAX_FUNCTION) / 4;
}

/* A stub has no frame. Before it calls the lazy binder, it moves its return address to $15. */
static int describe_stubs(struct mips_analysis *a, const struct ustack_span *stubs,
			  struct ustack_cfi *cfi, size_t nr_fdes)
{
	u32 nr = nr_bare_insns(a->elf, cfi, nr_fdes, stubs->addr, stubs->addr + stubs->size);
	struct ustack_row row = { .cfa_column = MIPS_SP };
	int err;

	if (!nr)
		return 0;
	err = load_code(a, ustack_find_code(a->elf, stubs->addr), stubs->addr, nr);
	if (err)
		return err;

	ustack_cfi_begin(cfi, stubs->addr, 4 * nr);
	for (u32 i = 0; i < nr; i++) {
		u8 ra = ustack_mips_decode(a, a->code[i], 0).flow == MIPS_CALL ? MIPS_T7 : MIPS_RA;

		if (ra != row.ra_column) {
			row.ra_column = ra;
			ustack_cfi_add_row(cfi, stubs->addr + 4 * i, &row);
		}
	}
	return 0;
}

static struct mips_frame to_frame(const struct record *record, u8 word_size)
{
	struct mips_frame frame = { record->frame_size };
	u32 slot = -(u32)record->saved_offset;

	frame.base = record->frame_reg == MIPS_FP ? MIPS_FP : MIPS_SP;
	if (record->saved_regs & BIT(MIPS_RA)) {
		frame.ra_slot = slot;
		slot += word_size;
	}
	if (record->saved_regs & BIT(MIPS_FP))
		frame.fp_slot = slot;
	return frame;
}

/* A file's code is within 4 GiB of its start. */
static unsigned long start_of(const struct ustack_elf *elf, const struct record *record)
{
	unsigned long base = elf->codes[0].range.start;

	return base + (u32)(record->addr - base);
}

/* A record has no length. Its code goes on up to @end, or to any other that is known. */
static int describe_code(struct mips_analysis *a, unsigned long start, unsigned long end,
			 const struct mips_frame *record, struct ustack_cfi *cfi, size_t nr_fdes)
{
	const struct ustack_elf *elf = a->elf;
	u32 nr;
	int err;

	end = min(end, elf->text_end);
	if (elf->entry > start)
		end = min(end, elf->entry);
	for (int i = 0; i < USTACK_NR_STUBS; i++) {
		if (elf->stubs[i].addr > start)
			end = min(end, elf->stubs[i].addr);
	}

	nr = nr_bare_insns(elf, cfi, nr_fdes, start, end);
	if (!nr)
		return 0;
	err = load_code(a, ustack_find_code(elf, start), start, nr);
	if (!err)
		ustack_mips_describe(a, start, nr, record, cfi);
	return err;
}

static int by_address(const void *a, const void *b)
{
	const struct record *x = a, *y = b;

	cond_resched();
	return (x->addr > y->addr) - (x->addr < y->addr);
}

static int describe_functions(struct mips_analysis *a, struct ustack_cfi *cfi, size_t nr_fdes)
{
	const struct ustack_elf *elf = a->elf;
	unsigned long after_entry = ULONG_MAX;
	struct record *records;
	size_t nr = elf->pdr.size / sizeof(*records);
	u8 *copy;
	int err;

	err = ustack_read_copy(elf->image, elf->pdr.offset, elf->pdr.size, &copy);
	records = (struct record *)copy;
	if (!err)
		sort(records, nr, sizeof(*records), by_address, NULL);

	for (size_t i = 0; i < nr && !err; i++) {
		struct mips_frame frame = to_frame(&records[i], a->word_size);
		unsigned long start = start_of(elf, &records[i]);
		unsigned long end = i + 1 < nr ? start_of(elf, &records[i + 1]) : ULONG_MAX;

		if (start >= elf->entry)
			after_entry = min(after_entry, start);
		/* The record of a function that the linker has dropped has the address 0. */
		if (records[i].addr)
			err = describe_code(a, start, end, &frame, cfi, nr_fdes);
		cond_resched();
	}
	if (nr && !err && elf->entry)
		err = describe_code(a, elf->entry, after_entry, NULL, cfi, nr_fdes);
	kvfree(copy);
	return err;
}

static int describe(const struct ustack_elf *elf, struct ustack_cfi *cfi)
{
	u8 mach = elf->flags >> MACH_SHIFT;
	struct mips_analysis a = {
		.elf = elf,
		.is_r6 = elf->flags >> ARCH_SHIFT >= ARCH_32R6,
		.is_octeon = mach == MACH_OCTEON || mach == MACH_OCTEON2 || mach == MACH_OCTEON3,
		.word_size = word_size(elf),
	};
	size_t nr_fdes = cfi->nr_functions;
	int err = describe_functions(&a, cfi, nr_fdes);

	for (int i = 0; i < USTACK_NR_STUBS && !err; i++)
		err = describe_stubs(&a, &elf->stubs[i], cfi, nr_fdes);

	kvfree(a.code);
	kvfree(a.states);
	kvfree(a.edges);
	return err;
}

const struct ustack_machine ustack_mips = {
	.target = {
		.columns = { USTACK_NR_REGS, { 66, MIPS_SP, MIPS_FP, MIPS_RA } },
		.insn_shift = 2,
		.block_shift = 9,
	},
	.elf_machine = EM_MIPS,
	.stubs = { ".MIPS.stubs", ".plt" },
	.word_size = word_size,
	.describe = describe,
};
