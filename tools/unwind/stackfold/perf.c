// SPDX-License-Identifier: GPL-2.0
/* perf script: a header for each sample, and then its frames. */
#include "perf_line.h"

#define NOT_PERF	"expected a frame or a perf sample: is the line cut short, wrapped or prefixed?"
/* A word in a dump of memory has so many, and a name such as "add" has fewer. */
#define MIN_DUMP_DIGITS	8

/* What begins a sample. The first one shows it. */
enum layout {
	NO_SAMPLE_YET,
	BLANK_LINE,	/* -F ip,sym */
	BARE_HEADER,	/* -F comm,ip,sym: a header that looks like any text */
	HEADER,		/* one that perf_parse_header() knows */
	EACH_LINE,	/* either of the first two, with no call chains */
};

struct perf {
	enum layout layout;
	unsigned int fields;	/* of the first header */
	struct stack own;
	struct stack *stack;	/* @own, that of a wait, or NULL if the sample is not wanted */
	unsigned long long period;
	bool open;
	bool has_chain;		/* or else any frame is from the header's line */
	bool after_frame;	/* with no blank line since */

	/* A line that was cut short lacks the fields that the others have. */
	unsigned int nr_with_dso, nr_without_dso;
	bool last_had_dso;
	unsigned long long line_without_dso;

	/* With no headers, perf puts two blank lines between samples. */
	bool has_callers;
	unsigned long long line_after_one_blank;

	unsigned long long notice_line;	/* since the last header */
};

static void add_frame(struct fold *fold, struct perf *perf, const struct perf_frame *frame)
{
	perf_add_frame(fold, perf->stack, frame);
	if (!empty(frame->dso)) {
		perf->nr_with_dso += !is(frame->dso, "inlined");
		return;
	}
	if (find(frame->name, " (/") || find(frame->name, " (["))
		fail(fold, CUT_SHORT);
	if (!perf->nr_without_dso++)
		perf->line_without_dso = fold->line;
}

static void drop_frames(struct perf *perf)
{
	stack_drop_frames(perf->stack);
	perf->nr_with_dso = 0;
	perf->nr_without_dso = 0;
}

static void finish(struct fold *fold, struct perf *perf)
{
	if (perf->nr_with_dso && perf->nr_without_dso)
		fail_at(fold, perf->line_without_dso, CUT_SHORT);
	if (perf->nr_with_dso || perf->nr_without_dso)
		perf->last_had_dso = perf->nr_with_dso;
	perf->nr_with_dso = 0;
	perf->nr_without_dso = 0;

	if (perf->stack == &perf->own)
		stack_count(fold, &perf->own, perf->period);
	perf->stack = NULL;
	perf->open = false;
	perf->has_chain = false;
}

/* Return the stack of the wait that this sample begins, if it does. */
static struct stack *read_switch(struct fold *fold, const struct perf_header *header)
{
	struct text tid = header->pid;

	eat_through(&tid, "/");
	if (starts(header->event, "PERF_RECORD_SWITCH") && starts(header->rest, "IN") &&
	    is_number(tid))
		off_cpu_switch_in(fold, header->time, tid);
	else if (is(header->event, "PERF_RECORD_LOST"))
		fold->waits.gaps++;
	else if (find(header->event, "sched_switch") ||
		 (empty(header->event) && find(header->rest, " ==> ")))
		return off_cpu_switch(fold, header->time, tid, header->rest);
	return NULL;
}

/* "PERF_RECORD_*" and "metric" have the header of a sample, but are none. */
static bool is_wanted(struct fold *fold, struct text event)
{
	if (starts(event, "PERF_RECORD_") || is(event, "metric"))
		return false;
	return empty(event) || event_is_wanted(fold, PERF_EVENT, event);
}

enum { HAS_COMM = 1, HAS_PID = 2, HAS_TIME = 4, HAS_PERIOD = 8, HAS_EVENT = 16 };

static unsigned int fields_of(const struct perf_header *header)
{
	return HAS_COMM * !empty(header->comm) | HAS_PID * !empty(header->pid) |
	       HAS_TIME * !empty(header->time) | HAS_PERIOD * !empty(header->period) |
	       HAS_EVENT * !empty(header->event);
}

static void read_header(struct fold *fold, struct perf *perf, const struct line *line,
			const struct perf_header *header)
{
	struct perf_frame frame;

	finish(fold, perf);
	perf->open = true;
	perf->after_frame = false;
	perf->notice_line = 0;
	if (!perf->fields && !starts(header->event, "PERF_RECORD_"))
		perf->fields = fields_of(header);
	if (perf->fields & HAS_EVENT && empty(header->event))
		fail(fold, CUT_SHORT);

	if (fold->off_cpu)
		perf->stack = read_switch(fold, header);
	else if (is_wanted(fold, header->event))
		perf->stack = &perf->own;
	if (!perf->stack)
		return;

	perf->period = empty(header->period) ? 1 : parse_number(fold, header->period, 10);
	buffer_set(&perf->stack->comm, header->comm);
	/* If the first sample had no pid, a number is part of the name, as in "worker 12". */
	if (!(perf->fields & HAS_PID) && !empty(header->comm) && !empty(header->pid))
		buffer_set(&perf->stack->comm, span(header->comm.start, header->pid.end));
	if (perf_find_ip(line, header->rest, &frame))
		add_frame(fold, perf, &frame);
}

static void read_frame(struct fold *fold, struct perf *perf, const struct line *line,
		       const struct perf_frame *frame)
{
	if (perf->notice_line)
		fail_at(fold, perf->notice_line, NOT_PERF);
	if (!perf->open) {
		if (perf->layout == BARE_HEADER)
			fail(fold, "these frames have no header: is every other line blank?");
		if (perf->layout == BLANK_LINE && line->blanks_before == 1)
			perf->line_after_one_blank = fold->line;
		perf->layout = BLANK_LINE;
		perf->open = true;
		perf->stack = &perf->own;
		perf->period = 1;
	}
	if (perf->stack && !perf->has_chain)
		drop_frames(perf);
	if (perf->stack)
		add_frame(fold, perf, frame);
	perf->has_callers |= perf->has_chain;
	perf->has_chain = true;
	perf->after_frame = true;
}

/* A frame exactly as perf lays it out. Any looser test might take the task "dd" for an address. */
static bool is_surely_frame(const struct line *line, struct perf_frame *frame)
{
	return line->indent && perf_parse_frame(line->text, frame) &&
	       line->indent + length(frame->address) == 1 + ADDRESS_WIDTH;
}

/* -F addr and phys_addr lack the tab that comes before a frame, and disasm's "add" has two. */
static bool may_be_frame(const struct line *line, struct perf_frame *frame)
{
	return perf_parse_frame(line->text, frame) &&
	       (!empty(frame->dso) ||
		(line->indent && line->indent + length(frame->address) != ADDRESS_WIDTH &&
		 !(line->has_tab && line->indent == 2)));
}

/* A sample of -F comm,ip,sym or the like, with no call chain. Its fields have exact widths. */
static bool is_flat_sample(const struct line *line, struct perf_header *header)
{
	struct perf_frame frame;

	if (line->has_tab || !perf_parse_bare_header(line, header) ||
	    !perf_find_ip(line, header->rest, &frame) ||
	    padded_width(line, frame.address) <= ADDRESS_WIDTH)
		return false;
	if (!empty(header->comm))
		return line->indent + (header->comm.end - line->text.start) == ADDRESS_WIDTH;
	return frame.address.start > line->text.start ||
	       line->indent + length(frame.address) == 1 + ADDRESS_WIDTH;
}

/* Unlike a notice, it has an address, or is a name and a pid with at most one word after. */
static bool is_spoilt_sample(const struct line *line)
{
	struct perf_header header;
	struct line start = *line;

	for (int i = 0; i < 2; i++, chop_word(&start.text))
		if (perf_parse_bare_header(&start, &header) && !empty(header.comm) &&
		    !empty(header.pid) && empty(header.event))
			return true;
	return !empty(perf_find_address(line, line->text));
}

/*
 * A line that is no frame and no plain header. The fields after a call chain take the place
 * of the blank line, and are indented. perf's notices stand between the samples.
 */
static bool read_other(struct fold *fold, struct perf *perf, const struct line *line)
{
	struct perf_header header;

	if (perf_is_source(line) && perf->open) {
		/* With a source line, an inlined frame has no file. */
		if (ends(line->text, " (inlined)") && perf->nr_without_dso)
			perf->nr_without_dso--;
		return true;
	}
	if (line->has_tab && perf->stack && (!perf->stack->depth || starts(line->text, "0x")))
		fail(fold, NOT_PERF);
	if (line->has_tab || (line->indent && perf->after_frame) || starts(line->text, "|")) {
		perf->after_frame = false;
		if (perf->layout != HEADER)
			finish(fold, perf);
		return false;
	}

	if (perf->layout == NO_SAMPLE_YET && perf_parse_bare_header(line, &header)) {
		perf->layout = BARE_HEADER;
		read_header(fold, perf, line, &header);
		return true;
	}

	if (line->unterminated || is_spoilt_sample(line) ||
	    (perf->after_frame && !find(line->text, " ") && !ends(line->text, ":")) ||
	    (perf->stack && !perf->stack->depth && !line->blanks_before))
		fail(fold, NOT_PERF);
	perf->notice_line = perf->notice_line ?: fold->line;
	return false;
}

/* perf's own comments, the fence of a block in Markdown, and side-band events with no time */
static bool is_comment(struct text text)
{
	return is(text, "```") || starts(text, "# ") ||
	       ((starts(text, "#") || find(text, "PERF_RECORD_")) && empty(perf_find_time(text)));
}

static bool is_header(struct perf *perf, const struct line *line, struct perf_header *header)
{
	/* " ilen: 3 insn: 48 8b 13" after a call chain has the form of a header with no time. */
	bool may_be_trailer = line->has_tab || (line->indent && perf->after_frame);

	if (perf->layout == EACH_LINE && is_flat_sample(line, header))
		return true;
	if (perf->layout == BARE_HEADER && !may_be_trailer &&
	    perf_parse_bare_header(line, header) && fields_of(header) == perf->fields)
		return true;

	if (perf_parse_header(line, header) && (!empty(header->time) || !may_be_trailer)) {
		perf->layout = HEADER;
		return true;
	}
	if (perf->layout != NO_SAMPLE_YET || !is_flat_sample(line, header))
		return false;
	perf->layout = EACH_LINE;
	return true;
}

static bool perf_read(struct fold *fold, void *state, const struct line *line)
{
	struct perf *perf = state;
	enum layout layout = perf->layout;
	bool has_chains = layout != NO_SAMPLE_YET && layout != EACH_LINE;
	struct perf_header header;
	struct perf_frame frame;

	if ((has_chains || line->has_tab) && is_surely_frame(line, &frame)) {
		read_frame(fold, perf, line, &frame);
	} else if (empty(line->text)) {
		perf->after_frame = false;
		if (layout != HEADER)
			finish(fold, perf);
	} else if (is_comment(line->text)) {
		return false;
	} else if (is_header(perf, line, &header)) {
		if (layout == BLANK_LINE)
			fail(fold, "the frames before have no header: is the start missing?");
		read_header(fold, perf, line, &header);
	} else if (has_chains && (line->has_tab || layout != BARE_HEADER) &&
		   may_be_frame(line, &frame)) {
		read_frame(fold, perf, line, &frame);
	} else {
		return read_other(fold, perf, line);
	}
	return true;
}

static void perf_end(struct fold *fold, void *state)
{
	struct perf *perf = state;

	if (perf->nr_without_dso && perf->last_had_dso)
		fail_at(fold, perf->line_without_dso, CUT_SHORT);
	if (perf->line_after_one_blank && !perf->has_callers)
		fail_at(fold, perf->line_after_one_blank, DOUBLE_SPACED);
	finish(fold, perf);
	stack_free(&perf->own);
}

static bool is_surely_header(const struct line *line)
{
	struct perf_header header;

	return !starts(line->text, "# ") && !empty(perf_find_time(line->text)) &&
	       perf_parse_header(line, &header) && !empty(header.pid) && !empty(header.event);
}

/* A sample with no call chain, and with fewer fields than is_surely_header() wants */
static bool has_ip(const struct line *line)
{
	struct perf_header header;
	struct perf_frame frame;

	if (empty(perf_find_address(line, line->text)) ||
	    (!perf_parse_header(line, &header) && !is_flat_sample(line, &header)))
		return false;
	/* In a dump of memory, another word follows. */
	return perf_find_ip(line, header.rest, &frame) &&
	       padded_width(line, frame.address) > ADDRESS_WIDTH &&
	       (length(frame.name) < MIN_DUMP_DIGITS || !is_hex(first_word(frame.name)));
}

/* Whether @before is the header of a sample is known only if a frame follows. */
static bool perf_begins_before(const struct line *line, const struct line *before)
{
	struct perf_header header;

	if (is_surely_header(line) || is_comment(before->text))
		return false;
	return perf_parse_header(before, &header) || has_ip(before) ||
	       (!line->blanks_before && perf_parse_bare_header(before, &header));
}

static bool perf_probe(const struct line *line, const struct line *before)
{
	struct perf_header header;
	struct perf_frame frame;

	if (is_surely_header(line))
		return true;
	if (!before)
		return false;
	/* The tab tells it from the words of a stack that a MIPS oops shows. */
	if (line->has_tab && is_surely_frame(line, &frame))
		return true;
	if (line->had_prefix)
		return false;
	if (perf_parse_frame(line->text, &frame) && !empty(frame.dso) &&
	    perf_parse_header(before, &header))
		return true;
	return has_ip(line) && has_ip(before);
}

const struct format perf_format = {
	.name		= "perf",
	.probe		= perf_probe,
	.begins_before	= perf_begins_before,
	.read		= perf_read,
	.end		= perf_end,
	.state_size	= sizeof(struct perf),
	.wants_comm	= true,
};
