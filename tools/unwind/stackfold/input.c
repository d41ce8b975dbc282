// SPDX-License-Identifier: GPL-2.0
/* A file as lines, in constant memory. */
#include <errno.h>
#include <stdlib.h>

#include "stackfold.h"

#define UTF8_BOM	"\xef\xbb\xbf"
#define UTF8_NBSP	"\xc2\xa0"

struct input {
	FILE *file;
	char *next, *end;
	size_t nr_blanks;
	char bytes[4 * MAX_LINE];
};

/* The result is for free(). */
struct input *input_open(struct fold *fold, FILE *file)
{
	struct input *input = allocated(malloc(sizeof(*input)));

	input->file = file;
	input->next = input->bytes;
	input->end = input->bytes;
	input->nr_blanks = 0;
	fold->line = 0;
	return input;
}

static const char *why_not_text(struct text head)
{
	if (starts(head, "\xff\xfe") || starts(head, "\xfe\xff"))
		return "this is UTF-16: convert it with iconv -f UTF-16 -t UTF-8";
	if (length(head) >= 4 && !head.start[0] != !head.start[1] &&
	    !head.start[0] == !head.start[2] && !head.start[1] == !head.start[3])
		return "this is UTF-16: convert it with iconv -f UTF-16LE (or BE) -t UTF-8";
	if (starts(head, "PERFILE2") || starts(head, "2ELIFREP"))
		return "this is a perf.data file: give the output of perf script";
	if (starts(head, "\027\010Dtracing"))
		return "this is a trace.dat file: give the output of trace-cmd report";
	if (find(trim(head), "\r") && !find(head, "\n"))
		return "the lines end in CR alone: convert them with tr '\\r' '\\n'";
	return NULL;
}

/* At any line, as "cat kern.log*" joins plain and compressed files. */
static void refuse_compressed(struct fold *fold, struct text raw)
{
	static const struct {
		const char *magic, *program;
	} kinds[] = {
		{ "\x1f\x8b", "zcat" }, { "\x1f\x9d", "zcat" }, { "\3757zXZ", "xzcat" },
		{ "(\xb5/\xfd", "zstdcat" }, { "\4\"M\30", "lz4cat" }, { "\2!L\30", "lz4cat" },
		{ "\x89LZO", "lzop -dc" }, { "LZIP\1", "lzip -dc" }, { "PK\3\4", "unzip -p" },
		{ "7z\xbc\xaf", "7z e -so" },
	};
	const char *program = NULL;

	/* Most lines begin with one of these, and no magic number does. */
	if (empty(raw) || *raw.start == '\t' || *raw.start == ' ' || *raw.start == '[')
		return;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (*raw.start == *kinds[i].magic && starts(raw, kinds[i].magic))
			program = kinds[i].program;
	if (eat(&raw, "BZh") && eat_digits(&raw) && starts(raw, "AY&SY"))
		program = "bzcat";
	if (program)
		fail(fold, "this is compressed: give the output of %s", program);
}

static void refill(struct fold *fold, struct input *input)
{
	size_t kept = input->end - input->next;
	const char *why;

	memmove(input->bytes, input->next, kept);
	input->next = input->bytes;
	input->end = input->bytes + kept;
	input->end += fread(input->end, 1, sizeof(input->bytes) - kept, input->file);
	if (ferror(input->file))
		fail(fold, "%s", strerror(errno));

	if (fold->line > 1)
		return;
	refuse_compressed(fold, span(input->next, input->end));
	why = why_not_text(span(input->next, input->end));
	if (why)
		fail(fold, "%s", why);
}

/* Remove the colours of a terminal, "ESC [ 0 ; 1 m". Return the new end. */
static char *remove_escapes(char *start, char *end)
{
	char *to = memchr(start, '\033', end - start);

	if (!to)
		return end;
	for (char *from = to; from < end; from++) {
		if (!starts(span(from, end), "\033[")) {
			*to++ = *from;
			continue;
		}
		for (from++; from + 1 < end && !isalpha((unsigned char)*from); from++)
			;
	}
	return to;
}

/* Browsers and mail programs put them for spaces. Return the new end. */
static char *replace_nbsp(char *start, char *end)
{
	char *to = memchr(start, UTF8_NBSP[0], end - start);

	if (!to)
		return end;
	for (struct text rest = span(to, end); !empty(rest); )
		*to++ = eat(&rest, UTF8_NBSP) ? ' ' : *rest.start++;
	return to;
}

static void tidy(struct line *line, char *start, char *end)
{
	struct text raw = span(start, replace_nbsp(start, remove_escapes(start, end)));

	eat(&raw, UTF8_BOM);
	chop(&raw, "^M");
	while (!empty(raw) && (!*raw.start || *raw.start == '\r'))
		raw.start++;
	*line = (struct line){ .text = trim(raw), .has_tab = starts(raw, "\t") };
	line->indent = line->text.start - raw.start;
}

/* Return false at the end of the file, and once anything has failed. */
bool input_line(struct fold *fold, struct input *input, struct line *line)
{
	char *end = memchr(input->next, '\n', input->end - input->next);

	if (fold->error.line)
		return false;

	fold->line++;
	if (!end && !feof(input->file)) {
		refill(fold, input);
		end = memchr(input->next, '\n', input->end - input->next);
	}
	if (input->next == input->end) {
		fold->line -= fold->line > 1;
		return false;
	}

	end = end ?: input->end;
	refuse_compressed(fold, span(input->next, end));
	if (end - input->next > MAX_LINE)
		fail(fold, "the line is longer than %d bytes", MAX_LINE);
	tidy(line, input->next, end);
	line->blanks_before = input->nr_blanks;
	input->nr_blanks = empty(line->text) ? input->nr_blanks + 1 : 0;
	line->unterminated = end == input->end;
	input->next = end + !line->unterminated;
	return !fold->error.line;
}
