// SPDX-License-Identifier: GPL-2.0
/* Once init text is freed, its rules hold only for the frames that booted the kernel. */
#include <linux/kallsyms.h>
#include <linux/sched/task.h>
#include <linux/unwind_arch.h>
#include <asm/sections.h>

#include "../text/text.h"
#include "../walk/walk.h"
#include "chain.h"

#define NR_PROBES	500
#define STACK_WORDS	512

static struct chain_trace idle;
static bool was_freed;

/* Start a walk at @pc, on a stack that holds nothing but @word. */
static void forge(struct unwind_frame_info *info, unsigned long pc, bool exact, unsigned long word)
{
	static unsigned long stack[STACK_WORDS] __aligned(16);

	for (int i = 0; i < STACK_WORDS; i++)
		stack[i] = word;

	unwind_cfi_prepare(info, current);
	info->stack = (struct unwind_stack){ (unsigned long)stack,
					     (unsigned long)(stack + STACK_WORDS) };
	UNW_PC(info) = pc;
	UNW_SP(info) = (unsigned long)&stack[STACK_WORDS - 64];
	UNW_FP(info) = UNW_SP(info) + 2 * sizeof(long);
	info->known = BIT(UNWIND_REG_PC) | BIT(UNWIND_REG_SP) | BIT(UNWIND_REG_FP);
	info->exact = exact;
}

static void expect_no_rule(struct kunit *test, unsigned long pc, bool exact)
{
	struct unwind_frame_info info;

	forge(&info, pc, exact, 0);
	unwind(&info);
	KUNIT_EXPECT_TRUE_MSG(test, info.verdict == UNWIND_WILD_PC || info.verdict == UNWIND_NO_CFI,
			      "%s at %pS", unwind_verdict_name(info.verdict), (void *)pc);
	KUNIT_EXPECT_EQ(test, info.verdict_pc, pc);
}

static void test_no_rule_at_any_address(struct kunit *test)
{
	unsigned long stride = round_up((_einittext - _sinittext) / NR_PROBES, 4);

	for (char *pc = _sinittext + 4; pc < _einittext; pc += stride) {
		expect_no_rule(test, (unsigned long)pc, true);
		expect_no_rule(test, (unsigned long)pc, false);
	}
}

/* A return address in a function with an ordinary frame. */
static noinline unsigned long return_address_here(void)
{
	return _RET_IP_;
}

static noinline unsigned long plain_pc(void)
{
	unsigned long pc = return_address_here();

	OPTIMIZER_HIDE_VAR(pc);
	return pc;
}

static bool fast_step_returns_to(unsigned long pc)
{
	struct unwind_frame_info info;
	unsigned long caller, *record;
	struct unwind_sink sink = { &caller, &caller + 1 };

	forge(&info, plain_pc(), false, pc);
	/* If the compiler finds that frame from FP, the second step needs a good one too. */
	record = (unsigned long *)UNW_SP(&info) + 32;
	record[0] = (unsigned long)(record + 2);
	UNW_FP(&info) = (unsigned long)record;

	guard(preempt)();
	/* One step fills the array, and if there is a rule for the next, that stops the walk. */
	return !unwind_cfi_fast_steps(&info, &sink);
}

/* Generated code may make a call just where start_kernel() did. */
static void test_boot_address_in_another_frame(struct kunit *test)
{
	int found = 0;

	KUNIT_ASSERT_TRUE(test, fast_step_returns_to(plain_pc()));
	for (int i = 0; i < idle.nr; i++) {
		if (!is_kernel_inittext(idle.pcs[i] - 1))
			continue;
		found++;
		expect_no_rule(test, idle.pcs[i], true);
		expect_no_rule(test, idle.pcs[i], false);
		KUNIT_EXPECT_FALSE(test, fast_step_returns_to(idle.pcs[i]));
	}
	KUNIT_EXPECT_GT(test, found, 0);
}

static void test_idle_task_stays_reliable(struct kunit *test)
{
	struct unwind_frame_info info;
	unsigned long *pcs;
	bool by_fast_step = false;

	KUNIT_EXPECT_EQ(test, idle.verdict, UNWIND_RELIABLE);

	pcs = kunit_kcalloc(test, CHAIN_MAX_FRAMES, sizeof(*pcs), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, pcs);
	KUNIT_ASSERT_EQ(test, unwind_init_blocked(&info, &init_task), 0);

	/* Many interrupts are traced on top of this task, so it should be fast too. */
	preempt_disable();
	while (!info.done) {
		struct unwind_sink sink = { pcs, pcs + CHAIN_MAX_FRAMES };

		unwind_cfi_fast_steps(&info, &sink);
		for (unsigned long *pc = pcs; pc < sink.next; pc++)
			by_fast_step |= chain_pc_in(*pc, false, "start_kernel");
		if (!info.done)
			unwind_cfi_checked_step(&info);
	}
	preempt_enable();

	KUNIT_EXPECT_EQ(test, info.verdict, UNWIND_RELIABLE);
	KUNIT_EXPECT_TRUE(test, by_fast_step);
}

/* On the boot CPU, so that its idle task is not running. */
static int trace_idle_task(struct kunit *test)
{
	struct unwind_frame_info info;
	int err = set_cpus_allowed_ptr(current, cpumask_of(task_cpu(&init_task)));

	guard(preempt)();
	if (!err)
		err = unwind_init_blocked(&info, &init_task);
	if (!err)
		chain_step_through(&info, &idle);
	return err;
}

/* Built-in suites run before init memory is freed, so tell the unwinder that it has been. */
static int pretend_freed(struct kunit_suite *suite)
{
	was_freed = unwind_cfi_init_text_freed;
	unwind_cfi_free_init_mem();
	return 0;
}

static void stop_pretending(struct kunit_suite *suite)
{
	WRITE_ONCE(unwind_cfi_init_text_freed, was_freed);
}

static struct kunit_case init_text_cases[] = {
	KUNIT_CASE(test_no_rule_at_any_address),
	KUNIT_CASE(test_boot_address_in_another_frame),
	KUNIT_CASE(test_idle_task_stays_reliable),
	{}
};

static struct kunit_suite init_text_suite = {
	.name = "unwind_init_text",
	.suite_init = pretend_freed,
	.suite_exit = stop_pretending,
	.init = trace_idle_task,
	.test_cases = init_text_cases,
};

kunit_test_suite(init_text_suite);
