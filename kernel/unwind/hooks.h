/* SPDX-License-Identifier: GPL-2.0 */
/* Return addresses that function_graph or a return probe has replaced. */
#ifndef _UNWIND_HOOKS_H
#define _UNWIND_HOOKS_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/rethook.h>
#include <linux/unwind.h>

static __always_inline bool unwind_is_graph_hook(unsigned long pc)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	return pc == (unsigned long)return_to_handler;
#else
	return false;
#endif
}

static __always_inline bool unwind_is_probe_hook(unsigned long pc)
{
#if defined(CONFIG_RETHOOK)
	return is_rethook_trampoline(pc);
#elif defined(CONFIG_KRETPROBES)
	return is_kretprobe_trampoline(pc);
#else
	return false;
#endif
}

static __always_inline bool unwind_is_hook(unsigned long pc)
{
	return unwind_is_graph_hook(pc) || unwind_is_probe_hook(pc);
}

bool unwind_cfi_unhook(struct unwind_frame_info *frame, unsigned long *regs);

#endif /* _UNWIND_HOOKS_H */
