// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/PID/stack, and /proc/PID/backtrace, which a fatal signal also logs:
 *
 *	[<0>] do_wait+0x5d/0x110
 *	kernel: reliable			(only in backtrace)
 *	[<u>] /usr/bin/bash+0x5e3f2
 *	user: complete
 */
#include <stdlib.h>

#include "log.h"

/* The kernel shows no more. */
#define MAX_PROC_DEPTH	64

/* A task that runs or has died has no frames. */
static bool is_lone_verdict(struct text text)
{
	return ends(text, "kernel: running") || ends(text, "kernel: reliable");
}

bool is_proc_line(struct text text)
{
	return find(text, PROC_MARK) || is_lone_verdict(text);
}

void proc_finish(struct fold *fold, struct proc *proc)
{
	if (proc->part == PROC_USER)
		fail(fold, "no \"user:\" line ends the user frames: the input is cut short");
	if (proc->part == PROC_KERNEL && !proc->at_root && proc->has_blank && proc->has_neighbours)
		remark(fold, "a blank line does not part two stacks: put a heading between them");
	proc->has_blank = false;
	proc->has_neighbours = false;
	if (proc->part != PROC_NONE)
		stack_count(fold, &proc->stack, 1);
	if (proc->is_joined && proc->doubtful_line)
		fail_at(fold, proc->doubtful_line, "this frame may or may not begin a stack: %s",
			"put a line between the stacks, as tail -n+1 /proc/*/stack does");
	proc->part = PROC_NONE;
}

/* cat puts nothing between the stacks of several tasks, and grep only the names of files. */
static bool begins_stack(struct proc *proc, struct text lead, struct text name)
{
	if (proc->part != PROC_KERNEL || proc->stack.depth == MAX_PROC_DEPTH)
		return true;
	if (ends(lead, "stack:") || ends(lead, "backtrace:"))
		return !same(lead, buffer_text(&proc->lead));
	if (!proc->at_root || (proc->at_fork && is(name, "ret_from_fork_asm")))
		return false;
	proc->is_joined = true;
	return true;
}

static void read_kernel_frame(struct fold *fold, struct proc *proc, struct text lead,
			      struct text text)
{
	struct symbol symbol = { .name = text, .module = text_of("") };

	if (!is(text, "(hidden)") && (!find_symbol(text, &symbol) || symbol.is_cut))
		fail(fold, CUT_SHORT);

	/* Older kernels end a stack with this. */
	if (is(text, "0xffffffffffffffff"))
		return proc_finish(fold, proc);

	if (begins_stack(proc, lead, symbol.name)) {
		proc_finish(fold, proc);
		buffer_set(&proc->lead, lead);
	} else if (proc->at_entry && !proc->doubtful_line) {
		proc->doubtful_line = fold->line;
	}
	proc->part = PROC_KERNEL;
	proc->at_root = is_kernel_root(symbol.name);
	proc->at_fork = is(symbol.name, "ret_from_fork");
	proc->at_entry = is_kernel_entry(symbol.name);
	stack_add_kernel(fold, &proc->stack, symbol.name, symbol.module);
}

static void read_user_frame(struct fold *fold, struct proc *proc, struct text text)
{
	struct text file = text;

	chop_offset(&file);
	if (same(file, text) && !ends(text, "+0"))
		fail(fold, CUT_SHORT);
	stack_add(fold, &proc->stack, base_name(text));
	proc->part = PROC_USER;
}

/* Take "@label word" off the end of @text. Return the word, or nothing. */
static struct text verdict_in(const struct proc *proc, struct text text, const char *label)
{
	struct text word = chop_word(&text);

	/* syslog has the same word before any message. */
	if (chop(&text, label) && is_from_syslog(text) == is_from_syslog(buffer_text(&proc->lead)))
		return word;
	return text_of("");
}

static bool read_kernel_verdict(struct fold *fold, struct proc *proc, struct text text)
{
	struct text verdict;

	if (proc->part != PROC_KERNEL) {
		if (!is_lone_verdict(text))
			return false;
		proc_finish(fold, proc);
		buffer_set(&proc->lead, span(text.start, find(text, "kernel: r")));
	}
	verdict = verdict_in(proc, text, "kernel:");
	if (empty(verdict))
		return false;
	if (!is(verdict, "reliable"))
		buffer_set(&proc->stack.verdict, verdict);
	proc->doubtful_line = 0;
	proc->part = PROC_VERDICT;
	return true;
}

static bool read_user_verdict(struct fold *fold, struct proc *proc, struct text text)
{
	struct text verdict = verdict_in(proc, text, "user:");

	if (proc->part < PROC_VERDICT || empty(verdict))
		return false;
	if (!is(verdict, "complete") && !proc->stack.verdict.used) {
		buffer_set(&proc->stack.verdict, text_of("user-"));
		buffer_add(&proc->stack.verdict, verdict);
	}
	proc->part = PROC_VERDICT;
	proc_finish(fold, proc);
	return true;
}

/* A heading parts two stacks, but a message from the kernel's log may come within one. */
static bool is_logged(const struct proc *proc, struct text text)
{
	text = trim(without_quotes(text));
	if (!empty(trim(without_quotes(buffer_text(&proc->lead)))))
		return !same(strip_prefixes(text), text);
	if (!eat(&text, "["))
		return false;
	text = trim(text);
	return eat_digits(&text) && starts(text, ".");
}

/* Return false if @line is not a line of such a stack. */
bool proc_read(struct fold *fold, struct proc *proc, const struct line *line)
{
	struct text text = line->text, rest = text;

	if (eat_through(&rest, PROC_MARK)) {
		text.end = rest.start - strlen(PROC_MARK);
		read_kernel_frame(fold, proc, trim(text), trim(rest));
		if (proc->stack.depth > 1) {
			proc->has_blank |= line->blanks_before > 0;
			proc->has_neighbours |= !line->blanks_before;
		}
		return true;
	}
	if (proc->part >= PROC_VERDICT && eat_through(&rest, PROC_USER_MARK)) {
		read_user_frame(fold, proc, trim(rest));
		return true;
	}
	if (read_kernel_verdict(fold, proc, text))
		return true;
	if (proc->part == PROC_NONE)
		return false;
	if (read_user_verdict(fold, proc, text))
		return true;

	if (starts(text, "[<"))
		fail(fold, CUT_SHORT);
	if (proc->part == PROC_KERNEL &&
	    (proc->at_root || proc->at_entry || !is_logged(proc, text)))
		proc_finish(fold, proc);
	return false;
}

void proc_free(struct proc *proc)
{
	stack_free(&proc->stack);
	free(proc->lead.bytes);
}
