// SPDX-License-Identifier: GPL-2.0
/* Starting a walk, and counting how it ended. */
#include <linux/debugfs.h>
#include <linux/sched/task_stack.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>
#include <linux/ustack.h>

#define CREATE_TRACE_POINTS
#include <trace/events/ustack.h>

#include "file.h"
#include "refresh.h"
#include "trace.h"

static DEFINE_PER_CPU(unsigned long [USTACK_NR_VERDICTS], nr_walks);

const char *ustack_verdict_name(enum ustack_verdict verdict)
{
	static const char * const names[USTACK_NR_VERDICTS] = {
		[USTACK_COMPLETE]	= "complete",
		[USTACK_NO_TABLE]	= "no-table",
		[USTACK_REFUSED]	= "refused",
		[USTACK_NO_CFI]		= "no-cfi",
		[USTACK_UNKNOWN]	= "unknown",
		[USTACK_LOST_REG]	= "lost-reg",
		[USTACK_BAD_READ]	= "bad-read",
		[USTACK_BAD_SP]		= "bad-sp",
		[USTACK_BAD_RETURN]	= "bad-return",
		[USTACK_LOST_RETURN]	= "lost-return",
		[USTACK_CHANGING]	= "changing",
		[USTACK_STOPPED]	= "stopped",
		[USTACK_RUNNING]	= "running",
		[USTACK_LOCKED]		= "locked",
		[USTACK_DISABLED]	= "disabled",
	};

	return names[verdict];
}

/* Walk from the task's user registers. @walk has all that comes before its first_sp. */
void ustack_trace(struct ustack_walk *walk, struct pt_regs *interrupted)
{
	const struct ustack_task *state = &walk->task->ustack;

	if (!READ_ONCE(state->in_exec)) {
		ustack_arch_init(&walk->frame, walk->task, interrupted);
	} else if (!READ_ONCE(state->rewriting) && walk->size) {
		/* The task is making the tables of a program that is yet to run. */
		walk->entries[walk->nr_entries++] = instruction_pointer(task_pt_regs(walk->task));
		return;
	}

	if (!walk->frame.known || walk->frame.may_be_old || READ_ONCE(state->rewriting))
		ustack_doubt(walk, USTACK_CHANGING);
	if (!walk->frame.known)
		return;

	walk->frame.exact = true;
	walk->first_sp = walk->mm->start_stack;
	walk->trampoline = USTACK_NO_TRAMPOLINE;
	ustack_undo_probes(walk, !interrupted || !user_mode(interrupted));
	ustack_walk_frames(walk);
}

/**
 * ustack_save - save the user stack of the current task
 * @entries: where the PCs go, the innermost first
 * @size: how many fit there
 * @interrupted: the registers of a sample, of either mode, or NULL
 *
 * Context: Any, NMI included.
 * Return: the number of entries, or -EOPNOTSUPP if it is left to the architecture's own walker.
 */
int ustack_save(unsigned long *entries, unsigned int size, struct pt_regs *interrupted)
{
	struct ustack_walk walk = { entries, size, current, current->mm };

	if (!READ_ONCE(ustack_active) || !is_user_task(current) ||
	    !ustack_arch_abi(current, &walk.abi))
		return -EOPNOTSUPP;

	preempt_disable_notrace();
	pagefault_disable();
	walk.map = rcu_dereference_raw(walk.mm->ustack_map);
	ustack_trace(&walk, interrupted);
	pagefault_enable();
	raw_cpu_inc(nr_walks[walk.verdict]);
	preempt_enable_notrace();

	if (unlikely(walk.wants_tables))
		ustack_refresh_for_sample();
	if (walk.verdict)
		trace_ustack_incomplete(ustack_verdict_name(walk.verdict), walk.verdict_pc);
	return walk.nr_entries;
}

static int stats_show(struct seq_file *m, void *unused)
{
	struct ustack_file_stats stats = ustack_count_files();

	seq_printf(m, "files: %lu\ntables: %lu\nbytes: %lu\n", stats.files, stats.tables,
		   stats.bytes);
	/* The verdicts after these are only for a walk of another task. */
	for (int verdict = 0; verdict <= USTACK_STOPPED; verdict++) {
		unsigned long sum = 0;
		int cpu;

		for_each_possible_cpu(cpu)	/* Walks go on meanwhile. */
			sum += data_race(per_cpu(nr_walks[verdict], cpu));
		seq_printf(m, "walks-%s: %lu\n", ustack_verdict_name(verdict), sum);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static int __init ustack_debugfs_init(void)
{
	debugfs_create_file("unwind_user_stats", 0400, NULL, NULL, &stats_fops);
	return 0;
}
late_initcall(ustack_debugfs_init);
