// SPDX-License-Identifier: GPL-2.0
/*
 * For any steps and any stack, the fast stepper's inner loop reads only that stack, writes only
 * within the caller's array, and ends. It does not raise the frame's rank.
 */
#include "model/prover.h"

#include "contracts/frame.h"
#include "contracts/sink.h"

struct mapped_text;
static struct mapped_text last_text;
static struct unwind_step last_step;
static bool is_last_text(const struct mapped_text *text);

static struct unwind_frame_info walk;

/* The loop also reads the frame's own FP in this way. */
static unsigned long read_in_proof(unsigned long address)
{
	if (address == (unsigned long)&UNW_FP(&walk))
		return any(unsigned long);
	return read_stack(walk.stack, address);
}

static bool is_word_from(const unsigned long *word, unsigned long low)
{
	unsigned long address = (unsigned long)word;

	return address % sizeof(long) == 0 && low <= address && address < walk.stack.high;
}

/* If the loop has put a PC into the array, it reads that back. */
static bool has_filled(const struct unwind_sink *sink, const unsigned long *next)
{
	return can_put(sink) && can_put_at(sink, next) &&
	       offset_in_object(sink->next) <= offset_in_object(next);
}

static const unsigned long *add_words(const unsigned long *pointer, long words)
{
	return (void *)((unsigned long)pointer + words * sizeof(long));
}

#define EACH_CALL loop_contract(							\
	changes(sp, fp, step, next, end, *text, last_text, last_step, UNW_PC(frame),	\
		sink->next, sink->end, sink->skip, __CPROVER_object_whole(entries))	\
	keeps(is_word_from(sp, UNW_SP(frame)))						\
	keeps(fp == &UNW_FP(frame) || is_word_from(fp, frame->stack.low))		\
	keeps(step == &last_step && is_last_text(text))					\
	keeps(has_filled(sink, next) && end == sink->end)				\
	keeps(!end == !__CPROVER_loop_entry(end))					\
	lowers(~(unsigned long)sp))

#include <kernel/unwind/cfi/walk/fast.c>

#include "contracts/find_step.h"

void prove(void)
{
	struct unwind_sink sink, old_sink;
	const struct unwind_step *step;
	struct unwind_frame_info old;
	struct mapped_text text;

	walk = any_frame();
	make_entries();
	sink = any_sink();
	old = walk;
	old_sink = sink;
	step = any_lookup(&text);
	assume(step);

	step = follow_calls(&walk, &text, step, &sink);
	check(!step || step == &last_step);
	check(is_no_worse(&walk, &old) && is_same_sink(&sink, &old_sink) && is_last_text(&text));
}
