/* SPDX-License-Identifier: GPL-2.0 */
/*
 * input.c cuts a file into lines, and fold.c hands them to the reader of their
 * format. A reader builds stacks with stack.c, which adds them up in counts.c.
 */
#ifndef _STACKFOLD_H
#define _STACKFOLD_H

#include <stdio.h>

#include "text.h"

/* Room for the longest names that C++ templates give in practice. */
#define MAX_LINE	65536
/* Twice the frames that fit into an overflowed kernel stack of 64 KiB. */
#define MAX_DEPTH	8192

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

struct buffer {
	char *bytes;
	size_t used, size;
};

struct count {
	unsigned long long value, hash;
	size_t length;
	char key[];
};

struct counts {
	struct count **slots;
	size_t used, size;
};

enum comm_option { COMM_BY_FORMAT, COMM_ALWAYS, COMM_NEVER };

struct fold {
	/* Options */
	const struct format *forced_format;
	enum comm_option comm;
	bool mark_kernel, modules;
	char *event;

	/* Results */
	struct counts counts;
	unsigned long long other_events;
	char error[200];

	/* The file being read */
	const struct format *format;
	unsigned long long line;
	bool found_stack;
	struct buffer key;
};

struct line {
	struct text text;	/* trimmed */
	size_t indent;
};

/**
 * struct format - a reader
 * @name: for --format
 * @probe: true if @line shows the input to be of this format. @before is the
 *	last line that was not blank, or NULL if another format has been found.
 * @begins_before: optional; true if @before is input as well, and not a title
 * @read: sees every line from there on
 * @end: counts what is still open, and frees it
 * @state_size: of the zeroed state that those two get
 * @has_noise: the reader passes over lines that it does not know
 * @wants_comm: stacks begin with the task's name, unless the user says not
 */
struct format {
	const char *name;
	bool (*probe)(const struct line *line, const struct line *before);
	bool (*begins_before)(const struct line *line, const struct line *before);
	void (*read)(struct fold *fold, void *state, const struct line *line);
	void (*end)(struct fold *fold, void *state);
	size_t state_size;
	bool has_noise, wants_comm;
};

extern const struct format dtrace_format, ftrace_format, log_format, perf_format;

/* counts.c */
void *allocated(void *memory);
void buffer_add(struct buffer *buffer, struct text text);
void buffer_set(struct buffer *buffer, struct text text);
struct text buffer_text(const struct buffer *buffer);
bool counts_add(struct counts *counts, struct text key, unsigned long long value);
void counts_sort(struct counts *counts);
void counts_print(const struct counts *counts, FILE *out);
void counts_free(struct counts *counts);

/* fold.c */
[[gnu::format(printf, 2, 3)]] void fail(struct fold *fold, const char *fmt, ...);
unsigned long long parse_number(struct fold *fold, struct text digits);
const struct format *format_named(const char *name);
bool fold_file(struct fold *fold, FILE *file);
void fold_free(struct fold *fold);

/* fuzz.c */
int fuzz_one(const unsigned char *data, size_t size) asm("LLVMFuzzerTestOneInput");

/* input.c */
struct input *input_open(struct fold *fold, FILE *file);
bool input_line(struct fold *fold, struct input *input, struct line *line);

/* palette.c */
extern const char default_palette[];
struct rule *palette_read(struct fold *fold, FILE *file);
void palette_write_map(const struct rule *rules, const struct counts *stacks, FILE *out);
bool palette_is_map(FILE *file);
void palette_free(struct rule *rules);

/* prefix.c */
struct message {
	struct text text;
	struct text caller;	/* "T12", "C0" or empty */
	bool via_syslog;
};

struct message strip_prefixes(struct text line);

/* stack.c: frames are added innermost first, so the kernel's come first. */
struct stack {
	struct buffer names;	/* each after a newline */
	struct buffer comm, verdict;
	unsigned int depth, kernel_depth;
};

void stack_add(struct fold *fold, struct stack *stack, struct text name);
void stack_add_kernel(struct fold *fold, struct stack *stack, struct text name,
		      struct text module);
void stack_drop_frames(struct stack *stack);
void stack_count(struct fold *fold, struct stack *stack, unsigned long long count);
void stack_free(struct stack *stack);

#endif /* _STACKFOLD_H */
