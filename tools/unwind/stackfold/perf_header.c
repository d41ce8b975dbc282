// SPDX-License-Identifier: GPL-2.0
/*
 * The first line of a sample in perf script. The fields come in this order, and -F
 * may leave out any: comm, pid/tid, cpu, misc, tod, time, period, event, and the rest.
 * Where their form does not tell two apart, the width that perf pads them to does.
 */
#include "perf_line.h"

/* These count the space before the field. */
#define LATENCY_CPU_WIDTH	4
#define MIN_PID_WIDTH		6
#define PERIOD_WIDTH		11

/* These fields are padded on the right. */
#define MIN_TID_WIDTH		5
#define MISC_WIDTH		5

#define SAMPLE_MISC		"KUHGg"
#define SIDE_BAND_MISC		"MESp"

#define MAX_COMM		15
/* A name that is all hexadecimal digits, such as "dd" or "cc1", is shorter than an address. */
#define MAX_HEX_COMM		7

/* The first word of @text that is like "4.500000:", or nothing */
struct text perf_find_time(struct text text)
{
	for (struct text rest = text; eat_through(&rest, ":"); ) {
		struct text before = span(text.start, rest.start - 1);

		if ((empty(rest) || is_space(*rest.start)) && chop_digits(&before) &&
		    chop(&before, ".") && chop_digits(&before) &&
		    (empty(before) || is_space(before.end[-1])))
			return span(before.end, rest.start);
	}
	return text_of("");
}

static bool is_cpu(struct text word)
{
	return eat(&word, "[") && chop(&word, "]") && (is_number(word) || is(word, "-01"));
}

static bool is_pid(struct text word)
{
	eat(&word, "-");
	if (!eat_digits(&word))
		return false;
	if (eat(&word, "/"))
		eat(&word, "-");
	return empty(word) || is_number(word);
}

/* "K" for the kernel, "U" for user mode, and so on */
static bool is_misc(struct text word)
{
	for (const char *at = word.start; at < word.end; at++)
		if (!isalpha((unsigned char)*at) || !strchr(SAMPLE_MISC SIDE_BAND_MISC, *at))
			return false;
	return !empty(word) && length(word) <= MISC_WIDTH;
}

/* Either half of "2026-12-25 19:03:21.000100" */
static bool is_tod(struct text word)
{
	return eat_digits(&word) && (eat(&word, "-") || eat(&word, ":")) &&
	       eat_digits(&word) == 2 && (eat(&word, "-") || eat(&word, ":")) &&
	       eat_digits(&word) == 2 && (empty(word) || eat(&word, "."));
}

static struct text last_word(struct text text)
{
	return chop_word(&text);
}

/* @word ends @text. Take it off, and return the word before it. */
static struct text step_back(struct text *text, struct text word)
{
	*text = trim(span(text->start, word.start));
	return last_word(*text);
}

/* The last word of a task's name may look like misc, unless a pid, a CPU or padding is near. */
static bool is_surely_misc(const struct line *line, struct text text, struct text word)
{
	struct text before = step_back(&text, word), after = span(word.end, line->text.end);

	if (is_pid(before) || is_cpu(before))
		return true;
	return strchr(SAMPLE_MISC, *word.start) &&
	       (empty(after) || trim(after).start - word.start > MISC_WIDTH);
}

/* --latency prints the CPU without brackets. */
static bool is_latency_cpu(const struct line *line, struct text text, struct text word)
{
	return is_number(word) && length(word) < LATENCY_CPU_WIDTH - 1 &&
	       padded_width(line, word) == LATENCY_CPU_WIDTH && is_pid(step_back(&text, word));
}

/* A name may hold spaces and digits, so the fields before the time are read backwards. */
static void parse_task(const struct line *line, struct text text, struct perf_header *header)
{
	struct text word = last_word(text);

	while (is_tod(word))
		word = step_back(&text, word);
	if (is_misc(word) && is_surely_misc(line, text, word))
		word = step_back(&text, word);
	if (is_cpu(word) || is_latency_cpu(line, text, word))
		word = step_back(&text, word);
	if (is_pid(word)) {
		header->pid = word;
		text = trim(span(text.start, word.start));
	}
	header->comm = text;
}

/* "Pool 2" has no pid, as perf would have padded that. */
static void keep_number_in_comm(struct perf_header *header)
{
	if (is_number(header->pid) && !empty(header->comm) &&
	    header->pid.start == header->comm.end + 1 && length(header->pid) + 1 < MIN_PID_WIDTH) {
		header->comm.end = header->pid.end;
		header->pid = text_of("");
	}
}

static bool parse_timed(const struct line *line, struct text text, struct perf_header *header)
{
	struct text rest, number, word = perf_find_time(text);

	if (empty(word))
		return false;
	header->time = word;
	rest = trim(span(word.end, text.end));
	parse_task(line, trim(span(text.start, word.start)), header);

	header->rest = rest;
	number = eat_word(&rest);
	word = number;
	if (is_number(number)) {
		struct text after = rest;

		word = eat_word(&rest);
		/* An address may have none but decimal digits too. */
		if (ends(word, ":") ||
		    (padded_width(line, number) <= ADDRESS_WIDTH && !find(word, "+0x"))) {
			header->period = number;
			header->rest = after;
		}
	}
	if (chop(&word, ":") || starts(word, "PERF_RECORD_")) {
		header->event = word;
		header->rest = rest;
	}
	return true;
}

/* With no time before it, a period is known by its width, or by the field that it follows. */
static bool is_period(const struct line *line, struct text text, struct text number)
{
	struct text rest = text, before = step_back(&rest, number);

	if (!is_number(number) || is_latency_cpu(line, text, number))
		return false;
	return padded_width(line, number) >= PERIOD_WIDTH || is_cpu(before) ||
	       (is_pid(before) && padded_width(line, before) > length(before) + 1);
}

static void parse_task_and_period(const struct line *line, struct text text,
				  struct perf_header *header)
{
	struct text rest = text, number = chop_word(&rest);

	if (is_period(line, text, number)) {
		header->period = number;
		text = rest;
	}
	parse_task(line, text, header);
}

static bool parse_untimed(const struct line *line, struct text text, struct perf_header *header)
{
	struct text rest = text, word;

	eat_word(&rest);
	do {
		word = eat_word(&rest);
	} while (!empty(word) && !ends(word, ":"));
	if (!chop(&word, ":"))
		return false;
	header->event = word;
	header->rest = rest;
	parse_task_and_period(line, trim(span(text.start, word.start)), header);
	return !empty(header->pid) || !empty(header->period);
}

/* Empty @header, and return @line without the "VM: 12 VCPU:003" of a guest. */
static struct text begin_header(const struct line *line, struct perf_header *header)
{
	struct text rest, text = line->text, none = text_of("");

	*header = (struct perf_header){ none, none, none, none, none, span(text.end, text.end) };
	rest = text;
	if (eat(&rest, "VM:")) {
		rest = trim(rest);
		if (is_number(eat_word(&rest)))
			text = rest;
	}
	if (starts(text, "VCPU:"))
		eat_word(&text);
	return text;
}

/* A header with a time, or with a pid or period and an event, is known wherever it is. */
bool perf_parse_header(const struct line *line, struct perf_header *header)
{
	struct text text = begin_header(line, header);

	return parse_timed(line, text, header) || parse_untimed(line, text, header);
}

/* How much of the space after @word is that field's own padding */
static size_t right_padding(struct text word)
{
	const char *slash = is_pid(word) ? find(word, "/") : NULL;
	size_t used = slash ? (size_t)(word.end - slash - 1) : length(word);
	size_t width = slash ? MIN_TID_WIDTH : 0;

	if (is_misc(word) && strchr(SAMPLE_MISC, *word.start))
		width = MISC_WIDTH;
	return width > used ? width - used : 0;
}

/* Is @word, the first of @line, part of a task's name that looks like an address or an event? */
static bool is_odd_comm(const struct line *line, struct text word, struct text next)
{
	if (!isalpha((unsigned char)*word.start))
		return false;
	/* "tmux: server" */
	if (ends(word, ":"))
		return find(word, ":") == word.end - 1 && next.start == word.end + 1 &&
		       !is_hex(next);
	return length(word) <= MAX_HEX_COMM && line->indent + length(word) == ADDRESS_WIDTH;
}

/* Any other header might be any text. Return false if it is too long to be one. */
bool perf_parse_bare_header(const struct line *line, struct perf_header *header)
{
	struct text text = begin_header(line, header), rest = text;
	size_t padding = 0;

	eat_word(&rest);
	if (empty(text) || !is_odd_comm(line, first_word(text), first_word(rest)))
		rest = text;
	while (!empty(rest)) {
		struct text after = rest, word = eat_word(&after);

		if (is_hex(word) && padded_width(line, word) > ADDRESS_WIDTH + padding)
			break;
		if (chop(&word, ":")) {
			header->event = word;
			header->rest = after;
			break;
		}
		padding = right_padding(word);
		rest = after;
	}
	if (empty(header->event))
		header->rest = rest;
	parse_task_and_period(line, trim(span(text.start, rest.start)), header);
	keep_number_in_comm(header);
	return length(header->comm) <= MAX_COMM;
}
