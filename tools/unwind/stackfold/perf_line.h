/* SPDX-License-Identifier: GPL-2.0 */
/* The two kinds of line that perf script prints. A field that -F left out is empty. */
#ifndef _STACKFOLD_PERF_LINE_H
#define _STACKFOLD_PERF_LINE_H

#include "stackfold.h"

/* perf pads an address to this. A tab or a space comes first. */
#define ADDRESS_WIDTH	16

/* "sh  12/12 [003]  4.500000:     250000 cpu-clock: rest" */
struct perf_header {
	struct text comm, pid, time, period, event, rest;
};

/* "ffffffff81000010 name+0x10 (dso)" */
struct perf_frame {
	struct text address, name, dso;
};

/* perf_header.c */
struct text perf_find_time(struct text text);
bool perf_parse_header(const struct line *line, struct perf_header *header);
bool perf_parse_bare_header(const struct line *line, struct perf_header *header);

/* perf_frame.c */
bool perf_parse_frame(struct text text, struct perf_frame *frame);
struct text perf_find_address(const struct line *line, struct text fields);
bool perf_find_ip(const struct line *line, struct text fields, struct perf_frame *frame);
bool perf_is_source(const struct line *line);
void perf_add_frame(struct fold *fold, struct stack *stack, const struct perf_frame *frame);

/* The width of the field @word of @line, with all the spaces before it */
static inline size_t padded_width(const struct line *line, struct text word)
{
	struct text before = trim(span(line->text.start, word.start));

	return empty(before) ? 1 + line->indent + length(word) : (size_t)(word.end - before.end);
}

#endif /* _STACKFOLD_PERF_LINE_H */
