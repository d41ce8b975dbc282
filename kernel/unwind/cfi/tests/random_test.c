// SPDX-License-Identifier: GPL-2.0
/* Walks from random registers over random stacks: they end, and nothing faults. */
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <asm/sections.h>

#include "../walk/hooks.h"

#define NR_ROUNDS	3000
#define NR_WORDS	80

/* On each stack, SP rises at least on every fifth step. */
#define MAX_STEPS	(5 * THREAD_SIZE)

struct chaos {
	struct rnd_state random;
	struct pt_regs regs;
	unsigned long *stack;
	unsigned long trace[NR_WORDS];
};

static unsigned long random_text(struct chaos *chaos)
{
	u32 offset = prandom_u32_state(&chaos->random) % (u32)(_etext - _stext);

	return (unsigned long)_stext + round_down(offset, 4);
}

/* Pure noise would fail the first check every time. */
static unsigned long random_word(struct chaos *chaos)
{
	unsigned long low = (unsigned long)task_stack_page(current);
	u32 n = prandom_u32_state(&chaos->random), small = n >> 8;

	switch (n % 16) {
	case 0:
		return small % 2;
	case 1:
		return (unsigned long)n * prandom_u32_state(&chaos->random);
	case 2:		/* around either end of the stack */
		return low + (small & 1) * THREAD_SIZE + (small >> 1) % 64 - 32;
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	case 3:
		return (unsigned long)return_to_handler;
#endif
	case 4 ... 7:
		return (unsigned long)&chaos->stack[small % NR_WORDS];
	default:
		return random_text(chaos);
	}
}

static void scramble(struct chaos *chaos, unsigned long *words, size_t size)
{
	for (size_t i = 0; i < size / sizeof(long); i++)
		words[i] = random_word(chaos);
}

static void test_random_stacks(struct kunit *test)
{
	struct chaos *chaos = kunit_kzalloc(test, sizeof(*chaos), GFP_KERNEL);
	unsigned long stack[NR_WORDS], verdicts = 0;
	struct unwind_frame_info *info;
	unsigned int longest = 0;

	info = kunit_kzalloc(test, sizeof(*info), GFP_KERNEL);
	KUNIT_ASSERT_TRUE(test, chaos && info);
	prandom_seed_state(&chaos->random, 1);
	chaos->stack = stack;

	for (int round = 0; round < NR_ROUNDS; round++) {
		unsigned int steps = 0;

		scramble(chaos, stack, sizeof(stack));
		scramble(chaos, (void *)&chaos->regs, sizeof(chaos->regs));

		if (!unwind_init_frame_info(info, current, &chaos->regs)) {
			while (!unwind(info))
				KUNIT_ASSERT_LT(test, ++steps, MAX_STEPS);
		}
		verdicts |= BIT(info->verdict);
		longest = max(longest, steps);

		/* The fast path. It always gives at least the PC. */
		KUNIT_ASSERT_GT(test, stack_trace_save_regs(&chaos->regs, chaos->trace,
							    NR_WORDS, 0), 0);
		cond_resched();
	}
	/* The stacks were good enough to get somewhere, in any configuration. */
	KUNIT_EXPECT_GE(test, longest, 2);
	KUNIT_EXPECT_GE(test, hweight_long(verdicts), 4);
}

static struct kunit_case random_cases[] = {
	KUNIT_CASE_SLOW(test_random_stacks),
	{}
};

static struct kunit_suite random_suite = {
	.name = "unwind_random",
	.test_cases = random_cases,
};

kunit_test_suite(random_suite);
