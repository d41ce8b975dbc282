// SPDX-License-Identifier: GPL-2.0
/*
 * Unwind from a timer on every CPU, whatever the system is doing, and count each
 * distinct step. Whether the steps are right is for a program to judge, from the
 * machine code. The debugfs file unwind_sweep has one a line, after its count:
 *
 *	call CALLEE RETURN_ADDRESS TARGET	* if it is indirect, ! if there is no call
 *	freed-call CALLEE CALLER		from init text
 *	exception HANDLER INTERRUPTED
 *	root TASK_KIND FUNCTION
 *	unreliable VERDICT FUNCTION
 *	paths-differ FUNCTION
 */
#include <kunit/unwind.h>
#include <linux/debugfs.h>
#include <linux/hrtimer.h>
#include <linux/jhash.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/seq_file.h>
#include <linux/stacktrace.h>
#include <linux/unwind.h>
#include <linux/vmalloc.h>
#include <asm/irq_regs.h>
#include <asm/sections.h>

#define MAX_FRAMES	96
#define NR_STEPS	65536

/* Under -icount a sample takes half of this, and CPUs share one clock. */
#define INTERVAL_NS	(600 * NSEC_PER_USEC)

enum kind { CALL = 1, EXCEPTION, ROOT, UNRELIABLE, PATHS_DIFFER };

struct step {
	unsigned long key[3];
	unsigned long count;
	char text[160];
};

struct sampler {
	struct hrtimer timer;
	struct rnd_state random;
	unsigned long last_pc;
};

static DEFINE_PER_CPU(struct sampler, samplers);
static DEFINE_RAW_SPINLOCK(lock);

/* All under that lock. */
static struct step *steps;
static unsigned long *sampled_pcs;
static unsigned long nr_samples, nr_idle, nr_steps, nr_lost;
static unsigned long stepped[MAX_FRAMES], saved[MAX_FRAMES];
static bool exact[MAX_FRAMES], interrupted[MAX_FRAMES];

module_param_named(sweep_samples, nr_samples, ulong, 0400);

/* The same code of a module, wherever it has been loaded this time. */
static unsigned long stable(unsigned long pc)
{
#ifdef CONFIG_MODULES
	struct module *mod = core_kernel_text(pc) ? NULL : __module_text_address(pc);

	if (mod) {
		enum mod_mem_type type = within_module_init(pc, mod) ? MOD_INIT_TEXT : MOD_TEXT;

		return pc - (unsigned long)mod->mem[type].base +
		       jhash(mod->name, strlen(mod->name), type);
	}
#endif
	return pc;
}

static unsigned long function_at(unsigned long pc)
{
	unsigned long size, offset;

	return kallsyms_lookup_size_offset(pc, &size, &offset) ? pc - offset : pc;
}

/* Return the step if it is new, and needs its text. */
static struct step *count(enum kind kind, unsigned long first, unsigned long second)
{
	unsigned long key[] = { kind, stable(first), stable(second) };
	u32 i = jhash(key, sizeof(key), 0) % NR_STEPS;

	for (; steps[i].count; i = (i + 1) % NR_STEPS) {
		if (!memcmp(steps[i].key, key, sizeof(key))) {
			steps[i].count++;
			return NULL;
		}
	}
	if (nr_steps > NR_STEPS / 8 * 7) {
		nr_lost++;
		return NULL;
	}
	nr_steps++;
	memcpy(steps[i].key, key, sizeof(key));
	steps[i].count = 1;
	return &steps[i];
}

static __printf(2, 3) void describe(struct step *step, const char *format, ...)
{
	va_list args;

	if (!step)
		return;
	va_start(args, format);
	vsnprintf(step->text, sizeof(step->text), format, args);
	va_end(args);
}

static void count_call(void *callee, void *return_address)
{
	unsigned long addr = (unsigned long)return_address, target;
	struct step *step = count(CALL, (unsigned long)callee, addr);

	if (!step)
		return;
	if (is_kernel_inittext(addr - 1)) {
		describe(step, "freed-call %ps %ps", callee, return_address - 1);
		return;
	}

	target = unwind_test_call_target(addr);
	if (target > UNWIND_TEST_INDIRECT)
		describe(step, "call %ps %pS %ps", callee, return_address, (void *)target);
	else
		describe(step, "call %ps %pS %c", callee, return_address, target ? '*' : '!');
}

static void count_trace(unsigned int nr)
{
	const char *kind = !current->pid ? "idle" :
			   current->flags & PF_KTHREAD ? "kthread" : "user";
	unsigned long callee = 0;

	for (unsigned int i = 0; i < nr; i++) {
		unsigned long inside = exact[i] ? function_at(stepped[i]) : stepped[i] - 1;

		if (i && (exact[i] || interrupted[i]))
			describe(count(EXCEPTION, callee, inside), "exception %ps %ps",
				 (void *)callee, (void *)inside);
		else if (i)
			count_call((void *)callee, (void *)stepped[i]);
		callee = inside;
	}
	describe(count(ROOT, (unsigned long)kind, callee), "root %s %ps", kind, (void *)callee);
}

static void take_sample(struct pt_regs *regs)
{
	unsigned long pc = instruction_pointer(regs);
	struct unwind_frame_info info;
	unsigned int nr = 0, nr_saved;

	nr_samples++;
	nr_idle += is_idle_task(current);
	if (pc - (unsigned long)_stext < _etext - _stext)
		__set_bit(pc - (unsigned long)_stext, sampled_pcs);

	unwind_init_frame_info(&info, current, regs);
	do {
		stepped[nr] = UNW_PC(&info);
		interrupted[nr] = info.entry_regs;
		exact[nr++] = info.exact;
	} while (!unwind(&info) && nr < MAX_FRAMES);

	if (info.verdict || !info.done) {
		enum unwind_verdict verdict = info.verdict ?: UNWIND_STOPPED;

		pc = function_at(info.verdict_pc - !info.verdict_exact);
		describe(count(UNRELIABLE, verdict, pc), "unreliable %s %ps",
			 unwind_verdict_name(verdict), (void *)pc);
		return;
	}
	count_trace(nr);

	/* The fast path, from here and across this interrupt, must come to the same. */
	nr_saved = stack_trace_save(saved, MAX_FRAMES, 0);
	if (nr_saved < nr || memcmp(saved + nr_saved - nr, stepped, nr * sizeof(*saved)))
		describe(count(PATHS_DIFFER, pc, 0), "paths-differ %pS", (void *)pc);
}

/*
 * Under -icount, CPUs take turns. One may find its timer due before it has run a
 * single instruction, and must not spin for a lock that a waiting CPU holds.
 */
static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	u32 interval = INTERVAL_NS * num_online_cpus();
	struct pt_regs *regs = get_irq_regs();
	bool moved = regs && instruction_pointer(regs) != sampler->last_pc;

	if (moved && !user_mode(regs) && raw_spin_trylock(&lock)) {
		take_sample(regs);
		raw_spin_unlock(&lock);
	}
	sampler->last_pc = regs ? instruction_pointer(regs) : 0;

	interval = (moved ? interval / 4 : interval) +
		   prandom_u32_state(&sampler->random) % interval;
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), interval));
	return HRTIMER_RESTART;
}

static void start_timer(void *unused)
{
	struct hrtimer *timer = this_cpu_ptr(&samplers.timer);

	prandom_seed_state(this_cpu_ptr(&samplers.random), smp_processor_id());
	hrtimer_setup(timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(timer, INTERVAL_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static int sweep_show(struct seq_file *m, void *unused)
{
	seq_printf(m, "%lu samples\n%lu idle\n%lu lost\n%u distinct-pcs\n", nr_samples, nr_idle,
		   nr_lost, bitmap_weight(sampled_pcs, _etext - _stext));
	for (const struct step *step = steps; step < steps + NR_STEPS; step++) {
		if (step->count)
			seq_printf(m, "%lu %s\n", step->count, step->text);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(sweep);

/* There is one sweep a boot. Its file appears when it stops. */
static int set_sweep(const char *value, const struct kernel_param *kp)
{
	static bool running;
	bool on;
	int cpu;

	if (kstrtobool(value, &on) || system_state != SYSTEM_RUNNING || on == running ||
	    (on && steps))
		return -EINVAL;

	if (on) {
		sampled_pcs = sampled_pcs ?: vzalloc(BITS_TO_LONGS(_etext - _stext) * sizeof(long));
		steps = sampled_pcs ? vcalloc(NR_STEPS, sizeof(*steps)) : NULL;
		if (!steps)
			return -ENOMEM;
		on_each_cpu(start_timer, NULL, 1);
	} else {
		for_each_possible_cpu(cpu) {
			struct hrtimer *timer = &per_cpu(samplers, cpu).timer;

			if (timer->base)
				hrtimer_cancel(timer);
		}
		debugfs_create_file("unwind_sweep", 0400, NULL, NULL, &sweep_fops);
	}
	running = on;
	return 0;
}
module_param_call(sweep, set_sweep, NULL, NULL, 0200);
