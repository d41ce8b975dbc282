// SPDX-License-Identifier: GPL-2.0
/*
 * bpftrace. A stack is a newline and then its frames, wherever it is printed:
 * alone, or as one of the keys of a map.
 *
 *	@name[key,
 *	    frame+12
 *	, key]: value
 */
#include <stdlib.h>

#include "bpftrace_frame.h"

/* For --event, and the note on what was left out */
#define PRINTED		"print"
#define PRINTED_INDENT	8
#define KEY_INDENT	4
/* A shorter number is more likely the script's own than a raw address. */
#define MIN_RAW_DIGITS	6

struct part {
	struct stack stack;
	enum side side;
	unsigned int key;	/* its place among the keys */
};

struct bpftrace {
	struct buffer map;	/* of the entry that is being read, or of the last */
	bool in_entry, in_part, has_empty_key;
	struct part parts[2];
	unsigned int nr_parts, nr_keys;
	unsigned int kernel_key;	/* of this map, from 1, once an entry has shown it */
	struct stack whole;

	/* Printed stacks */
	bool value_is_stack, only_digits;
	size_t indent;
	unsigned long long nr_printed, nr_deeper;
};

static void add_frame(struct fold *fold, struct part *part, const struct bpftrace_frame *frame)
{
	if (frame->is_raw)
		stack_add_address(fold, &part->stack, frame->name);
	else
		stack_add(fold, &part->stack, frame->name);
	if (!empty(frame->offset)) {
		buffer_add(&part->stack.names, text_of("+"));
		buffer_add(&part->stack.names, frame->offset);
	}
	/* The innermost frame is the surest: a broken user chain can hold any address. */
	part->side = part->side ?: frame->side;
}

static void clear_parts(struct bpftrace *bt)
{
	for (size_t i = 0; i < ARRAY_SIZE(bt->parts); i++) {
		stack_clear(&bt->parts[i].stack);
		bt->parts[i].side = UNKNOWN;
	}
	stack_clear(&bt->whole);
	bt->nr_parts = 0;
	bt->in_part = false;
}

/* Return the part of this entry that is the kernel's, or NULL. */
static struct part *kernel_part(struct fold *fold, struct bpftrace *bt)
{
	struct part *first = &bt->parts[0], *second = &bt->parts[1];

	if (first->side == KERNEL && second->side == KERNEL)
		fail(fold, "both stacks are the kernel's: key the map by [kstack, ustack]");
	for (unsigned int i = 0; i < bt->nr_parts; i++)
		if (bt->parts[i].side == KERNEL)
			bt->kernel_key = bt->parts[i].key;
	for (unsigned int i = 0; i < bt->nr_parts; i++)
		if (bt->parts[i].key == bt->kernel_key)
			return &bt->parts[i];
	if (bt->nr_parts < 2)
		return NULL;
	return first->side == USER && second->side != USER ? second : first;
}

static void count_parts(struct fold *fold, struct bpftrace *bt, unsigned long long count)
{
	struct part *kernel = kernel_part(fold, bt);

	if (kernel)
		stack_append(fold, &bt->whole, &kernel->stack);
	bt->whole.kernel_depth = bt->whole.depth;
	for (unsigned int i = 0; i < bt->nr_parts; i++)
		if (&bt->parts[i] != kernel)
			stack_append(fold, &bt->whole, &bt->parts[i].stack);
	stack_count(fold, &bt->whole, count);
}

/* A number, or the total of stats(): "count 2, average 5, total 10" or "{ ..., .total = 10 }" */
static unsigned long long parse_value(struct fold *fold, struct text value)
{
	if (eat_through(&value, "total ")) {
		eat(&value, "= ");
		chop(&value, " }");
	}
	if (is_number(value))
		return parse_number(fold, value, 10);
	fail(fold, "a stack needs a value that is a count or a sum, and not negative: %s",
	     "is the line cut short, or is --event needed to choose another map?");
	return 0;
}

static void end_entry(struct fold *fold, struct bpftrace *bt, struct text value)
{
	/* An empty stack is an empty key. A map with no stack at all is not ours. */
	if (bt->nr_parts || bt->has_empty_key) {
		if (event_is_wanted(fold, BPF_MAP, buffer_text(&bt->map)))
			count_parts(fold, bt, parse_value(fold, value));
	} else {
		bt->value_is_stack = empty(value);
	}
	clear_parts(bt);
	bt->in_entry = false;
}

static void add_key(struct bpftrace *bt, struct text key)
{
	bt->has_empty_key |= empty(key);
	if (bt->whole.comm.used && !empty(key))
		buffer_add(&bt->whole.comm, text_of(","));
	buffer_add(&bt->whole.comm, key);
}

/* The keys that are not stacks take the place of the task's name. */
static void read_keys(struct fold *fold, struct bpftrace *bt, struct text text)
{
	struct text keys = text, value = text;
	bool is_last = false;

	while (eat_through(&value, "]:")) {
		keys.end = value.start - strlen("]:");
		is_last = true;
	}
	if (!is_last && !empty(keys) && !ends(keys, ","))
		fail(fold, CUT_SHORT);

	bt->in_part = false;
	for (const char *comma; (comma = find(keys, ",")); keys.start = comma + 1) {
		add_key(bt, trim(span(keys.start, comma)));
		bt->nr_keys++;
	}
	if (is_last) {
		add_key(bt, trim(keys));
		end_entry(fold, bt, trim(value));
	}
}

static void read_in_entry(struct fold *fold, struct bpftrace *bt, struct text text)
{
	struct bpftrace_frame frame;

	if (starts(text, ",") || starts(text, "]")) {
		read_keys(fold, bt, text);
	} else if (!bpftrace_parse_frame(text, &frame)) {
		fail(fold, "expected a frame or the rest of the key: is the line cut short?");
	} else if (!bt->in_part && bt->nr_parts == ARRAY_SIZE(bt->parts)) {
		fail(fold, "a third stack in the key: key the map by [kstack, ustack]");
	} else {
		bt->nr_parts += !bt->in_part;
		bt->in_part = true;
		bt->parts[bt->nr_parts - 1].key = bt->nr_keys;
		add_frame(fold, &bt->parts[bt->nr_parts - 1], &frame);
	}
}

/* Take "@name[" off @text, and return the "@name". */
static struct text eat_map(struct text *text)
{
	struct text name, rest = *text;

	/* The terminal echoes the Ctrl-C that makes bpftrace print its maps. */
	eat(&rest, "^C");
	name = span(rest.start, rest.start);
	if (!eat(&rest, "@"))
		return name;
	while (!empty(rest) && is_name_char(*rest.start))
		rest.start++;
	if (!eat(&rest, "["))
		return name;
	*text = rest;
	return span(name.start, rest.start - 1);
}

static void end_printed(struct fold *fold, struct bpftrace *bt)
{
	struct text event = bt->value_is_stack ? buffer_text(&bt->map) : text_of(PRINTED);
	unsigned int depth = bt->parts[0].stack.depth;

	if (!bt->nr_parts)
		return;
	if (!(depth == 1 && bt->only_digits) && event_is_wanted(fold, BPF_MAP, event)) {
		bt->nr_printed++;
		bt->nr_deeper += depth > 1;
		bt->kernel_key = 0;
		bt->parts[0].key = 1;
		count_parts(fold, bt, 1);
	}
	bt->value_is_stack = false;
	clear_parts(bt);
}

/* Raw frames are not indented, and so are like the numbers and names that a script prints. */
static bool is_printed_frame(const struct line *line, struct bpftrace_frame *frame, bool is_first)
{
	if (!bpftrace_parse_frame(line->text, frame))
		return false;
	if (frame->is_raw)
		return !is_first || length(line->text) >= MIN_RAW_DIGITS;
	return !is_first || line->indent || !empty(frame->offset);
}

static bool read_printed(struct fold *fold, struct bpftrace *bt, const struct line *line)
{
	struct bpftrace_frame frame;
	struct text text = line->text;

	if (starts(text, "]:") || (starts(text, ", ") && find(text, "]: ")))
		fail(fold, "this ends an entry of a map: is its start missing?");
	if (line->indent != bt->indent || (is_hex(text) && !is_upper_half(text) &&
					   bt->parts[0].side == KERNEL))
		end_printed(fold, bt);

	if (!is_printed_frame(line, &frame, !bt->nr_parts)) {
		if (!empty(text) && line->indent && line->indent == bt->indent &&
		    (bt->nr_parts || same(first_word(text), text)))
			fail(fold, CUT_SHORT);
		end_printed(fold, bt);
		return false;
	}
	bt->only_digits = is_number(text);
	bt->indent = line->indent;
	bt->nr_parts = 1;
	add_frame(fold, &bt->parts[0], &frame);
	return true;
}

static bool bpftrace_read(struct fold *fold, void *state, const struct line *line)
{
	struct text map, text = line->text;
	struct bpftrace *bt = state;

	if (bt->in_entry) {
		if (!empty(text))
			read_in_entry(fold, bt, text);
		return true;
	}

	map = eat_map(&text);
	if (empty(map))
		return read_printed(fold, bt, line);

	end_printed(fold, bt);
	if (!same(map, buffer_text(&bt->map)))
		bt->kernel_key = 0;
	buffer_set(&bt->map, map);
	bt->in_entry = true;
	bt->has_empty_key = false;
	bt->value_is_stack = false;
	bt->nr_keys = 1;
	read_keys(fold, bt, text);
	return true;
}

static void bpftrace_end(struct fold *fold, void *state)
{
	struct bpftrace *bt = state;

	if (bt->in_entry)
		fail(fold, "the last stack has no value: the input is cut short");
	else
		end_printed(fold, bt);
	if (bt->nr_printed > 1 && !bt->nr_deeper && !fold->forced_format)
		fail(fold, DOUBLE_SPACED " If not, give --format=bpftrace");
	for (size_t i = 0; i < ARRAY_SIZE(bt->parts); i++)
		stack_free(&bt->parts[i].stack);
	stack_free(&bt->whole);
	free(bt->map.bytes);
}

static bool is_raw(struct text text)
{
	return length(text) >= MIN_RAW_DIGITS && length(text) <= 16 && is_hex(text);
}

static bool bpftrace_probe(const struct line *line, const struct line *before)
{
	struct text text = line->text;
	struct bpftrace_frame frame;

	if (!empty(eat_map(&text)))
		return empty(text) || ends(text, ",");
	if (!before || !bpftrace_parse_frame(text, &frame))
		return false;
	if (!empty(frame.offset))
		return true;
	if (frame.is_raw)
		return !line->indent && is_raw(text) &&
		       (starts(before->text, "Attach") || is_upper_half(text) ||
			is_raw(before->text)) && !line->had_prefix;
	/* perf script has frames like those of the perf mode, but no decimal offsets. */
	if (is_hex(eat_word(&text)))
		return line->indent && (find(text, "+") ? !find(text, "+0x") : starts(text, "0x"));
	if (line->indent == PRINTED_INDENT)
		return true;
	/* DTrace has bare addresses too, and a mail may have indented code. */
	return (line->has_tab || line->indent == KEY_INDENT) && empty(text) &&
	       !is_address(frame.name);
}

const struct format bpftrace_format = {
	.name		= "bpftrace",
	.probe		= bpftrace_probe,
	.read		= bpftrace_read,
	.end		= bpftrace_end,
	.state_size	= sizeof(struct bpftrace),
	.reads_back	= true,
	.wants_comm	= true,
};
