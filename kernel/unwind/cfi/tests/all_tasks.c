// SPDX-License-Identifier: GPL-2.0
/*
 * Walk every task from where a lock would be fatal: under stop_machine(), as live
 * patching tools do, and from an NMI. It is meant to race with a workload.
 */
#include <kunit/unwind.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/stacktrace.h>
#include <linux/stop_machine.h>

static unsigned long nr_reliable;
static bool nmi_over;

static bool ignore_frame(void *unused, unsigned long pc)
{
	return true;
}

/* Stacks are freed only after a grace period. */
static int walk_all_tasks(void *unused)
{
	struct task_struct *process, *task;

	guard(rcu)();
	for_each_process_thread(process, task)
		nr_reliable += !arch_stack_walk_reliable(ignore_frame, NULL, task);
	return 0;
}

static void on_nmi(struct pt_regs *regs)
{
	walk_all_tasks(NULL);
	WRITE_ONCE(nmi_over, true);
}

static void walk_from_nmi(void)
{
	nmi_over = false;
	guard(preempt)();
	unwind_test_send_nmi();
	while (!READ_ONCE(nmi_over))
		cpu_relax();
}

static int set_walk_all(const char *value, const struct kernel_param *kp)
{
	unsigned int rounds;
	bool nmi;

	if (kstrtouint(value, 0, &rounds) || system_state != SYSTEM_RUNNING)
		return -EINVAL;

	nr_reliable = 0;
	nmi = unwind_test_catch_nmi(on_nmi);
	while (rounds-- && !fatal_signal_pending(current)) {
		stop_machine(walk_all_tasks, NULL, NULL);
		if (nmi)
			walk_from_nmi();
		schedule_timeout_killable(2);
	}
	if (nmi)
		unwind_test_catch_nmi(NULL);

	pr_info("unwind_test: %lu reliable walks, %s NMIs\n", nr_reliable,
		nmi ? "with" : "without");
	return 0;
}
module_param_call(walk_all, set_walk_all, NULL, NULL, 0200);
