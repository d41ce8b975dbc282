// SPDX-License-Identifier: GPL-2.0
/*
 * ftrace's "trace" file, and trace-cmd report. A user stack is the next entry of
 * its CPU after the kernel stack, but entries of other CPUs may come between.
 */
#include <stdlib.h>

#include "ftrace_line.h"

/* The most that CONFIG_NR_CPUS allows. */
#define MAX_CPUS	8192

struct cpu {
	struct stack own;
	struct stack *stack;	/* @own, that of a wait, or NULL if the frames are not wanted */
	struct buffer pid;
	enum ftrace_kind last;
};

struct ftrace {
	struct cpu *cpus[MAX_CPUS];
	struct cpu *current;

	/* The line that any "=>" lines belong to */
	enum ftrace_kind kind;
	bool is_noise, is_open_comment;
	unsigned int nr_arrows;

	bool has_stacks;
};

static void add_frame(struct fold *fold, struct ftrace *ftrace, struct text text)
{
	struct stack *stack = ftrace->kind == FTRACE_EVENT ? NULL : ftrace->current->stack;

	if (ftrace->is_open_comment && chop(&text, "*/"))
		ftrace->is_open_comment = false;
	if (ftrace->is_noise && ftrace->has_stacks)
		fail(fold, "a frame follows a line that is not part of the trace");
	else if (stack && ftrace->kind == FTRACE_KERNEL_STACK)
		ftrace_add_kernel_frame(fold, stack, trim(text));
	else if (stack)
		ftrace_add_user_frames(fold, stack, trim(text), ftrace->nr_arrows);
	ftrace->nr_arrows++;
}

static void finish(struct fold *fold, struct cpu *cpu)
{
	if (cpu->stack == &cpu->own)
		stack_count(fold, &cpu->own, 1);
	cpu->stack = NULL;
	cpu->last = FTRACE_EVENT;
}

static struct cpu *cpu_of(struct fold *fold, struct ftrace *ftrace, struct text digits)
{
	unsigned long long number = parse_number(fold, digits, 10);

	if (empty(digits) && ftrace->current)
		return ftrace->current;
	if (number >= MAX_CPUS) {
		fail(fold, "the CPU's number is over %d", MAX_CPUS - 1);
		number = 0;
	}
	if (!ftrace->cpus[number])
		ftrace->cpus[number] = allocated(calloc(1, sizeof(struct cpu)));
	return ftrace->cpus[number];
}

/* Is this entry more of the stack that @cpu has begun, or the stack of its sched_switch? */
static bool goes_on(const struct cpu *cpu, enum ftrace_kind kind, struct text pid)
{
	struct text last_pid = buffer_text(&cpu->pid);

	return cpu->stack && kind > cpu->last &&
	       (empty(pid) || empty(last_pid) || same(pid, last_pid));
}

static void begin_entry(struct fold *fold, struct ftrace *ftrace,
			const struct ftrace_entry *entry, struct text text)
{
	struct cpu *cpu = cpu_of(fold, ftrace, entry->cpu);
	bool is_switch = fold->off_cpu && eat_through(&text, " sched_switch:");

	/* The function tracer records the calls that take the stack of a switch. */
	if (fold->off_cpu && !is_switch && ftrace->kind == FTRACE_EVENT && cpu->stack &&
	    same(entry->pid, buffer_text(&cpu->pid)))
		return;

	if (!goes_on(cpu, ftrace->kind, entry->pid)) {
		finish(fold, cpu);
		if (!fold->off_cpu && ftrace->kind != FTRACE_EVENT)
			cpu->stack = &cpu->own;
		else if (is_switch)
			cpu->stack = off_cpu_switch(fold, entry->time, entry->pid, text);
	}
	/* function_graph shortens a name, or leaves it out. */
	if (cpu->stack && !(entry->is_comment && cpu->stack->comm.used))
		buffer_set(&cpu->stack->comm, entry->comm);
	buffer_set(&cpu->pid, entry->pid);
	cpu->last = ftrace->kind;
	ftrace->current = cpu;
}

static void end_frames(struct fold *fold, struct ftrace *ftrace)
{
	if (ftrace->is_open_comment)
		fail(fold, "the comment of the last stack does not end: the input is cut short");
	ftrace->kind = FTRACE_EVENT;
	ftrace->is_noise = false;
	ftrace->nr_arrows = 0;
}

static bool read_entry(struct fold *fold, struct ftrace *ftrace, struct text text)
{
	bool wants_frame = ftrace->kind != FTRACE_EVENT && !ftrace->nr_arrows;
	const char *arrow = find(text, "=> ");
	struct ftrace_entry entry;
	bool is_entry = ftrace_parse_entry(text, &entry);

	end_frames(fold, ftrace);
	ftrace->kind = ftrace_kind_of(text);
	/* A stack has no context if the option context-info is off. */
	if (!is_entry && ftrace->kind == FTRACE_EVENT) {
		if (wants_frame && arrow && arrow[-1] == ' ' && !find(text, ")  "))
			fail(fold, "this frame has an unknown prefix: take it off the lines");
		ftrace->is_noise = true;
		return false;
	}

	begin_entry(fold, ftrace, &entry, text);
	if (ftrace->kind == FTRACE_EVENT)
		return false;
	ftrace->has_stacks = true;
	ftrace->is_open_comment = entry.is_comment && !ends(text, "*/");
	if (arrow)
		add_frame(fold, ftrace, span(arrow + strlen("=> "), text.end));
	return true;
}

/* "3 [LOST 9 EVENTS]": the next user stack may be that of a lost one. */
static void read_loss(struct fold *fold, struct ftrace *ftrace, struct text text)
{
	struct text digits = eat_word(&text);

	if (is_number(digits) && parse_number(fold, digits, 10) < MAX_CPUS) {
		finish(fold, cpu_of(fold, ftrace, digits));
		fold->waits.gaps++;
	}
	end_frames(fold, ftrace);
}

static bool ftrace_read(struct fold *fold, void *state, const struct line *line)
{
	struct text text = starts(line->text, "=>") ? line->text : strip_prefixes(line->text);
	struct ftrace *ftrace = state;

	if (eat(&text, "=>")) {
		add_frame(fold, ftrace, text);
		return true;
	}
	if (is(text, "*/")) {
		ftrace->is_open_comment = false;
		return true;
	}
	/* Until a CPU's buffer starts, its events were overwritten. */
	if (eat(&text, "CPU:") || eat(&text, "##### CPU "))
		read_loss(fold, ftrace, text);
	else if (!empty(text) && !starts(text, "# "))
		return read_entry(fold, ftrace, text);
	return false;
}

static void ftrace_end(struct fold *fold, void *state)
{
	struct ftrace *ftrace = state;

	end_frames(fold, ftrace);
	for (unsigned int i = 0; i < MAX_CPUS; i++) {
		if (!ftrace->cpus[i])
			continue;
		finish(fold, ftrace->cpus[i]);
		stack_free(&ftrace->cpus[i]->own);
		free(ftrace->cpus[i]->pid.bytes);
		free(ftrace->cpus[i]);
	}
}

static bool ftrace_probe(const struct line *line, const struct line *before)
{
	struct text text = line->text;
	struct ftrace_entry entry;

	if (ftrace_kind_of(text) == FTRACE_EVENT)
		return false;
	text = strip_prefixes(text);
	return ftrace_parse_entry(text, &entry) || (before && starts(text, "<"));
}

const struct format ftrace_format = {
	.name		= "ftrace",
	.probe		= ftrace_probe,
	.read		= ftrace_read,
	.end		= ftrace_end,
	.state_size	= sizeof(struct ftrace),
	.reads_back	= true,
	.reads_prefixes	= true,
	.wants_comm	= true,
};
