// SPDX-License-Identifier: GPL-2.0
/* A frame of perf script: on a line of its own, or after the header if there is no call chain. */
#include <limits.h>

#include "perf_line.h"

bool perf_parse_frame(struct text text, struct perf_frame *frame)
{
	const char *open;

	/* -F brstackinsn has a tab after the address. */
	frame->address.start = text.start;
	if (!eat_hex(&text) || (!empty(text) && *text.start != ' '))
		return false;
	frame->address.end = text.start;

	frame->dso = text_of("");
	open = last_group(text);
	if (open && is_space(open[-1])) {
		frame->dso = span(open + 1, text.end - 1);
		chop_offset(&frame->dso);
		text.end = open;
	}
	frame->name = trim(text);
	chop_offset(&frame->name);
	/* Older versions of perf print them. */
	chop_parameters(&frame->name);
	return true;
}

/* "N/A", "4K" or "2M" */
static bool is_page_size(struct text word)
{
	return is(word, "N/A") ||
	       (eat_digits(&word) && length(word) == 1 && strchr("KMG", *word.start));
}

/* Take off the registers, branches, instruction, physical address and page sizes. */
static struct text without_later_fields(struct text text)
{
	static const char * const marks[] = { "\t", " ABI:", " => ", " 0x", " ilen:", " insn:" };
	struct text rest;

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		text.end = find(text, marks[i]) ?: text.end;
	text = trim(text);
	for (rest = text; is_page_size(chop_word(&rest)); )
		text = rest;
	rest = text;
	if (is_hex(chop_word(&rest)) && !empty(rest) && text.end - rest.end == ADDRESS_WIDTH)
		text = rest;
	return text;
}

/* The first of the @fields of @line that is as wide as an address, or nothing */
struct text perf_find_address(const struct line *line, struct text fields)
{
	struct text word;

	do {
		word = eat_word(&fields);
	} while (!empty(word) && !(is_hex(word) && padded_width(line, word) > ADDRESS_WIDTH));
	return word;
}

/* Of the @fields that are as wide as an address, the ip is the last. */
bool perf_find_ip(const struct line *line, struct text fields, struct perf_frame *frame)
{
	struct text word;

	/* The usual fields: nothing comes before the ip, or after its file. */
	if (perf_parse_frame(fields, frame) && !empty(frame->dso) && !find(frame->name, " "))
		return true;

	word = perf_find_address(line, fields);
	if (!empty(word)) {
		/* It is a frame of a call chain, behind an unknown prefix. */
		if (find(span(line->text.start, word.start), "\t"))
			return false;
		fields = without_later_fields(span(word.start, fields.end));
	}
	for (; !empty(word); word = perf_find_address(line, trim(span(word.end, fields.end))))
		fields.start = word.start;

	if (!perf_parse_frame(fields, frame))
		return false;
	if (!empty(frame->dso))
		return true;
	/* Without its file, it may as well be -F data_src, or the text of a tracepoint. */
	return !empty(frame->name) && !starts(frame->name, "|") && !find(frame->name, "=");
}

/* "  open.c:12" or "  libc.so.6[4f0]", from -F +srcline */
bool perf_is_source(const struct line *line)
{
	struct text text = line->text;

	chop(&text, " (inlined)");
	while (!empty(text) && isxdigit((unsigned char)text.end[-1]))
		text.end--;
	return line->indent == 2 && (ends(text, ":") || ends(text, "]"));
}

static bool is_user_mapping(struct text dso)
{
	static const char * const names[] = {
		"[unknown", "[vdso", "[vsyscall", "[heap", "[stack", "[anon", "[vectors",
		"[sigpage", "[uprobes", "[JIT",
	};

	return starts_any(dso, names, ARRAY_SIZE(names));
}

static bool is_kernel_dso(struct text dso, struct text *module)
{
	struct text file;

	*module = text_of("");
	if (starts(dso, "[kernel.") || starts(dso, "[guest.kernel"))
		return true;
	if (starts(dso, "[") && ends(dso, "]")) {
		if (!is_user_mapping(dso))
			*module = span(dso.start + 1, dso.end - 1);
		return !empty(*module);
	}

	file = base_name(dso);
	if (!chop(&file, ".xz") && !chop(&file, ".gz"))
		chop(&file, ".zst");
	if (chop(&file, ".ko"))
		*module = file;
	return !empty(*module) || starts(file, "vmlinux");
}

/* An unknown function goes by the name of its file. */
static struct text name_by_dso(struct text dso, char name[NAME_MAX + 2])
{
	struct text file = base_name(dso);
	size_t size;

	if (empty(file) || starts(file, "["))
		return file;
	size = length(file) < NAME_MAX ? length(file) : NAME_MAX;
	name[0] = '[';
	memcpy(name + 1, file.start, size);
	name[size + 1] = ']';
	return span(name, name + size + 2);
}

void perf_add_frame(struct fold *fold, struct stack *stack, const struct perf_frame *frame)
{
	struct text module, name = frame->name;
	char file[NAME_MAX + 2];
	/* For inlined functions and BPF. Below a user frame, the address is just garbage. */
	bool high = stack->depth == stack->kernel_depth && is_upper_half(frame->address) &&
		    !is(frame->dso, "[vsyscall]");

	if (empty(name) && empty(frame->dso))
		name = frame->address;
	else if (empty(name) || is(name, "[unknown]"))
		name = name_by_dso(frame->dso, file);

	if (is_kernel_dso(frame->dso, &module) || high)
		stack_add_kernel(fold, stack, name, module);
	else
		stack_add(fold, stack, name);
}
