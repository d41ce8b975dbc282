// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "hooks.h"
#include "machine.h"

struct machine_state machine;
struct machine_shape machine_shape;

const struct machine_shape machine_shapes[NR_SHAPES] = {
	[SHAPE_X86] = { 0, 7 },
	[SHAPE_ARM64] = { 2, 9, true },
	[SHAPE_MIPS] = { 2, 7 },
};

bool unwind_cfi_disabled;

const struct unwind_rule unwind_arch_entry_rule = {
	.kind = UNWIND_RULE_CALL,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, 0),
	.regs[UNWIND_REG_PC] = UNWIND_REG_PLUS(UNWIND_REG_LR, 0),
};

const struct unwind_rule frame_pointer_rule = {
	.kind = UNWIND_RULE_CALL,
	.flags = UNWIND_RULE_GUESS,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_FP, 2 * W),
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-W),
	.regs[UNWIND_REG_FP] = UNWIND_SAVED_AT(-2 * W),
};

const struct unwind_rule frame_record_rule = {
	.kind = UNWIND_RULE_CALL,
	.flags = UNWIND_RULE_RECORD,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_FP, 2 * W),
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-W),
	.regs[UNWIND_REG_FP] = UNWIND_SAVED_AT(-2 * W),
};

void machine_start(void)
{
	machine_shape = machine_shapes[SHAPE_X86];
	machine = (struct machine_state) {
		.columns = { COL_PC, COL_SP, COL_FP, COL_SAVED, COL_LR, COL_SCRATCH },
		.nr_columns = UNWIND_REG_SCRATCH + 1,
	};
	for (int id = TASK_STACK; id < NR_STACKS; id++)
		machine.stacks[id] = calloc(MACHINE_STACK_WORDS, sizeof(long));
}

void machine_stop(void)
{
	for (int id = TASK_STACK; id < NR_STACKS; id++)
		free(machine.stacks[id]);
	free((void *)machine.table);
}

int unwind_arch_column_reg(unsigned int column)
{
	for (int reg = 0; reg < machine.nr_columns; reg++) {
		if (machine.columns[reg] == column)
			return reg;
	}
	if (!machine.learn_columns)
		return -1;
	if (machine.nr_columns == UNWIND_NR_REGS)
		errx(1, "an FDE uses more than %d columns", UNWIND_NR_REGS);
	machine.columns[machine.nr_columns] = column;
	return machine.nr_columns++;
}

unsigned int unwind_arch_find_stack(const struct unwind_frame_info *frame,
				    unsigned long addr, struct unwind_stack *stack)
{
	for (int id = TASK_STACK; id < NR_STACKS; id++) {
		stack->low = (unsigned long)machine.stacks[id];
		stack->high = stack->low + MACHINE_STACK_WORDS * sizeof(long);
		if (stack->low && addr >= stack->low && addr < stack->high)
			return id;
	}
	return UNWIND_NO_STACK;
}

bool unwind_arch_is_root(const struct unwind_frame_info *frame, unsigned long addr, bool user)
{
	return addr == machine.root;
}

enum unwind_verdict unwind_arch_fix_caller(const struct unwind_frame_info *frame,
					   unsigned long entry_regs, unsigned long *regs,
					   bool *exact)
{
	*exact |= machine.exact_by_fix_caller;
	return UNWIND_RELIABLE;
}

void unwind_arch_fix_frame(struct unwind_frame_info *frame)
{
	frame->exact |= machine.exact_by_fix_frame;
}

const struct unwind_rule *unwind_arch_fallback(const struct unwind_frame_info *frame,
					       enum unwind_verdict why,
					       struct unwind_rule *scratch)
{
	return machine.fallback;
}

const struct unwind_table *unwind_cfi_find_table(unsigned long pc)
{
	return unwind_text_has(&machine.table->text, pc) ? machine.table : NULL;
}

const struct unwind_rule *unwind_cfi_find_rule(unsigned long pc, bool may_search)
{
	static const struct unwind_rule no_rule;

	return unwind_cfi_find_table(pc) ? unwind_table_lookup(machine.table, pc) : &no_rule;
}

const struct unwind_table *unwind_cfi_boot_table(unsigned long pc, unsigned long sp)
{
	return NULL;
}

const struct unwind_rule *unwind_cfi_boot_rule(const struct unwind_frame_info *frame)
{
	return NULL;
}

bool unwind_cfi_is_text(unsigned long pc)
{
	return unwind_cfi_find_table(pc);
}

bool unwind_cfi_unhook(struct unwind_frame_info *frame, unsigned long *regs)
{
	return false;
}

void unwind_cfi_count_fallback(void)
{
}

/* The table has exactly its own size, so that ASan sees a read beyond it. */
struct unwind_table *machine_build(const struct unwind_section *section,
				   const struct unwind_text *text,
				   struct unwind_report *report)
{
	struct unwind_table *table = malloc(unwind_cfi_work_size(section, text, 1));

	if (table) {
		unwind_cfi_build(section, text, 1, table, report);
		table = realloc(table, table->bytes);
	}
	if (!table)
		err(1, "building a table");
	return table;
}

bool machine_table_agrees(const struct unwind_section *section,
			  const struct unwind_table *table, unsigned long pc)
{
	struct unwind_search search = { *section, table->text };

	unwind_cfi_search(&search, pc);
	return !memcmp(unwind_table_lookup(table, pc), &search.rule,
		       unwind_rule_size(&search.rule));
}

/*
 * Step from @pc in machine.table both ways, on a stack of different return
 * addresses. The short cut may decline, but only a rule that is not plain.
 */
bool machine_short_cut_agrees(unsigned long pc)
{
	static unsigned long words[2 * SZ_32K / sizeof(long)];
	const struct unwind_text *text = &machine.table->text;
	struct unwind_frame_info slow = {
		.known = -1, .exact = true, .stack_id = TASK_STACK,
		.stack = { (unsigned long)words, (unsigned long)words + sizeof(words) },
	}, fast;
	unsigned long caller;

	if (words[0] != text->start + 1) {
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = text->start + 1 + i % text->size;
	}
	UNW_PC(&slow) = pc;
	UNW_SP(&slow) = (unsigned long)&words[512];
	UNW_FP(&slow) = (unsigned long)&words[600];
	fast = slow;

	if (unwind_cfi_walk_plain(&fast, &caller, &caller + 1) == &caller)
		return !unwind_cfi_plain(unwind_table_lookup(machine.table, pc)).cfa;
	return !unwind_cfi_follow(&slow) && !slow.verdict && !slow.exact &&
	       caller == UNW_PC(&slow) &&
	       !memcmp(slow.regs, fast.regs, (UNWIND_REG_FP + 1) * sizeof(long));
}
