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

/* For one file. Any more are only counted. */
#define MAX_NOTES	10

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

#define CUT_SHORT	"the line is cut short, or wrapped"
#define TOO_DEEP	"the stack is deeper than %d frames"
#define DOUBLE_SPACED	"every stack has one frame: is every other line blank?"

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

/* An input may have several of each, in different units. Only one is counted. */
enum event_kind { PERF_EVENT, BPF_MAP, HISTOGRAM, NR_EVENT_KINDS };

struct event_choice {
	char *counted;
	unsigned long long left_out;
};

struct message {
	unsigned long long line;	/* or 0 if there is no message */
	char text[200];
};

/* For --off-cpu */
struct waits {
	void *by_pid;			/* for tsearch() */
	unsigned long long switches;	/* that were read */
	unsigned long long gaps;	/* places where the recording has lost events */
	unsigned long long ended, lost;
	bool tids_differ;		/* perf has printed another number than the tracepoint */
};

struct fold {
	/* Options */
	const struct format *forced_format;
	enum comm_option comm;
	bool mark_kernel, modules, off_cpu;
	const char *event, *value;

	/* Results */
	struct counts counts;
	struct event_choice events[NR_EVENT_KINDS];
	struct message error;

	/* The file being read */
	const struct format *format;
	unsigned long long line;
	bool found_stack;
	struct message notes[MAX_NOTES];
	unsigned long long nr_notes;
	struct waits waits;
	struct buffer key;
};

struct line {
	struct text text;	/* trimmed */
	size_t indent;
	size_t blanks_before;	/* blank lines */
	bool has_tab;		/* the indent begins with one */
	bool had_prefix;	/* which fold.c has taken off */
	bool is_joined;		/* log_line.c has made it of two halves */
	bool unterminated;	/* the file ends here, with no newline */
};

/**
 * struct format - a reader
 * @name: for --format
 * @probe: true if @line shows the input to be of this format. @before is the
 *	last line that was not blank, or NULL if another format has been found.
 * @begins_before: optional; true if @before is input as well, and not a title
 * @read: sees every line from there on. Returns true if the line is surely of
 *	this format, and false if it was passed over or is of no special form.
 * @end: counts what is still open, and frees it
 * @state_size: of the zeroed state that those two get
 * @reads_back: @read also gets the lines that came before the one that @probe knew
 * @reads_prefixes: @read gets lines with their log prefixes
 * @wants_comm: stacks begin with the task's name, unless the user says not
 */
struct format {
	const char *name;
	bool (*probe)(const struct line *line, const struct line *before);
	bool (*begins_before)(const struct line *line, const struct line *before);
	bool (*read)(struct fold *fold, void *state, const struct line *line);
	void (*end)(struct fold *fold, void *state);
	size_t state_size;
	bool reads_back, reads_prefixes, wants_comm;
};

extern const struct format bcc_format, bpftrace_format, dtrace_format, ftrace_format;
extern const struct format hist_format, log_format, perf_format;

/* counts.c */
void *allocated(void *memory);
void buffer_grow(struct buffer *buffer, size_t more);
void buffer_set(struct buffer *buffer, struct text text);
struct text buffer_text(const struct buffer *buffer);
bool counts_add(struct counts *counts, struct text key, unsigned long long value);
void counts_sort(struct counts *counts);
void counts_print(const struct counts *counts, FILE *out);
void counts_free(struct counts *counts);

/* Inline, as it runs several times for each frame, and often for one byte. */
static inline void buffer_add(struct buffer *buffer, struct text text)
{
	if (buffer->used + length(text) >= buffer->size)
		buffer_grow(buffer, length(text));
	memcpy(buffer->bytes + buffer->used, text.start, length(text));
	buffer->used += length(text);
}

/* event.c */
bool event_is_wanted(struct fold *fold, enum event_kind kind, struct text event);

/* fold.c */
const struct format *format_named(const char *name);
bool fold_file(struct fold *fold, FILE *file);
void fold_free(struct fold *fold);

/* fuzz.c */
int fuzz_one(const unsigned char *data, size_t size) asm("LLVMFuzzerTestOneInput");

/* input.c */
struct input *input_open(struct fold *fold, FILE *file);
bool input_line(struct fold *fold, struct input *input, struct line *line);

/* off_cpu.c */
struct stack *off_cpu_switch(struct fold *fold, struct text time, struct text tid,
			     struct text fields);
void off_cpu_switch_in(struct fold *fold, struct text time, struct text tid);
void off_cpu_end(struct fold *fold);

/* palette.c */
extern const char default_palette[];
struct rule *palette_read(struct fold *fold, FILE *file);
void palette_write_map(const struct rule *rules, const struct counts *stacks, FILE *out);
bool palette_is_map(FILE *file);
void palette_free(struct rule *rules);

/* prefix.c */
struct text strip_prefixes(struct text line);
struct line without_prefixes(struct line line);
struct text caller_in(struct text line);
bool is_from_syslog(struct text line);
bool is_prefix_like(struct text lead, struct text known);

/* report.c */
[[gnu::format(printf, 3, 4)]]
void fail_at(struct fold *fold, unsigned long long line, const char *fmt, ...);
[[gnu::format(printf, 2, 3)]] void fail(struct fold *fold, const char *fmt, ...);
[[gnu::format(printf, 2, 3)]] void remark(struct fold *fold, const char *fmt, ...);
unsigned long long parse_number(struct fold *fold, struct text digits, unsigned int base);

/* stack.c: frames are added innermost first, so the kernel's come first. */
struct stack {
	struct buffer names;	/* each after a newline */
	struct buffer comm, verdict;
	unsigned int depth, kernel_depth;
};

void stack_add(struct fold *fold, struct stack *stack, struct text name);
void stack_add_address(struct fold *fold, struct stack *stack, struct text digits);
void stack_add_kernel(struct fold *fold, struct stack *stack, struct text name,
		      struct text module);
void stack_append(struct fold *fold, struct stack *stack, const struct stack *callers);
void stack_drop_frames(struct stack *stack);
void stack_clear(struct stack *stack);
void stack_count(struct fold *fold, struct stack *stack, unsigned long long count);
void stack_free(struct stack *stack);

/* symbol.c */

/**
 * struct symbol - a function, as the kernel or decode_stacktrace.sh prints it
 * @lead: all that stands before it on the line, trimmed
 * @start: where it begins, with its address and "?"
 * @address: "[<80100000>]", or empty
 * @name: the function, or a bare address
 * @module: may be empty
 * @is_guess: it has a "?"
 * @has_offset: as in "+0x1c"
 * @has_size: as in "+0x1c/0x40"
 * @is_cut: it ends in the midst of its offset or module
 */
struct symbol {
	struct text lead;
	const char *start;
	struct text address, name, module;
	bool is_guess, has_offset, has_size, is_cut;
};

bool find_symbol(struct text line, struct symbol *symbol);
bool is_source_place(struct text text);
bool is_kernel_root(struct text name);
bool is_kernel_entry(struct text name);

#endif /* _STACKFOLD_H */
