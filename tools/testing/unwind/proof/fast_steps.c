// SPDX-License-Identifier: GPL-2.0
/* The fast stepper's outer loop ends, and neither it nor a single fast step raises the rank. */
#include "model/prover.h"

#include "contracts/frame.h"
#include "contracts/sink.h"

struct mapped_text;
static struct mapped_text last_text;
static struct unwind_step last_step;
static struct unwind_frame_info first_frame;
static struct unwind_sink first_sink;

#define EACH_STRETCH loop_contract(							\
	changes(*frame, *sink, last_text, last_step, __CPROVER_object_whole(entries))	\
	keeps(is_no_worse(frame, &first_frame) && is_same_sink(sink, &first_sink))	\
	lowers_rank())

#include <kernel/unwind/cfi/walk/fast.c>

#include "contracts/find_step.h"

/* As follow_calls.c proves it. */
const struct unwind_step *stub_follow_calls(struct unwind_frame_info *frame,
					    struct mapped_text *text,
					    const struct unwind_step *step,
					    struct unwind_sink *sink)
{
	check(is_last_text(text) && step == &last_step && can_put(sink));
	any_step(frame, false);
	scramble_sink(sink);
	return any_lookup(text);
}

/* As take_step.c proves it. */
bool stub_take_step(struct unwind_frame_info *frame, const s8 *saved_at,
		    const struct unwind_step *step)
{
	bool succeeded = any_bool();

	check(saved_at == some_header.saved_at && step == &last_step);
	any_step(frame, succeeded);
	return succeeded;
}

void prove(void)
{
	struct unwind_frame_info frame = any_frame();
	struct unwind_sink sink;

	make_entries();
	sink = any_sink();
	first_frame = frame;
	first_sink = sink;

	if (any_bool()) {
		unwind_cfi_fast_steps(&frame, &sink);
		check(frame.done ? is_of_walk(&frame) : is_no_worse(&frame, &first_frame));
		check(is_same_sink(&sink, &first_sink));
	} else if (unwind_cfi_fast_step(&frame)) {
		check(has_advanced(&frame, &first_frame));
	} else {
		check(is_no_worse(&frame, &first_frame));
	}
}
