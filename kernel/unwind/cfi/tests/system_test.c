// SPDX-License-Identifier: GPL-2.0
/* Tasks that the tests did not set up, registers, and interrupts anywhere. */
#include <kunit/unwind.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "chain.h"
#include "sampler.h"

#define NR_SAMPLES	10000

static struct chain_trace trace;

static const char *outermost_function(void)
{
	const char * const *name = unwind_test_root;

	while (name[1])
		name++;
	return *name;
}

static int just_exit(void *unused)
{
	do_exit(0);
}

/*
 * No interface leaves a task created but not woken. But the child of a FIFO
 * task that is bound to one CPU cannot run before its parent sleeps.
 */
static void test_never_run(struct kunit *test)
{
	struct task_struct *task;
	pid_t pid;

	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(raw_smp_processor_id())), 0);
	sched_set_fifo(current);
	pid = kernel_thread(just_exit, NULL, "unwind_test", CLONE_FS | CLONE_FILES);
	KUNIT_ASSERT_GT(test, pid, 0);

	task = find_get_task_by_vpid(pid);
	KUNIT_ASSERT_NOT_NULL(test, task);
	trace.nr = stack_trace_save_tsk_reliable(task, trace.pcs, CHAIN_MAX_FRAMES);
	KUNIT_EXPECT_EQ(test, task->nvcsw + task->nivcsw, 0);
	put_task_struct(task);

	KUNIT_ASSERT_EQ(test, trace.nr, 1);
	KUNIT_EXPECT_TRUE(test, chain_pc_in(trace.pcs[0], true, outermost_function()));
}

/* Return false if @task ran meanwhile, which says nothing either way. */
static bool check_task(struct kunit *test, struct task_struct *task)
{
	struct unwind_frame_info info;

	if (!try_get_task_stack(task))
		return false;
	if (!unwind_init_blocked(&info, task))
		chain_step_through(&info, &trace);
	put_task_stack(task);

	if (info.verdict == UNWIND_RUNNING)
		return false;
	KUNIT_EXPECT_EQ_MSG(test, info.verdict, UNWIND_RELIABLE, "%s at %pS",
			    task->comm, (void *)info.verdict_pc);
	return true;
}

static void test_all_tasks(struct kunit *test)
{
	struct task_struct *process, *task, **tasks;
	int nr = 0, max = nr_threads, checked = 0;

	tasks = kunit_kcalloc(test, max, sizeof(*tasks), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, tasks);

	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (nr < max)
			tasks[nr++] = get_task_struct(task);
	}
	rcu_read_unlock();

	while (nr--) {
		checked += check_task(test, tasks[nr]);
		put_task_struct(tasks[nr]);
	}
	KUNIT_EXPECT_GE(test, checked, 5);
}

static void test_idle_tasks(struct kunit *test)
{
	int cpu;

	for_each_online_cpu(cpu) {
		KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
		KUNIT_EXPECT_TRUE(test, check_task(test, idle_task(cpu)));
		KUNIT_EXPECT_GE(test, trace.nr, 4);
	}
}

static struct hrtimer idle_timer;
static DECLARE_COMPLETION(idle_traced);

static int step_through(struct unwind_frame_info *info, void *unused)
{
	chain_step_through(info, &trace);
	return 0;
}

static enum hrtimer_restart trace_if_idle(struct hrtimer *timer)
{
	struct unwind_frame_info info;

	if (!is_idle_task(current)) {
		hrtimer_forward_now(timer, NSEC_PER_MSEC);
		return HRTIMER_RESTART;
	}
	unwind_init_running(&info, step_through, NULL);
	complete(&idle_traced);
	return HRTIMER_NORESTART;
}

static void test_interrupt_of_idle(struct kunit *test)
{
	int cpu;

	for_each_online_cpu(cpu) {
		int below = 0;

		KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
		hrtimer_setup(&idle_timer, trace_if_idle, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		hrtimer_start(&idle_timer, NSEC_PER_MSEC, HRTIMER_MODE_REL_PINNED_HARD);
		wait_for_completion(&idle_traced);
		hrtimer_cancel(&idle_timer);

		KUNIT_EXPECT_EQ_MSG(test, trace.verdict, UNWIND_RELIABLE, "at %pS",
				    (void *)trace.verdict_pc);
		for (int i = 0; i < trace.nr; i++) {
			if (chain_pc_in(trace.pcs[i], false, "cpu_startup_entry"))
				below = trace.nr - i - 1;
		}
		/* From rest_init() or its like, down to the CPU's first instructions. */
		KUNIT_EXPECT_TRUE_MSG(test, below >= 2 && below <= 5, "%d frames", below);
	}
}

static void test_running_task_refused(struct kunit *test)
{
	struct unwind_frame_info info;

	KUNIT_EXPECT_EQ(test, unwind_init_blocked(&info, current), -EINVAL);
	KUNIT_EXPECT_EQ(test, info.verdict, UNWIND_RUNNING);
	KUNIT_EXPECT_EQ(test, unwind(&info), -EINVAL);
}

/* The registers of each unwind_test_set_regs() frame, innermost first. */
static struct unwind_frame_info set_regs_frames[2];
static int nr_set_regs_frames;

static int find_set_regs(struct unwind_frame_info *info, void *unused)
{
	while (!unwind(info) && nr_set_regs_frames < ARRAY_SIZE(set_regs_frames)) {
		if (chain_pc_in(UNW_PC(info), false, "unwind_test_set_regs"))
			set_regs_frames[nr_set_regs_frames++] = *info;
	}
	return 0;
}

static void walk_for_regs(void)
{
	struct unwind_frame_info info;

	unwind_init_running(&info, find_set_regs, NULL);
}

static void overwrite_regs(void)
{
	unwind_test_set_regs(walk_for_regs, 0x1000);
}

static void test_preserved_regs(struct kunit *test)
{
	nr_set_regs_frames = 0;
	unwind_test_set_regs(overwrite_regs, 0x2000);
	KUNIT_ASSERT_EQ(test, nr_set_regs_frames, 2);

	for (int i = 0; i < 2; i++) {
		const struct unwind_frame_info *info = &set_regs_frames[i];

		KUNIT_EXPECT_EQ(test, info->known, UNWIND_PRESERVED_REGS);
		for (int reg = UNWIND_REG_FP + 1; UNWIND_PRESERVED_REGS & BIT(reg); reg++)
			KUNIT_EXPECT_EQ(test, info->regs[reg], 0x1000 * (i + 1) + reg);
	}
}

static void test_timer_samples(struct kunit *test)
{
	struct sampler_result result;

	KUNIT_ASSERT_EQ(test, sampler_run(NR_SAMPLES, false, &result), 0);
	kunit_info(test, "%u samples at %u distinct PCs, %u in the library, %u functions missed\n",
		   result.samples, result.pcs, result.in_library, result.functions_missed);

	KUNIT_EXPECT_EQ(test, result.samples, NR_SAMPLES);
	/* An emulator may take interrupts only between blocks of code. */
	KUNIT_EXPECT_GE(test, result.pcs, 10);
	KUNIT_EXPECT_EQ_MSG(test, result.exact_from_regs, NR_SAMPLES, "at %pS", result.bad_pc);
	KUNIT_EXPECT_EQ_MSG(test, result.exact, NR_SAMPLES, "at %pS", result.bad_pc);
	KUNIT_EXPECT_EQ_MSG(test, result.reliable, NR_SAMPLES, "at %pS", result.bad_pc);
	KUNIT_EXPECT_EQ(test, result.reliable_but_wrong, 0);
}

static struct kunit_case system_cases[] = {
	KUNIT_CASE(test_never_run),
	KUNIT_CASE(test_all_tasks),
	KUNIT_CASE(test_idle_tasks),
	KUNIT_CASE(test_interrupt_of_idle),
	KUNIT_CASE(test_running_task_refused),
	KUNIT_CASE(test_preserved_regs),
	KUNIT_CASE_SLOW(test_timer_samples),
	{}
};

static struct kunit_suite system_suite = {
	.name = "unwind_system",
	.test_cases = system_cases,
};

kunit_test_suite(system_suite);
