/* SPDX-License-Identifier: GPL-2.0 */
/* Return addresses that function_graph or a return probe has replaced with its hook. */
#ifndef _UNWIND_HOOKS_H
#define _UNWIND_HOOKS_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/rethook.h>
#include <linux/unwind.h>

static inline bool unwind_is_graph_hook(unsigned long pc)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	return pc == (unsigned long)return_to_handler;
#else
	return false;
#endif
}

static inline bool unwind_is_hook(unsigned long pc)
{
	bool is_graph = unwind_is_graph_hook(pc), is_probe = false;

#if defined(CONFIG_RETHOOK)
	is_probe = is_rethook_trampoline(pc);
#elif defined(CONFIG_KRETPROBES)
	is_probe = is_kretprobe_trampoline(pc);
#endif
	return is_graph | is_probe;
}

unsigned long unwind_cfi_unhook(struct unwind_frame_info *frame, const unsigned long *regs);

#endif /* _UNWIND_HOOKS_H */
