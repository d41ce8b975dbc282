// SPDX-License-Identifier: GPL-2.0
/* The kernel's functions: how a line names one, and which of them begin a stack. */
#include "stackfold.h"

/* Take a name off the end of @text. Rust's, once demangled, are like "<a as b>::c". */
static struct text chop_name(struct text *text)
{
	const char *end = text->end;
	unsigned int open = 0;

	while (!empty(*text)) {
		char c = text->end[-1];

		if (c == ':' && chop(text, "::"))
			continue;
		if (c == '>' && (open || starts(span(text->end, end), "::")))
			open++;
		else if (c == '<' && open)
			open--;
		else if (!open && !is_name_char(c))
			break;
		text->end--;
	}
	return span(text->end, end);
}

/*
 * Does @text begin with "(fs/open.c:12)" or "(??:?)" from decode_stacktrace.sh, or
 * is it "fs/open.c:12 [inline]" from syzkaller?
 */
bool is_source_place(struct text text)
{
	struct text place = eat_word(&text);

	if (starts(place, "(/"))	/* The path may have spaces. */
		place.end = text.end;
	else if (!starts(place, "(") && !starts(text, "[inline]"))
		return false;
	return find(place, ".c:") || find(place, ".h:") || find(place, ".S:") ||
	       find(place, ".rs:") || find(place, "??:") || find(place, ":?");
}

/* "+0x1c/0x40 [module]". Return false if @line has no such thing. */
static bool split_at_offset(struct text *line, struct symbol *symbol)
{
	struct text word, rest = *line;

	if (!eat_through(&rest, "+0x"))
		return false;
	line->end = rest.start - strlen("+0x");

	symbol->has_offset = true;
	symbol->is_cut = !eat_hex(&rest);
	symbol->has_size = eat(&rest, "/");
	if (symbol->has_size && (!eat(&rest, "0x") || !eat_hex(&rest)))
		symbol->is_cut = true;
	rest = trim(rest);
	if (starts(rest, "[") && !find(rest, "]"))
		symbol->is_cut = true;
	symbol->module = module_in(rest);

	/* "name+0x1c/0x40 took too long" is a sentence. */
	word = eat_word(&rest);
	if (!empty(rest) &&
	    (is(word, ":") || (islower((unsigned char)*word.start) && !find(word, ":"))))
		line->end = line->start;
	return true;
}

/* " (fs/a.c:1 fs/b.h:2) module", with or without brackets around the module */
static bool split_at_source(struct text *line, struct symbol *symbol)
{
	struct text rest = *line;
	const char *close;

	if (!find(rest, " (") && !find(rest, "[inline]"))
		return false;
	do {
		eat_word(&rest);
	} while (!empty(rest) && !is_source_place(rest));
	if (empty(rest))
		return false;
	*line = trim(span(line->start, rest.start));

	if (!starts(rest, "("))
		return true;
	close = memrchr(rest.start, ')', length(rest));
	symbol->is_cut = !close || last_group(span(rest.start, close + 1)) != rest.start;
	rest = trim(span(symbol->is_cut ? rest.end : close + 1, rest.end));
	symbol->module = starts(rest, "[") ? module_in(rest) : eat_word(&rest);
	return true;
}

/* "0xffffffffc0002000 [module]" */
static bool split_after_address(struct text *line, struct symbol *symbol)
{
	struct text rest = *line;

	if (ends(rest, "]")) {
		rest.end = memrchr(rest.start, '[', length(rest)) ?: rest.start;
		symbol->module = module_in(span(rest.end, line->end));
	}
	*line = trim(rest);
	rest = *line;
	return is_address(chop_name(&rest)) && !ends(rest, ":") && !ends(rest, "=");
}

/* Find the function that @line names, wherever on the line that is. */
bool find_symbol(struct text line, struct symbol *symbol)
{
	*symbol = (struct symbol){ .address = text_of(""), .module = text_of("") };
	if (!split_at_offset(&line, symbol) && !split_at_source(&line, symbol) &&
	    !split_after_address(&line, symbol))
		return false;

	symbol->name = chop_name(&line);
	symbol->start = symbol->name.start;
	line = trim(line);
	symbol->is_guess = chop(&line, "?");
	if (symbol->is_guess)
		symbol->start = line.end;
	line = trim(line);
	if (ends(line, ">]")) {
		symbol->start = memrchr(line.start, '[', length(line)) ?: line.end;
		symbol->address = span(symbol->start, line.end);
		line.end = symbol->start;
	}
	symbol->lead = trim(line);
	/* Before Linux 4.10, x86 had "<IRQ>" or "<EOI>" on the line of a frame. */
	if (!empty(symbol->address) && ends(symbol->lead, ">") && find(symbol->lead, " <"))
		chop_word(&symbol->lead);
	return !empty(symbol->name);
}

/* No frame can follow one of these, but for x86's ret_from_fork_asm(). */
bool is_kernel_root(struct text name)
{
	static const char * const roots[] = {
		"ret_from_fork", "ret_from_kernel_thread",
		"entry_SYSCALL_", "entry_SYSENTER_", "asm_int80_", "common_startup_64",
		"secondary_startup_64",
		"el0t_", "__primary_switched", "__secondary_switched",
		"syscall_common",
	};

	return starts_any(name, roots, ARRAY_SIZE(roots)) && !ends(name, "_handler");
}

/* Where x86 and MIPS take an exception or an interrupt, from user mode or not */
bool is_kernel_entry(struct text name)
{
	static const char * const entries[] = {
		"asm_exc_", "asm_sysvec_", "asm_common_interrupt",
		"tlb_do_page_fault_", "except_vec_vi", "work_resched",
	};

	return starts_any(name, entries, ARRAY_SIZE(entries));
}
