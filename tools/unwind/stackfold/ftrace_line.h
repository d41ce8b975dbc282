/* SPDX-License-Identifier: GPL-2.0 */
/* The two kinds of line in an ftrace trace: an entry, and a frame after "=>". */
#ifndef _STACKFOLD_FTRACE_LINE_H
#define _STACKFOLD_FTRACE_LINE_H

#include "stackfold.h"

enum ftrace_kind { FTRACE_EVENT, FTRACE_KERNEL_STACK, FTRACE_USER_STACK };

/* A field that the trace's options leave out is empty. */
struct ftrace_entry {
	struct text comm, pid, cpu, time;
	bool is_comment;	/* of function_graph, so that its last frame ends it */
};

enum ftrace_kind ftrace_kind_of(struct text text);
bool ftrace_parse_entry(struct text text, struct ftrace_entry *entry);
void ftrace_add_kernel_frame(struct fold *fold, struct stack *stack, struct text text);
void ftrace_add_user_frames(struct fold *fold, struct stack *stack, struct text text,
			    unsigned int index);

#endif /* _STACKFOLD_FTRACE_LINE_H */
