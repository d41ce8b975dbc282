// SPDX-License-Identifier: GPL-2.0
/* Stacks that are smashed, overflowed, or change under the walk. */
#include <kunit/unwind.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/unwind_arch.h>

#include "chain.h"

/* It is not text, on any architecture. */
#define SMASHED		0x4140UL

/* Stop after this many frames: more than a stack can hold. */
#define ENDLESS		THREAD_SIZE

#ifdef __CHECKER__
void *__builtin_dwarf_cfa(void);
#endif

static noinline void step_smash(struct chain *chain)
{
	unsigned long *slot = __builtin_dwarf_cfa(), saved;
	static unsigned long *hidden;

	/* On arm64 clang gives the frame record for the CFA, and that is too low. */
	if (IS_ENABLED(CONFIG_ARM64))
		slot = (unsigned long *)__builtin_frame_address(0) + 2;

	note_self(chain);
	do
		saved = READ_ONCE_NOCHECK(*--slot);
	while (unwind_arch_strip_return(saved) != _RET_IP_);

	/* If the build could tell where this store goes, it would reject the function's CFI. */
	WRITE_ONCE(hidden, slot);
	slot = READ_ONCE(hidden);

	WRITE_ONCE(*slot, SMASHED);
	(*chain->next++)(chain);
	WRITE_ONCE(*slot, saved);
}

static void test_smashed_return_address(struct kunit *test)
{
	static const chain_step steps[] = { step_plain, step_smash, step_plain, step_capture };
	struct chain *chain = chain_new(test);
	const struct chain_trace *trace = &chain->stepped;

	kthread_stop_put(chain_start(test, chain, steps));
	KUNIT_EXPECT_EQ(test, chain->reliable.nr, -EINVAL);
	KUNIT_EXPECT_EQ(test, trace->verdict, UNWIND_BAD_RETURN);

	/* All is well down to the frame that is blamed. */
	KUNIT_ASSERT_GE(test, trace->nr, 3);
	KUNIT_EXPECT_TRUE(test, chain_pc_in(trace->pcs[1], false, "step_plain"));
	KUNIT_EXPECT_TRUE(test, chain_pc_in(trace->pcs[2], false, "step_smash"));
	KUNIT_EXPECT_EQ(test, trace->verdict_pc, trace->pcs[2]);
}

/* What walks from the edges of a stack came to. */
static struct {
	struct chain_trace real;
	unsigned int walks, endless, read_outside, reliable_but_wrong;
} edges;

static bool is_on_a_stack(const struct unwind_frame_info *info, unsigned long addr)
{
	struct unwind_stack stack;

	return unwind_arch_find_stack(info, addr, &stack) != UNWIND_NO_STACK;
}

/* @nth is where @pc is in the real trace. */
static void walk_from(unsigned long pc, unsigned long sp, int nth)
{
	struct unwind_frame_info info;
	bool as_real = true;
	int steps = 0;

	unwind_cfi_prepare(&info, current);
	UNW_PC(&info) = pc;
	UNW_SP(&info) = sp;
	UNW_FP(&info) = sp;
	info.known = UNWIND_PRESERVED_REGS;
	unwind_cfi_enter_stack(&info);

	while (!unwind(&info) && ++steps < ENDLESS) {
		edges.read_outside += info.pc_slot && !is_on_a_stack(&info, info.pc_slot);
		as_real &= ++nth < edges.real.nr && UNW_PC(&info) == edges.real.pcs[nth];
	}
	edges.walks++;
	edges.endless += !info.done;
	edges.reliable_but_wrong += !info.verdict && (!as_real || nth != edges.real.nr - 1);
}

/* Try each PC of the real trace, entry code among them, and one that forces the fallback. */
static int walk_from_edges(struct unwind_frame_info *info, void *unused)
{
	const struct unwind_stack stack = info->stack;
	const unsigned long sps[] = {
		stack.high - sizeof(long), stack.high, stack.high + sizeof(long),
		stack.low, stack.low - sizeof(long), stack.low - 1024,
	};
	unsigned long no_cfi = (unsigned long)unwind_test_no_cfi;

	/* objtool takes a pointer into a function for a mistake. */
	OPTIMIZER_HIDE_VAR(no_cfi);
	chain_step_through(info, &edges.real);
	for (int i = 0; i < ARRAY_SIZE(sps); i++) {
		for (int nth = 0; nth < edges.real.nr; nth++)
			walk_from(edges.real.pcs[nth], sps[i], nth);
		walk_from(no_cfi + 12, sps[i], edges.real.nr);
	}
	return 0;
}

static void step_edges(struct chain *chain)
{
	struct unwind_frame_info info;

	unwind_init_running(&info, walk_from_edges, NULL);
}

/* MIPS has no guard pages, so registers past the end are all there is of an overflow. */
static void test_edges_of_stacks(struct kunit *test)
{
	static const chain_step steps[][3] = {
		{ step_alloca, step_edges },
		{ step_alloca, step_irq, step_edges },
	};

	for (int i = 0; i < ARRAY_SIZE(steps); i++) {
		memset(&edges, 0, sizeof(edges));
		kthread_stop_put(chain_start(test, chain_new(test), steps[i]));

		KUNIT_EXPECT_GT(test, edges.walks, 30);
		KUNIT_EXPECT_EQ(test, edges.endless, 0);
		KUNIT_EXPECT_EQ(test, edges.read_outside, 0);
		KUNIT_EXPECT_EQ(test, edges.reliable_but_wrong, 0);
	}
}

static int sleep_at_two_depths(void *unused)
{
	for (bool deep = false; !kthread_should_stop(); deep = !deep) {
		set_current_state(TASK_IDLE);
		if (deep)
			io_schedule_timeout(HZ);
		else
			schedule();
	}
	return 0;
}

static void wait_until_asleep(struct task_struct *task)
{
	while (!wait_task_inactive(task, TASK_IDLE))
		schedule_timeout_uninterruptible(1);
}

static void test_task_wakes_during_the_walk(struct kunit *test)
{
	struct task_struct *task = kthread_run(sleep_at_two_depths, NULL, "unwind_test");
	struct unwind_frame_info info;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	for (int steps_before = 0; steps_before < 3; steps_before++) {
		wait_until_asleep(task);
		KUNIT_EXPECT_EQ(test, unwind_init_blocked(&info, task), 0);
		for (int i = 0; i < steps_before; i++)
			KUNIT_EXPECT_EQ(test, unwind(&info), 0);

		wake_up_process(task);
		wait_until_asleep(task);
		while (!unwind(&info))
			;
		KUNIT_EXPECT_EQ(test, info.verdict, UNWIND_RUNNING);
	}
	kthread_stop(task);
}

static struct kunit_case damage_cases[] = {
	KUNIT_CASE(test_smashed_return_address),
	KUNIT_CASE(test_edges_of_stacks),
	KUNIT_CASE(test_task_wakes_during_the_walk),
	{}
};

static struct kunit_suite damage_suite = {
	.name = "unwind_damage",
	.test_cases = damage_cases,
};

kunit_test_suite(damage_suite);
