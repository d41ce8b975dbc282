// SPDX-License-Identifier: GPL-2.0
/*
 * Write objtool's state for every instruction as a standard .eh_frame section.
 *
 * An FDE covers a function and its padding. It is split where the kind of
 * frame changes, because DWARF marks signal frames in the CIE, and around code
 * that objtool did not follow, which gets no FDE at all. A row that eh_check()
 * could not prove is written as unknown, by making SP undefined. The rest of it stays, as
 * the guess that ORC would have made.
 */
#include <stdlib.h>
#include <string.h>

#include <linux/objtool_types.h>

#include <objtool/eh_frame.h>
#include <objtool/objtool.h>
#include <objtool/warn.h>

#define DW_CFA_nop			0x00
#define DW_CFA_advance_loc1		0x02
#define DW_CFA_advance_loc4		0x04
#define DW_CFA_undefined		0x07
#define DW_CFA_same_value		0x08
#define DW_CFA_def_cfa			0x0c
#define DW_CFA_def_cfa_offset		0x0e
#define DW_CFA_def_cfa_expression	0x0f
#define DW_CFA_expression		0x10
#define DW_CFA_offset_extended_sf	0x11
#define DW_CFA_def_cfa_sf		0x12
#define DW_CFA_GNU_args_size		0x2e
#define DW_CFA_advance_loc		0x40
#define DW_CFA_offset			0x80
#define DW_CFA_restore			0xc0
#define DW_OP_deref			0x06
#define DW_OP_consts			0x11
#define DW_OP_plus			0x22
#define DW_OP_plus_uconst		0x23
#define DW_OP_breg0			0x70
#define DW_EH_PE_pcrel_sdata4		0x1b

/* A linker pads between sections with zeros, and those would end the section. */
#define RECORD_ALIGN	8
#define FDE_START	8	/* the offsets of two fields in an FDE */
#define FDE_SIZE	12

struct cie {
	struct eh_row row;
	size_t record;
};

struct fde {
	struct section *sec;
	unsigned long start;
	size_t record;
};

struct writer {
	unsigned char *bytes;
	struct cie *cies;
	struct fde *fdes;
	size_t size, nr_cies, nr_fdes;

	/* The open FDE, which is the last, if cie is not NULL. */
	const struct cie *cie;
	struct eh_row row;
	unsigned long loc;
};

static void put(struct writer *w, unsigned char byte)
{
	w->bytes = eh_grow(w->bytes, w->size, 1);
	w->bytes[w->size++] = byte;
}

static void set_u32(struct writer *w, size_t offset, u32 value)
{
	for (int i = 0; i < 4; i++)
		w->bytes[offset + i] = value >> 8 * i;
}

static void put_u32(struct writer *w, u32 value)
{
	for (int i = 0; i < 4; i++)
		put(w, value >> 8 * i);
}

static void put_uleb(struct writer *w, unsigned int value)
{
	for (; value >= 0x80; value >>= 7)
		put(w, value | 0x80);
	put(w, value);
}

static void put_sleb(struct writer *w, int value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		put(w, value | 0x80);
	put(w, value & 0x7f);
}

/* The CFA's expression gives a value, a register's an address. */
static void put_expression(struct writer *w, const struct eh_loc *loc, bool is_cfa)
{
	size_t length = w->size;

	put(w, 0);
	put(w, DW_OP_breg0 + loc->column);
	put_sleb(w, loc->how == EH_AT_REG ? loc->offset : 0);
	if (is_cfa)
		put(w, DW_OP_deref);

	if (loc->how == EH_AT_REG_PLUS && loc->offset >= 0) {
		put(w, DW_OP_plus_uconst);
		put_uleb(w, loc->offset);
	} else if (loc->how == EH_AT_REG_PLUS) {
		put(w, DW_OP_consts);
		put_sleb(w, loc->offset);
		put(w, DW_OP_plus);
	}
	w->bytes[length] = w->size - length - 1;
}

static void put_cfa(struct writer *w, const struct eh_loc *old, const struct eh_loc *new)
{
	if (new->how != EH_REG) {
		put(w, DW_CFA_def_cfa_expression);
		put_expression(w, new, true);
	} else if (new->offset < 0) {
		put(w, DW_CFA_def_cfa_sf);
		put_uleb(w, new->column);
		put_sleb(w, new->offset / arch_eh_data_align);
	} else if (old->how == EH_REG && old->column == new->column) {
		put(w, DW_CFA_def_cfa_offset);
		put_uleb(w, new->offset);
	} else {
		put(w, DW_CFA_def_cfa);
		put_uleb(w, new->column);
		put_uleb(w, new->offset);
	}
}

static void put_column(struct writer *w, int column, const struct eh_loc *loc)
{
	int factored = loc->offset / arch_eh_data_align;

	if (loc->how == EH_AT_REG) {
		put(w, DW_CFA_expression);
		put_uleb(w, column);
		put_expression(w, loc, false);
	} else if (loc->how != EH_AT_CFA || loc->offset % arch_eh_data_align) {
		put(w, loc->how == EH_UNCHANGED ? DW_CFA_same_value : DW_CFA_undefined);
		put_uleb(w, column);
	} else if (factored < 0) {
		put(w, DW_CFA_offset_extended_sf);
		put_uleb(w, column);
		put_sleb(w, factored);
	} else {
		put(w, DW_CFA_offset | column);
		put_uleb(w, factored);
	}
}

static bool same_loc(const struct eh_loc *a, const struct eh_loc *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* Write the instructions that turn w->row into @row. */
static void put_changes(struct writer *w, const struct eh_row *row)
{
	if (!same_loc(&w->row.cfa, &row->cfa))
		put_cfa(w, &w->row.cfa, &row->cfa);

	for (int i = 0; i < EH_NUM_COLUMNS; i++) {
		if (same_loc(&w->row.columns[i], &row->columns[i]))
			continue;
		if (w->cie && same_loc(&w->cie->row.columns[i], &row->columns[i]))
			put(w, DW_CFA_restore | i);
		else
			put_column(w, i, &row->columns[i]);
	}
	w->row = *row;
}

static void put_advance(struct writer *w, unsigned long loc)
{
	unsigned long delta = loc - w->loc;

	if (delta < 0x40) {
		put(w, DW_CFA_advance_loc | delta);
	} else if (delta < 0x100) {
		put(w, DW_CFA_advance_loc1);
		put(w, delta);
	} else {
		put(w, DW_CFA_advance_loc4);
		put_u32(w, delta);
	}
	w->loc = loc;
}

static void end_record(struct writer *w, size_t record)
{
	while (w->size % RECORD_ALIGN)
		put(w, DW_CFA_nop);
	set_u32(w, record, w->size - record - 4);
}

static bool same_kind(const struct eh_row *a, const struct eh_row *b)
{
	return a->type == b->type && a->signal == b->signal;
}

/* There is one CIE for each kind of frame. It holds the first row of that kind. */
static const struct cie *get_cie(struct writer *w, const struct eh_row *row)
{
	const char *augmentation = row->signal ? "zRS" : "zR";
	struct cie *cie;

	for (size_t i = 0; i < w->nr_cies; i++) {
		if (same_kind(&w->cies[i].row, row))
			return &w->cies[i];
	}

	w->cies = eh_grow(w->cies, w->nr_cies, sizeof(*cie));
	cie = &w->cies[w->nr_cies++];
	*cie = (struct cie){ *row, w->size };

	put_u32(w, 0);		/* length */
	put_u32(w, 0);		/* CIE id */
	put(w, 1);		/* version */
	for (size_t i = 0; i <= strlen(augmentation); i++)
		put(w, augmentation[i]);
	put_uleb(w, 1);		/* code alignment */
	put_sleb(w, arch_eh_data_align);
	put(w, arch_eh_return_column);
	put_uleb(w, 1);		/* length of the augmentation data */
	put(w, DW_EH_PE_pcrel_sdata4);

	/* This does nothing, but cficheck knows our CFI from a compiler's by it. */
	put(w, DW_CFA_GNU_args_size);
	put_uleb(w, 0);

	memset(&w->row, 0, sizeof(w->row));
	put_changes(w, row);
	end_record(w, cie->record);
	return cie;
}

static void close_fde(struct writer *w, unsigned long end)
{
	const struct fde *fde;

	if (!w->cie)
		return;

	fde = &w->fdes[w->nr_fdes - 1];
	set_u32(w, fde->record + FDE_SIZE, end - fde->start);
	end_record(w, fde->record);
	w->cie = NULL;
}

static void open_fde(struct writer *w, struct section *sec, unsigned long start,
		     const struct eh_row *row)
{
	w->cie = get_cie(w, row);
	w->row = w->cie->row;
	w->loc = start;

	w->fdes = eh_grow(w->fdes, w->nr_fdes, sizeof(*w->fdes));
	w->fdes[w->nr_fdes++] = (struct fde){ sec, start, w->size };

	put_u32(w, 0);		/* length */
	put_u32(w, w->size - w->cie->record);
	put_u32(w, 0);		/* start, relocated */
	put_u32(w, 0);		/* size */
	put_uleb(w, 0);		/* length of the augmentation data */
	put_changes(w, row);
}

/* From @offset on, which is in @insn or in its alternatives, the state is @cfi. */
static void add_state(struct writer *w, struct instruction *insn, unsigned long offset,
		      const struct cfi_state *cfi)
{
	struct eh_row row;

	arch_eh_row(cfi, &row);
	if (insn->unproven && cfi && cfi->type == UNWIND_HINT_TYPE_CALL)
		row.columns[arch_eh_columns[CFI_SP]] = (struct eh_loc){ .how = EH_UNDEFINED };
	else if (insn->unproven)
		arch_eh_row(NULL, &row);

	if (!w->cie || !same_kind(&w->row, &row)) {
		close_fde(w, offset);
		open_fde(w, insn->sec, offset, &row);
	} else if (memcmp(&w->row, &row, sizeof(row))) {
		put_advance(w, offset);
		put_changes(w, &row);
	}
}

/*
 * The alternatives of a group share one state for each byte at which any of
 * them has an instruction. Return the last instruction of the group.
 */
static struct instruction *add_alternatives(struct writer *w, struct instruction *first)
{
	struct alt_group *group = first->alt_group;
	struct instruction *last = group->last_insn;

	if (!group->cfi[0] && !first->unproven)
		close_fde(w, first->offset);

	for (unsigned long i = 0; i < last->offset + last->len - first->offset; i++) {
		if (group->cfi[i] || first->unproven)
			add_state(w, first, first->offset + i, group->cfi[i]);
	}
	return last;
}

static void add_section(struct objtool_file *file, struct writer *w, struct section *sec)
{
	struct symbol *sym = NULL;
	struct instruction *insn;

	sec_for_each_insn(file, sec, insn) {
		/* Padding has no symbol, and stays with the function after it. */
		if (sym && insn_sym(insn) != sym)
			close_fde(w, insn->offset);
		sym = insn_sym(insn);

		if (insn->alt_group)
			insn = add_alternatives(w, insn);
		else if (insn->cfi || insn->unproven)
			add_state(w, insn, insn->offset, insn->cfi);
		else
			close_fde(w, insn->offset);
	}
	close_fde(w, sec->sh.sh_size);
}

static int create_section(struct elf *elf, const struct writer *w)
{
	struct section *sec;

	sec = elf_create_section_pair(elf, ".eh_frame", 1, w->size, w->nr_fdes);
	if (!sec)
		return -1;

	sec->sh.sh_entsize = 0;
	sec->sh.sh_addralign = RECORD_ALIGN;
	memcpy(sec->data->d_buf, w->bytes, w->size);

	for (size_t i = 0; i < w->nr_fdes; i++) {
		const struct fde *fde = &w->fdes[i];

		if (!elf_init_reloc_text_sym(elf, sec, fde->record + FDE_START, i,
					     fde->sec, fde->start))
			return -1;
	}
	return 0;
}

/* A compiler's FDEs would overlap ours, and are wrong where asm moves the stack. */
static int discard_foreign_cfi(struct elf *elf)
{
	struct section *sec;

	while ((sec = find_section_by_name(elf, ".eh_frame"))) {
		if (elf_rename_section(elf, sec, ".discard.eh_frame"))
			return -1;
		if (sec->rsec && elf_rename_section(elf, sec->rsec, ".rela.discard.eh_frame"))
			return -1;
	}
	return 0;
}

int eh_frame_create(struct objtool_file *file)
{
	struct writer w = {};
	struct section *sec;
	int ret;

	eh_check(file);

	for_each_file_sec(file, sec) {
		if (sec->text)
			add_section(file, &w, sec);
	}

	ret = discard_foreign_cfi(file->elf);
	if (!ret && w.nr_fdes)
		ret = create_section(file->elf, &w);

	free(w.bytes);
	free(w.cies);
	free(w.fdes);
	return ret;
}
