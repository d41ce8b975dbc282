// SPDX-License-Identifier: GPL-2.0
/*
 * The "hist" file of a trace event, if a stack is among its keys:
 *
 *	{ comm: sh      , common_stacktrace:
 *	         schedule+0x27/0x90
 *	, pid: 12 } hitcount: 3  delta: 145927
 */
#include <stdlib.h>

#include "stackfold.h"

struct hist {
	struct stack stack;
	struct buffer trigger;	/* "hist:keys=...", if the heading was not cut off */
	unsigned int nr_values;	/* of its first entry */
	bool in_entry;
};

/* The values of the other keys take the place of the task's name. */
static void add_keys(struct stack *stack, struct text keys)
{
	while (eat_through(&keys, ": ")) {
		struct text value = span(keys.start, find(keys, ", ") ?: keys.end);

		keys.start = value.end;
		/* .execname and .syscall put a number after the name, and .sym one before. */
		value = trim(value);
		if (starts(value, "["))
			eat_through(&value, "] ");
		else if (ends(value, "]"))
			value.end = memrchr(value.start, '[', length(value)) ?: value.end;

		if (stack->comm.used)
			buffer_add(&stack->comm, text_of(","));
		buffer_add(&stack->comm, trim(value));
	}
}

static void add_frame(struct fold *fold, struct stack *stack, struct text text)
{
	struct symbol symbol;

	if (find_symbol(text, &symbol) && empty(symbol.lead) && !symbol.is_cut)
		stack_add_kernel(fold, stack, symbol.name, symbol.module);
	else
		fail(fold, "expected a frame or \"}\": is the line cut short, or wrapped?");
}

/* Split "{ keys, common_stacktrace:" or "{ keys, stack.stacktrace   frame". */
static bool begins_entry(struct text text, struct text *keys, struct text *rest)
{
	if (!eat(&text, "{ "))
		return false;
	*keys = text;
	while (eat_through(&text, "stacktrace")) {
		struct text before = span(keys->start, text.start);

		chop_word(&before);
		if (empty(before) || ends(before, ",")) {
			chop(&before, ",");
			*keys = before;
			eat(&text, ":");
			*rest = trim(text);
			return true;
		}
	}
	return false;
}

/* Only the heading says that a value is printed in hexadecimal. */
static bool is_in_hex(const struct hist *hist, struct text name)
{
	struct text rest = buffer_text(&hist->trigger);

	eat_through(&rest, ":vals=");
	rest.end = find(rest, ":") ?: rest.end;
	do {
		if (length(rest) > length(name) && !memcmp(rest.start, name.start, length(name)) &&
		    starts(span(rest.start + length(name), rest.end), ".hex"))
			return true;
	} while (eat_through(&rest, ","));
	return false;
}

/* A value that the user asked the kernel for is of more interest than the hitcount. */
static unsigned long long weight_in(struct fold *fold, struct hist *hist, struct text values)
{
	struct text name = text_of(""), digits = text_of("");
	unsigned int nr_values = 0;

	for (; find(values, ":"); nr_values++) {
		struct text label = trim(span(values.start, find(values, ":"))), value;

		eat_through(&values, ":");
		values = trim(values);
		value = eat_word(&values);
		if (fold->value && !is(label, fold->value))
			continue;
		if (!empty(name) && !is(name, "hitcount") && !same(name, label))
			fail(fold, "choose a value with --value: %.*s, %.*s or another",
			     (int)length(name), name.start, (int)length(label), label.start);
		name = label;
		digits = value;
	}

	hist->nr_values = hist->nr_values ?: nr_values;
	if (empty(name) && fold->value)
		fail(fold, "the histogram has no value %s", fold->value);
	else if (empty(digits) || !empty(values) || nr_values < hist->nr_values)
		fail(fold, CUT_SHORT);
	else if (is_in_hex(hist, name) && is_hex(digits))
		return parse_number(fold, digits, 16);
	else if (is_number(digits))
		return parse_number(fold, digits, 10);
	fail(fold, "the value %.*s is not a whole number", (int)length(name), name.start);
	return 0;
}

/* ", pid: 12 } hitcount: 3" */
static void end_entry(struct fold *fold, struct hist *hist, struct text text)
{
	const char *brace = memrchr(text.start, '}', length(text));
	struct text trigger = buffer_text(&hist->trigger);

	hist->in_entry = false;
	if (!brace) {
		fail(fold, CUT_SHORT);
	} else if (empty(trigger) || event_is_wanted(fold, HISTOGRAM, trigger)) {
		add_keys(&hist->stack, span(text.start, brace));
		stack_count(fold, &hist->stack, weight_in(fold, hist, span(brace + 1, text.end)));
	}
	stack_clear(&hist->stack);
}

static void read_in_entry(struct fold *fold, struct hist *hist, struct text text)
{
	if (starts(text, "}") || starts(text, ","))
		end_entry(fold, hist, text);
	else if (!empty(text))
		add_frame(fold, &hist->stack, text);
}

static bool hist_read(struct fold *fold, void *state, const struct line *line)
{
	struct text keys, text = line->text;
	struct hist *hist = state;

	if (!hist->in_entry && begins_entry(text, &keys, &text)) {
		add_keys(&hist->stack, keys);
		hist->in_entry = true;
	}
	if (hist->in_entry) {
		read_in_entry(fold, hist, text);
		return true;
	}

	if (eat(&text, "# trigger info: "))
		buffer_set(&hist->trigger, eat_word(&text));
	else if (eat(&text, "Dropped: ") && !is(text, "0"))
		remark(fold, "the histogram was full, and dropped events: raise its size=");
	else if (starts(text, "{") && !find(text, "}") && fold->found_stack)
		fail(fold, CUT_SHORT);
	return false;
}

static void hist_end(struct fold *fold, void *state)
{
	struct hist *hist = state;

	if (hist->in_entry)
		fail(fold, "the last stack has no value: the input is cut short");
	stack_free(&hist->stack);
	free(hist->trigger.bytes);
}

static bool hist_probe(const struct line *line, [[gnu::unused]] const struct line *before)
{
	struct text keys, rest;

	return begins_entry(line->text, &keys, &rest);
}

const struct format hist_format = {
	.name		= "hist",
	.probe		= hist_probe,
	.read		= hist_read,
	.end		= hist_end,
	.state_size	= sizeof(struct hist),
	.reads_back	= true,
	.wants_comm	= true,
};
