// SPDX-License-Identifier: GPL-2.0
/* The return addresses that tracers have replaced, and the keys that they are under. */
#include <linux/context_tracking.h>
#include <linux/sched.h>

#include "hooks.h"
#include "step.h"

/* Each tail call in a chain of them can stack both hooks on one address. */
#define MAX_HOOKS	32

/* These two return 0, and leave their cursor alone, if there is no further entry for @key. */
static unsigned long graph_original(struct unwind_frame_info *frame, unsigned long key)
{
	unsigned long pc = 0;

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (READ_ONCE(frame->task->ret_stack))
		pc = ftrace_graph_ret_addr(frame->task, &frame->graph_cursor,
					   (unsigned long)return_to_handler, (unsigned long *)key);
#endif
	return unwind_is_graph_hook(pc) ? 0 : pc;
}

static unsigned long probe_original(struct unwind_frame_info *frame, unsigned long key)
{
	struct llist_node *cursor = frame->rethook_cursor;
	unsigned long pc = 0;

#if defined(CONFIG_RETHOOK)
	pc = rethook_find_ret_addr(frame->task, key, &cursor);
#elif defined(CONFIG_KRETPROBES)
	pc = kretprobe_find_ret_addr(frame->task, (void *)key, &cursor);
#endif
	if (pc)
		frame->rethook_cursor = cursor;
	return pc;
}

unsigned long unwind_cfi_find_cfa(unsigned long pc, unsigned long sp)
{
	bool rcu = warn_rcu_enter();
	struct unwind_loc cfa = unwind_cfi_find_rule(pc, false)->cfa;

	warn_rcu_exit(rcu);
	return cfa.how == UNWIND_VALUE ? sp + cfa.offset : 0;
}

/* The PC in @regs is a hook. Put the original there, or return false. */
bool unwind_cfi_unhook(struct unwind_frame_info *frame, unsigned long *regs)
{
	unsigned long key = unwind_arch_hook_key(regs);
	unsigned long pc = regs[UNWIND_REG_PC];

	/* The entries that our cursors point at may then be gone. */
	if (unwind_cfi_task_ran(frame))
		return false;

	for (int i = 0; i < MAX_HOOKS && unwind_is_hook(pc); i++) {
		bool is_graph = unwind_is_graph_hook(pc);

		pc = is_graph ? graph_original(frame, key) : probe_original(frame, key);

		/*
		 * A tracer makes its entry before it puts its hook in place. If the
		 * last entry was such a one, it led back to a hook that is dealt with.
		 */
		if (!pc && i)
			pc = is_graph ? probe_original(frame, key) : graph_original(frame, key);
	}
	if (!pc || unwind_is_hook(pc))
		return false;

	regs[UNWIND_REG_PC] = pc;
	return true;
}
