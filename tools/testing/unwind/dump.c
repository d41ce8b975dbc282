// SPDX-License-Identifier: GPL-2.0
/*
 * unwind-dump FILE		print the rows of a linked ELF file's .eh_frame
 * unwind-dump --table FILE	hold its table against the rows, and one stepper against
 *				the other; if it has no table, make one
 * unwind-dump --rules FILE	make a table and print that, for the PC, SP and FP
 *
 * Rules are spelled as by "readelf -wF", but columns have their numbers.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"

/* A row has room for only some columns, so the decoder runs once for each group of them. */
#define NR_GROUPS	4

static void print_columns(const struct unwind_rows *rows)
{
	const struct unwind_columns *columns = rows->fde->section->columns;
	const struct unwind_row *row = &rows->row;
	static const char * const formats[] = {
		[UNWIND_COL_UNDEFINED] = "u",
		[UNWIND_COL_SAME_VALUE] = "s",
		[UNWIND_COL_OFFSET] = "c%+d",
		[UNWIND_COL_VAL_OFFSET] = "v%+d",
		[UNWIND_COL_REGISTER] = "r%d",
		[UNWIND_COL_EXPRESSION] = "exp",
		[UNWIND_COL_VAL_EXPRESSION] = "vexp",
	};

	for (int reg = 0; reg < columns->nr; reg++) {
		if (row->regs[reg].rule == UNWIND_COL_UNSPECIFIED)
			continue;
		printf(" r%u=", columns->numbers[reg]);
		printf(formats[row->regs[reg].rule], row->regs[reg].value);
	}
}

static enum unwind_error print_fde(const struct input *in, const struct unwind_fde *fde,
				   const struct unwind_section *sections)
{
	struct unwind_rows rows[NR_GROUPS];
	struct unwind_fde fdes[NR_GROUPS];

	printf("FDE %lx %lx\n", fde->start & in->address_mask,
	       (fde->start + fde->size) & in->address_mask);
	for (int i = 0; i < NR_GROUPS; i++) {
		fdes[i] = *fde;
		fdes[i].section = &sections[i];
		unwind_cfi_init_rows(&rows[i], &fdes[i]);
	}

	while (unwind_cfi_next_row(rows)) {
		printf("%lx", (fde->start + rows->from) & in->address_mask);
		if (rows->row.cfa.rule == UNWIND_COL_VAL_EXPRESSION)
			printf(" exp");
		else
			printf(" r%d%+d", rows->row.cfa.value, rows->row.cfa_offset);

		print_columns(rows);
		for (int i = 1; i < NR_GROUPS && unwind_cfi_next_row(&rows[i]); i++)
			print_columns(&rows[i]);
		putchar('\n');
	}
	return rows->error;
}

static int print_rows(const struct input *in)
{
	struct unwind_columns columns[NR_GROUPS] = {};
	struct unwind_section sections[NR_GROUPS];
	int nr_bad = 0;

	for (int i = 0; i < NR_GROUPS; i++) {
		for (; columns[i].nr < UNWIND_NR_REGS; columns[i].nr++)
			columns[i].numbers[columns[i].nr] = i * UNWIND_NR_REGS + columns[i].nr;
		sections[i] = in->section;
		sections[i].columns = &columns[i];
	}

	for_each_fde(fde, sections) {
		enum unwind_error error = fde.error ?: print_fde(in, &fde, sections);

		if (error) {
			warnx("bad record at offset %#x: %s", fde.offset,
			      unwind_cfi_error_text(error));
			nr_bad++;
		}
	}
	return !!nr_bad;
}

static void print_loc(struct unwind_loc loc)
{
	static const char * const formats[] = {
		[UNWIND_SAME] = " same",
		[UNWIND_LOST] = " lost",
		[UNWIND_VALUE] = " %s%+d",
		[UNWIND_AT] = " [%s%+d]",
		[UNWIND_AT_PLUS] = " [%s]%+d",
		[UNWIND_EXPR_VALUE] = " exp",
		[UNWIND_EXPR_AT] = " [exp]",
	};
	char base[16] = "cfa";

	if (loc.base != UNWIND_BASE_CFA)
		sprintf(base, "r%u", machine.target.columns.numbers[loc.base]);
	printf(formats[loc.how], base, loc.offset);
}

/* One line wherever the rule changes: address, kind, CFA, PC, SP and FP. */
static int print_rules(struct input *in)
{
	static const char * const kinds[] = { "none", "unknown", "end", "call", "regs" };
	struct unwind_rule rule, last = { .kind = -1 };

	input_build_table(in);
	for (unsigned long pc = machine.text.start; pc < machine.text.end; pc++, last = rule) {
		unwind_cfi_find_rule(pc, &rule);
		if (!memcmp(&rule, &last, offsetof(struct unwind_rule, regs) + sizeof(rule.regs)))
			continue;

		printf("%lx %s%s", pc & in->address_mask, kinds[rule.kind],
		       rule.flags & UNWIND_RULE_SIGNAL ? "-signal" : "");
		print_loc(rule.cfa);
		for (int reg = UNWIND_REG_PC; reg <= UNWIND_REG_FP; reg++)
			print_loc(rule.regs[reg]);
		putchar('\n');
	}
	printf("%lx none\n", machine.text.end & in->address_mask);
	return 0;
}

struct tally {
	size_t bytes, insns, stepped;
};

/* On arm64, cficheck may have based a row on SP. The file does not say where, so print that. */
static void check_mend(const struct input *in, struct unwind_rows rows, unsigned long pc)
{
	struct unwind_lowered lowered;
	struct unwind_rule rule;

	unwind_cfi_find_rule(pc, &rule);
	base_on_sp(&rows.row, rule.cfa.offset);
	unwind_cfi_lower(&machine.target, &rows, &lowered);
	if (in->elf_machine != EM_AARCH64 || !has_rule(pc, &lowered, UNWIND_RULE_UNVERIFIED))
		errx(1, "the table differs from the decoder at %lx", pc);
	printf("mended at %lx: the CFA is sp%+d\n", pc, rule.cfa.offset);
}

static void check_row(const struct input *in, const struct unwind_rows *rows, struct tally *tally)
{
	unsigned long start = rows->fde->start + rows->from, end = rows->fde->start + rows->to;
	struct unwind_lowered lowered;
	struct outcome checked = {};
	bool stepped, is_mended = false;

	unwind_cfi_lower(&machine.target, rows, &lowered);
	for (unsigned long pc = start; pc < end; pc += 1 << machine.target.insn_shift) {
		/* The file does not say what was verified. */
		if (!has_rule(pc, &lowered, UNWIND_RULE_UNVERIFIED)) {
			check_mend(in, *rows, pc);
			is_mended = true;
		}
		if (machine.table->word_size != sizeof(long))
			continue;

		/* A step that succeeds depends only on its rule. */
		if (!checked.stepped || is_mended)
			checked = checked_outcome(pc);
		if (!fast_stepper_agrees(pc, &checked, &stepped))
			errx(1, "the fast stepper differs from the checked step at %lx", pc);
		tally->stepped += stepped;
		tally->insns++;
	}
	tally->bytes += end - start;
}

static bool has_any_rule(unsigned long pc)
{
	static const struct unwind_lowered none, jump = { .rule.kind = UNWIND_RULE_JUMP };

	/* Out-of-line code has no FDE. */
	return !has_rule(pc, &none, 0) && !has_rule(pc, &jump, 0);
}

static int check_table(struct input *in)
{
	size_t size = machine.text.end - machine.text.start;
	bool *in_fde = calloc(size + 1, sizeof(*in_fde));
	struct tally tally = {};

	if (!input_load_table(in))
		input_build_table(in);

	/* The table of vmlinux leaves out such code as that which is only ever copied. */
	for_each_fde(fde, &in->section) {
		struct unwind_rows rows;

		if (fde.error || !fde.size || !unwind_table_region(machine.table, fde.start).text)
			continue;
		memset(&in_fde[fde.start - machine.text.start], true, fde.size);
		for (unwind_cfi_init_rows(&rows, &fde); unwind_cfi_next_row(&rows);)
			check_row(in, &rows, &tally);
	}

	/* Outside the FDEs, only the few bytes before one may have its first row. */
	for (size_t i = 0; i < size; i += 1 << machine.target.insn_shift) {
		if (in_fde[i] || !has_any_rule(machine.text.start + i))
			continue;
		if (!memchr(&in_fde[i], true, min(size - i, 17UL)) || in->elf_machine != EM_AARCH64)
			errx(1, "the table has a rule at %lx, where there is no FDE",
			     machine.text.start + i);
	}

	printf("%u rows agree over %zu bytes of text\n", machine.table->nr_rows, tally.bytes);
	printf("the steppers agree at %zu PCs, and the fast one takes %zu\n", tally.insns,
	       tally.stepped);
	free(in_fde);
	return 0;
}

int main(int argc, char **argv)
{
	bool table = argc == 3 && !strcmp(argv[1], "--table");
	bool rules = argc == 3 && !strcmp(argv[1], "--rules");
	static struct input in;

	if (argc != 2 && !table && !rules)
		errx(2, "usage: unwind-dump [--table | --rules] FILE");

	input_open(&in, argv[argc - 1]);
	return table ? check_table(&in) : rules ? print_rules(&in) : print_rows(&in);
}
