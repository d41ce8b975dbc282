// SPDX-License-Identifier: GPL-2.0
/* From a line of a trace back to its PC. */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/string.h>

#include "parse.h"
#include "report.h"

/* What a line says, as in "[<address>] ? name+offset/size [module]". Absent numbers are 0. */
struct frame_line {
	unsigned long address;
	const char *name;
	unsigned long offset, size;
	const char *module;

	unsigned int nr_matches;
	unsigned long symbol;		/* the address of the last match */
};

static char *next_word(char **text)
{
	*text = *text ? skip_spaces(*text) : NULL;
	return *text && **text ? strsep(text, " \t\r\n") : NULL;
}

/* The frame is the first word with an offset. What comes before may be the prefix of a log. */
static int split_line(char *text, struct frame_line *line)
{
	bool has_offset = strchr(text, '+');
	char *word, *offset;

	while ((word = next_word(&text)) && has_offset && !strchr(word, '+'))
		sscanf(word, "[<%lx>]", &line->address);
	if (!word)
		return -EINVAL;

	offset = strsep(&word, "/");
	line->name = strsep(&offset, "+");
	/* "RIP: 0010:name+offset" */
	line->name = strrchr(line->name, ':') ? strrchr(line->name, ':') + 1 : line->name;
	if (!*line->name || (offset && kstrtoul(offset, 0, &line->offset)) ||
	    (word && kstrtoul(word, 0, &line->size)))
		return -EINVAL;

	word = next_word(&text);
	if (word && *word++ == '[' && line->size)
		line->module = strsep(&word, "]");
	return 0;
}

static int try_symbol(void *data, unsigned long symbol)
{
	struct frame_line *line = data;
	unsigned long size, start;

	if (symbol != line->symbol && kallsyms_lookup_size_offset(symbol, &size, &start) &&
	    size == line->size && (!line->address || line->address == symbol + line->offset)) {
		line->nr_matches++;
		line->symbol = symbol;
	}
	return 0;
}

static int try_module_symbol(void *data, const char *name, unsigned long symbol)
{
	return strcmp(name, ((struct frame_line *)data)->name) ? 0 : try_symbol(data, symbol);
}

/* Static functions may share a name. Their size, module and address tell them apart. */
static void find_matches(struct frame_line *line)
{
	if (!line->module)
		kallsyms_on_each_match_symbol(try_symbol, line->name, line);
	if (!line->nr_matches)
		module_kallsyms_on_each_symbol(line->module, try_module_symbol, line);
}

/*
 * An address in hex, or symbol[+offset], or a line of a trace. @text is changed.
 *
 * The answer names the symbol at the address. Someone who may not see addresses
 * could find them by trial, with numbers or with offsets that reach from one
 * symbol to another, and so may ask only about the inside of a symbol.
 */
int unwind_cfi_parse_pc(char *text, bool any_address, unsigned long *pc)
{
	struct frame_line line = {};
	unsigned long size, start;
	int err;

	err = split_line(text, &line);
	if (err)
		return err;

	if (!any_address)
		line.address = 0;
	if (line.size)
		find_matches(&line);
	/* The address may be from another boot. */
	if (line.address && !line.nr_matches) {
		line.address = 0;
		find_matches(&line);
	}
	if (line.nr_matches > 1)
		return -ENOTUNIQ;

	line.symbol = line.symbol ?: kallsyms_lookup_name(line.name);
	*pc = line.symbol;
	if (!line.symbol && kstrtoul(line.name, 16, pc))
		return -ENOENT;
	*pc += line.offset;

	if (any_address)
		return 0;
	if (!line.symbol)
		return unwind_is_null(*pc) ? 0 : -EPERM;
	/* A return address may be just past the end of its function. */
	if (!kallsyms_lookup_size_offset(line.symbol, &size, &start) || line.offset > size - start)
		return -EPERM;
	return 0;
}
