/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A kernel log. log_line.c mends its lines, log.c sorts them by who printed them,
 * and trace.c and proc.c read each caller's stacks.
 */
#ifndef _STACKFOLD_LOG_H
#define _STACKFOLD_LOG_H

#include "stackfold.h"

#define TRACE_HEADER	"Call Trace:"
#define PROC_MARK	"[<0>]"
#define PROC_USER_MARK	"[<u>]"

/* log_line.c */
struct mender {
	struct buffer last;	/* the last message */
	struct buffer joined;
	size_t last_indent;

	/* Set by the reader */
	bool last_was_noise;
	bool has_margin;	/* frames are indented, or have a prefix */
};

unsigned long long mend_line(struct fold *fold, struct mender *mender, struct line *line);
void mender_free(struct mender *mender);

/* proc.c */
enum proc_part { PROC_NONE, PROC_KERNEL, PROC_VERDICT, PROC_USER };

struct proc {
	struct stack stack;
	struct buffer lead;	/* of the first frame */
	enum proc_part part;	/* that the last line belonged to */
	bool at_root, at_fork, at_entry;	/* what the last frame was */
	bool has_blank, has_neighbours;	/* lines between its frames, and frames with none */
	bool is_joined;		/* a stack has followed another with nothing between */
	unsigned long long doubtful_line;	/* of a frame after an exception's entry */
};

bool is_proc_line(struct text text);
bool proc_read(struct fold *fold, struct proc *proc, const struct line *line);
void proc_finish(struct fold *fold, struct proc *proc);
void proc_free(struct proc *proc);

/* trace.c */
enum trace_phase {
	TRACE_NONE,
	TRACE_TASK,	/* after "task:", which counts even if no trace follows */
	TRACE_FRAMES,	/* after "Call Trace:" */
	TRACE_ENDED,	/* only the verdict can follow */
};

/**
 * struct trace - the dump that one caller is printing
 * @stack: its frames so far
 * @phase: how far it has come
 * @lead: what stood before "Call Trace:"
 * @gap: the spaces between the two
 * @pc: the "RIP:" lines before the trace, until a frame follows
 * @is_sure: it is a trace, and not prose that ends in "Call Trace:"
 * @is_fresh: nothing but markers has come since "Call Trace:"
 * @has_markers: x86's "<TASK>", so that "</TASK>" will end it
 * @has_sizes: its frames are like "name+0x1c/0x40"
 * @has_addresses: they are like "[<80100000>] name+0x1c/0x40"
 * @at_end: the last frame was one that has no caller, or "---[ end trace" has followed
 * @saw_root: any frame was one that has no caller
 * @follows_unfinished: this dump began before the last one had come to its end
 * @name_line: that of a lone name or address, which the next line must complete
 * @cut_line: that of a frame that lacks its end, until more of the trace follows
 * @foreign_line: that of a first frame in a layout that is not known
 */
struct trace {
	struct stack stack;
	enum trace_phase phase;
	struct buffer lead, pc;
	size_t gap;
	bool is_sure, is_fresh, has_markers, has_sizes, has_addresses;
	bool at_end, saw_root, follows_unfinished;
	unsigned long long name_line, cut_line, foreign_line;
};

bool trace_read_frame(struct fold *fold, struct trace *trace, const struct line *line,
		      bool *has_margin);
bool trace_read_other(struct fold *fold, struct trace *trace, const struct line *line);
void trace_finish(struct fold *fold, struct trace *trace);
void trace_free(struct trace *trace);

/* trace_line.c */
bool is_trace_header(struct text text, struct text *lead);
bool is_task(struct text text, struct text *comm);
bool is_banner(struct text text, struct text *comm);
bool begins_dump(struct text text);
bool is_foreign(struct text text, bool after_task);
bool is_heading(struct text text);
bool is_loss(struct text text);
bool is_prompt(struct text lead, size_t gap);
bool chop_cut_frame(struct text *text);

#endif /* _STACKFOLD_LOG_H */
