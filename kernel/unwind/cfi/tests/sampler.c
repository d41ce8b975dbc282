// SPDX-License-Identifier: GPL-2.0
/*
 * Interrupt a known chain at random, and count the traces that are exact.
 *
 * Each function of the chain has one caller, so a PC implies the whole stack.
 * QEMU takes interrupts at every instruction only with -icount.
 */
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/kallsyms.h>
#include <linux/kthread.h>
#include <linux/prandom.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#include <asm/irq_regs.h>

#include "sampler.h"

#define MAX_FRAMES		48
#define MAX_FUNCTION_SIZE	1024

/* Long enough to get out of the handler at 32 ns an instruction. */
#define MIN_INTERVAL_NS		(100 * NSEC_PER_USEC)

static unsigned long sink;
static bool sampling, in_library;

static noinline __noclone unsigned long sampled_leaf(unsigned long n)
{
	return READ_ONCE(sink) * 3 + n;
}

/* On x86 this moves SP in inline asm, which the compiler's CFI would miss. */
static noinline __noclone unsigned long sampled_flags(unsigned long n)
{
	return irqs_disabled() + n;
}

/* The first way out needs no frame. */
static noinline __noclone unsigned long sampled_shrink_wrapped(unsigned long n)
{
	if (n & 1)
		return n;
	return sampled_flags(n) ^ n;
}

static noinline __noclone unsigned long sampled_library(unsigned long n)
{
	char from[256], to[256];
	size_t size = 1 + n % sizeof(from);

	OPTIMIZER_HIDE_VAR(size);
	WRITE_ONCE(in_library, true);
	barrier();
	memset(from, n, size);
	barrier_data(from);
	memcpy(to, from, size);
	barrier_data(to);
	WRITE_ONCE(in_library, false);
	return to[0];
}

static noinline __noclone unsigned long sampled_realigned(unsigned long n)
{
	unsigned long local __aligned(64) = n;
	unsigned long *extra = __builtin_alloca(8 + (n & 8));

	barrier_data(&local);
	barrier_data(extra);
	return sampled_leaf(local) + local;
}

static noinline __noclone unsigned long sampled_alloca(unsigned long n)
{
	unsigned long *local = __builtin_alloca(8 + (n & 24));

	*local = n;
	barrier_data(local);
	return sampled_realigned(n) + *local;
}

static noinline __noclone unsigned long sampled_tail_callee(unsigned long n)
{
	return READ_ONCE(sink) ^ n;
}

static noinline __noclone unsigned long sampled_tail_caller(unsigned long n)
{
	return sampled_tail_callee(n + 5);
}

/* It keeps many values across calls, so it has a long prologue. */
static noinline __noclone unsigned long sampled_body(unsigned long n)
{
	unsigned long a = sampled_shrink_wrapped(n);
	unsigned long b = sampled_library(n);
	unsigned long c = sampled_alloca(n);
	unsigned long d = sampled_tail_caller(n);

	return (a ^ d) * (b ^ d) + (c ^ d) * n;
}

/* With softirqs and preemption off, nothing else can be interrupted. */
static noinline __noclone unsigned long sampled_loop(unsigned long n)
{
	WRITE_ONCE(sampling, true);
	do
		WRITE_ONCE(sink, sampled_body(n));
	while (++n % 1024);
	WRITE_ONCE(sampling, false);
	return n;
}

static struct function {
	unsigned long (*start)(unsigned long n);
	unsigned long (*caller)(unsigned long n);
	unsigned long size;
	DECLARE_BITMAP(hit, MAX_FUNCTION_SIZE);
} functions[] = {
	{ sampled_loop },
	{ sampled_body, sampled_loop },
	{ sampled_shrink_wrapped, sampled_body },
	{ sampled_flags, sampled_shrink_wrapped },
	{ sampled_library, sampled_body },
	{ sampled_alloca, sampled_body },
	{ sampled_realigned, sampled_alloca },
	{ sampled_leaf, sampled_realigned },
	{ sampled_tail_caller, sampled_body },
	{ sampled_tail_callee, sampled_body },
};

static const struct function * const functions_end = functions + ARRAY_SIZE(functions);

static struct {
	struct sampler_result result;
	unsigned int wanted;
	bool traced;
	struct hrtimer timer;
	struct rnd_state random;
	struct completion done;
	unsigned long thread_caller;
	unsigned long trace[MAX_FRAMES];
} run;

static struct function *function_at(unsigned long pc)
{
	for (struct function *f = functions; f < functions_end; f++) {
		if (pc - (unsigned long)f->start < f->size)
			return f;
	}
	return NULL;
}

static int sampler_thread(void *unused);

static bool is_in(unsigned long return_address, const void *function)
{
	unsigned long size, offset;

	return kallsyms_lookup_size_offset(return_address - 1, &size, &offset) &&
	       return_address - 1 - offset == (unsigned long)function;
}

/* What is left under kthread() is one or two frames of the fork path. */
static bool is_root(const unsigned long *pc, const unsigned long *end)
{
	char name[KSYM_NAME_LEN];

	if (end - pc != 1 + IS_ENABLED(CONFIG_X86))
		return false;
	for (; pc < end; pc++) {
		if (lookup_symbol_name(*pc - 1, name) || !strstarts(name, "ret_from_"))
			return false;
	}
	return true;
}

/* Are the frames of run.trace from @interrupted on those that it implies? */
static bool is_exact(unsigned long interrupted, int nr)
{
	const unsigned long *pc = run.trace, *end = pc + nr;
	struct function *f = function_at(interrupted);
	/* In a tracer or in KASAN, all that we know is that the chain begins somewhere below. */
	bool in_tracer = !f && (run.traced || IS_ENABLED(CONFIG_KASAN));

	while (pc < end && (in_tracer ? !function_at(*pc) : *pc != interrupted))
		pc++;
	if (end - pc < 4)
		return false;
	f = function_at(*pc++);

	/* In memcpy() or memset(), or in a return thunk, which has many callers. */
	if (!f) {
		f = function_at(*pc++ - 1);
		if (!f || (READ_ONCE(in_library) && f->start != sampled_library))
			return false;
	}

	while (f->caller) {
		struct function *caller = pc < end ? function_at(*pc++ - 1) : NULL;

		if (!caller || caller->start != f->caller)
			return false;
		f = caller;
	}
	return end - pc >= 2 && is_in(pc[0], sampler_thread) &&
	       pc[1] == run.thread_caller && is_root(pc + 2, end);
}

static void take_sample(struct pt_regs *regs)
{
	struct sampler_result *result = &run.result;
	unsigned long pc = instruction_pointer(regs);
	struct function *f = function_at(pc);
	bool from_regs, exact, reliable;
	int nr;

	from_regs = is_exact(pc, stack_trace_save_regs(regs, run.trace, MAX_FRAMES, 0));
	exact = is_exact(pc, stack_trace_save(run.trace, MAX_FRAMES, 0));
	nr = stack_trace_save_tsk_reliable(current, run.trace, MAX_FRAMES);
	reliable = nr >= 0 && is_exact(pc, nr);

	result->samples++;
	result->in_chain += !!f;
	result->in_chain_perfect += f && from_regs && exact && reliable;
	result->in_library += !f && READ_ONCE(in_library);
	result->exact_from_regs += from_regs;
	result->exact += exact;
	result->reliable += reliable;
	result->reliable_but_wrong += nr >= 0 && !reliable;
	if ((f || !run.traced || nr >= 0) && (!from_regs || !exact || !reliable))
		result->bad_pc = (void *)pc;
	if (f)
		__set_bit((pc - (unsigned long)f->start) % MAX_FUNCTION_SIZE, f->hit);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	u32 jitter = prandom_u32_state(&run.random) % MIN_INTERVAL_NS;

	if (READ_ONCE(sampling) && run.result.samples < run.wanted)
		take_sample(get_irq_regs());

	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), MIN_INTERVAL_NS + jitter));
	return HRTIMER_RESTART;
}

static int sampler_thread(void *unused)
{
	unsigned long n = 0;

	run.thread_caller = _RET_IP_;
	hrtimer_start(&run.timer, MIN_INTERVAL_NS, HRTIMER_MODE_REL_PINNED_HARD);
	while (READ_ONCE(run.result.samples) < run.wanted) {
		local_bh_disable();
		n = sampled_loop(n);
		local_bh_enable();
		cond_resched();
	}
	hrtimer_cancel(&run.timer);
	complete(&run.done);
	return 0;
}

/* One caller at a time. If @traced, it has set tracers on the sampled_*() functions. */
int sampler_run(unsigned int samples, bool traced, struct sampler_result *result)
{
	struct task_struct *task;
	unsigned long offset;

	memset(&run, 0, sizeof(run));
	run.wanted = samples;
	run.traced = traced;
	prandom_seed_state(&run.random, 1);
	init_completion(&run.done);
	hrtimer_setup(&run.timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);

	for (struct function *f = functions; f < functions_end; f++) {
		bitmap_zero(f->hit, MAX_FUNCTION_SIZE);
		if (!kallsyms_lookup_size_offset((unsigned long)f->start, &f->size, &offset))
			return -ENOENT;
	}

	task = kthread_run_on_cpu(sampler_thread, NULL, raw_smp_processor_id(), "sampler/%u");
	if (IS_ERR(task))
		return PTR_ERR(task);
	wait_for_completion(&run.done);

	*result = run.result;
	for (struct function *f = functions; f < functions_end; f++) {
		result->pcs += bitmap_weight(f->hit, MAX_FUNCTION_SIZE);
		result->functions_missed += bitmap_empty(f->hit, MAX_FUNCTION_SIZE);
	}
	return 0;
}
