// SPDX-License-Identifier: GPL-2.0
/*
 * ftrace's "trace" file, and trace-cmd report. A user stack is the next entry of
 * its CPU after the kernel stack, but entries of other CPUs may come between.
 */
#include <stdlib.h>

#include "stackfold.h"

/* The most that CONFIG_NR_CPUS allows. */
#define MAX_CPUS	8192

/* The event has so many user frames as fields of their own, and any others in an array. */
#define NR_FIRST_FRAMES	8

enum kind { OTHER, KERNEL_STACK, USER_STACK, NOISE };

struct entry {
	struct text comm, pid, cpu;
};

struct cpu {
	struct stack stack;
	unsigned long long pid;
	enum kind last;
};

struct ftrace {
	struct cpu *cpus[MAX_CPUS];
	struct cpu *current;
	enum kind kind;		/* of the line that any "=>" lines belong to */
	unsigned int nr_arrows;	/* since that line */
};

/* "-12  (  12) [003]", or "-12   3d.h1" in the latency format */
static bool parse_context(struct text text, struct entry *entry)
{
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
	return bracket ? starts(text, "]") : starts(text, ".") || length(eat_word(&text)) >= 3;
}

static bool parse_entry(struct text text, struct entry *entry)
{
	/* A name has 15 bytes, but trace-cmd may put that of an instance first. */
	for (const char *at = text.start; at < text.end && at < text.start + 64; at++) {
		entry->comm = span(text.start, at);
		if (*at == '-' && parse_context(span(at + 1, text.end), entry))
			return true;
	}
	return false;
}

static enum kind kind_of(struct text text)
{
	if (ends(text, "<user stack trace>") || find(text, ": user_stack:"))
		return USER_STACK;
	if (ends(text, "<stack trace>") || find(text, ": kernel_stack:"))
		return KERNEL_STACK;
	return OTHER;
}

/* "name", then perhaps "+0x1c/0x40", "[module]", and the address in brackets */
static void add_kernel_frame(struct fold *fold, struct stack *stack, struct text text)
{
	struct text name = text;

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
	char address[sizeof("0x") + 16];

	if (offset) {
		text.end = find(span(offset, text.end), " ") ?: text.end;
		stack_add(fold, stack, base_name(text));
		return;
	}
	if (eat(&text, "<"))
		chop(&text, ">");
	eat(&text, "0x");
	while (eat(&text, "0"))
		;
	/* trace-cmd prints the unused entries too. */
	if (empty(text) || is(text, "(nil)"))
		return;

	snprintf(address, sizeof(address), "0x%.*s", (int)length(text), text.start);
	if (eat_hex(&text) > 16 || !empty(text))
		fail(fold, "a user frame is neither an address nor a file and an offset");
	stack_add(fold, stack, text_of(address));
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
		snprintf(address, sizeof(address), "0x%llx", parse_number(fold, word));
		stack_add(fold, stack, text_of(address));
	}
}

static bool is_user_array(const struct ftrace *ftrace, struct text text)
{
	return ftrace->nr_arrows == NR_FIRST_FRAMES && !starts(text, "<") && !starts(text, "0x") &&
	       !find(text, "[+0x") && !is(text, "(nil)");
}

static void add_frame(struct fold *fold, struct ftrace *ftrace, struct text text)
{
	if (ftrace->kind == KERNEL_STACK)
		add_kernel_frame(fold, &ftrace->current->stack, trim(text));
	else if (ftrace->kind == USER_STACK && is_user_array(ftrace, trim(text)))
		add_user_array(fold, &ftrace->current->stack, trim(text));
	else if (ftrace->kind == USER_STACK)
		add_user_frame(fold, &ftrace->current->stack, trim(text));
	else if (ftrace->kind == NOISE)
		fail(fold, "a frame follows a line that is not part of the trace");
	ftrace->nr_arrows++;
}

static void finish(struct fold *fold, struct cpu *cpu)
{
	if (cpu->last != OTHER)
		stack_count(fold, &cpu->stack, 1);
	cpu->last = OTHER;
}

static void begin_entry(struct fold *fold, struct ftrace *ftrace, const struct entry *entry)
{
	unsigned long long number = parse_number(fold, entry->cpu);
	unsigned long long pid = parse_number(fold, entry->pid);
	struct cpu *cpu;

	if (number >= MAX_CPUS) {
		fail(fold, "the CPU's number is over %d", MAX_CPUS - 1);
		number = 0;
	}
	cpu = ftrace->cpus[number] ?: allocated(calloc(1, sizeof(*cpu)));
	ftrace->cpus[number] = cpu;
	ftrace->current = cpu;

	if (ftrace->kind != USER_STACK || cpu->last != KERNEL_STACK || cpu->pid != pid)
		finish(fold, cpu);
	cpu->last = ftrace->kind;
	cpu->pid = pid;
	buffer_set(&cpu->stack.comm, entry->comm);
}

static void read_entry(struct fold *fold, struct ftrace *ftrace, struct text text)
{
	const char *arrow = find(text, "=> ");
	struct entry entry;

	ftrace->kind = kind_of(text);
	ftrace->nr_arrows = 0;
	if (!parse_entry(text, &entry)) {
		if (ftrace->kind == OTHER) {
			ftrace->kind = NOISE;
			return;
		}
		/* The option context-info is off. */
		entry = (struct entry){ text_of(""), text_of("0"), text_of("0") };
	}
	begin_entry(fold, ftrace, &entry);
	if (arrow)
		add_frame(fold, ftrace, span(arrow + strlen("=> "), text.end));
}

/* "CPU:3 [LOST 9 EVENTS]": the next user stack may be that of a lost one. */
static void read_loss(struct fold *fold, struct ftrace *ftrace, struct text text)
{
	struct text digits = eat_word(&text);
	unsigned long long number = is_number(digits) ? parse_number(fold, digits) : MAX_CPUS;

	if (number < MAX_CPUS && ftrace->cpus[number])
		finish(fold, ftrace->cpus[number]);
	ftrace->kind = OTHER;
}

static void ftrace_read(struct fold *fold, void *state, const struct line *line)
{
	struct text text = strip_prefixes(line->text).text;

	if (eat(&text, "=>"))
		add_frame(fold, state, text);
	else if (eat(&text, "CPU:"))
		read_loss(fold, state, text);
	else if (!empty(text) && !starts(text, "# "))
		read_entry(fold, state, text);
}

static void ftrace_end(struct fold *fold, void *state)
{
	struct ftrace *ftrace = state;

	for (unsigned int i = 0; i < MAX_CPUS; i++) {
		if (!ftrace->cpus[i])
			continue;
		finish(fold, ftrace->cpus[i]);
		stack_free(&ftrace->cpus[i]->stack);
		free(ftrace->cpus[i]);
	}
}

static bool ftrace_probe(const struct line *line, const struct line *before)
{
	struct text text = line->text;
	struct entry entry;

	if (kind_of(text) == OTHER)
		return false;
	text = strip_prefixes(text).text;
	return parse_entry(text, &entry) || (before && starts(text, "<"));
}

const struct format ftrace_format = {
	.name		= "ftrace",
	.probe		= ftrace_probe,
	.read		= ftrace_read,
	.end		= ftrace_end,
	.state_size	= sizeof(struct ftrace),
	.has_noise	= true,
	.wants_comm	= true,
};
