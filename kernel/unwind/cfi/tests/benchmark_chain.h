/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Time stack_trace_save() beneath 8 and beneath 40 distinct functions. The
 * difference is the cost of 32 frames. This is a header so that a module can
 * have a copy of its own.
 */
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/sched/task.h>
#include <linux/stacktrace.h>

#define NR_ROUNDS	100

static unsigned long trace[64];
static const char *place;

/* Interrupts are off. The first trace is timed on its own, as its callers may be new. */
static __always_inline void time_traces(unsigned long depth)
{
	u64 times[4];
	unsigned int frames;

	times[0] = ktime_get_ns();
	times[1] = ktime_get_ns();
	frames = stack_trace_save(trace, ARRAY_SIZE(trace), 0);
	times[2] = ktime_get_ns();
	for (int i = 0; i < NR_ROUNDS; i++)
		stack_trace_save(trace, ARRAY_SIZE(trace), 0);
	times[3] = ktime_get_ns();

	pr_info("benchmark %s-%lu: frames=%u first_ns=%llu ns=%llu\n", place, depth, frames,
		times[2] - times[1] - (times[1] - times[0]),
		div_u64(times[3] - times[2], NR_ROUNDS));
}

static bool interrupted;

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	time_traces(8);
	WRITE_ONCE(interrupted, true);
	return HRTIMER_NORESTART;
}

/* A depth of 0 asks for the traces to be taken by an interrupt of this function. */
static noinline unsigned long measure(unsigned long depth)
{
	static struct hrtimer timer;
	unsigned long flags;

	if (depth) {
		local_irq_save(flags);
		time_traces(depth);
		local_irq_restore(flags);
		return 0;
	}

	hrtimer_setup(&timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	preempt_disable();
	hrtimer_start(&timer, NSEC_PER_MSEC, HRTIMER_MODE_REL_PINNED_HARD);
	while (!READ_ONCE(interrupted))
		cpu_relax();
	preempt_enable();
	return hrtimer_cancel(&timer);
}

/* MIPS's own unwinder cannot get past alloca, which would leave nothing to time. */
#ifdef CONFIG_MIPS
#define VARIABLE_LOCAL(n)	(&(n))
#else
#define VARIABLE_LOCAL(n)	__builtin_alloca(8 + ((n) & 8))
#endif

/* Four shapes of frame: bare, with saved registers, with an array, with alloca. */
#define FOUR_FRAMES(name, callee)						\
	static noinline __noclone unsigned long name##_bare(unsigned long n)	\
	{									\
		return callee(n) + __LINE__;					\
	}									\
	static noinline __noclone unsigned long name##_saves(unsigned long n)	\
	{									\
		unsigned long a = READ_ONCE(trace[0]), b = READ_ONCE(trace[1]);	\
		unsigned long c = READ_ONCE(trace[2]);				\
										\
		return ((name##_bare(n) ^ a) + b) * c + n;			\
	}									\
	static noinline __noclone unsigned long name##_array(unsigned long n)	\
	{									\
		unsigned long local[__LINE__ % 8 + 2];				\
										\
		barrier_data(local);						\
		return name##_saves(n) + READ_ONCE(local[0]);			\
	}									\
	static noinline __noclone unsigned long name(unsigned long n)		\
	{									\
		unsigned long *local = VARIABLE_LOCAL(n);			\
										\
		barrier_data(local);						\
		return name##_array(n) + READ_ONCE(*local);			\
	}

FOUR_FRAMES(depth4, measure)
FOUR_FRAMES(depth8, depth4)
FOUR_FRAMES(depth12, depth8)
FOUR_FRAMES(depth16, depth12)
FOUR_FRAMES(depth20, depth16)
FOUR_FRAMES(depth24, depth20)
FOUR_FRAMES(depth28, depth24)
FOUR_FRAMES(depth32, depth28)
FOUR_FRAMES(depth36, depth32)
FOUR_FRAMES(depth40, depth36)

static int chain_thread(void *done)
{
	depth8(8);
	depth40(40);
	place = __is_defined(MODULE) ? "module-interrupt" : "interrupt";
	depth8(0);
	kthread_complete_and_exit(done, 0);
}

static int __init time_chains(void)
{
	DECLARE_COMPLETION_ONSTACK(done);
	struct task_struct *task;

	place = __is_defined(MODULE) ? "module" : "vmlinux";
	task = kthread_run(chain_thread, &done, "stacktrace_benchmark");
	if (IS_ERR(task))
		return PTR_ERR(task);
	wait_for_completion(&done);
	return 0;
}
