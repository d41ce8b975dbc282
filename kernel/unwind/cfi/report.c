// SPDX-License-Identifier: GPL-2.0
/* Verdicts: in words, and counted. */
#include <linux/export.h>
#include <linux/jiffies.h>
#include <linux/kallsyms.h>
#include <linux/printk.h>
#include <linux/unwind_arch.h>

#include "report.h"
#include "walk/task.h"

DEFINE_PER_CPU(struct unwind_stats, unwind_cfi_stats);

/* Each text leads up to the frame's symbol, as tools look for that at the end of a line. */
static const struct {
	const char *name, *text;
} verdicts[UNWIND_NR_VERDICTS] = {
	[UNWIND_RELIABLE]	= { "reliable" },
	[UNWIND_NO_CFI]		= { "no-cfi", "no CFI for" },
	[UNWIND_UNKNOWN]	= { "unknown", "the CFI does not know the caller of" },
	[UNWIND_BAD_RULE]	= { "bad-rule", "cannot evaluate the rule for" },
	[UNWIND_LOST_REG]	= { "lost-reg", "a lost register is needed to leave" },
	[UNWIND_BAD_READ]	= { "bad-read", "not on any stack: the frame of" },
	[UNWIND_BAD_SP]		= { "bad-sp", "impossible stack pointer above" },
	[UNWIND_BAD_RETURN]	= { "bad-return", "corrupt return address in" },
	[UNWIND_WILD_PC]	= { "wild-pc", "no kernel text at" },
	[UNWIND_LOST_RETURN]	= { "lost-return", "a tracer hides the caller of" },
	[UNWIND_BAD_END]	= { "bad-end", "the stack ends too early, at" },
	[UNWIND_RUNNING]	= { "running", "the task is running" },
	[UNWIND_STOPPED]	= { "stopped", "cut short after" },
	[UNWIND_DISABLED]	= { "disabled", "booted with stack_unwind=off" },
	[UNWIND_UNVERIFIED]	= { "unverified", "the build did not verify the CFI of" },
};

/**
 * unwind_verdict_name - one word for a verdict
 * @verdict: the verdict
 *
 * Return: its name, as in the statistics and the manual.
 */
const char *unwind_verdict_name(enum unwind_verdict verdict)
{
	return verdict < UNWIND_NR_VERDICTS ? verdicts[verdict].name : "invalid";
}
EXPORT_SYMBOL_GPL(unwind_verdict_name);

/* An oops shows all registers in any case. */
bool unwind_cfi_may_log_numbers(void)
{
	return !READ_ONCE(kptr_restrict) || READ_ONCE(oops_in_progress);
}

/*
 * May the log show @pc with %pS or, unless @exact, with %pB? Both print the raw
 * address if it has no symbol.
 */
bool unwind_cfi_may_log(unsigned long pc, bool exact)
{
	unsigned long size, offset;

	return unwind_cfi_may_log_numbers() || unwind_is_null(pc) ||
	       kallsyms_lookup_size_offset(pc - !exact, &size, &offset);
}

/**
 * unwind_print_verdict - say why a walk is not reliable
 * @info: the walk
 * @loglvl: a KERN_* level
 *
 * Print one line, or nothing if the walk went from rule to rule down to the
 * root. Printing a trace is so slow that a healthy task may well run meanwhile,
 * so that alone is not worth a line.
 */
void unwind_print_verdict(const struct unwind_frame_info *info, const char *loglvl)
{
	const char *name = verdicts[info->verdict].name;
	const char *text = verdicts[info->verdict].text;
	void *pc = (void *)info->verdict_pc;

	if (!info->verdict || info->only_ran)
		return;

	if (info->verdict == UNWIND_RUNNING || info->verdict == UNWIND_DISABLED)
		printk("%sunwind: unreliable (%s): %s\n", loglvl, name, text);
	else if (!unwind_cfi_may_log(info->verdict_pc, info->verdict_exact))
		printk("%sunwind: unreliable (%s): %s " UNWIND_HIDDEN "\n", loglvl, name, text);
	else
		printk(info->verdict_exact ? "%sunwind: unreliable (%s): %s %pS\n" :
		       "%sunwind: unreliable (%s): %s %pB\n", loglvl, name, text, pc);
}
EXPORT_SYMBOL_GPL(unwind_print_verdict);

void unwind_cfi_count_walk(struct unwind_frame_info *frame)
{
	if (unwind_task_ran(frame)) {
		/* This explains whatever else went wrong. */
		frame->only_ran = !frame->verdict;
		frame->verdict = UNWIND_RUNNING;
	}

	raw_cpu_inc(unwind_cfi_stats.walks[frame->verdict]);
	raw_cpu_add(unwind_cfi_stats.fallbacks, frame->nr_fallbacks);
	if (frame->verdict && frame->verdict != UNWIND_STOPPED &&
	    frame->verdict != UNWIND_RUNNING) {
		this_cpu_write(unwind_cfi_stats.failure.pc, frame->verdict_pc);
		this_cpu_write(unwind_cfi_stats.failure.verdict, frame->verdict);
		this_cpu_write(unwind_cfi_stats.failure.jiffies, jiffies);
	}
}
