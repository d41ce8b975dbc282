// SPDX-License-Identifier: GPL-2.0
/*
 * DTrace aggregations. A record is an optional string key, one stack or two
 * with a blank line between them, and a count.
 */
#include "stackfold.h"

#define KEY_INDENT	2
#define FRAME_INDENT	14

struct dtrace {
	struct stack stack;
	bool after_blank;	/* which followed the first stack of this record */
	bool looks_kernel;
};

/* "module`function", which prose with `quotes` is not */
static bool is_symbol(struct text text)
{
	struct text rest = text, word = eat_word(&rest);
	const char *tick = find(word, "`");

	return tick && tick > word.start && tick + 1 < word.end &&
	       !find(span(tick + 1, text.end), "`");
}

/* The frames of jstack() have no module, but nor has a histogram or a negative sum. */
static bool is_frame(const struct line *line)
{
	struct text text = line->text;

	if (is_symbol(text) || is_address(text))
		return true;
	return line->indent >= FRAME_INDENT && !eat(&text, "-") && !eat_digits(&text);
}

/* A lone stack does not say whose it is, but any kernel stack enters the kernel proper. */
static bool is_kernel(struct text frame)
{
	if (eat(&frame, "0x"))
		return is_upper_half(frame);
	return starts(frame, "vmlinux`") || starts(frame, "unix`") || starts(frame, "genunix`") ||
	       starts(frame, "kernel`") || starts(frame, "mach_kernel`") ||
	       starts(frame, "kernel.release.") || starts(frame, "kernel.development");
}

static void read_frame(struct fold *fold, struct dtrace *dtrace, struct text text)
{
	struct stack *stack = &dtrace->stack;

	if (dtrace->after_blank && stack->kernel_depth)
		fail(fold, "a third stack before the count: is every other line blank?");
	if (dtrace->after_blank)
		stack->kernel_depth = stack->depth;
	dtrace->after_blank = false;

	/* A broken user chain can hold any address. */
	if (!stack->kernel_depth && is_kernel(text) && (!stack->depth || !is_address(text)))
		dtrace->looks_kernel = true;
	if (stack->kernel_depth && !dtrace->looks_kernel && !is_address(text) && is_kernel(text))
		fail(fold, "the kernel's stack comes second: aggregate by [stack(), ustack()]");

	chop_offset(&text);
	stack_add(fold, stack, text);
}

static void read_count(struct fold *fold, struct dtrace *dtrace, struct text text)
{
	struct stack *stack = &dtrace->stack;

	if (!stack->kernel_depth && (dtrace->after_blank || dtrace->looks_kernel))
		stack->kernel_depth = stack->depth;
	stack_count(fold, stack, parse_number(fold, text, 10));
	dtrace->after_blank = false;
	dtrace->looks_kernel = false;
}

/* Between records there are also headings, and the CPU and ID of each probe that fired. */
static void read_key(struct dtrace *dtrace, const struct line *line)
{
	struct text rest = line->text;
	bool is_probe = is_number(eat_word(&rest)) && is_number(eat_word(&rest));

	buffer_set(&dtrace->stack.comm,
		   line->indent == KEY_INDENT && !is_probe ? line->text : text_of(""));
}

static bool dtrace_read(struct fold *fold, void *state, const struct line *line)
{
	struct dtrace *dtrace = state;
	struct text text = line->text;

	if (empty(text))
		dtrace->after_blank = dtrace->stack.depth;
	else if (is_number(text))
		read_count(fold, dtrace, text);
	else if (is_frame(line))
		read_frame(fold, dtrace, text);
	else if (dtrace->stack.depth)
		fail(fold, "expected a DTrace frame, or a count without sign or separators");
	else
		read_key(dtrace, line);
	return is_number(text) || is_symbol(text);
}

/* The first record may have a key, or be the count of two empty stacks. */
static bool dtrace_begins_before(const struct line *line, const struct line *before)
{
	return line->indent && before->indent;
}

static void dtrace_end(struct fold *fold, void *state)
{
	struct dtrace *dtrace = state;

	if (dtrace->stack.depth)
		fail(fold, "the last stack has no count");
	stack_free(&dtrace->stack);
}

static bool dtrace_probe(const struct line *line, const struct line *before)
{
	/* In a log or among the noise of another format, only DTrace's own layout is proof. */
	if ((!before || line->had_prefix) && line->indent != FRAME_INDENT)
		return false;
	return is_symbol(line->text) || (before && is_address(line->text));
}

const struct format dtrace_format = {
	.name		= "dtrace",
	.probe		= dtrace_probe,
	.begins_before	= dtrace_begins_before,
	.read		= dtrace_read,
	.end		= dtrace_end,
	.state_size	= sizeof(struct dtrace),
	.wants_comm	= true,
};
