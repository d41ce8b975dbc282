// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "machine.h"

struct machine_state machine;
bool unwind_cfi_disabled;

/* Unless a program asks otherwise, every lookup goes on past this text of no size. */
static const union {
	struct unwind_table table;
	u8 bytes[sizeof(struct unwind_table) + sizeof(struct unwind_text)];
} no_vmlinux;
const u8 (*machine_vmlinux)[] = &no_vmlinux.bytes;

const u8 unwind_arch_columns[] = { COL_PC, COL_SP, COL_FP, COL_SAVED, COL_LR, COL_SCRATCH };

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

void machine_set_shape(int shape)
{
	machine.target.insn_shift = shape == SHAPE_X86 ? 0 : 2;
	machine.target.block_shift = shape == SHAPE_X86 ? 8 : shape == SHAPE_MIPS ? 9 : 10;
}

void machine_start(void)
{
	machine = (struct machine_state) {
		.target.columns.nr = UNWIND_REG_SCRATCH + 1,
		.target.saved_sp = { 2, 2 },
		.target.word_size = sizeof(long),
		.target.lower = unwind_cfi_lower,
		.target.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
		.text = { TEXT, TEXT + TEXT_SIZE },
	};
	for (int reg = 0; reg < machine.target.columns.nr; reg++)
		machine.target.columns.numbers[reg] = unwind_arch_columns[reg];
	machine_set_shape(SHAPE_X86);

	for (int id = TASK_STACK; id < NR_STACKS; id++) {
		machine.stacks[id] = calloc(MACHINE_SPARE_WORDS + MACHINE_STACK_WORDS, W);
		machine.stacks[id] += MACHINE_SPARE_WORDS;
	}
}

void machine_stop(void)
{
	for (int id = TASK_STACK; id < NR_STACKS; id++)
		free(machine.stacks[id] - MACHINE_SPARE_WORDS);
	free((void *)machine.table);
}

/* Take over @table, whose texts count from @origin, as the module loader does. */
void machine_use_table(struct unwind_table *table, unsigned long origin)
{
	for (u32 i = 0; i < table->nr_texts; i++)
		table->texts[i].start += origin - (unsigned long)table;
	free((void *)machine.table);
	machine.table = table;
}

/* Let lookups in the first text take the short way that they do in a kernel. */
void machine_use_as_vmlinux(void)
{
	machine_vmlinux = (void *)machine.table;
}

unsigned int unwind_arch_find_stack(const struct unwind_frame_info *frame,
				    unsigned long addr, struct unwind_stack *stack)
{
	for (int id = TASK_STACK; id < NR_STACKS; id++) {
		stack->low = (unsigned long)(machine.stacks[id] - MACHINE_SPARE_WORDS);
		stack->high = (unsigned long)(machine.stacks[id] + MACHINE_STACK_WORDS);
		if (addr >= stack->low && addr < stack->high)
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

struct unwind_region unwind_cfi_find_other_region(unsigned long pc, unsigned long sp)
{
	return unwind_table_region(machine.table, pc);
}

void unwind_cfi_find_rule(unsigned long pc, struct unwind_rule *rule)
{
	struct unwind_region region = unwind_find_region(pc, 0);

	*rule = (struct unwind_rule){ UNWIND_RULE_NONE };
	if (region.text)
		unwind_rows_rule(region, pc, rule);
}

bool unwind_cfi_is_text(unsigned long pc)
{
	return pc >= machine.text.start && pc < machine.text.end;
}

unsigned long unwind_cfi_unhook(struct unwind_frame_info *frame, const unsigned long *regs)
{
	return machine.unhooked[!!frame->graph_cursor++];
}

const struct unwind_step *unwind_jit_step(unsigned long pc)
{
	return NULL;
}
