/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_REPORT_H
#define _UNWIND_REPORT_H

#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/unwind.h>
#include <asm/page.h>

/* Kept per CPU, so that walks share no cache line. */
struct unwind_stats {
	unsigned long walks[UNWIND_NR_VERDICTS];
	unsigned long fallbacks;
	struct {
		unsigned long pc, jiffies;
		enum unwind_verdict verdict;
	} failure;	/* the last walk whose verdict blames a PC */
};

DECLARE_PER_CPU(struct unwind_stats, unwind_cfi_stats);

void unwind_cfi_count_walk(struct unwind_frame_info *frame);

/* Call this once for every walk that has ended. A count that is lost in a race does no harm. */
static inline void unwind_finish(struct unwind_frame_info *frame)
{
	if (likely(frame->task == current && !frame->verdict))
		raw_cpu_inc(unwind_cfi_stats.walks[UNWIND_RELIABLE]);
	else
		unwind_cfi_count_walk(frame);
}

bool unwind_cfi_may_log(unsigned long pc, bool exact);

/* What stands for an address that kptr_restrict keeps from the reader. */
#define UNWIND_HIDDEN	"(hidden)"

/* A call through NULL says nothing about where the kernel is. */
static inline bool unwind_is_null(unsigned long pc)
{
	return pc < PAGE_SIZE;
}

#endif /* _UNWIND_REPORT_H */
