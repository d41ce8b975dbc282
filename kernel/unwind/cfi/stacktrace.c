// SPDX-License-Identifier: GPL-2.0
/* The walks behind stack_trace_save() and its kin, for every architecture. */
#include <linux/export.h>
#include <linux/kprobes.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/unwind_rcu.h>

#include "report.h"
#include "table/format.h"
#include "walk/hooks.h"
#include "walk/walk.h"

/*
 * A walk of the current stack first looks up the function that starts it. If that has
 * its granules to itself, no neighbour can push it out of the map.
 */
#define __starts_walks	noinline __aligned(UNWIND_GRANULE_SIZE)

/* With neither @task nor @regs, the walk begins with the caller of whoever inlines this. */
static __always_inline enum unwind_verdict
walk_frames(struct unwind_frame_info *frame, struct unwind_sink *sink, struct task_struct *task,
	    struct pt_regs *regs)
{
	if (!regs && !task) {
		unwind_cfi_init_here(frame, current);
	} else if (regs ? unwind_init_frame_info(frame, task ?: current, regs) :
			  unwind_init_blocked(frame, task)) {
		/* As with any unwinder, a trace from registers has at least their PC. */
		if (regs)
			unwind_put(sink, UNW_PC(frame));
		return frame->verdict;
	} else if (!unwind_put(sink, UNW_PC(frame))) {
		unwind_cfi_stop(frame);
		return frame->verdict;
	}

	guard(unwind_rcu)();
	unwind_walk(frame, sink);
	unwind_finish(frame);
	return frame->verdict;
}

static __always_inline enum unwind_verdict
walk_stack(struct unwind_sink *sink, struct task_struct *task, struct pt_regs *regs)
{
	struct unwind_frame_info frame __uninitialized;

	return walk_frames(&frame, sink, task, regs);
}

/**
 * unwind_save_trace - save the stack of any task, with its verdict
 * @trace: where to save it
 * @task: the task. The caller needs only a reference to it: this pins its stack.
 *
 * The trace of the current task begins with the caller of this function. One that does not
 * fit has the verdict %UNWIND_STOPPED, unless there was an earlier reason for doubt. A task
 * that has exited may have no stack left, and then has a reliable trace with no entries.
 *
 * Context: Any for the current task. For another, any but NMI, as this may be the last to
 * let go of the stack.
 * Return: @trace->verdict.
 */
noinline enum unwind_verdict unwind_save_trace(struct unwind_trace *trace, struct task_struct *task)
{
	struct unwind_sink sink = { trace->entries, trace->entries + trace->size };
	struct unwind_frame_info frame __uninitialized;
	struct task_struct *other = task == current ? NULL : task;

	*trace = (struct unwind_trace){ trace->entries, trace->size };
	if (other && !try_get_task_stack(other))
		return trace->verdict;

	trace->verdict = walk_frames(&frame, &sink, other, NULL);
	trace->verdict_pc = frame.verdict_pc;
	trace->nr_entries = sink.next - trace->entries;
	if (other)
		put_task_stack(other);
	return trace->verdict;
}
EXPORT_SYMBOL_GPL(unwind_save_trace);

__starts_walks void arch_stack_walk(stack_trace_consume_fn consume_entry, void *cookie,
				    struct task_struct *task, struct pt_regs *regs)
{
	struct unwind_sink sink = { .consume = consume_entry, .cookie = cookie };

	walk_stack(&sink, task == current ? NULL : task, regs);
}

noinline int arch_stack_walk_reliable(stack_trace_consume_fn consume_entry,
				      void *cookie, struct task_struct *task)
{
	struct unwind_sink sink = { .consume = consume_entry, .cookie = cookie };

	return walk_stack(&sink, task == current ? NULL : task, NULL) ? -EINVAL : 0;
}

/* The fast stepper writes straight into @store. A consumer would be a third of the cost. */
__starts_walks unsigned int arch_stack_save(unsigned long *store, unsigned int size,
					    unsigned int skipnr, unsigned long first)
{
	/*
	 * Unless this was a tail call, stack_trace_save() has a frame of its own. On MIPS,
	 * @first does not show a hook that ftrace has put on that function's return. Nothing
	 * can hook this function, so a hook here has come by a tail call too.
	 */
	bool tail_call = likely(first == _RET_IP_) || unwind_is_hook(_RET_IP_);
	unsigned int skip = skipnr + !tail_call;
	struct unwind_sink sink = { store, skip ? store : store + size, skip, size };

	walk_stack(&sink, NULL, NULL);
	return sink.next - store;
}
NOKPROBE_SYMBOL(arch_stack_save);
