// SPDX-License-Identifier: GPL-2.0
/* Split the lines of an ftrace trace into their fields. */
#include "ftrace_line.h"

/* The event has so many user frames as fields of their own, and any others in an array. */
#define NR_FIRST_FRAMES	8

/* "-12  (  12) [003]", or "-12   3d.h1" in the latency format */
static bool parse_context(struct text text, struct ftrace_entry *entry)
{
	struct text stamp;
	bool bracket;

	entry->pid = eat_word(&text);
	if (!is_number(entry->pid))
		return false;
	if (starts(text, "(") && find(text, ")"))
		text = trim(span(find(text, ")") + 1, text.end));

	bracket = eat(&text, "[");
	entry->cpu.start = text.start;
	if (!eat_digits(&text))
		return false;
	entry->cpu.end = text.start;
	stamp = trim(span(text.start, find(text, ": ") ?: text.start));
	entry->time = chop_word(&stamp);
	return bracket ? starts(text, "]") : starts(text, ".") || length(eat_word(&text)) >= 3;
}

/* "4.500000 |  3)   sh-12   |" before a comment. Each part is an option of function_graph. */
static void parse_graph_context(struct text text, struct ftrace_entry *entry)
{
	do {
		struct text rest, column = trim(span(text.start, find(text, "|") ?: text.end));
		struct text number;

		rest = column;
		number = eat_number(&rest);
		if (!empty(number) && eat(&rest, ")")) {
			entry->cpu = number;
			column = trim(rest);
		} else if (!empty(number) && eat(&rest, ".") && is_number(rest)) {
			entry->time = column;
		}

		rest = column;
		if (chop_digits(&rest) && ends(rest, "-")) {
			entry->pid = span(rest.end, column.end);
			entry->comm = span(rest.start, rest.end - 1);
		}
	} while (eat_through(&text, "|"));
}

bool ftrace_parse_entry(struct text text, struct ftrace_entry *entry)
{
	struct text context, none = text_of("");

	/* A name has 15 bytes, but trace-cmd may put that of an instance first. */
	entry->is_comment = false;
	for (const char *at = text.start; at < text.end && at < text.start + 64; at++) {
		entry->comm = span(text.start, at);
		if (*at == '-' && parse_context(span(at + 1, text.end), entry))
			return true;
	}

	*entry = (struct ftrace_entry){ none, none, none, none, false };
	context = trim(span(text.start, find(text, "/* ") ?: text.start));
	entry->is_comment = starts(text, "/* ") || ends(context, "|") || ends(context, ")");
	if (entry->is_comment)
		parse_graph_context(context, entry);
	return entry->is_comment;
}

enum ftrace_kind ftrace_kind_of(struct text text)
{
	chop(&text, " */");
	if (!ends(text, ">") && !find(text, "_stack:"))
		return FTRACE_EVENT;
	if (ends(text, "<user stack trace>") || find(text, ": user_stack:"))
		return FTRACE_USER_STACK;
	if (ends(text, "<stack trace>") || find(text, ": kernel_stack:"))
		return FTRACE_KERNEL_STACK;
	return FTRACE_EVENT;
}

/* "name", then perhaps "+0x1c/0x40", "[module]", and the address in brackets */
void ftrace_add_kernel_frame(struct fold *fold, struct stack *stack, struct text text)
{
	struct text name = text;

	if (empty(text) || (find(text, " (") && !ends(text, ")")))
		fail(fold, CUT_SHORT);
	if (!is(text, "[FTRACE TRAMPOLINE]"))
		name = eat_word(&text);
	else
		text = text_of("");
	name.end = find(name, "+0x") ?: name.end;
	stack_add_kernel(fold, stack, name, module_in(text));
}

/* "<00007f12>", "0x7f12", or "/bin/sh[+0x12]" under sym-userobj */
static void add_user_frame(struct fold *fold, struct stack *stack, struct text text)
{
	const char *offset = find(text, "[+0x");

	if (offset) {
		text.end = find(span(offset, text.end), " ") ?: text.end;
		if (!ends(text, "]"))
			fail(fold, CUT_SHORT);
		stack_add(fold, stack, base_name(text));
		return;
	}
	if (eat(&text, "<") && !chop(&text, ">"))
		fail(fold, CUT_SHORT);
	eat(&text, "0x");
	while (eat(&text, "0"))
		;
	/* trace-cmd prints the unused entries too. */
	if (empty(text) || is(text, "(nil)"))
		return;

	if (length(text) > 16 || !is_hex(text))
		fail(fold, "a user frame is neither an address nor a file and an offset");
	stack_add_address(fold, stack, text);
}

/* trace-cmd prints an array as "32528 16400", or in later versions as "{0x7f10,0x4010}". */
static void add_user_array(struct fold *fold, struct stack *stack, struct text text)
{
	char address[sizeof("0x") + 16];

	if (eat(&text, "{")) {
		chop(&text, "}");
		while (!empty(text)) {
			struct text item = span(text.start, find(text, ",") ?: text.end);

			add_user_frame(fold, stack, item);
			text.start = item.end;
			eat(&text, ",");
		}
	}
	while (!empty(text)) {
		struct text word = eat_word(&text);

		if (!is_number(word))
			return fail(fold, "a user frame after the eighth is not a number");
		snprintf(address, sizeof(address), "0x%llx", parse_number(fold, word, 10));
		stack_add(fold, stack, text_of(address));
	}
}

/* @index counts the lines of the stack. */
void ftrace_add_user_frames(struct fold *fold, struct stack *stack, struct text text,
			    unsigned int index)
{
	if (index == NR_FIRST_FRAMES && !starts(text, "<") && !starts(text, "0x") &&
	    !find(text, "[+0x") && !is(text, "(nil)"))
		add_user_array(fold, stack, text);
	else
		add_user_frame(fold, stack, text);
}
