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
	struct text whole = text;

	if (!eat_through(&text, "task:") ||
	    (!find(text, " stack:") && !starts(strip_prefixes(whole), "task:")))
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

	if (!eat_through(&text, "CPU: ") || !eat_through(&text, "PID: ") ||
	    !eat_through(&text, "Comm: "))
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
	       find(text, "RIP: ") || is_foreign(text, false);
}

/*
 * Is @text from a trace of 32-bit x86, s390, PowerPC or 32-bit Arm? The last may have no
 * header, and its "caller from name+0x1c/0x40" is told from a message only @after_task.
 */
bool is_foreign(struct text text, bool after_task)
{
	struct symbol symbol;

	if (ends(text, " (unreliable)") || find(text, ") from [<"))
		return find(text, "0x");
	if (!after_task && !find(text, "EIP: ") && !find(text, "([<"))
		return false;
	return find_symbol(text, &symbol) && symbol.has_size &&
	       (ends(symbol.lead, "EIP:") || ends(symbol.lead, "(") || ends(symbol.lead, " from"));
}

/* KASAN, KFENCE, lockdep and others list stacks that they have saved, under such lines. */
bool is_heading(struct text text)
{
	static const char * const words[] = {
		" by task ", " by interrupt", " by (", " at:", "}:", "Allocated:", "Freed:",
		"creation", "kfence-#", "stack:", "trace:", "backtrace (",
	};

	if (ends(text, ":"))
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			if (find(text, words[i]))
				return true;
	return false;
}

/* From printk, and from the journal */
bool is_loss(struct text text)
{
	return ends(text, " printk messages dropped **") || ends(text, " some messages lost.") ||
	       (ends(text, " kernel messages") && find(text, "Missed "));
}

/*
 * Does @lead end in a shell's prompt, and perhaps one word that was typed? A message may
 * end as "login: " does, so that needs a @gap of two spaces: its own, and the frame's.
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

	/* What is left of "[inline]", and of the source line before it */
	if (starts(word, "[") && !find(word, "]"))
		word = chop_word(&rest);
	if ((starts(word, "(") && !find(word, ")")) || (find(word, "/") && !starts(word, "/")))
		word = chop_word(&rest);
	/* Quoted-printable marks a line that it breaks with "=", and a pager with ">". */
	if (!chop(&word, "="))
		chop(&word, ">");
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
