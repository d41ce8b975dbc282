// SPDX-License-Identifier: GPL-2.0
/*
 * The decoder, the compiler, the table and the steppers, on any input:
 *
 *	the table and a search of .eh_frame give the same rule;
 *	a walk ends, and the fast stepper gives the same frames and verdict;
 *	it still ends when the table is damaged, if the loader would take that.
 *
 * The table and each stack are allocated apart, so ASan sees any read beyond them.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

struct trace {
	int nr;
	unsigned long pcs[MAX_FRAMES];
};

/* Pure noise would fail the first check every time. */
static unsigned long to_word(u16 code)
{
	unsigned long value = code >> 3;

	switch (code % 8) {
	case 0 ... 2:
		return value % 64 == 63 ? return_to_handler : TEXT + value % (TEXT_SIZE + 64);
	case 3 ... 4:
		return (unsigned long)machine.stacks[TASK_STACK] + (value % 70 - 3) * W +
		       (value > 8000);
	case 5:
		return (unsigned long)machine.stacks[IRQ_STACK] + (value % 70 - 3) * W;
	case 6:
		return value;
	default:
		return -value << value % 64;
	}
}

static bool add_frame(void *cookie, unsigned long pc)
{
	struct trace *trace = cookie;

	assert(trace->nr < MAX_FRAMES);
	trace->pcs[trace->nr++] = pc;
	return true;
}

static int walk(const struct fuzz_header *header, bool table_is_whole)
{
	struct unwind_frame_info slow = { .known = -1, .exact = header->exact }, fed, filled;
	static struct trace by_steps, by_consumer, in_array;
	struct unwind_sink consumer = { .consume = add_frame, .cookie = &by_consumer };
	struct unwind_sink array = { in_array.pcs, in_array.pcs + MAX_FRAMES };

	for (int reg = 0; reg < ARRAY_SIZE(header->regs); reg++)
		slow.regs[reg] = to_word(header->regs[reg]);
	unwind_cfi_enter_stack(&slow);
	fed = slow;
	filled = slow;

	by_steps.nr = 0;
	for (unwind_cfi_checked_step(&slow); !slow.done; unwind_cfi_checked_step(&slow))
		add_frame(&by_steps, UNW_PC(&slow));
	by_consumer.nr = 0;
	unwind_walk(&fed, &consumer);
	unwind_walk(&filled, &array);

	assert(filled.done && filled.verdict == fed.verdict);
	assert(array.next == in_array.pcs + by_consumer.nr);
	assert(!memcmp(in_array.pcs, by_consumer.pcs, by_consumer.nr * sizeof(long)));

	/* The fast stepper keeps fewer registers. Beyond one that it has lost, it may differ. */
	if (table_is_whole && (!fed.verdict || (!slow.verdict && fed.verdict != UNWIND_LOST_REG))) {
		assert(fed.verdict == slow.verdict && by_consumer.nr == by_steps.nr);
		assert(!memcmp(by_consumer.pcs, by_steps.pcs, by_steps.nr * sizeof(long)));
	}
	return by_steps.nr;
}

static void compare_at(const struct unwind_section *section, const struct findings *findings,
		       unsigned long pc)
{
	struct outcome checked;
	bool stepped;

	if (!unwind_cfi_is_text(pc))
		return;
	checked = checked_outcome(pc);
	assert(table_agrees(section, findings, pc));
	assert(fast_stepper_agrees(pc, &checked, &stepped));
}

/* At both ends of each row and of each FDE, and at the calls. */
static void compare(const struct unwind_section *section, const struct findings *findings)
{
	for_each_fde(fde, section) {
		struct unwind_rows rows;

		if (fde.error)
			continue;
		compare_at(section, findings, fde.start - 1);
		compare_at(section, findings, fde.start + fde.size);
		for (unwind_cfi_init_rows(&rows, &fde); unwind_cfi_next_row(&rows);) {
			compare_at(section, findings, fde.start + rows.from);
			compare_at(section, findings, fde.start + rows.to - 1);
		}
	}
	for (size_t i = 0; i < findings->nr_returns; i++)
		compare_at(section, findings, findings->returns[i] - 1);
	for (size_t i = 0; i < findings->nr_verified; i++) {
		compare_at(section, findings, findings->verified[i].start - 1);
		compare_at(section, findings, findings->verified[i].end);
	}
}

static void make_table(const struct fuzz_header *header, const u8 *data, size_t size)
{
	struct unwind_range verified[ARRAY_SIZE(header->verified)];
	unsigned long returns[ARRAY_SIZE(header->returns)], at = TEXT;
	struct unwind_section section = {
		data, size, SECTION, header->addr_size_4 ? 4 : 8, header->big_endian,
		&machine.target.columns,
	};
	struct findings findings = all_verified;

	for (size_t i = 0; i < ARRAY_SIZE(verified); i++) {
		verified[i].start = at + header->verified[i][0];
		at = verified[i].start + 8 * header->verified[i][1] + 1;
		verified[i].end = at;
	}
	if (header->unchecked)
		findings = (struct findings){ verified, .nr_verified = ARRAY_SIZE(verified) };

	for (size_t i = 0; i < ARRAY_SIZE(returns); i++)
		returns[i] = (i ? returns[i - 1] : TEXT) + header->returns[i];
	findings.returns = returns;
	findings.nr_returns = ARRAY_SIZE(returns);

	build_table(&section, &findings);
	compare(&section, &findings);
}

/* Return whether the loader would take the table, were its checksum made to match. */
static bool damage_table(const struct fuzz_header *header)
{
	size_t size = machine.table->size, rows_end;
	u8 *bytes = (u8 *)machine.table;

	/* What follows is only room for steps that are not there. */
	rows_end = machine.table->rows.offset + machine.table->rows.count + 1;
	for (int i = 0; i < ARRAY_SIZE(header->damage); i++)
		bytes[header->damage[i].offset % rows_end] ^= header->damage[i].flips;
	return unwind_table_is_sound(machine.table, size);
}

int fuzz_core(const u8 *data, size_t size)
{
	const struct unwind_rule *fallbacks[] = {
		NULL, NULL, &frame_pointer_rule, &frame_record_rule,
	};
	const struct fuzz_header *header = (const void *)data;
	struct machine_state outer = machine;
	int frames;

	if (size < sizeof(*header) || size > sizeof(*header) + FUZZ_MAX_SECTION)
		return 0;

	machine_start();
	machine_set_shape(header->shape % NR_SHAPES);
	machine.unhooked[0] = to_word(header->regs[UNWIND_REG_SAVED]);
	machine.unhooked[1] = to_word(header->regs[UNWIND_REG_FP]);
	machine.fallback = fallbacks[header->fallback];
	machine.root = (unsigned long)machine.stacks[TASK_STACK] + header->root * W;
	for (int id = TASK_STACK; id < NR_STACKS; id++) {
		for (int i = 0; i < MACHINE_STACK_WORDS; i++)
			machine.stacks[id][i] = to_word(header->stacks[id - TASK_STACK][i]);
	}

	make_table(header, data + sizeof(*header), size - sizeof(*header));
	frames = walk(header, true);
	if (damage_table(header))
		walk(header, false);

	machine_stop();
	machine = outer;
	return frames;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz_core(data, size);
	return 0;
}
