// SPDX-License-Identifier: GPL-2.0
/* Kernel logs. With CONFIG_PRINTK_CALLER, the lines of several traces may be mixed. */
#include <stdlib.h>

#include "log.h"

/* Callers that may print at the same time. Beyond it, the idlest is taken to be done. */
#define MAX_CALLERS	1024

struct caller {
	struct buffer id;
	struct trace trace;
	struct proc proc;
	unsigned long long last_line;
};

struct log {
	struct mender mender;
	struct caller callers[MAX_CALLERS];
	unsigned int nr_callers;
};

static struct caller *find_caller(struct log *log, struct text id)
{
	for (unsigned int i = 0; i < log->nr_callers; i++)
		if (same(buffer_text(&log->callers[i].id), id))
			return &log->callers[i];
	return NULL;
}

static void retire(struct fold *fold, struct caller *caller)
{
	trace_finish(fold, &caller->trace);
	proc_finish(fold, &caller->proc);
	trace_free(&caller->trace);
	proc_free(&caller->proc);
	free(caller->id.bytes);
	*caller = (struct caller){};
}

static struct caller *new_caller(struct fold *fold, struct log *log, struct text id)
{
	struct caller *caller = log->callers;

	if (log->nr_callers < MAX_CALLERS)
		caller += log->nr_callers++;
	else
		for (unsigned int i = 1; i < MAX_CALLERS; i++)
			if (log->callers[i].last_line < caller->last_line)
				caller = &log->callers[i];
	retire(fold, caller);
	buffer_set(&caller->id, id);
	return caller;
}

/* Return true if @line is part of a stack. Frames are most lines, so they are tried first. */
static bool read_stack_line(struct fold *fold, struct log *log, struct caller *caller,
			    const struct line *line)
{
	if (trace_read_frame(fold, &caller->trace, line, &log->mender.has_margin))
		return true;
	return proc_read(fold, &caller->proc, line);
}

static bool read_message(struct fold *fold, struct log *log, const struct line *line,
			 unsigned long long times)
{
	struct text lead, id = caller_in(line->text);
	struct caller *caller = find_caller(log, id);

	if (!caller && !begins_dump(line->text) && !is_proc_line(line->text))
		return false;
	caller = caller ?: new_caller(fold, log, id);
	caller->last_line = fold->line;

	if (is_trace_header(line->text, &lead))
		log->mender.has_margin = !empty(without_quotes(lead));
	if (!read_stack_line(fold, log, caller, line))
		return trace_read_other(fold, &caller->trace, line);
	if (times > MAX_DEPTH)
		fail(fold, TOO_DEEP, MAX_DEPTH);
	while (--times && !fold->error.line)
		read_stack_line(fold, log, caller, line);
	return true;
}

static bool log_read(struct fold *fold, void *state, const struct line *raw)
{
	struct log *log = state;
	struct line line = *raw;
	unsigned long long times;

	if (empty(line.text) || is(line.text, ">"))
		return false;
	times = mend_line(fold, &log->mender, &line);
	log->mender.last_was_noise = !times || !read_message(fold, log, &line, times);
	return !log->mender.last_was_noise;
}

static void log_end(struct fold *fold, void *state)
{
	struct log *log = state;

	mender_free(&log->mender);
	for (unsigned int i = 0; i < log->nr_callers; i++)
		retire(fold, &log->callers[i]);
}

static bool log_probe(const struct line *line, const struct line *before)
{
	struct text lead, text = strip_prefixes(line->text);
	struct symbol symbol;

	if ((is_trace_header(text, &lead) && empty(lead)) || starts(text, PROC_MARK))
		return true;
	if (!before)
		return false;
	/* After an unknown prefix, the words may be prose, or the text of printk's trace event. */
	if (is_trace_header(text, &lead))
		return !isalnum((unsigned char)lead.end[-1]) && !find(lead, "console:");
	if (ends(before->text, " Call"))
		return is(text, "Trace:") || is(text, "trace:");
	if (is_trace_header(before->text, &lead))
		return ends(text, ">") || find_symbol(text, &symbol);
	return is_proc_line(line->text) ||
	       (begins_dump(text) && (starts(text, "task:") || starts(text, "CPU: ") ||
				      starts(text, "RIP: ")));
}

const struct format log_format = {
	.name		= "log",
	.probe		= log_probe,
	.read		= log_read,
	.end		= log_end,
	.state_size	= sizeof(struct log),
	.reads_back	= true,
	.reads_prefixes	= true,
};
