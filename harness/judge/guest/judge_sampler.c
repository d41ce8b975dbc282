// SPDX-License-Identifier: GPL-2.0
/*
 * While this is loaded, it takes traces from a timer and from NMIs on every CPU, and
 * sends them to the judge. It uses no test code of the kernel's.
 */
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/prandom.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>
#include <linux/unwind.h>
#include <asm/irq_regs.h>
#ifdef CONFIG_X86
#include <asm/nmi.h>
#endif

#include "message.h"
#include "target.h"

/* The workload runs for 3,000 to 12,000 instructions between two ticks of the timer. */
#define MIN_INTERVAL_NS		(100 * NSEC_PER_USEC)
/* The emulated PMU counts a cycle a nanosecond. */
#define NMI_PERIOD		(3 * NSEC_PER_MSEC + 7)

#if defined(CONFIG_X86)
#define MARKER	"nopl " __stringify(MARKER_X86) "(%%rax)"
#elif defined(CONFIG_ARM64)
#define MARKER	".inst " __stringify(MARKER_ARM64)
#else
#define MARKER	".word " __stringify(MARKER_MIPS)
#endif

/* The walk that livepatch uses is not exported, and with LTO it has no type hash for kCFI. */
static unsigned long save_reliable;
module_param(save_reliable, ulong, 0);
MODULE_PARM_DESC(save_reliable, "The address of stack_trace_save_tsk_reliable()");

static unsigned long samples;
module_param(samples, ulong, 0600);

/* From kmalloc(): on MIPS, the emulator can read mapped memory only through the TLB. */
struct buffers {
	struct message message;
	unsigned long pcs[MAX_TRACE];
};

struct sampler {
	struct hrtimer timer;
	struct perf_event *counter;
	struct rnd_state random;
	unsigned long last_pc;
	struct buffers *for_timer, *for_nmi;
};

static DEFINE_PER_CPU(struct sampler, samplers);

/* Being global, it takes its argument as the ABI says. */
noinline __noclone void judge_send(struct message *message)
{
	asm volatile(MARKER : : "r" (message) : "memory");
}

/* Leave out the first @skip of the @nr PCs. */
static void fill(struct buffers *b, enum message_kind kind, int nr, int skip, const char *text)
{
	nr = max(nr - skip, 0);
	b->message.kind = cpu_to_le32(kind);
	b->message.nr = cpu_to_le32(nr);
	strscpy(b->message.text, text);
	for (int i = 0; i < nr; i++)
		b->message.pcs[i] = cpu_to_le64(b->pcs[skip + i]);
}

static __always_inline __nocfi int reliable_trace(struct task_struct *task, struct buffers *b)
{
	typeof(stack_trace_save_tsk_reliable) *save = (void *)save_reliable;

	return save(task, b->pcs, MAX_TRACE);
}

/* Livepatch's walk has refused @task. Say why in place of the trace. */
static void fill_refusal(struct buffers *b, enum message_kind kind, struct task_struct *task)
{
	struct unwind_trace trace = { b->pcs, MAX_TRACE };

	unwind_save_trace(&trace, task);
	fill(b, kind, 0, 0, trace.verdict ? unwind_verdict_name(trace.verdict) : "refused");
	b->message.blamed = cpu_to_le64(trace.verdict_pc);
}

static noinline __noclone void take_sample(struct pt_regs *regs, struct buffers *b)
{
	struct unwind_frame_info info;
	enum unwind_verdict verdict;
	int nr = reliable_trace(current, b);

	samples++;
	if (nr < 0)
		fill_refusal(b, MESSAGE_FOR_LIVEPATCH, current);
	else
		fill(b, MESSAGE_FOR_LIVEPATCH, nr, 2, "");
	b->message.in_nmi = cpu_to_le64(!!in_nmi());
	judge_send(&b->message);
	if (!b->message.wants_more)
		return;

	/* This one has no verdict, but must be right wherever that one is reliable. */
	if (nr >= 0) {
		fill(b, MESSAGE_SAVED, stack_trace_save(b->pcs, MAX_TRACE, 0), 1, "");
		judge_send(&b->message);
	}

	nr = 0;
	unwind_init_frame_info(&info, current, regs);
	do
		b->pcs[nr++] = UNW_PC(&info);
	while (nr < MAX_TRACE && !unwind(&info));
	verdict = info.verdict ?: info.done ? UNWIND_RELIABLE : UNWIND_STOPPED;
	fill(b, MESSAGE_FROM_REGS, nr, 0, verdict ? unwind_verdict_name(verdict) : "");
	judge_send(&b->message);
	/* No tail call: the judge takes the innermost frame for this function's. */
	barrier();
}

/* Most tasks are kernel threads that never wake, so prefer one that has just run. */
static void sample_blocked(struct sampler *sampler)
{
	unsigned int skip = prandom_u32_state(&sampler->random) % 64;
	struct buffers *b = sampler->for_timer;
	struct task_struct *task, *chosen = &init_task;
	int nr;

	guard(rcu)();
	for_each_process(task) {
		if (task != current && (!skip-- || (task_is_running(task) && skip % 2)))
			chosen = task;
	}
	if (chosen == current)
		return;
#ifdef CONFIG_THREAD_INFO_IN_TASK
	/* A zombie's stack has been freed, and its trace is rightly empty. */
	if (!refcount_read(&chosen->stack_refcount))
		return;
#endif

	nr = reliable_trace(chosen, b);
	if (nr < 0)
		fill_refusal(b, MESSAGE_BLOCKED, chosen);
	else
		fill(b, MESSAGE_BLOCKED, nr, 0, "");
	b->message.task = cpu_to_le64((unsigned long)chosen);
	judge_send(&b->message);
}

/*
 * Emulated CPUs take turns and share a clock, so one may find its timer due again
 * before it has run a single instruction. Give it more time then.
 */
static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	u32 random = prandom_u32_state(&sampler->random);
	u32 interval = MIN_INTERVAL_NS * num_online_cpus();
	struct pt_regs *regs = get_irq_regs();

	if (regs && instruction_pointer(regs) == sampler->last_pc) {
		sampler->last_pc = 0;
		interval *= 4;
	} else if (regs && !user_mode(regs)) {
		sampler->last_pc = instruction_pointer(regs);
		take_sample(regs, sampler->for_timer);
		if (random >> 29 == 0)
			sample_blocked(sampler);
	}

	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), interval + random % (3 * interval)));
	return HRTIMER_RESTART;
}

static void __maybe_unused sample_from_nmi(struct pt_regs *regs)
{
	if (!user_mode(regs))
		take_sample(regs, this_cpu_read(samplers.for_nmi));
}

#if defined(CONFIG_X86)
/* The emulator has no PMU for x86, so the judge raises these itself. */
static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	sample_from_nmi(regs);
	return NMI_HANDLED;
}

static int start_nmis(void)
{
	return register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME);
}

static void stop_nmis(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
#elif defined(CONFIG_ARM64_PSEUDO_NMI)
static void overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	sample_from_nmi(regs);
}

static void stop_nmis(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		if (!IS_ERR_OR_NULL(per_cpu(samplers.counter, cpu)))
			perf_event_release_kernel(per_cpu(samplers.counter, cpu));
	}
}

static int start_nmis(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = NMI_PERIOD,
		.pinned = 1,
	};
	int cpu;

	for_each_online_cpu(cpu) {
		struct perf_event *counter;

		counter = perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, NULL);
		per_cpu(samplers.counter, cpu) = counter;
		if (IS_ERR(counter)) {
			stop_nmis();
			return PTR_ERR(counter);
		}
	}
	return 0;
}
#else
static int start_nmis(void)
{
	return 0;
}

static void stop_nmis(void)
{
}
#endif

static struct buffers *new_buffers(void)
{
	return kmalloc(sizeof(struct buffers), GFP_KERNEL | __GFP_NOFAIL);
}

static void announce(enum message_kind kind, unsigned long start, size_t size, const char *text)
{
	struct buffers *b = new_buffers();

	b->pcs[0] = start;
	b->pcs[1] = start + size;
	fill(b, kind, 2, 0, text);
	judge_send(&b->message);
	kfree(b);
}

static void announce_text(enum message_kind kind, struct module *mod, enum mod_mem_type type)
{
	if (mod->mem[type].size)
		announce(kind, (unsigned long)mod->mem[type].base, mod->mem[type].size, mod->name);
}

static void announce_module(struct module *mod)
{
	const struct mod_kallsyms *symbols = rcu_dereference_raw(mod->kallsyms);

	announce_text(MESSAGE_TEXT_COMING, mod, MOD_TEXT);
	announce_text(MESSAGE_TEXT_COMING, mod, MOD_INIT_TEXT);
	for (unsigned int i = 0; i < symbols->num_symtab; i++) {
		const Elf_Sym *sym = &symbols->symtab[i];

		if (ELF_ST_TYPE(sym->st_info) == STT_FUNC && sym->st_size)
			announce(MESSAGE_SYMBOL, sym->st_value, sym->st_size,
				 symbols->strtab + sym->st_name);
	}
}

static int module_event(struct notifier_block *block, unsigned long state, void *mod)
{
	if (state == MODULE_STATE_COMING)
		announce_module(mod);
	else if (state == MODULE_STATE_LIVE)
		announce_text(MESSAGE_TEXT_GOING, mod, MOD_INIT_TEXT);
	else if (state == MODULE_STATE_GOING)
		announce_text(MESSAGE_TEXT_GOING, mod, MOD_TEXT);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = module_event };

static void start_timer(void *unused)
{
	hrtimer_start(this_cpu_ptr(&samplers.timer), MIN_INTERVAL_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static void free_buffers(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		kfree(per_cpu(samplers.for_timer, cpu));
		kfree(per_cpu(samplers.for_nmi, cpu));
	}
}

static int __init sampler_init(void)
{
	int cpu, err;

	if (!save_reliable)
		return -EINVAL;

	for_each_online_cpu(cpu) {
		struct sampler *sampler = per_cpu_ptr(&samplers, cpu);

		sampler->for_timer = new_buffers();
		sampler->for_nmi = new_buffers();
		prandom_seed_state(&sampler->random, cpu);
		hrtimer_setup(&sampler->timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	}

	announce_module(THIS_MODULE);
	announce_module(judge_target_module);
	err = start_nmis();
	if (err) {
		free_buffers();
		return err;
	}
	register_module_notifier(&module_notifier);
	on_each_cpu(start_timer, NULL, 1);
	announce(MESSAGE_START, 0, 0, "");
	return 0;
}
module_init(sampler_init);

static void __exit sampler_exit(void)
{
	int cpu;

	announce(MESSAGE_STOP, 0, 0, "");
	for_each_online_cpu(cpu)
		hrtimer_cancel(&per_cpu(samplers, cpu).timer);
	stop_nmis();
	unregister_module_notifier(&module_notifier);
	free_buffers();
}
module_exit(sampler_exit);

MODULE_DESCRIPTION("Takes traces for the judge in the emulator");
MODULE_LICENSE("GPL");
