// SPDX-License-Identifier: GPL-2.0
/* Undo what mailers and syslog do to a message: wrap it, or print it once for several. */
#include <stdlib.h>

#include "log.h"

#define REPEATED	"message repeated "

/* Mailers wrap at 72 columns or so. The length of a first half is between these. */
#define MIN_WRAP	60
#define MAX_WRAP	200

/* The kernel never ends a line with one of these. */
static bool is_unfinished(struct text text)
{
	static const char * const words[] = {
		"?", "Call", "RIP:", "Comm:", "unwind:", "unreliable", "times:",
	};
	struct text last = chop_word(&text);

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (*last.start == *words[i] && is(last, words[i]))
			return true;
	return starts(last, "[<") && ends(last, ">]");
}

/* Has @line no margin, and would its first word not have fitted on the line before? */
static bool may_be_second_half(const struct mender *mender, const struct line *line)
{
	struct text text = without_quotes(line->text);

	return !line->indent && !empty(text) && !is_space(*text.start) &&
	       mender->last_indent + mender->last.used + length(first_word(text)) >= MIN_WRAP;
}

/* Most second halves are noise, and need no mending. These would be misread. */
static bool is_second_half(struct fold *fold, const struct mender *mender, const struct line *line)
{
	struct text text = without_quotes(line->text), rest = text;
	struct text last = buffer_text(&mender->last);
	struct symbol symbol;

	if (!mender->last_was_noise || !may_be_second_half(mender, line))
		return false;
	if (is_source_place(text) || starts(text, "[inline]") || starts(text, "state:") ||
	    (find(text, "Comm: ") && !find(text, "CPU: ")))
		return true;

	/* The first two words are enough to tell a function. */
	eat_word(&rest);
	text.end = eat_word(&rest).end;
	if (!mender->has_margin || !find_symbol(text, &symbol) || symbol.name.start != text.start)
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

	if (mender->last_was_noise || !may_be_second_half(mender, line))
		return false;
	if (fold->modules && find(last, "+0x") && eat(&text, "[") && !empty(text) &&
	    islower((unsigned char)*text.start) && same(first_word(text), text))
		fail(fold, "the module of a frame is wrapped onto this line");
	/* A terminal wraps anywhere, and "0x40" after "name+0x1c/" is no frame. */
	return ends(last, "/") || ends(last, "/=");
}

/*
 * rsyslog has "message repeated 2 times: [ text]", and the older syslogd has
 * "last message repeated 2 times". Either stands for so many more of a message.
 * Put that in @mender->last, and return the number. Return 0 for any other line.
 */
static unsigned long long read_repeats(struct fold *fold, struct mender *mender, struct text text)
{
	struct text times, rest = text;

	/* To spare most lines the search: a notice ends in "]", "times", "time" or "---". */
	if (!strchr("]se-", text.end[-1]) || !eat_through(&rest, REPEATED))
		return 0;
	text.end = rest.start - strlen(REPEATED);
	times = eat_number(&rest);

	if (eat(&rest, " times: [")) {
		chop(&rest, "]");
		buffer_set(&mender->last, text);
		buffer_add(&mender->last, rest);
	} else if (!ends(text, "last ")) {
		return 0;
	}
	return parse_number(fold, times, 10);
}

/*
 * Make @line, which is not blank, what the kernel printed. Return how many times
 * it did so, or 0 if this is only the first half of a line.
 */
unsigned long long mend_line(struct fold *fold, struct mender *mender, struct line *line)
{
	unsigned long long times;

	if (is_end_of_frame(fold, mender, line))
		return 0;
	line->is_joined = mender->is_unfinished || is_second_half(fold, mender, line);
	if (line->is_joined) {
		buffer_set(&mender->joined, buffer_text(&mender->last));
		buffer_add(&mender->joined, text_of(" "));
		buffer_add(&mender->joined, without_quotes(line->text));
		line->text = trim(buffer_text(&mender->joined));
		line->indent = mender->last_indent;
	}
	mender->is_unfinished = length(line->text) < MAX_WRAP && is_unfinished(line->text);

	times = mender->is_unfinished ? 0 : read_repeats(fold, mender, line->text);
	if (times) {
		line->text = trim(buffer_text(&mender->last));
		return times;
	}
	buffer_set(&mender->last, line->text);
	mender->last_indent = line->indent;
	return !mender->is_unfinished;
}

void mender_end(struct fold *fold, struct mender *mender)
{
	if (mender->is_unfinished && ends(buffer_text(&mender->last), ">]"))
		fail(fold, "no symbol after the address of a frame: " CUT_SHORT);
	free(mender->last.bytes);
	free(mender->joined.bytes);
}
