// SPDX-License-Identifier: GPL-2.0
/* For libFuzzer, USTACK_FUZZ in the environment is elf, eh_frame, pdr or step. */
#include <assert.h>
#include <err.h>

#include "fuzz_user.h"
#include "user_file.h"
#include "user_linker.h"

static const u16 machines[] = { EM_X86_64, EM_AARCH64, EM_MIPS };

/* The map and the rows must agree, and each rule must be one that a walk can take. */
static void check_text(struct unwind_region region)
{
	const u16 *map = unwind_table_at(region.table, region.text->map);
	u32 stride = (region.text->size / 128 + 1) << region.table->insn_shift;

	for (u32 offset = 0; offset < region.text->size; offset += stride) {
		struct unwind_rule rule;
		unsigned long number;

		if (unwind_map_step(map, offset, &number) && number)
			assert(number == unwind_rows_step(region, offset));
		unwind_rows_rule(region, unwind_region_start(region) + offset, &rule);
		assert(rule.kind <= UNWIND_RULE_CALL);
		assert(rule.expr_size % sizeof(struct ustack_loc) == 0);
	}
}

/* Return a table for free(), or none. */
static struct ustack_table load(const void *data, size_t size)
{
	struct user_file file = {};
	int err = user_file_load(&file, data, size);
	const struct unwind_table *table = file.table.table;

	if (err) {
		assert(!table && (err == -ENOEXEC || err == -ENODATA || err == -EFBIG));
		return file.table;
	}

	assert(unwind_table_is_sound(table, table->size) && table->size <= file.spent);
	for (u32 i = 0; i < table->nr_texts; i++) {
		const struct unwind_text *text = &table->texts[i];

		assert(text->start >= 0 && text->start + text->size <= size);
		check_text((struct unwind_region){ table, text });
	}
	return file.table;
}

static int fuzz_user_elf(const u8 *data, size_t size)
{
	const struct unwind_table *table = load(data, size).table;
	int nr_rows = table ? table->nr_rows : 0;

	free((void *)table);
	return nr_rows;
}

static int load_and_free(struct linked *file, size_t size)
{
	int nr_rows = fuzz_user_elf((u8 *)file, size);

	free(file);
	return nr_rows;
}

static int fuzz_user_eh_frame(const u8 *data, size_t size)
{
	struct linked *file;

	if (!size)
		return 0;
	file = link_file(machines[data[0] % ARRAY_SIZE(machines)], data + 1, size - 1, &size);
	/* Without section headers, the end of .eh_frame has to be found. */
	if (data[0] & 0x80)
		file->header.e_shnum = 0;
	return load_and_free(file, size);
}

int fuzz_user_pdr(const u8 *data, size_t size)
{
	const struct fuzz_pdr *input = (const void *)data;
	u32 records[FUZZ_NR_RECORDS][8] = {};
	struct linked *file;
	size_t file_size;

	if (size < sizeof(*input))
		return 0;
	for (int i = 0; i < FUZZ_NR_RECORDS; i++) {
		u8 saves = input->records[i].saves;

		records[i][0] = TEXT + 4 * input->records[i].start + (saves == 0xff);
		records[i][1] = (u32)saves << 24;
		records[i][2] = (u32)(s8)input->records[i].saved_offset << (saves & 2 ? 24 : 0);
		records[i][5] = (u32)input->records[i].frame_size << (saves & 4 ? 24 : 0);
		records[i][6] = 29 + (saves & 1);
	}

	file = link_file(EM_MIPS, "", 0, &file_size);
	file->header.e_flags = input->is_r6 ? 0xa0000000 : 0;
	file->header.e_entry = TEXT + 0x100;
	link_part(file, PART_PDR, records, sizeof(records));
	link_part(file, PART_TEXT, input + 1, size - sizeof(*input));
	if (input->has_stubs)
		link_part(file, PART_PLT, input + 1, size - sizeof(*input));
	return load_and_free(file, file_size);
}

#define FUZZ_STACK	(PROCESS_STACK + PROCESS_STACK_SIZE - FUZZ_STACK_WORDS * sizeof(long))

static unsigned long to_word(u16 number)
{
	switch (number >> 14) {
	case 0:
		return TEXT + number % TEXT_SIZE;
	case 1:
		return FUZZ_STACK + number % (FUZZ_STACK_WORDS + 4) * sizeof(long);
	case 2:
		return number & 1 ? PROCESS_SIGRETURN : FUZZ_STACK + (s8)(number >> 1);
	default:
		return (s8)number;
	}
}

static void set_up_process(const struct fuzz_process *input)
{
	unsigned long *stack = &process.stack[(FUZZ_STACK - PROCESS_STACK) / sizeof(long)];
	u16 machine = machines[input->machine % ARRAY_SIZE(machines)];

	process.abi = (struct ustack_abi){ sizeof(long), machine != EM_X86_64, machine != EM_MIPS };
	memset(process.recent, 0, sizeof(process.recent));
	for (int reg = 0; reg < USTACK_NR_REGS; reg++)
		process.regs[reg] = to_word(input->regs[reg]);
	for (int i = 0; i < ARRAY_SIZE(process.others); i++)
		process.others[i] = to_word(input->regs[USTACK_NR_REGS] + i);
	for (int i = 0; i < FUZZ_STACK_WORDS; i++)
		stack[i] = to_word(input->stack[i]);
}

/* A walk by the steps must give the frames of a walk by the whole rules. */
int fuzz_user_step(const u8 *data, size_t size)
{
	const struct fuzz_process *input = (const void *)data;
	struct user_trace by_steps, by_rules;
	const struct unwind_table *table;
	struct linked *file;

	if (size < sizeof(*input))
		return 0;
	file = link_file(machines[input->machine % ARRAY_SIZE(machines)], input + 1,
			 size - sizeof(*input), &size);
	process.table = load(file, size);
	free(file);
	table = process.table.table;
	if (!table)
		return 0;

	set_up_process(input);
	by_steps = process_walk();
	for (u32 i = 0; i < table->rules.count; i++) {
		struct unwind_packed_rule *rules = unwind_table_at(table, table->rules.offset);
		struct unwind_step *steps = unwind_table_at(table, table->steps);

		steps[rules[i].step].kind = UNWIND_STEP_NONE;
	}
	by_rules = process_walk();
	free((void *)table);

	assert(by_steps.nr == by_rules.nr && !by_steps.verdict == !by_rules.verdict);
	assert(!memcmp(by_steps.frames, by_rules.frames, sizeof(by_rules.frames)));
	return by_steps.nr;
}

#ifdef WITH_LIBFUZZER
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const char *name = getenv("USTACK_FUZZ") ?: "";

	if (!strcmp(name, "elf"))
		fuzz_user_elf(data, size);
	else if (!strcmp(name, "eh_frame"))
		fuzz_user_eh_frame(data, size);
	else if (!strcmp(name, "pdr"))
		fuzz_user_pdr(data, size);
	else if (!strcmp(name, "step"))
		fuzz_user_step(data, size);
	else
		errx(2, "set USTACK_FUZZ to elf, eh_frame, pdr or step");
	return 0;
}
#endif
