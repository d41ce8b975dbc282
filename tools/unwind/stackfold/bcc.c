// SPDX-License-Identifier: GPL-2.0
/*
 * bcc's profile and offcputime. A record is the kernel's frames, "--" if the tool
 * was given -d, the user's frames, "- comm (pid)", and a count or microseconds.
 */
#include "stackfold.h"

struct bcc {
	struct stack stack;
	size_t indent;
	bool wants_count, has_records;
};

/* "-                dd (25036)" */
static bool is_task(struct text text, struct text *comm)
{
	if (!eat(&text, "-  ") || !chop(&text, ")") || !chop_digits(&text) || !chop(&text, " ("))
		return false;
	*comm = trim(text);
	return true;
}

/* Some versions print Python's b'name'. */
static struct text unquoted(struct text text)
{
	struct text inside = text;

	return eat(&inside, "b'") && chop(&inside, "'") ? inside : text;
}

static void add_frame(struct fold *fold, struct stack *stack, struct text name)
{
	/* profile -a adds the mark. */
	bool is_marked = chop(&name, "_[k]");
	struct text rest = name;

	if (starts(name, "-  ") || is_number(name))
		fail(fold, CUT_SHORT);
	/* "#1  0xffffffff81000010 name+0x10", from -v */
	if (eat(&rest, "#") && is_number(eat_word(&rest)) && is_address(eat_word(&rest)))
		name = span(rest.start, find(rest, "+0x") ?: rest.end);
	name = unquoted(name);
	chop_parameters(&name);
	if (is_marked || is_kernel_root(name) || is_kernel_entry(name) ||
	    is(name, "[Missed Kernel Stack]"))
		stack_add_kernel(fold, stack, name, text_of(""));
	else
		stack_add(fold, stack, name);
}

static void read_count(struct fold *fold, struct bcc *bcc, struct text text)
{
	if (is_number(text))
		stack_count(fold, &bcc->stack, parse_number(fold, text, 10));
	else
		fail(fold, "expected a count after the name of the task");
	bcc->wants_count = false;
	bcc->has_records = true;
}

static bool bcc_read(struct fold *fold, void *state, const struct line *line)
{
	struct text comm, text = line->text;
	struct bcc *bcc = state;

	if (empty(text))
		return false;
	if (bcc->wants_count) {
		read_count(fold, bcc, text);
		return true;
	}

	if (is_task(text, &comm)) {
		if (!line->indent)
			fail(fold, "the indent is lost, which tells frames from text");
		buffer_set(&bcc->stack.comm, unquoted(comm));
		bcc->wants_count = true;
	} else if (is(text, "--")) {
		bcc->stack.kernel_depth = bcc->stack.depth;
	} else if (line->indent) {
		/* The heading of a file that is indented as a whole */
		if (!bcc->has_records && line->indent != bcc->indent)
			stack_drop_frames(&bcc->stack);
		bcc->indent = line->indent;
		add_frame(fold, &bcc->stack, text);
	} else if (bcc->stack.depth && bcc->has_records) {
		fail(fold, "expected a frame, or the name of the task");
	} else {
		/* A heading or a warning */
		bcc->indent = 0;
	}
	return false;
}

static void bcc_end(struct fold *fold, void *state)
{
	struct bcc *bcc = state;

	if (bcc->stack.depth || bcc->wants_count)
		fail(fold, "the last stack has no count: the input is cut short");
	stack_free(&bcc->stack);
}

static bool bcc_probe(const struct line *line, [[gnu::unused]] const struct line *before)
{
	struct text comm;

	/* The dash is indented and padded, unlike that of a list in a mail. */
	return starts(line->text, "-  ") && (line->indent || starts(line->text, "-        ")) &&
	       is_task(line->text, &comm);
}

const struct format bcc_format = {
	.name		= "bcc",
	.probe		= bcc_probe,
	.read		= bcc_read,
	.end		= bcc_end,
	.state_size	= sizeof(struct bcc),
	.reads_back	= true,
	.wants_comm	= true,
};
