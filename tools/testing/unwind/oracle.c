// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <linux/sizes.h>

#include "oracle.h"

const struct findings all_verified = { &(const struct unwind_range){ 0, -1UL }, .nr_verified = 1 };

static void note_bad(struct report *report, u32 offset, enum unwind_error error)
{
	if (error && !report->nr_bad++) {
		report->error = error;
		report->offset = offset;
	}
}

static int by_start(const void *a, const void *b)
{
	const struct unwind_function *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/* Make machine.table, for machine.text. It has its exact size, so ASan sees a read beyond it. */
struct report build_table(const struct unwind_section *section, const struct findings *findings)
{
	struct unwind_code code = { machine.text };
	struct unwind_source source = {
		&machine.target, section, &code, .nr_codes = 1,
		.functions = calloc(section->size / 8 + 1, sizeof(*source.functions)),
		.verified = findings->verified, .nr_verified = findings->nr_verified,
		.mends = findings->mends, .nr_mends = findings->nr_mends,
		.returns = findings->returns, .nr_returns = findings->nr_returns,
	};
	struct unwind_table *table;
	struct report report = {};
	size_t size;

	for_each_fde(fde, section) {
		note_bad(&report, fde.offset, fde.error);
		if (!fde.error && fde.size)
			source.functions[source.nr_functions++] = (struct unwind_function) {
				fde.start, fde.size, fde.offset, findings->lead_in,
			};
	}
	qsort(source.functions, source.nr_functions, sizeof(*source.functions), by_start);
	source.nr_bad_records = report.nr_bad;

	table = unwind_cfi_compile(&source, &size);
	if (!table || !unwind_table_is_sound(table, size))
		errx(1, "the compiler gave no sound table");
	for (size_t i = 0; i < source.nr_functions; i++)
		note_bad(&report, source.functions[i].offset, source.functions[i].error);

	free(source.functions);
	machine_use_table(table, 0);
	return report;
}

bool has_rule(unsigned long pc, const struct unwind_lowered *wanted, u8 ignored_flags)
{
	const struct unwind_rule *theirs = &wanted->rule;
	struct unwind_rule ours;

	unwind_cfi_find_rule(pc, &ours);
	return ours.kind == theirs->kind && !((ours.flags ^ theirs->flags) & ~ignored_flags) &&
	       !memcmp(&ours.cfa, &theirs->cfa, sizeof(ours.cfa)) &&
	       !memcmp(ours.regs, theirs->regs, sizeof(ours.regs)) &&
	       ours.expr_size == theirs->expr_size &&
	       (!ours.expr_size || !memcmp(ours.expr, wanted->expr, ours.expr_size));
}

/* Return how many FDEs of the text touch that range. If any does, @last is one of them. */
static unsigned int find_fdes(const struct unwind_section *section, unsigned long start,
			      unsigned long size, struct unwind_fde *last)
{
	unsigned int count = 0;

	for_each_fde(fde, section) {
		if (!fde.error && fde.size && unwind_cfi_is_text(fde.start) &&
		    fde.size <= machine.text.end - fde.start &&
		    fde.start < start + size && start < fde.start + fde.size) {
			*last = fde;
			count++;
		}
	}
	return count;
}

static bool is_verified(const struct findings *findings, unsigned long pc)
{
	for (size_t i = 0; i < findings->nr_verified; i++) {
		if (pc >= findings->verified[i].start && pc < findings->verified[i].end)
			return true;
	}
	return false;
}

void base_on_sp(struct unwind_row *row, s32 cfa_offset)
{
	row->cfa.rule = UNWIND_COL_REGISTER;
	row->cfa.value = machine.target.columns.numbers[UNWIND_REG_SP];
	row->cfa_offset = cfa_offset;
}

static struct unwind_rows mended(struct unwind_rows rows, const struct findings *findings,
				 unsigned long pc)
{
	for (size_t i = 0; i < findings->nr_mends; i++) {
		const struct unwind_mend *mend = &findings->mends[i];

		if (pc >= mend->range.start && pc < mend->range.end)
			base_on_sp(&rows.row, mend->cfa_offset);
	}
	return rows;
}

/* Find the rule at @pc the slow way, with none of the compiler but its lowering. */
static void search(const struct unwind_section *section, const struct findings *findings,
		   unsigned long pc, struct unwind_lowered *found)
{
	struct unwind_rows rows;
	struct unwind_fde fde;

	*found = (struct unwind_lowered){ .rule.kind = UNWIND_RULE_NONE };
	if (!find_fdes(section, pc, 1, &fde))
		return;

	/* Go on past @pc: a later error casts doubt on the whole FDE. */
	unwind_cfi_init_rows(&rows, &fde);
	while (unwind_cfi_next_row(&rows)) {
		if (rows.from <= pc - fde.start && pc - fde.start < rows.to) {
			struct unwind_rows at_pc = mended(rows, findings, pc);

			unwind_cfi_lower(&machine.target, &at_pc, found);
		}
	}
	if (rows.error || find_fdes(section, fde.start, fde.size, &fde) != 1)
		*found = (struct unwind_lowered){ .rule.kind = UNWIND_RULE_UNKNOWN };
	if (found->rule.kind != UNWIND_RULE_UNKNOWN && !is_verified(findings, pc))
		found->rule.flags |= UNWIND_RULE_UNVERIFIED;
}

/* An instruction has the rule of its first byte. @findings must have no lead-in. */
bool table_agrees(const struct unwind_section *section, const struct findings *findings,
		  unsigned long pc)
{
	struct unwind_lowered found;

	search(section, findings, pc & -1UL << machine.target.insn_shift, &found);
	return has_rule(pc, &found, 0);
}

static struct unwind_frame_info start_at(unsigned long pc)
{
	static unsigned long words[2 * SZ_32K / sizeof(long)];
	const struct unwind_range *text = &machine.text;
	struct unwind_frame_info frame = {
		.known = GENMASK(UNWIND_NR_REGS - 1, 0), .exact = true, .stack_id = TASK_STACK,
		.stack = { (unsigned long)words, (unsigned long)words + sizeof(words) },
	};

	if (words[0] != text->start + 1) {
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = text->start + 1 + i % (text->end - text->start);
	}
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		frame.regs[reg] = text->start + 1 + reg;
	UNW_PC(&frame) = pc;
	UNW_SP(&frame) = (unsigned long)&words[512];
	UNW_FP(&frame) = (unsigned long)&words[600];
	return frame;
}

struct outcome checked_outcome(unsigned long pc)
{
	struct outcome outcome = { .frame = start_at(pc) };

	unwind_cfi_checked_step(&outcome.frame);
	outcome.stepped = !outcome.frame.verdict && !outcome.frame.done;
	return outcome;
}

static bool take_first(void *cookie, unsigned long pc)
{
	*(unsigned long *)cookie = pc;
	return false;
}

/* The fast stepper may decline, but else must do as the checked step did, in both its forms. */
bool fast_stepper_agrees(unsigned long pc, const struct outcome *checked, bool *stepped)
{
	struct unwind_frame_info one = start_at(pc), many = one;
	const struct unwind_frame_info *wanted = &checked->frame;
	unsigned long caller = 0;
	struct unwind_sink sink = { .consume = take_first, .cookie = &caller };
	int nr_regs = wanted->entry_regs ? machine.target.columns.nr : UNWIND_REG_FP + 1;

	*stepped = unwind_cfi_fast_step(&one) && !one.done;
	if (unwind_cfi_fast_steps(&many, &sink) == *stepped)
		return false;
	return !*stepped ||
	       (checked->stepped && !one.verdict && caller == UNW_PC(wanted) &&
		!memcmp(one.regs, wanted->regs, nr_regs * sizeof(long)) &&
		one.exact == wanted->exact && one.pc_slot == wanted->pc_slot &&
		one.entry_regs == wanted->entry_regs);
}
