// SPDX-License-Identifier: GPL-2.0
/* Undo what mailers and syslog do to a message: wrap it, or print it once for several. */
#include <stdlib.h>

#include "log.h"

/* Mailers wrap at 72 columns or so. None wraps a line that is shorter than this. */
#define MIN_WRAP	60
/* printk cuts a message at this length, so no more halves belong to one. */
#define MAX_MESSAGE	1024

/* Would the first word of @text not have fitted on the line before? */
static bool may_be_second_half(const struct mender *mender, struct text text)
{
	return !empty(text) && mender->last.used <= MAX_MESSAGE &&
	       mender->last_indent + mender->last.used + length(first_word(text)) >= MIN_WRAP;
}

/* Is the break within words that a reader looks for, or between a name and its source line? */
static bool parts_known_words(struct text first, struct text second)
{
	static const char * const second_halves[] = {
		"Trace:", "trace:", "0010:", "e030:", "state:", "unreliable (", "[inline]",
	};

	return starts_any(second, second_halves, ARRAY_SIZE(second_halves)) ||
	       is_source_place(second) || ends(first, "Comm:") ||
	       (ends(first, " unreliable") && starts(second, "(")) ||
	       (find(second, "Comm: ") && !find(second, "CPU: ")) ||
	       (ends(first, " times:") && starts(second, "[ ")) ||
	       (find(second, "times: [") && !find(second, "message"));
}

/* "?", or the address of a MIPS frame, with nothing after it */
static bool lacks_function(struct text text)
{
	text = strip_prefixes(text);
	return is(text, "?") || (starts(text, "[<") && (ends(text, ">]") || ends(text, "?")));
}

/* Most second halves are noise, and need no mending. These would be misread. */
static bool is_second_half(struct fold *fold, const struct mender *mender, const struct line *line)
{
	struct text text = trim(without_quotes(line->text)), rest = text;
	struct text last = buffer_text(&mender->last);
	bool is_indented = line->indent || !same(text, without_quotes(line->text));
	struct symbol symbol;

	if (!mender->last_was_noise || !may_be_second_half(mender, text))
		return false;
	if (parts_known_words(last, text))
		return true;

	/* Two words are enough to tell a function. */
	eat_word(&rest);
	text.end = eat_word(&rest).end;
	if (!find_symbol(text, &symbol) || symbol.start != text.start || !empty(symbol.address))
		return false;
	if (lacks_function(last))
		return true;
	/* Only the lack of a margin tells this line from a frame. */
	if (is_indented || !mender->has_margin)
		return false;
	/* The name itself may be what was broken. */
	if (chop_cut_frame(&last) && empty(strip_prefixes(last)))
		fail_at(fold, fold->line - 1 - line->blanks_before, CUT_SHORT);
	return true;
}

/* The frame on the line before has been read, and @line may hold what it lacked. */
static bool is_end_of_frame(struct fold *fold, const struct mender *mender, const struct line *line)
{
	struct text last = buffer_text(&mender->last), text = without_quotes(line->text);

	if (mender->last_was_noise || line->indent || !may_be_second_half(mender, text))
		return false;
	if (fold->modules && find(last, "+0x") && eat(&text, "[") && !empty(text) &&
	    islower((unsigned char)*text.start) && same(first_word(text), text))
		fail(fold, "the module of a frame is wrapped onto this line");
	/* A terminal wraps anywhere, and "0x40" after "name+0x1c/" is no frame. */
	return ends(last, "/") || ends(last, "/=");
}

/*
 * rsyslog has "message repeated 2 times: [ text]", and others "last message repeated
 * 2 times" or the like. Either stands for two more copies of a message. Put that in
 * @mender->last, and return the number. Return 0 for any other line.
 */
static unsigned long long read_repeats(struct fold *fold, struct mender *mender, struct text text)
{
	struct text times, rest = text;

	if (!eat_through(&rest, "repeated ") || !find(text, "message "))
		return 0;
	times = eat_number(&rest);
	if (empty(times) || !eat(&rest, " time") || is(rest, "s:") || is(rest, "s: ["))
		return 0;

	if (eat(&rest, "s: [")) {
		chop(&rest, "]");
		buffer_set(&mender->last, span(text.start, find(text, "message ")));
		buffer_add(&mender->last, rest);
	}
	return parse_number(fold, times, 10);
}

/*
 * Make @line, which is not blank, what the kernel printed. Return how many times it did
 * so, or 0 if @line is only the end of a frame that has been read.
 */
unsigned long long mend_line(struct fold *fold, struct mender *mender, struct line *line)
{
	unsigned long long times;

	if (is_end_of_frame(fold, mender, line))
		return 0;
	line->is_joined = is_second_half(fold, mender, line);
	if (line->is_joined) {
		buffer_set(&mender->joined, buffer_text(&mender->last));
		buffer_add(&mender->joined, text_of(" "));
		buffer_add(&mender->joined, trim(without_quotes(line->text)));
		line->text = trim(buffer_text(&mender->joined));
		line->indent = mender->last_indent;
	}

	times = read_repeats(fold, mender, line->text);
	if (times) {
		line->text = trim(buffer_text(&mender->last));
		return times;
	}
	buffer_set(&mender->last, line->text);
	mender->last_indent = line->indent;
	return 1;
}

void mender_free(struct mender *mender)
{
	free(mender->last.bytes);
	free(mender->joined.bytes);
}
