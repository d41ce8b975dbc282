// SPDX-License-Identifier: GPL-2.0
/*
 * A module brings its table in its read-only data. The loader only has to check it,
 * and to tell it where the code has been put. Nothing here can make a module fail to
 * load: without a table, traces through it are just not reliable.
 */
#define pr_fmt(fmt) "unwind: " fmt

#include <linux/elf.h>
#include <linux/module.h>
#include <linux/sort.h>
#include <linux/unaligned.h>

#include "text.h"

/* The same as the build's unwind_cfi_checksum(). */
static u64 checksum(u64 sum, const void *data, size_t size)
{
	const u64 *words = data;

	sum = unwind_checksum_word(sum, size);
#pragma GCC unroll 8
	for (size_t i = 0; i < size / sizeof(u64); i++)
		sum = unwind_checksum_word(sum, get_unaligned(&words[i]));
	for (size_t i = round_down(size, sizeof(u64)); i < size; i++)
		sum = unwind_checksum_word(sum, ((const u8 *)data)[i]);
	return sum;
}

/* Return what is wrong with the table itself, or NULL. */
static const char *check_table(const struct unwind_table *table, size_t size)
{
	const size_t summed = UNWIND_CHECKSUM_START;

	if (size < summed)
		return "missing";
	if (!IS_ALIGNED((unsigned long)table, sizeof(u64)) || table->magic != UNWIND_TABLE_MAGIC)
		return "damaged";
	if (table->version != UNWIND_TABLE_VERSION)
		return "of another version";
	if (table->checksum != checksum(0, (void *)table + summed, size - summed) ||
	    !unwind_table_is_sound(table, size))
		return "damaged";
	if (table->word_size != sizeof(long) || table->nr_regs != UNWIND_NR_REGS ||
	    memcmp(table->columns, unwind_arch_columns, UNWIND_NR_REGS))
		return "of another version";
	return NULL;
}

static int compare_texts(const void *a, const void *b)
{
	const struct unwind_text *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/*
 * Make each text count from the table, and return whether the code is what the table
 * was made for. The build numbers the sections of code in the order of the file,
 * which stripping keeps. @file has them as they were before relocation.
 */
static bool place_texts(struct unwind_table *table, const Elf_Ehdr *file)
{
	struct unwind_text *text = table->texts;
	const Elf_Shdr *shdr = (void *)file + file->e_shoff;
	u32 section = 0;
	u64 sum = 0;

	for (int i = 0; i < file->e_shnum; i++, shdr++) {
		if (shdr->sh_type != SHT_PROGBITS || shdr->sh_size < BIT(table->insn_shift) ||
		    ~shdr->sh_flags & (SHF_ALLOC | SHF_EXECINSTR))
			continue;

		sum = checksum(sum, (void *)file + shdr->sh_offset, shdr->sh_size);
		for (; text < table->texts + table->nr_texts && text->section == section; text++)
			text->start += (s64)shdr->sh_addr - (s64)(unsigned long)table;
		section++;
	}
	sort(table->texts, table->nr_texts, sizeof(*text), compare_texts, NULL);
	return sum == table->code_checksum;
}

/*
 * The sections of @file have been copied into @mod, and its headers say where to.
 * None of its code has run yet, and its memory is still writable.
 */
void unwind_cfi_add_module(struct module *mod, const void *file, unsigned int table_section)
{
	const Elf_Shdr *shdr = file + ((const Elf_Ehdr *)file)->e_shoff;
	struct unwind_table *table = (void *)shdr[table_section].sh_addr;
	const char *fault;

	if (unwind_cfi_disabled)
		return;

	fault = check_table(table, table_section ? shdr[table_section].sh_size : 0);
	if (!fault && !place_texts(table, file))
		fault = "for other code";
	/* If there were bad records, the message below says more. */
	if (!fault && !table->nr_texts && table->code_checksum && !table->nr_bad_records)
		fault = "empty, as the code has no CFI";
	if (fault) {
		pr_warn("%s: the table is %s, so no trace through this module is reliable\n",
			mod->name, fault);
		return;
	}

	if (table->nr_bad_records)
		pr_warn("%s: the build found %u bad records in .eh_frame\n", mod->name,
			table->nr_bad_records);
	atomic_add(table->nr_bad_records, &unwind_cfi_module_bad_records);
	/* The module is in the tree already. Pairs with module_unwind_table(). */
	smp_store_release(&mod->unwind_table, table);
}
