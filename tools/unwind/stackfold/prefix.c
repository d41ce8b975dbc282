// SPDX-License-Identifier: GPL-2.0
/*
 * What stands before a line in a log. The stamps of printk, dmesg, syslog and mail
 * are known here. Any other prefix is learned from a line that is known to have it.
 */
#include "stackfold.h"

/* Two prefixes are alike if so many words and marks at their ends are. */
#define NR_LAST_TOKENS	3

/* "Dec 25 19:03:21 host kernel: ", with any date */
static bool eat_syslog(struct text *line)
{
	const char *tag = find(*line, "kernel:");

	if (!tag || (tag > line->start && !is_space(tag[-1])))
		return false;
	line->start = tag + strlen("kernel:");
	return true;
}

bool is_from_syslog(struct text line)
{
	return eat_syslog(&line);
}

/* "T12" or "C0" */
static struct text eat_caller(struct text *text)
{
	const char *start = text->start;

	if ((eat(text, "T") || eat(text, "C")) && eat_digits(text))
		return span(start, text->start);
	return text_of("");
}

/* Who printed @line, by CONFIG_PRINTK_CALLER: "[  T12]" or "caller=T12". May be empty. */
struct text caller_in(struct text line)
{
	struct text rest = line;

	while (eat_through(&rest, "[")) {
		struct text caller;

		rest = trim(rest);
		caller = eat_caller(&rest);
		if (!empty(caller) && starts(rest, "]"))
			return caller;
	}
	return find(line, ";") && eat_through(&line, ",caller=") ? eat_caller(&line) : text_of("");
}

/* "[   1.500000]", "[Fri Dec 25 19:03:21 2026]" or "[  T12]", but not "[<80100000>]" */
static bool eat_brackets(struct text *line)
{
	struct text rest = *line, stamp;

	if (!starts(rest, "[") || !eat_through(&rest, "]"))
		return false;
	stamp = span(line->start, rest.start);
	if (!find(stamp, ".") && !find(stamp, ":") && empty(caller_in(stamp)))
		return false;
	*line = rest;
	return true;
}

/* "<6>" */
static bool eat_level(struct text *line)
{
	struct text rest = *line;

	if (!eat(&rest, "<") || !eat_digits(&rest) || !eat(&rest, ">"))
		return false;
	*line = rest;
	return true;
}

/* "kern  :info  : ", from dmesg -x */
static bool eat_level_name(struct text *line)
{
	struct text rest = *line;

	if (!eat(&rest, "kern  :") || !eat_through(&rest, ":"))
		return false;
	*line = rest;
	return true;
}

/* "6,339,5140900,-;" from /dev/kmsg. netconsole may put the release and a comma first. */
static bool eat_record(struct text *line)
{
	struct text rest = *line, fields;

	if (!eat_digits(&rest))
		return false;
	fields = eat_word(&rest);
	fields.end = find(fields, ";");
	if (!fields.end || !eat_through(&fields, ","))
		return false;
	for (int i = 0; i < 2; i++)
		if (!eat_digits(&fields) || !eat(&fields, ","))
			return false;
	line->start = fields.end + 1;
	return true;
}

/* "2026-12-25", "19:03:21.5", or both as in ISO 8601 */
static bool eat_date(struct text *line)
{
	struct text rest = *line;
	size_t digits = eat_digits(&rest);

	if (!(digits == 4 && eat(&rest, "-")) && !(digits == 2 && eat(&rest, ":")))
		return false;
	if (eat_digits(&rest) != 2 || !(eat(&rest, "-") || eat(&rest, ":")))
		return false;
	rest = *line;
	line->start = eat_word(&rest).end;
	return true;
}

struct text strip_prefixes(struct text line)
{
	eat_syslog(&line);
	do {
		line = trim(line);
	} while (eat(&line, ">") || eat_brackets(&line) || eat_level(&line) ||
		 eat_level_name(&line) || eat_record(&line) || eat_date(&line));
	return line;
}

/* For the formats whose layout matters. One space after a stamp belongs to the stamp. */
struct line without_prefixes(struct line line)
{
	struct text text = strip_prefixes(line.text);
	struct text prefix = trim(span(line.text.start, text.start));
	struct text indent = span(prefix.end, text.start);

	if (empty(prefix))
		return line;
	if (!ends(prefix, ";"))
		eat(&indent, " ");
	line.text = text;
	line.indent = length(indent);
	line.has_tab = starts(indent, "\t");
	line.had_prefix = true;
	return line;
}

/* A token is a mark of punctuation, or 'a' for any run of letters and digits. */
static char token_of(char c)
{
	/* grep puts ":" before a line that matches, and "-" before those near it. */
	return isalnum((unsigned char)c) ? 'a' : c == '-' ? ':' : c;
}

static char eat_token(struct text *text)
{
	char token = token_of(*text->start++);

	while (token == 'a' && !empty(*text) && token_of(*text->start) == 'a')
		text->start++;
	*text = trim(*text);
	return token;
}

static char chop_token(struct text *text)
{
	char token = token_of(*--text->end);

	while (token == 'a' && !empty(*text) && token_of(text->end[-1]) == 'a')
		text->end--;
	*text = trim(*text);
	return token;
}

/*
 * Is @lead a mere prefix, as @known is, or does it hold the words of a message too?
 * Times and numbers differ from line to line, and a prompt may stand before either.
 */
bool is_prefix_like(struct text lead, struct text known)
{
	struct text a = lead, b = known;
	bool alike = true;

	while (alike && !empty(a) && !empty(b))
		alike = eat_token(&a) == eat_token(&b);
	if (alike && empty(b))
		return empty(a);

	for (int i = 0; i < NR_LAST_TOKENS && !empty(lead) && !empty(known); i++)
		if (chop_token(&lead) != chop_token(&known))
			return false;
	return true;
}
