// SPDX-License-Identifier: GPL-2.0
/* The steps that chains are made of. */
#include <kunit/unwind.h>
#include <linux/filter.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/stacktrace.h>
#include <asm/irq_regs.h>

#include "chain.h"

/* For callbacks that take no argument. One chain runs at a time. */
static struct chain *active;

/* The barrier keeps this from being a tail call. */
static __always_inline void call_next(struct chain *chain)
{
	(*chain->next++)(chain);
	barrier();
}

static __always_inline void call_next_over(struct chain *chain, void *local)
{
	barrier_data(local);
	call_next(chain);
	barrier_data(local);
}

noinline void step_plain(struct chain *chain)
{
	note_caller(chain);
	call_next(chain);
}

noinline void step_large(struct chain *chain)
{
	char local[900];

	note_caller(chain);
	call_next_over(chain, local);
}

noinline void step_alloca(struct chain *chain)
{
	note_caller(chain);
	call_next_over(chain, __builtin_alloca(8 * chain->nr_notes));
}

noinline void step_realigned(struct chain *chain)
{
	char local[64] __aligned(64);

	note_caller(chain);
	call_next_over(chain, local);
}

/* On x86, this makes the CFA an expression. */
noinline void step_realigned_alloca(struct chain *chain)
{
	char local[64] __aligned(64);

	note_caller(chain);
	barrier_data(local);
	call_next_over(chain, __builtin_alloca(8 * chain->nr_notes));
}

/* It notes nothing, so the test fails if this leaves a frame. */
noinline void step_tail_call(struct chain *chain)
{
	(*chain->next++)(chain);
}

static noinline void __noreturn never_return(struct chain *chain)
{
	note_caller(chain);
	call_next(chain);
	WRITE_ONCE(chain->parked, true);
	kthread_exit(0);
}

/* The return address of this call is past the end of the function. */
noinline void step_noreturn(struct chain *chain)
{
	note_caller(chain);
	never_return(chain);
}

static void on_no_cfi(void)
{
	note_caller(active);
	call_next(active);
}

noinline void step_no_cfi(struct chain *chain)
{
	note_caller(chain);
	note_self(chain);
	active = chain;
	unwind_test_no_cfi(on_no_cfi);
	barrier();
}

#if defined(CONFIG_BPF_JIT) && defined(CONFIG_HAVE_EBPF_JIT)
static u64 on_bpf(u64 r1, u64 r2, u64 r3, u64 r4, u64 r5)
{
	note_caller(active);
	call_next(active);
	return 0;
}

/* Through a program that the JIT has compiled, and that calls a helper. It has no symbol. */
noinline void step_bpf(struct chain *chain)
{
	const struct bpf_insn insns[] = {
		BPF_EMIT_CALL(on_bpf),
		BPF_EXIT_INSN(),
	};
	struct bpf_prog *prog = bpf_prog_alloc(bpf_prog_size(ARRAY_SIZE(insns)), 0);
	int err = 0;

	if (!prog)
		return;
	note_caller(chain);
	note_self(chain);
	active = chain;

	prog->len = ARRAY_SIZE(insns);
	prog->type = BPF_PROG_TYPE_SOCKET_FILTER;
	prog->jit_requested = true;
	memcpy(prog->insnsi, insns, sizeof(insns));
	prog = bpf_prog_select_runtime(prog, &err);
	if (!err && prog->jited)
		bpf_prog_run_pin_on_cpu(prog, NULL);
	bpf_prog_free(prog);
}
#endif

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
static void notrace on_ftrace(unsigned long ip, unsigned long parent_ip,
			      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	chain_note(active, NOTE_PC, parent_ip, NULL);
#ifdef CONFIG_MIPS
	/* The call has a delay slot, and even a lone callback is behind the list function. */
	chain_note(active, NOTE_PC, ip + 2 * MCOUNT_INSN_SIZE, NULL);
	chain_note(active, NOTE_IN, 0, "ftrace_call");
#else
	chain_note(active, NOTE_PC, ip + MCOUNT_INSN_SIZE, NULL);
#endif
	note_caller(active);
	call_next(active);
}

static noinline __noclone void traced_leaf(void)
{
	barrier();
}

/* The traced function has saved nothing when it calls the trampoline. */
static __always_inline void call_traced(struct chain *chain, struct ftrace_ops *ops)
{
	active = chain;
	if (ftrace_set_filter_ip(ops, (unsigned long)traced_leaf, 0, 1) ||
	    register_ftrace_function(ops))
		return;
	traced_leaf();
	unregister_ftrace_function(ops);
}

noinline void step_ftrace(struct chain *chain)
{
	static struct ftrace_ops ops = { .func = on_ftrace };

	note_caller(chain);
	call_traced(chain, &ops);
}

noinline void step_ftrace_regs(struct chain *chain)
{
	static struct ftrace_ops ops = {
		.func = on_ftrace,
		.flags = FTRACE_OPS_FL_SAVE_REGS_IF_SUPPORTED,
	};

	note_caller(chain);
	call_traced(chain, &ops);
}
#endif

/* A context that a step has asked for, and waits for. */
struct visit {
	struct chain *chain;
	struct hrtimer timer;
	struct tasklet_struct tasklet;
	bool via_tasklet, waiting, over;
};

/* A leaf. Its callers note it, as asking for its return address costs a frame. */
static noinline __noclone void spin(bool *waiting, bool *over)
{
	WRITE_ONCE(*waiting, true);
	while (!READ_ONCE(*over))
		barrier();
}

static void note_exception(struct chain *chain, struct pt_regs *regs)
{
	chain_note(chain, NOTE_PC, instruction_pointer(regs), NULL);
	chain->regs = regs;
	chain->regs_notes = chain->nr_notes;
}

static void on_tasklet(struct tasklet_struct *tasklet)
{
	struct visit *visit = container_of(tasklet, struct visit, tasklet);

	chain_note(visit->chain, NOTE_THROUGH, 0, "handle_softirqs");
	note_caller(visit->chain);
	call_next(visit->chain);
	WRITE_ONCE(visit->over, true);
}

noinline void step_softirq(struct chain *chain)
{
	struct visit visit = { .chain = chain };

	note_caller(chain);
	note_self(chain);
	tasklet_setup(&visit.tasklet, on_tasklet);
	local_bh_disable();
	tasklet_schedule(&visit.tasklet);
	local_bh_enable();
	tasklet_kill(&visit.tasklet);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct visit *visit = container_of(timer, struct visit, timer);
	struct pt_regs *regs = get_irq_regs();

	if (!READ_ONCE(visit->waiting) ||
	    !chain_pc_in(instruction_pointer(regs), true, "spin")) {
		hrtimer_forward_now(timer, NSEC_PER_MSEC);
		return HRTIMER_RESTART;
	}

	note_exception(visit->chain, regs);
	if (visit->via_tasklet) {
		tasklet_schedule(&visit->tasklet);
		return HRTIMER_NORESTART;
	}

	chain_note(visit->chain, NOTE_THROUGH, 0,
		   hrtimer_resolution < TICK_NSEC ? "hrtimer_interrupt" : "hrtimer_run_queues");
	note_caller(visit->chain);
	call_next(visit->chain);
	WRITE_ONCE(visit->over, true);
	return HRTIMER_NORESTART;
}

/* Both callbacks have returned by the time that this CPU leaves spin(). */
static __always_inline void await_timer(struct chain *chain, bool via_tasklet)
{
	struct visit visit = { .chain = chain, .via_tasklet = via_tasklet };

	tasklet_setup(&visit.tasklet, on_tasklet);
	hrtimer_setup_on_stack(&visit.timer, on_timer, CLOCK_MONOTONIC,
			       HRTIMER_MODE_REL_PINNED_HARD);

	preempt_disable();
	hrtimer_start(&visit.timer, NSEC_PER_MSEC, HRTIMER_MODE_REL_PINNED_HARD);
	spin(&visit.waiting, &visit.over);
	preempt_enable();
	destroy_hrtimer_on_stack(&visit.timer);
}

noinline void step_irq(struct chain *chain)
{
	note_caller(chain);
	note_self(chain);
	await_timer(chain, false);
}

/* Go on in a softirq that runs as an interrupt ends. */
noinline void step_irq_exit(struct chain *chain)
{
	note_caller(chain);
	note_self(chain);
	await_timer(chain, true);
}

static bool nmi_over;

static void on_nmi(struct pt_regs *regs)
{
	unsigned long pc = instruction_pointer(regs);

	/* It came a few calls deep into the sending, or in the wait. */
	if (!chain_pc_in(pc, true, "send_nmi"))
		chain_note(active, NOTE_THROUGH, 0, "send_nmi");
	note_exception(active, regs);
	chain_note(active, NOTE_THROUGH, 0, unwind_test_nmi_entry);
	note_caller(active);
	call_next(active);
	WRITE_ONCE(nmi_over, true);
}

static noinline __noclone void send_nmi(void)
{
	unwind_test_send_nmi();
	while (!READ_ONCE(nmi_over))
		barrier();
}

/* Only after chain_catch_nmi(), which can sleep. */
noinline void step_nmi(struct chain *chain)
{
	unsigned long flags;

	note_caller(chain);
	note_self(chain);
	active = chain;
	nmi_over = false;
	local_irq_save(flags);
	send_nmi();
	barrier();
	local_irq_restore(flags);
}

bool chain_catch_nmi(bool on)
{
	return unwind_test_catch_nmi(on ? on_nmi : NULL);
}

/* What a fault at @pc would have saved, had the leaf been called there. */
static __always_inline void fault_at(struct pt_regs *regs, unsigned long pc)
{
	unsigned long real_pc = instruction_pointer(regs);

	instruction_pointer_set(regs, pc);
	note_exception(active, regs);
	chain_note(active, NOTE_THROUGH, 0, unwind_test_fault_entry);
	note_caller(active);
	call_next(active);
	instruction_pointer_set(regs, real_pc);
}

static void on_fault(struct pt_regs *regs)
{
	fault_at(regs, instruction_pointer(regs));
}

static void on_null_call(struct pt_regs *regs)
{
	fault_at(regs, 0);
}

static __always_inline void provoke_fault(struct chain *chain, unwind_test_handler handler)
{
	active = chain;
	unwind_test_catch_fault(handler);
	unwind_test_fault();
	unwind_test_catch_fault(NULL);
}

noinline void step_fault(struct chain *chain)
{
	note_caller(chain);
	note_self(chain);
	provoke_fault(chain, on_fault);
}

/* A real call through NULL would oops. This differs from it only in the PC. */
noinline void step_null_call(struct chain *chain)
{
	note_caller(chain);
	note_self(chain);
	provoke_fault(chain, on_null_call);
}

static int step_through(struct unwind_frame_info *info, void *trace)
{
	chain_step_through(info, trace);
	return 0;
}

/* Is each part of chain->saved what a skip and a size give, with nothing written after it? */
static __always_inline bool parts_match(const struct chain *chain)
{
	const struct chain_trace *whole = &chain->saved;
	unsigned long part[6];

	for (int skip = 1; skip <= whole->nr + 1; skip++) {
		for (int size = 0; size <= ARRAY_SIZE(part); size += 1 + size / 2) {
			int nr = clamp(whole->nr - skip, 0, size);

			memset(part, 0, sizeof(part));
			if (stack_trace_save(part, size, skip) != nr ||
			    memcmp(part, whole->pcs + skip, nr * sizeof(long)) ||
			    memchr_inv(part + nr, 0, sizeof(part) - nr * sizeof(long)))
				return false;
		}
	}
	return true;
}

noinline void step_capture(struct chain *chain)
{
	struct unwind_trace judged = { chain->judged.pcs };
	struct unwind_frame_info info;
	unsigned long two[2];

	note_caller(chain);
	note_self(chain);

	chain->stepped.nr_notes = chain->nr_notes;
	unwind_init_running(&info, step_through, &chain->stepped);

	chain->saved.nr_notes = chain->nr_notes;
	chain->saved.nr = stack_trace_save(chain->saved.pcs, CHAIN_MAX_FRAMES, 0);
	chain->parts_match = parts_match(chain);

	judged.size = chain->saved.nr - 1;
	chain->one_short = unwind_save_trace(&judged, current);
	judged.size++;
	chain->just_fits = unwind_save_trace(&judged, current);
	judged.size = CHAIN_MAX_FRAMES;
	chain->judged.verdict = unwind_save_trace(&judged, current);
	chain->judged.verdict_pc = judged.verdict_pc;
	chain->judged.nr = judged.nr_entries;
	chain->judged.nr_notes = chain->nr_notes;

	chain->from_regs.nr_notes = chain->regs_notes;
	if (chain->regs && !unwind_init_frame_info(&info, current, chain->regs))
		chain_step_through(&info, &chain->from_regs);

	chain_note(chain, NOTE_IN, 0, "stack_trace_save_tsk_reliable");
	chain->reliable.nr_notes = chain->nr_notes;
	chain->reliable.nr = stack_trace_save_tsk_reliable(current, chain->reliable.pcs,
							   CHAIN_MAX_FRAMES);
	chain->too_small = stack_trace_save_tsk_reliable(current, two, ARRAY_SIZE(two));
}

noinline void step_sleep(struct chain *chain)
{
	note_caller(chain);
	note_self(chain);
	chain_note(chain, NOTE_IN, 0, "schedule");
	chain_note(chain, NOTE_THROUGH, 0, "__schedule");

	set_current_state(TASK_UNINTERRUPTIBLE);
	WRITE_ONCE(chain->parked, true);
	schedule();
	barrier();
}

/* Stay runnable, so that the test gets the CPU only by preemption. */
noinline void step_spin(struct chain *chain)
{
	note_caller(chain);
	note_self(chain);
	chain_note(chain, NOTE_IN, 0, "spin");
	chain_note(chain, NOTE_THROUGH, 0, "preempt_schedule_irq");
	spin(&chain->parked, &chain->released);
	barrier();
}
