// SPDX-License-Identifier: GPL-2.0
/*
 * The traces that one caller logs. Other messages may fall between the frames, and
 * only x86 marks the end, so a trace is counted when its caller begins another.
 */
#include <stdlib.h>

#include "log.h"

#define NO_SYMBOL	"no symbol and offset in this frame: " CUT_SHORT
#define FOREIGN		"this trace is from another architecture than x86-64, arm64 or MIPS"
#define MIXED		"a trace has lost its start, or two were printed at the same time: " \
			"CONFIG_PRINTK_CALLER would tell them apart"

void trace_finish(struct fold *fold, struct trace *trace)
{
	if (trace->name_line)
		fail_at(fold, trace->name_line, NO_SYMBOL);
	if (trace->cut_line)
		fail_at(fold, trace->cut_line, CUT_SHORT);
	if (trace->foreign_line)
		fail_at(fold, trace->foreign_line, FOREIGN ", or its prefixes are not all alike");
	if (trace->phase == TRACE_FRAMES && trace->has_markers && !trace->at_end &&
	    !trace->stack.verdict.used)
		remark(fold, "the trace before this has no </TASK>, so it may be cut short");
	if (trace->is_sure)
		stack_count(fold, &trace->stack, 1);
	stack_drop_frames(&trace->stack);
	trace->phase = TRACE_NONE;
	trace->is_sure = false;
}

/* Another dump begins. */
static void interrupt(struct fold *fold, struct trace *trace)
{
	if (trace->is_sure)
		trace->follows_unfinished = trace->phase == TRACE_FRAMES && !trace->at_end;
	trace_finish(fold, trace);
}

static void begin_task(struct fold *fold, struct trace *trace, struct text comm)
{
	interrupt(fold, trace);
	buffer_set(&trace->stack.comm, comm);
	trace->pc.used = 0;
}

/*
 * Is @lead a mere prefix, like that of the trace's header? If not, what follows is not
 * a frame but the end of another message, such as "lr : name+0x1c/0x40".
 */
static bool is_prefix(const struct trace *trace, struct text lead)
{
	struct text known = buffer_text(&trace->lead);

	return empty(strip_prefixes(lead)) ||
	       (is_prefix_like(lead, known) && is_from_syslog(lead) == is_from_syslog(known));
}

/* The spaces between the end of @lead and @start, or before @start if @lead is empty */
static size_t gap_after(const struct line *line, struct text lead, const char *start)
{
	return empty(lead) ? line->indent : (size_t)(start - lead.end);
}

/* Return true if @rip, "RIP: 0010:name+0x1c/0x40", is in the kernel. */
static bool parse_rip(struct fold *fold, struct text rip, struct symbol *symbol)
{
	if (!eat(&rip, "RIP: 0010:") && !eat(&rip, "RIP: e030:"))
		return false;
	if (find_symbol(rip, symbol))
		return true;
	if (empty(rip) || is_name_char(*rip.start))
		fail(fold, CUT_SHORT);
	return false;
}

static struct text rip_in(struct text text)
{
	return span(find(text, "RIP: ") ?: text.end, text.end);
}

static void add_pc(struct fold *fold, struct trace *trace, struct text text)
{
	struct text lead = trim(span(text.start, rip_in(text).start));
	struct symbol symbol;

	if (!parse_rip(fold, rip_in(text), &symbol))
		return;
	if (is_prefix(trace, lead) || is_prompt(lead, 2))
		stack_add_kernel(fold, &trace->stack, symbol.name, symbol.module);
	else
		remark(fold, "the last \"RIP:\" has other words before it, and is left out");
}

static void end_frames(struct trace *trace)
{
	trace->phase = TRACE_ENDED;
	trace->pc.used = 0;
}

/*
 * x86 shows an interrupted PC only among its registers, before the trace or
 * within. arm64 and MIPS repeat theirs as a frame, so "pc :" and "epc" are noise.
 */
static void read_rip(struct fold *fold, struct trace *trace, struct text text)
{
	struct text pc = buffer_text(&trace->pc), rip = rip_in(text);
	struct symbol symbol;
	bool in_kernel = parse_rip(fold, rip, &symbol);

	if (trace->phase == TRACE_FRAMES && trace->at_end && !trace->has_markers)
		end_frames(trace);

	if (trace->phase != TRACE_FRAMES || !trace->is_sure) {
		/* syzkaller has a line for each function that is inlined there. */
		if (!in_kernel || !ends(pc, "[inline]\n") || trace->pc.used > MAX_LINE)
			trace->pc.used = 0;
		if (in_kernel) {
			buffer_add(&trace->pc, text);
			buffer_add(&trace->pc, text_of("\n"));
		}
	} else if (in_kernel && !memmem(pc.start, length(pc), rip.start, length(rip))) {
		add_pc(fold, trace, text);
		trace->pc.used = 0;
	}
}

static void begin_trace(struct fold *fold, struct trace *trace, const struct line *line,
			struct text lead)
{
	struct text pc = buffer_text(&trace->pc);

	if (trace->phase != TRACE_TASK)
		interrupt(fold, trace);
	trace->phase = TRACE_FRAMES;
	trace->is_sure |= empty(strip_prefixes(lead));
	buffer_set(&trace->lead, lead);
	trace->gap = gap_after(line, lead, line->text.end - strlen(TRACE_HEADER));
	trace->is_fresh = true;
	trace->has_markers = false;
	trace->has_sizes = false;
	trace->at_end = false;
	trace->saw_root = false;
	trace->has_addresses = false;
	for (const char *end; (end = find(pc, "\n")); pc.start = end + 1)
		add_pc(fold, trace, span(pc.start, end));
}

/* "no-cfi): no CFI for ..." */
static void read_verdict(struct fold *fold, struct trace *trace, struct text text)
{
	if (trace->phase == TRACE_NONE)
		return;
	if (!find(text, ")"))
		fail(fold, CUT_SHORT);
	buffer_set(&trace->stack.verdict, span(text.start, find(text, ")") ?: text.end));
	trace->is_sure = true;
	trace->follows_unfinished = false;
	trace->cut_line = 0;
	trace->foreign_line = 0;
	trace->pc.used = 0;
	trace_finish(fold, trace);
}

static void add_frame(struct fold *fold, struct trace *trace, const struct symbol *symbol)
{
	bool is_cut = symbol->is_cut ||
		      (trace->has_sizes && symbol->has_offset && !symbol->has_size);

	trace->at_end = is_kernel_root(symbol->name);
	if (trace->at_end && trace->saw_root && trace->follows_unfinished &&
	    !is(symbol->name, "ret_from_fork_asm"))
		fail(fold, MIXED);
	trace->saw_root |= trace->at_end;
	trace->has_addresses |= !empty(symbol->address);
	trace->has_sizes |= symbol->has_size;
	/* Only the offset is cut. That does no harm, unless the rest of the trace is gone too. */
	trace->cut_line = is_cut && !trace->at_end ? fold->line : 0;
	trace->pc.used = 0;
	stack_add_kernel(fold, &trace->stack, symbol->name, symbol->module);
}

/* decode_stacktrace.sh disassembles "Code:" to lines that end in "# 0x2bd95b". */
static bool is_after_prompt(const struct symbol *symbol)
{
	return (!is_address(symbol->name) || find(symbol->lead, "@")) &&
	       is_prompt(symbol->lead, symbol->start - symbol->lead.end);
}

/* For a function that is not taken for a frame */
static void doubt_message(struct fold *fold, struct trace *trace, const struct symbol *symbol)
{
	if (!trace->is_sure || trace->at_end || !symbol->has_size || find(symbol->lead, "RIP: "))
		return;
	if (trace->is_fresh)
		trace->foreign_line = fold->line;
	if (!trace->lead.used && !ends(symbol->lead, ":"))
		remark(fold, "this is left out as another message, but may end in a frame");
}

/* Return true if @line is a frame of the trace, and then say whether it @has_margin. */
bool trace_read_frame(struct fold *fold, struct trace *trace, const struct line *line,
		      bool *has_margin)
{
	struct symbol symbol;

	if (trace->name_line && !line->is_joined)
		fail_at(fold, trace->name_line, NO_SYMBOL);
	if (trace->phase != TRACE_FRAMES || !find_symbol(line->text, &symbol) ||
	    is(symbol.address, PROC_MARK) || find(symbol.lead, PROC_USER_MARK))
		return false;
	if (!is_prefix(trace, symbol.lead) && !is_after_prompt(&symbol)) {
		doubt_message(fold, trace, &symbol);
		return false;
	}
	/* On MIPS, only the frames of a saved stack have no address. */
	if (trace->has_addresses && empty(symbol.address)) {
		end_frames(trace);
		return false;
	}

	*has_margin = line->indent || symbol.start > without_quotes(line->text).start;
	trace->is_sure = true;
	trace->is_fresh = false;
	trace->foreign_line = 0;
	trace->name_line = 0;
	if (!symbol.is_guess)
		add_frame(fold, trace, &symbol);
	return true;
}

/*
 * A lone name is the start of a frame if it is indented as frames are, or has part of a
 * source line after it, or ends the file.
 */
static bool is_cut_frame(const struct trace *trace, const struct line *line)
{
	struct text before = line->text;

	return chop_cut_frame(&before) && is_prefix(trace, trim(before)) &&
	       (line->unterminated || find(span(before.end, line->text.end), " (") ||
		gap_after(line, trim(before), before.end) == trace->gap + 1);
}

static void read_between_frames(struct fold *fold, struct trace *trace, const struct line *line)
{
	struct text text = strip_prefixes(line->text);

	if (ends(text, "</TASK>")) {
		trace->cut_line = 0;
		end_frames(trace);
	} else if (find(text, "---[ end ") || ends(text, "handlers:")) {
		/* The latter lists an IRQ's. If a frame comes next, this was another CPU's line. */
		trace->cut_line = 0;
		trace->at_end = true;
		trace->has_markers = false;
	} else if (ends(text, "<TASK>")) {
		trace->has_markers = true;
		trace->is_sure = true;
	} else if (trace->at_end) {
		if (!empty(text) && !trace->has_markers)
			end_frames(trace);
	} else if (trace->is_sure && !trace->foreign_line &&
		   (starts(text, "[<") || is_cut_frame(trace, line))) {
		trace->name_line = fold->line;
	} else if (trace->is_sure && is_loss(text)) {
		fail(fold, "the log has lost lines in the midst of a trace");
	} else if (!trace->has_markers && is_heading(line->text) &&
		   is_from_syslog(line->text) == is_from_syslog(buffer_text(&trace->lead))) {
		if (trace->is_sure)
			remark(fold, "this heading is taken to end a trace that has no root frame");
		end_frames(trace);
	}
	trace->is_fresh &= empty(text) || ends(text, ">");
}

/* The rest of a trace that another has interrupted, or that has no "Call Trace:" */
static bool is_stray(const struct trace *trace, struct text text)
{
	struct symbol symbol;

	if (ends(text, "<TASK>"))
		return true;
	if (!trace->follows_unfinished)
		return false;
	return ends(text, "</TASK>") ||
	       (trace->phase == TRACE_NONE && find_symbol(text, &symbol) &&
		is_kernel_root(symbol.name) && is_prefix(trace, symbol.lead));
}

/* For any line that is not a frame. Return true if it is part of a dump. */
bool trace_read_other(struct fold *fold, struct trace *trace, const struct line *line)
{
	struct text part, text = line->text;

	if (is_trace_header(text, &part)) {
		begin_trace(fold, trace, line, part);
	} else if (is_task(text, &part)) {
		begin_task(fold, trace, part);
		trace->phase = TRACE_TASK;
		trace->is_sure = true;
	} else if (is_banner(text, &part)) {
		begin_task(fold, trace, part);
	} else if (find(text, "RIP: ")) {
		read_rip(fold, trace, text);
	} else if (eat_through(&text, "unwind: unreliable (")) {
		read_verdict(fold, trace, text);
	} else {
		if (is_foreign(text, trace->phase == TRACE_TASK))
			fail(fold, FOREIGN);
		else if (trace->phase == TRACE_FRAMES)
			read_between_frames(fold, trace, line);
		else if (ends(text, ":"))
			trace->follows_unfinished = false;
		else if (is_stray(trace, text))
			fail(fold, MIXED);
		return ends(text, "TASK>");
	}
	return true;
}

void trace_free(struct trace *trace)
{
	stack_free(&trace->stack);
	free(trace->lead.bytes);
	free(trace->pc.bytes);
}
