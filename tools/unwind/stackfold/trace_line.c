// SPDX-License-Identifier: GPL-2.0
/* The lines of a logged trace. Each is known by its own words, whatever stands before them. */
#include "log.h"

/* "Call Trace:", and the @lead before it */
bool is_trace_header(struct text text, struct text *lead)
{
	if (!chop(&text, TRACE_HEADER) && !chop(&text, "Call trace:"))
		return false;
	*lead = trim(text);
	return true;
}

/* "task:sh              state:S stack:0     pid:1 ..." */
bool is_task(struct text text, struct text *comm)
{
	if (!eat_through(&text, "task:"))
		return false;
	comm->start = text.start;
	if (!eat_through(&text, " state:"))
		return false;
	*comm = trim(span(comm->start, text.start - strlen(" state:")));
	return length(eat_word(&text)) == 1;
}

/* "CPU: 0 UID: 0 PID: 1 Comm: sh Not tainted 6.12.0 #1" */
bool is_banner(struct text text, struct text *comm)
{
	static const char * const after[] = { " Kdump: ", " Not tainted", " Tainted: " };

	if (!eat_through(&text, "CPU: ") || !eat_through(&text, "Comm: "))
		return false;
	*comm = text;
	for (size_t i = 0; i < ARRAY_SIZE(after); i++)
		comm->end = find(*comm, after[i]) ?: comm->end;
	return true;
}

bool begins_dump(struct text text)
{
	struct text part;

	return is_trace_header(text, &part) || is_task(text, &part) || is_banner(text, &part) ||
	       find(text, "RIP: ") || is_foreign(text);
}

/*
 * The PC of 32-bit x86, or a frame of s390 in parentheses. The other frames of these
 * two look like ours. Those of other architectures are not taken for frames at all.
 */
bool is_foreign(struct text text)
{
	struct symbol symbol;

	return (find(text, "EIP: ") || find(text, "([<")) && find_symbol(text, &symbol) &&
	       symbol.has_size && (ends(symbol.lead, "EIP:") || ends(symbol.lead, "("));
}

/* KASAN, KFENCE, lockdep and others list stacks that they have saved, under such lines. */
bool is_heading(struct text text)
{
	static const char * const words[] = { " by ", " at:", "}:", "creation", "stack", "trace" };

	if (ends(text, ":"))
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			if (find(text, words[i]))
				return true;
	return false;
}

/* From printk, and from the journal */
bool is_loss(struct text text)
{
	return ends(text, " printk messages dropped **") ||
	       (ends(text, " kernel messages") && find(text, "Missed "));
}

/*
 * Does @lead end in a shell's prompt, and perhaps one word that was typed? A prompt such
 * as "login: " is known only by the second of @gap spaces after it, which is a frame's own.
 */
bool is_prompt(struct text lead, size_t gap)
{
	lead = without_quotes(lead);
	if (!same(strip_prefixes(lead), lead))
		return false;
	if (gap >= 2 && (ends(lead, ":") || ends(lead, ">")))
		return true;
	if (ends(lead, "#") || ends(lead, "$"))
		return true;
	/* KUnit's messages begin with "# test:". */
	return !ends(chop_word(&lead), ":") && length(lead) > 1 &&
	       (ends(lead, "#") || ends(lead, "$"));
}

/* Take off the end of @text what may be the start of a frame: "name", "name+0" or "name (fs/". */
bool chop_cut_frame(struct text *text)
{
	struct text rest = *text, word = chop_word(&rest);

	if (starts(word, "(") && !find(word, ")"))
		word = chop_word(&rest);
	/* Quoted-printable ends the first half of a line with "=". */
	chop(&word, "=");
	if (!chop(&word, "+0"))
		chop(&word, "+");
	if (empty(word) || ends(word, ".") ||
	    (!islower((unsigned char)*word.start) && *word.start != '_'))
		return false;
	for (const char *at = word.start; at < word.end; at++)
		if (!is_name_char(*at))
			return false;
	text->end = word.start;
	return true;
}
