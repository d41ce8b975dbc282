// SPDX-License-Identifier: GPL-2.0
/* For any array and any number of frames to skip, each interface gives the walk a sound sink. */
#include "model/prover.h"

#include "contracts/frame.h"
#include "contracts/sink.h"

#undef _RET_IP_
#define _RET_IP_		any(unsigned long)
#define try_get_task_stack(...)	any_bool()
#define put_task_stack(...)

#include <kernel/unwind/cfi/stacktrace.c>

/* As walk.c proves it. */
enum unwind_verdict stub_walk_frames(struct unwind_frame_info *frame, struct unwind_sink *sink,
				     struct task_struct *task, struct pt_regs *regs)
{
	check(can_put(sink));
	scramble(*frame);
	scramble_sink(sink);
	return any_verdict();
}

void prove(void)
{
	struct unwind_trace trace;

	make_kernel();
	make_entries();
	trace.entries = entries;
	trace.size = nr_entries;

	unwind_save_trace(&trace, any_task());
	check(trace.nr_entries <= nr_entries);
	check(arch_stack_save(entries, nr_entries, any(unsigned int), any(long)) <= nr_entries);
	arch_stack_walk(any_consumer, NULL, any_task(), NULL);
	arch_stack_walk_reliable(any_consumer, NULL, any_task());
}
