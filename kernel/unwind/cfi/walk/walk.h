/* SPDX-License-Identifier: GPL-2.0 */
/* The two ways to step. Both need guard(unwind_rcu). */
#ifndef _UNWIND_WALK_H
#define _UNWIND_WALK_H

#include "stack.h"

/*
 * Where the PCs of a walk go. They are stored at @next until that reaches @end. Then they go to
 * @consume, or are dropped while @skip counts down; at zero, @end grows by @size.
 */
struct unwind_sink {
	unsigned long *next, *end;
	unsigned int skip, size;
	bool (*consume)(void *cookie, unsigned long pc);
	void *cookie;
};

/* There is no room for @pc. Return false if the walk is to stop. */
static inline bool unwind_divert(struct unwind_sink *sink, unsigned long pc)
{
	if (!sink->skip)
		return sink->consume && sink->consume(sink->cookie, pc);
	if (!--sink->skip)
		sink->end += sink->size;
	return true;
}

static inline bool unwind_put(struct unwind_sink *sink, unsigned long pc)
{
	if (sink->next == sink->end)
		return unwind_divert(sink, pc);
	*sink->next++ = pc;
	return true;
}

void unwind_cfi_checked_step(struct unwind_frame_info *frame);
bool unwind_cfi_fast_step(struct unwind_frame_info *frame);
bool unwind_cfi_fast_steps(struct unwind_frame_info *frame, struct unwind_sink *sink);

/* Put every frame after this one into @sink, until that or the walk ends. */
static __always_inline void unwind_walk(struct unwind_frame_info *frame, struct unwind_sink *sink)
{
	while (unwind_cfi_fast_steps(frame, sink) && !frame->done) {
		unwind_cfi_checked_step(frame);
		if (frame->done || !unwind_put(sink, UNW_PC(frame)))
			break;
	}
	if (!frame->done)
		unwind_set_verdict(frame, UNWIND_STOPPED);
}

#endif /* _UNWIND_WALK_H */
