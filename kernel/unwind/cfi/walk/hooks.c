// SPDX-License-Identifier: GPL-2.0
/* The return addresses that tracers have replaced, and the keys that they are under. */
#include <linux/unwind_arch.h>

#include "hooks.h"
#include "task.h"

/* Each tail call in a chain of them can stack both hooks on one address. */
#define MAX_HOOKS	32

/* Whose records to search, and how far earlier searches have got. */
struct records {
	struct task_struct *task;
	int *graph_cursor;
	struct llist_node **probe_cursor;
};

/* These two return 0, and leave their cursor alone, if there is no further entry for @key. */
static unsigned long graph_original(struct records records, unsigned long key)
{
	unsigned long pc = 0;

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (READ_ONCE(records.task->ret_stack))
		pc = ftrace_graph_ret_addr(records.task, records.graph_cursor,
					   (unsigned long)return_to_handler, (unsigned long *)key);
#endif
	return unwind_is_graph_hook(pc) ? 0 : pc;
}

static unsigned long probe_original(struct records records, unsigned long key)
{
	struct llist_node *start = *records.probe_cursor;
	unsigned long pc = 0;

#if defined(CONFIG_RETHOOK)
	pc = rethook_find_ret_addr(records.task, key, records.probe_cursor);
#elif defined(CONFIG_KRETPROBES)
	pc = kretprobe_find_ret_addr(records.task, (void *)key, records.probe_cursor);
#endif
	if (!pc)
		*records.probe_cursor = start;
	return pc;
}

static __always_inline unsigned long original(struct records records, unsigned long pc,
					      unsigned long key)
{
	for (int i = 0; i < MAX_HOOKS && unwind_is_hook(pc); i++) {
		bool is_graph = unwind_is_graph_hook(pc);

		pc = is_graph ? graph_original(records, key) : probe_original(records, key);

		/*
		 * A tracer records the old return address before it puts its hook in
		 * place. If it was interrupted in between, the record that we have just
		 * used was that unfinished one, and it named a hook that we have already
		 * undone. The real address is then in the other tracer's records.
		 */
		if (!pc && i)
			pc = is_graph ? probe_original(records, key) : graph_original(records, key);
	}
	return unwind_is_hook(pc) ? 0 : pc;
}

/* The PC in @regs is a hook. Return the address that it stands for, or 0. */
unsigned long unwind_cfi_unhook(struct unwind_frame_info *frame, const unsigned long *regs)
{
	struct records records = { frame->task, &frame->graph_cursor, &frame->probe_cursor };
	unsigned long pc, key = unwind_arch_hook_key(regs);
	struct llist_node *probe_cursor = NULL;
	int graph_cursor = 0;

	/* The records that the cursors point at may then be gone. */
	if (unwind_task_ran(frame))
		return 0;

	pc = original(records, regs[UNWIND_REG_PC], key);
	if (pc)
		return pc;

	/* In a context switch, the next task's stack has frames that either task has hooked. */
	records = (struct records){ unwind_arch_next_task(frame), &graph_cursor, &probe_cursor };
	return records.task ? original(records, regs[UNWIND_REG_PC], key) : 0;
}
