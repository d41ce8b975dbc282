/* SPDX-License-Identifier: GPL-2.0 */
/* The two steppers, as checked_step.c and fast_steps.c prove them. */
#ifndef _PROOF_CONTRACTS_STEPPERS_H
#define _PROOF_CONTRACTS_STEPPERS_H

#include "frame.h"
#include "sink.h"

void unwind_cfi_checked_step(struct unwind_frame_info *frame)
{
	any_step(frame, true);
}

bool unwind_cfi_fast_step(struct unwind_frame_info *frame)
{
	bool succeeded = any_bool();

	any_step(frame, succeeded);
	return succeeded;
}

bool unwind_cfi_fast_steps(struct unwind_frame_info *frame, struct unwind_sink *sink)
{
	check(can_put(sink));
	any_step(frame, any_bool());
	scramble_sink(sink);
	return any_bool();
}

#endif /* _PROOF_CONTRACTS_STEPPERS_H */
