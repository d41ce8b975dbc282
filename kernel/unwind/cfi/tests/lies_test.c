// SPDX-License-Identifier: GPL-2.0
/* Through false CFI, a trace is either right or not called reliable. */
#include <kunit/test.h>
#include <kunit/unwind.h>
#include <linux/module.h>
#include <linux/unwind.h>

#define MAX_FRAMES	32

static struct {
	unsigned long pcs[MAX_FRAMES];
	unsigned int nr;
	enum unwind_verdict verdict;
	/* As the compiler has them. */
	unsigned long in_lie, below_lie;
} trace;

static int save_frames(struct unwind_frame_info *info, void *unused)
{
	while (trace.nr < MAX_FRAMES && !unwind(info))
		trace.pcs[trace.nr++] = UNW_PC(info);
	return 0;
}

static void take_trace(void)
{
	struct unwind_frame_info info;

	trace.in_lie = _RET_IP_;
	trace.nr = 0;
	/* If not even the first step works, this does not call save_frames(). */
	unwind_init_running(&info, save_frames, NULL);
	trace.verdict = info.verdict;
}

static noinline __noclone void call_through(const struct unwind_lie *lie)
{
	trace.below_lie = _RET_IP_;
	lie->call(take_trace);
	barrier();
}

/* How many frames lie between those two, or -1. */
static int frames_between(void)
{
	for (int i = 2; i < trace.nr && trace.pcs[0] == trace.in_lie; i++) {
		if (trace.pcs[i] == trace.below_lie)
			return i - 1;
	}
	return -1;
}

/* Take a trace through @lie, and return whether it has the true frames. */
static bool trace_is_exact(struct kunit *test, const struct unwind_lie *lie)
{
	bool exact;

	call_through(lie);
	exact = frames_between() == lie->nr_frames;
	kunit_info(test, "%s: %s, %s\n", lie->name, unwind_verdict_name(trace.verdict),
		   exact ? "exact" : "wrong");
	return exact;
}

static noinline void call_honestly(void (*fn)(void))
{
	fn();
	barrier();
}

/* The control. An unwinder that called no trace reliable would pass all the other cases. */
static void test_truth(struct kunit *test)
{
	static const struct unwind_lie truth = { "true CFI", call_honestly, 1 };

	KUNIT_EXPECT_TRUE(test, trace_is_exact(test, &truth));
	KUNIT_EXPECT_EQ(test, trace.verdict, UNWIND_RELIABLE);
}

static void test_lie(struct kunit *test)
{
	for (const struct unwind_lie *lie = unwind_test_lies; lie->name; lie++) {
		bool exact = trace_is_exact(test, lie);

		KUNIT_EXPECT_TRUE_MSG(test, exact || trace.verdict != UNWIND_RELIABLE, "%s",
				      lie->name);
	}
}

static struct kunit_case lies_cases[] = {
	KUNIT_CASE(test_truth),
	KUNIT_CASE(test_lie),
	{}
};

static struct kunit_suite lies_suite = {
	.name = "unwind_lies",
	.test_cases = lies_cases,
};

kunit_test_suite(lies_suite);

MODULE_DESCRIPTION("Tests of the CFI unwinder with false CFI");
MODULE_LICENSE("GPL");
