// SPDX-License-Identifier: GPL-2.0
/* Find the format of a file, and run its reader. */
#include <stdlib.h>

#include "stackfold.h"

/* A probe may know a format only by the end of its first stack. This is room for that stack. */
#define MAX_HELD	(512 * 1024)

/* After so many lines, only a frame is worth a hint. */
#define HEAD_LINES	100

static const struct format * const formats[] = {
	&ftrace_format, &hist_format, &bcc_format, &bpftrace_format, &log_format, &perf_format,
	&dtrace_format,
};

/* A line that came before the format was known. Its text is a copy. */
struct held {
	struct held *next;
	struct line line;
	unsigned long long number;
	char bytes[];
};

struct reader {
	struct held *first, *last;
	size_t held_size;
	struct line before;	/* the last held line that is not blank */
	bool strips;		/* the file has log prefixes, and the format cannot read them */
	void *state;

	/* The best guess at what the file is, if it turns out to have no stack */
	const char *hint;
	unsigned long long hint_line;
	unsigned long long nr_lines, nr_alike;	/* that begin with the word that the last did */
};

const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(formats[i]->name, name))
			return formats[i];
	return NULL;
}

static const struct format *probe(const struct fold *fold, const struct line *line,
				  const struct line *before)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const struct format *format = formats[i];

		if (format != fold->format && format == (fold->forced_format ?: format) &&
		    !(line->had_prefix && format->reads_prefixes) && format->probe(line, before))
			return format;
	}
	return NULL;
}

static const char *hint_from(struct text text)
{
	struct text rest = text;
	struct symbol symbol;

	if (starts(text, "{\"") || starts(text, "[{\""))
		return "this is JSON: give the tool's plain text";
	if (starts(text, "# Overhead") || starts(text, "# Children"))
		return "this is from perf report: give the output of perf script";
	if (starts(text, "# event histogram"))
		return "no histogram has a stack among its keys";
	if (find_symbol(text, &symbol) && symbol.has_size)
		return "is the start missing before this frame, or is it of another architecture?";
	if (is_number(chop_word(&rest)) && find(rest, ";") && !find(rest, " "))
		return "these stacks are folded already";
	return NULL;
}

static void look_for_hint(struct fold *fold, struct reader *reader, struct text text)
{
	if (reader->hint || fold->found_stack || (fold->line > HEAD_LINES && !find(text, "+0x")))
		return;
	reader->hint = hint_from(text);
	reader->hint_line = fold->line;
}

static void drop_held(struct reader *reader)
{
	struct held *held = reader->first;

	reader->first = held->next;
	reader->held_size -= sizeof(*held) + length(held->line.text);
	if (reader->before.text.start == held->bytes)
		reader->before.text = text_of("");
	free(held);
}

static void hold(struct fold *fold, struct reader *reader, const struct line *line)
{
	size_t size = length(line->text);
	struct held *held = allocated(malloc(sizeof(*held) + size));

	*held = (struct held){ .line = *line, .number = fold->line };
	held->line.text = span(held->bytes, mempcpy(held->bytes, line->text.start, size));
	if (size) {
		reader->nr_lines++;
		reader->nr_alike += same(first_word(line->text), first_word(reader->before.text));
		reader->before = held->line;
	}

	if (reader->first)
		reader->last->next = held;
	else
		reader->first = held;
	reader->last = held;
	reader->held_size += sizeof(*held) + size;
	while (reader->held_size > MAX_HELD)
		drop_held(reader);
}

static bool detect(struct fold *fold, struct reader *reader, const struct line *line)
{
	struct line stripped = without_prefixes(*line);

	if (stripped.had_prefix) {
		struct line before = without_prefixes(reader->before);

		fold->format = probe(fold, &stripped, &before);
		reader->strips = fold->format;
	}
	fold->format = fold->format ?: probe(fold, line, &reader->before);
	return fold->format;
}

static struct line as_read(const struct reader *reader, const struct line *line)
{
	return reader->strips ? without_prefixes(*line) : *line;
}

static void read_line(struct fold *fold, struct reader *reader, const struct line *raw)
{
	const struct line *line = raw;
	const struct format *other;
	struct line stripped;

	/* Not as_read(), which would copy every line of every file. */
	if (reader->strips) {
		stripped = without_prefixes(*raw);
		line = &stripped;
	}
	if (fold->format->read(fold, reader->state, line)) {
		if (line->unterminated && !empty(line->text) && !strchr(")]>", line->text.end[-1]))
			remark(fold, "the last line has no newline, so it may be cut short");
		return;
	}
	if (empty(line->text))
		return;
	look_for_hint(fold, reader, line->text);

	/* If two files were joined, the second must not pass for noise. */
	other = probe(fold, raw, NULL);
	if (other)
		fail(fold, "%s input within %s input: split the file, or choose with --format",
		     other->name, fold->format->name);
}

/* Give the reader those of the held lines that it wants. @line is the one that its probe knew. */
static void read_back(struct fold *fold, struct reader *reader, const struct line *line)
{
	const struct format *format = fold->format;
	struct line known = as_read(reader, line), before = as_read(reader, &reader->before);
	bool wanted = format->reads_back;
	unsigned long long number = fold->line;

	for (struct held *held = reader->first; held; held = held->next) {
		struct line earlier = as_read(reader, &held->line);

		if (held->bytes == reader->before.text.start && format->begins_before)
			wanted = format->begins_before(&known, &before);
		fold->line = held->number;
		if (wanted)
			format->read(fold, reader->state, &earlier);
	}
	fold->line = number;
}

static void run_reader(struct fold *fold, struct reader *reader, struct input *input,
		       struct line *line)
{
	reader->state = allocated(calloc(1, fold->format->state_size));
	read_back(fold, reader, line);
	do {
		read_line(fold, reader, line);
	} while (input_line(fold, input, line));
	fold->format->end(fold, reader->state);
	free(reader->state);
	if (fold->off_cpu)
		off_cpu_end(fold);
}

static bool has_unknown_prefix(const struct reader *reader)
{
	struct text last = reader->before.text;

	return reader->nr_lines > 2 && reader->nr_alike == reader->nr_lines - 1 &&
	       !starts(last, "{") && same(strip_prefixes(last), last);
}

static void refuse_empty(struct fold *fold, const struct reader *reader)
{
	if (fold->forced_format)
		fail(fold, "no stacks in the %s format", fold->forced_format->name);
	else if (!fold->format && has_unknown_prefix(reader))
		fail(fold, "no stacks: is the first word of every line a prefix? Take it off");
	else if (reader->hint)
		fail_at(fold, reader->hint_line, "no stacks: %s", reader->hint);
	else
		fail(fold, "no stacks: expected %s",
		     "perf script, ftrace, bpftrace, bcc, DTrace, a kernel log or /proc/PID/stack");
}

/* On failure, @fold has the cause and the line. */
bool fold_file(struct fold *fold, FILE *file)
{
	struct reader reader = { .before.text = text_of("") };
	struct input *input = input_open(fold, file);
	struct line line;

	fold->format = NULL;
	fold->found_stack = false;
	fold->nr_notes = 0;
	memset(fold->notes, 0, sizeof(fold->notes));

	while (input_line(fold, input, &line)) {
		if (!empty(line.text) && detect(fold, &reader, &line)) {
			run_reader(fold, &reader, input, &line);
			break;
		}
		look_for_hint(fold, &reader, line.text);
		hold(fold, &reader, &line);
	}
	if (!fold->found_stack)
		refuse_empty(fold, &reader);

	while (reader.first)
		drop_held(&reader);
	free(input);
	return !fold->error.line;
}

void fold_free(struct fold *fold)
{
	counts_free(&fold->counts);
	free(fold->key.bytes);
	for (int i = 0; i < NR_EVENT_KINDS; i++)
		free(fold->events[i].counted);
}
