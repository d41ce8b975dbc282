/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ustack

#if !defined(_TRACE_USTACK_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_USTACK_H

#include <linux/tracepoint.h>

/* A user stack was not walked to its root by CFI alone. @pc is in the frame that is to blame. */
TRACE_EVENT(ustack_incomplete,

	TP_PROTO(const char *verdict, unsigned long pc),

	TP_ARGS(verdict, pc),

	TP_STRUCT__entry(
		__array(char, verdict, 16)
		__field(unsigned long, pc)
	),

	TP_fast_assign(
		strscpy_pad(__entry->verdict, verdict);
		__entry->pc = pc;
	),

	TP_printk("%s at %#lx", __entry->verdict, __entry->pc)
);

#endif /* _TRACE_USTACK_H */

#include <trace/define_trace.h>
