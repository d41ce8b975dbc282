// SPDX-License-Identifier: GPL-2.0
/* Whole call chains, through every shape of frame and every context. */
#include <kunit/unwind.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/stacktrace.h>

#include "chain.h"

struct chain_case {
	const char *name;
	chain_step steps[CHAIN_MAX_STEPS];
	enum unwind_verdict verdict;
	bool nmi;
};

#define ALL_SHAPES step_large, step_alloca, step_tail_call, step_realigned_alloca

static const struct chain_case running_cases[] = {
	{ "plain", { step_plain, step_plain, step_capture } },
	{ "large frame", { step_large, step_capture } },
	{ "alloca", { step_alloca, step_plain, step_capture } },
	{ "realigned", { step_realigned, step_plain, step_capture } },
	{ "realigned with alloca", { step_realigned_alloca, step_plain, step_capture } },
	{ "tail call", { step_plain, step_tail_call, step_plain, step_capture } },
	{ "noreturn call", { step_noreturn, step_capture } },
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
	{ "ftrace trampoline", { ALL_SHAPES, step_ftrace, step_capture } },
	{ "ftrace trampoline with registers", { ALL_SHAPES, step_ftrace_regs, step_capture } },
#endif
#if defined(CONFIG_BPF_JIT) && defined(CONFIG_HAVE_EBPF_JIT)
	{ "BPF program", { ALL_SHAPES, step_bpf, step_capture } },
#endif
	{ "softirq", { ALL_SHAPES, step_softirq, step_alloca, step_capture } },
	{ "leaf under an IRQ", { ALL_SHAPES, step_irq, step_alloca, step_capture } },
	{ "softirq after an IRQ", { step_alloca, step_irq_exit, step_capture } },
	{ "IRQ in a softirq", { step_softirq, step_alloca, step_irq, step_capture } },
	{ "exception in a leaf", { ALL_SHAPES, step_fault, step_plain, step_capture } },
	{ "IRQ after a fallback", { step_no_cfi, step_irq, step_capture }, UNWIND_NO_CFI },
	{ "fallback and return to CFI",
	  { ALL_SHAPES, step_no_cfi, step_plain, step_capture }, UNWIND_NO_CFI },
	{ "call through NULL", { step_alloca, step_null_call, step_capture }, UNWIND_WILD_PC },
	{ "NMI", { ALL_SHAPES, step_nmi, step_capture }, .nmi = true },
	{ "NMI in an IRQ in a softirq",
	  { step_alloca, step_irq_exit, step_irq, step_nmi, step_capture }, .nmi = true },
};

KUNIT_ARRAY_PARAM_DESC(running, running_cases, name);

static void test_running(struct kunit *test)
{
	const struct chain_case *c = test->param_value;
	struct chain *chain = chain_new(test);
	unsigned long blamed;

	if (c->nmi && !chain_catch_nmi(true))
		kunit_skip(test, "no NMI on this machine");
	kthread_stop_put(chain_start(test, chain, c->steps));
	if (c->nmi)
		chain_catch_nmi(false);

	chain_check(test, "stepped", chain, &chain->stepped);
	chain_check(test, "saved", chain, &chain->saved);
	chain_check(test, "with verdict", chain, &chain->judged);
	KUNIT_EXPECT_EQ(test, chain->judged.verdict, c->verdict);
	KUNIT_EXPECT_EQ(test, chain->judged.verdict_pc, chain->stepped.verdict_pc);
	KUNIT_EXPECT_TRUE(test, chain->parts_match);
	if (chain->regs)
		chain_check(test, "pt_regs", chain, &chain->from_regs);

	blamed = chain->stepped.verdict_pc;
	KUNIT_EXPECT_EQ(test, chain->stepped.verdict, c->verdict);
	if (c->verdict == UNWIND_RELIABLE)
		chain_check(test, "reliable", chain, &chain->reliable);
	else
		KUNIT_EXPECT_EQ(test, chain->reliable.nr, -EINVAL);
	if (c->verdict == UNWIND_NO_CFI)
		KUNIT_EXPECT_TRUE(test, chain_pc_in(blamed, false, "unwind_test_no_cfi"));
}

static void test_buffer_too_small(struct kunit *test)
{
	static const chain_step steps[] = { step_plain, step_capture };
	struct chain *chain = chain_new(test);

	kthread_stop_put(chain_start(test, chain, steps));
	KUNIT_EXPECT_GT(test, chain->reliable.nr, 2);
	KUNIT_EXPECT_EQ(test, chain->too_small, -EINVAL);
	KUNIT_EXPECT_EQ(test, chain->one_short, UNWIND_STOPPED);
	KUNIT_EXPECT_EQ(test, chain->just_fits, UNWIND_RELIABLE);
}

/* @task is off the CPU, and the notes describe its stack. */
static void check_blocked(struct kunit *test, struct chain *chain, struct task_struct *task)
{
	struct unwind_trace judged = { chain->judged.pcs, CHAIN_MAX_FRAMES };
	struct unwind_frame_info info;

	/* It shares this CPU, so now it cannot run. */
	preempt_disable();
	if (!unwind_init_blocked(&info, task))
		chain_step_through(&info, &chain->stepped);
	chain->reliable.nr = stack_trace_save_tsk_reliable(task, chain->reliable.pcs,
							   CHAIN_MAX_FRAMES);
	KUNIT_EXPECT_EQ(test, unwind_save_trace(&judged, task), UNWIND_RELIABLE);
	preempt_enable();

	chain->judged.nr = judged.nr_entries;
	chain->judged.nr_notes = chain->nr_notes;
	chain_check(test, "with verdict", chain, &chain->judged);
	chain->stepped.nr_notes = chain->nr_notes;
	chain->reliable.nr_notes = chain->nr_notes;
	chain_check(test, "stepped", chain, &chain->stepped);
	chain_check(test, "reliable", chain, &chain->reliable);
	KUNIT_EXPECT_EQ(test, chain->stepped.verdict, UNWIND_RELIABLE);
}

static void test_sleeping(struct kunit *test)
{
	static const chain_step steps[] = { ALL_SHAPES, step_sleep };
	struct chain *chain = chain_new(test);
	struct task_struct *task = chain_start(test, chain, steps);

	/* We may have preempted it just before its schedule(). */
	wait_task_inactive(task, TASK_UNINTERRUPTIBLE);
	check_blocked(test, chain, task);
	kthread_stop_put(task);
}

static void test_preempted(struct kunit *test)
{
	static const chain_step steps[] = { ALL_SHAPES, step_spin };
	struct chain *chain = chain_new(test);
	struct task_struct *task;

	if (!preempt_model_preemptible())
		kunit_skip(test, "this kernel does not preempt");

	task = chain_start(test, chain, steps);
	check_blocked(test, chain, task);
	WRITE_ONCE(chain->released, true);
	kthread_stop_put(task);
}

static struct kunit_case chain_cases[] = {
	KUNIT_CASE_PARAM(test_running, running_gen_params),
	KUNIT_CASE(test_buffer_too_small),
	KUNIT_CASE(test_sleeping),
	KUNIT_CASE(test_preempted),
	{}
};

static struct kunit_suite chain_suite = {
	.name = "unwind_chain",
	.test_cases = chain_cases,
};

kunit_test_suite(chain_suite);
