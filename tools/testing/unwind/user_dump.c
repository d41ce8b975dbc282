// SPDX-License-Identifier: GPL-2.0
/*
 * ustack-dump FILE		make the table of a user's program or library, and give its size
 * ustack-dump --rules FILE	print its rules too, each with its offset in the file
 *
 * Rules are spelled as by "readelf -wF", but columns have their numbers.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "table/lookup.h"
#include "user_file.h"

static void print_loc(FILE *out, const struct unwind_table *table, const struct unwind_rule *rule,
		      struct unwind_loc packed)
{
	struct ustack_loc loc = ustack_unpack(rule, packed);
	int column = loc.base < USTACK_NR_REGS ? table->columns[loc.base] :
						 loc.base - USTACK_NR_REGS;

	if (loc.how == USTACK_SAME || loc.how == USTACK_LOST)
		fprintf(out, " %s", loc.how == USTACK_SAME ? "s" : "u");
	else if (loc.base == UNWIND_BASE_CFA)
		fprintf(out, " %c%+d", loc.how == USTACK_AT ? 'c' : 'v', loc.offset);
	else if (loc.how == USTACK_VALUE)
		fprintf(out, " r%d%+d", column, loc.offset);
	else
		fprintf(out, " exp");
}

static void print_rules(struct unwind_region region)
{
	static const char * const kinds[] = { "none", "unknown", "end", "call" };
	const struct unwind_table *table = region.table;
	char line[128] = "", last[sizeof(line)] = "";
	FILE *out = fmemopen(line, sizeof(line), "w");

	for (u32 offset = 0; offset < region.text->size; offset += 1 << table->insn_shift) {
		struct unwind_rule rule;

		unwind_rows_rule(region, unwind_region_start(region) + offset, &rule);
		rewind(out);
		fputs(rule.flags & UNWIND_RULE_GUESS ? "guess" : kinds[rule.kind], out);
		if (rule.kind == UNWIND_RULE_CALL) {
			print_loc(out, table, &rule, rule.cfa);
			print_loc(out, table, &rule, rule.regs[UNWIND_REG_PC]);
			print_loc(out, table, &rule, rule.regs[UNWIND_REG_FP]);
		}
		fputc(0, out);
		fflush(out);
		if (strcmp(line, last))
			printf("%lx %s\n", (long)region.text->start + offset, line);
		memcpy(last, line, sizeof(line));
	}
	printf("%lx none\n", (long)region.text->start + region.text->size);
	fclose(out);
}

int main(int argc, char **argv)
{
	bool rules = argc == 3 && !strcmp(argv[1], "--rules");
	const char *path = argv[argc - 1];
	const struct unwind_table *table;
	struct user_file file = {};
	struct stat status;
	void *data;
	int fd;

	if (argc != 2 && !rules)
		errx(2, "usage: ustack-dump [--rules] FILE");

	fd = open(path, O_RDONLY);
	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	data = mmap(NULL, status.st_size ?: 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(1, "%s", path);

	switch (user_file_load(&file, data, status.st_size)) {
	case 0:
		break;
	case -ENOEXEC:
		errx(1, "%s: damaged, or no program for x86-64, arm64 or MIPS in this byte order",
		     path);
	case -ENODATA:
		errx(1, "%s: neither .eh_frame nor .pdr describes any of its code", path);
	case -EFBIG:
		errx(1, "%s: past a limit of size", path);
	default:
		errx(1, "%s: out of memory", path);
	}

	table = file.table.table;
	printf("%u bytes, %u rows, %u rules, %u bad records, %zu bytes to make it\n", table->size,
	       table->nr_rows, table->rules.count, table->nr_bad_records, file.spent);
	for (u32 i = 0; rules && i < table->nr_texts; i++)
		print_rules((struct unwind_region){ table, &table->texts[i] });
	free((void *)table);
	return 0;
}
