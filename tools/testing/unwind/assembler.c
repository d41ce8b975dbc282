// SPDX-License-Identifier: GPL-2.0
/* Assemble an .eh_frame for a test, and build its table. */
#include <err.h>
#include <limits.h>
#include <stdio.h>

#include "fuzz.h"
#include "test.h"

u8 section_bytes[1 << 17];
struct unwind_section section;
struct findings findings;
struct report report;

void asm_reset(void)
{
	section = (struct unwind_section) {
		section_bytes, 0, SECTION, 8, .columns = &machine.target.columns,
	};
	findings = all_verified;
}

void asm_int(u64 value, int size)
{
	for (int i = 0; i < size; i++) {
		int byte = section.big_endian ? size - 1 - i : i;

		section_bytes[section.size++] = value >> 8 * byte;
	}
}

void asm_bytes(struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		asm_int(bytes.data[i], 1);
}

size_t asm_begin(void)
{
	asm_int(0, 4);
	return section.size - 4;
}

void asm_end(size_t record)
{
	size_t end = section.size;

	section.size = record;
	asm_int(end - record - 4, 4);
	section.size = end;
}

size_t asm_cie_with(const char *augmentation, struct bytes data, u8 return_column,
		    struct bytes program)
{
	size_t record = asm_begin();

	asm_int(0, 4);
	asm_int(1, 1);
	asm_bytes((struct bytes){ (const u8 *)augmentation, strlen(augmentation) + 1 });
	asm_bytes(BYTES(1, 0x78, return_column));
	if (augmentation[0] == 'z')
		asm_int(data.size, 1);
	asm_bytes(data);
	asm_bytes(program);
	asm_end(record);
	return record;
}

size_t asm_cie(void)
{
	return asm_cie_with("zR", PCREL4, COL_PC, CALL_FRAME);
}

size_t asm_fde(size_t cie, unsigned long start, unsigned long size, struct bytes program)
{
	size_t record = asm_begin();

	asm_int(section.size - cie, 4);
	asm_int(TEXT + start - (SECTION + section.size), 4);
	asm_int(size, 4);
	asm_int(0, 1);
	asm_bytes(program);
	asm_end(record);
	return record;
}

/* Every section that a test builds is a place for the fuzzer to start from. */
static void save_seed(void)
{
	static const struct fuzz_header header;
	const char *folder = getenv("UNWIND_FUZZ_SEEDS");
	static unsigned int number;
	char path[PATH_MAX];
	FILE *file;

	if (!folder || section.size > FUZZ_MAX_SECTION)
		return;
	snprintf(path, sizeof(path), "%s/test-%u", folder, number++);
	file = fopen(path, "w");
	if (!file || !fwrite(&header, sizeof(header), 1, file) ||
	    fwrite(section.data, 1, section.size, file) != section.size || fclose(file))
		err(1, "%s", path);
}

void build(void)
{
	struct unwind_section copy = section;
	/* Of exactly the right size, so that ASan sees a read beyond it. */
	u8 *data = malloc(section.size);
	unsigned long pc;
	bool stepped;

	save_seed();
	copy.data = memcpy(data, section.data, section.size);
	report = build_table(&copy, &findings);
	EXPECT_EQ(machine.table->nr_bad_records, report.nr_bad);

	for (pc = TEXT; pc < TEXT + TEXT_SIZE; pc++) {
		struct outcome checked = checked_outcome(pc);

		if (!table_agrees(&copy, &findings, pc) ||
		    !fast_stepper_agrees(pc, &checked, &stepped))
			break;
	}
	EXPECT_EQ(pc, TEXT + TEXT_SIZE);
	free(data);
}

const struct unwind_rule *rule_at(unsigned long offset)
{
	static struct unwind_rule rule;

	unwind_cfi_find_rule(TEXT + offset, &rule);
	return &rule;
}
