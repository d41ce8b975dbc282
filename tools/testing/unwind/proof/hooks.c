// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever the tracers' records say, unwind_cfi_unhook() ends. Of the frame, it changes only the
 * cursors.
 */
#include "model/prover.h"

#include "model/arch.h"

#include <kernel/unwind/cfi/walk/hooks.c>

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
unsigned long ftrace_graph_ret_addr(struct task_struct *task, int *cursor, unsigned long ret,
				    unsigned long *key)
{
	check(task->ret_stack);
	scramble(*cursor);
	return any(unsigned long);
}
#endif

static unsigned long search_probes(struct task_struct *task, struct llist_node **cursor)
{
	check(readable(task, sizeof(*task)));
	scramble(*cursor);
	return any(unsigned long);
}

#if defined(CONFIG_RETHOOK)
unsigned long rethook_find_ret_addr(struct task_struct *task, unsigned long key,
				    struct llist_node **cursor)
{
	return search_probes(task, cursor);
}
#elif defined(CONFIG_KRETPROBES)
unsigned long kretprobe_find_ret_addr(struct task_struct *task, void *key,
				      struct llist_node **cursor)
{
	return search_probes(task, cursor);
}
#endif

void prove(void)
{
	unsigned long regs[UNWIND_NR_MAIN_REGS];
	struct unwind_frame_info frame, old;

	make_machine();
	scramble_frame(&frame);
	old = frame;

	unwind_cfi_unhook(&frame, regs);
	old.graph_cursor = frame.graph_cursor;
	old.probe_cursor = frame.probe_cursor;
	check(same(frame, old));
}
