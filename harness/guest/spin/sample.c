// SPDX-License-Identifier: GPL-2.0
/* Interrupt awkward code in an out-of-tree module, and count the traces with its true callers. */
#include <linux/filter.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/sched/debug.h>
#include <linux/unwind.h>
#include <asm/irq_regs.h>

#define NR_SAMPLES	300
#define MAX_FRAMES	40

void spin_with_a_frame(void);
void spin_with_own_cfi(void);
void spin_in_gcc_epilogue(void);
void spin_in_plt(void);
void spin_in_false_plt(void);
void spin_nowhere(void);

/* The return addresses of call_it() and of its caller. */
static unsigned long callers[2];
static unsigned int samples, right, reliable, right_by_records, right_with_owner;
static unsigned long owner;
static bool (*is_wanted)(unsigned long pc);
static struct bpf_prog *filter;

static noinline __noclone void spin_in_filter(void)
{
	bpf_prog_run(filter, NULL);
	barrier();
}

/* The time goes to the thunk or the PLT that leads here. */
noinline __noclone void spin_nowhere(void)
{
	barrier();
}

#ifndef CONFIG_X86
/* A leaf that spends its time out of line. */
static noinline __noclone void spin_aside(void)
{
	unsigned long count = 100000;

#ifdef CONFIG_ARM64
	asm volatile("b 2f; 1: .subsection 1; 2: subs %0, %0, #1; b.ne 2b; b 1b; .previous"
		     : "+r" (count) : : "cc");
#else
	asm volatile("j 2f; 1: .subsection 2; 2: addiu %0, -1; bnez %0, 2b; j 1b; .previous"
		     : "+r" (count));
#endif
}
#endif

#ifdef CONFIG_ARM64
/* On a CPU with erratum 843419, the loader moves an ADRP at the end of a page to a veneer. */
static noinline __noclone void spin_in_veneer(void)
{
	unsigned long count = 100000, page;

	asm volatile("b 1f; .balign 4096; .rept 1022; nop; .endr\n"
		     "1: adrp %1, init_task; subs %0, %0, #1; b.ne 1b"
		     : "+r" (count), "=r" (page) : : "cc");
}
#endif

static noinline __noclone void call_it(void (*spin)(void))
{
	callers[0] = _RET_IP_;
	while (READ_ONCE(samples) < NR_SAMPLES)
		spin();
}

static bool is_in(unsigned long pc, unsigned long function)
{
	char name[KSYM_SYMBOL_LEN], other[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, pc);
	sprint_symbol_no_offset(other, function);
	return !strcmp(name, other);
}

static bool in_module(unsigned long pc)
{
	return within_module(pc, THIS_MODULE) && !is_in(pc, (unsigned long)call_it);
}

static bool in_plt(unsigned long pc)
{
	return in_module(pc) && !is_in(pc, (unsigned long)spin_nowhere);
}

static bool in_filter(unsigned long pc)
{
	return pc - (unsigned long)filter->bpf_func < filter->jited_len;
}

static bool in_thunk(unsigned long pc)
{
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol(name, pc);
	return strstr(name, "__x86_indirect_thunk") && strstr(name, "+0x0/");
}

/* Does the trace from @pcs on have the call in call_it(), and then the callers of that? */
static bool has_callers(const unsigned long *pcs)
{
	return is_in(pcs[0], (unsigned long)call_it) && pcs[1] == callers[0] &&
	       pcs[2] == callers[1];
}

#ifdef CONFIG_ARM64
/* What the kernel's own unwinder makes of it. */
static bool records_have_callers(const struct pt_regs *regs)
{
	const unsigned long *record = (void *)regs->regs[29];
	unsigned long pcs[3];

	for (int i = 0; i < ARRAY_SIZE(pcs); i++, record = (void *)record[0])
		pcs[i] = ptrauth_strip_kernel_insn_pac(record[1]);
	return has_callers(pcs);
}
#else
static bool records_have_callers(const struct pt_regs *regs)
{
	return false;
}
#endif

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	static unsigned long pcs[MAX_FRAMES + 4];
	struct unwind_trace trace = { pcs, MAX_FRAMES };
	struct pt_regs *regs = get_irq_regs();
	unsigned long *first = pcs, pc = instruction_pointer(regs);

	if (!is_wanted(pc) || samples == NR_SAMPLES)
		goto out;

	reliable += unwind_save_trace(&trace, current) == UNWIND_RELIABLE;
	while (*first != pc && first < pcs + MAX_FRAMES - 1)
		first++;
	right += has_callers(first + 1);
	right_with_owner += is_in(first[1], owner) && has_callers(first + 2);
	right_by_records += records_have_callers(regs);
	if (++samples == 1)
		dump_stack();
out:
	hrtimer_set_expires(timer, ktime_add_us(ktime_get(), 200 + samples % 7));
	return HRTIMER_RESTART;
}

static noinline __noclone void sample(const char *name, void (*spin)(void),
				      bool (*wanted)(unsigned long pc))
{
	static struct hrtimer timer;

	samples = 0;
	right = 0;
	reliable = 0;
	right_by_records = 0;
	right_with_owner = 0;
	owner = (unsigned long)(wanted == in_plt ? spin_nowhere : spin);
	is_wanted = wanted;
	callers[1] = _RET_IP_;

	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	/* Softirqs call through thunks too. */
	local_bh_disable();
	hrtimer_start(&timer, NSEC_PER_MSEC, HRTIMER_MODE_REL_PINNED_HARD);
	call_it(spin);
	local_bh_enable();
	hrtimer_cancel(&timer);

	pr_info("%s: samples=%u right=%u with_owner=%u reliable=%u by_records=%u\n", name, samples,
		right, right_with_owner, reliable, right_by_records);
}

/* A classic filter is not in kallsyms. */
static int sample_filter(const char *name)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_IMM, 7), BPF_STMT(BPF_ST, 0),
		BPF_STMT(BPF_LDX | BPF_MEM, 0), BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0),
		BPF_STMT(BPF_RET | BPF_A, 0),
	};
	struct sock_fprog_kern program = { ARRAY_SIZE(code), code };
	int err = bpf_prog_create(&filter, &program);

	if (err)
		return err;
	sample(name, spin_in_filter, in_filter);
	bpf_prog_destroy(filter);
	return 0;
}

static int spin(const char *name, const struct kernel_param *kp)
{
	if (sysfs_streq(name, "filter"))
		return sample_filter(name);

	if (sysfs_streq(name, "frame") || sysfs_streq(name, "restricted"))
		sample(name, spin_with_a_frame, in_module);
	else if (sysfs_streq(name, "thunk"))
		sample(name, spin_nowhere, in_thunk);
#ifdef CONFIG_ARM64
	else if (sysfs_streq(name, "own-cfi"))
		sample(name, spin_with_own_cfi, in_module);
	else if (sysfs_streq(name, "gcc-epilogue"))
		sample(name, spin_in_gcc_epilogue, in_module);
	else if (sysfs_streq(name, "plt"))
		sample(name, spin_in_plt, in_plt);
	else if (sysfs_streq(name, "false-plt"))
		sample(name, spin_in_false_plt, in_module);
	else if (sysfs_streq(name, "veneer"))
		sample(name, spin_in_veneer, in_module);
#endif
#ifndef CONFIG_X86
	else if (sysfs_streq(name, "aside"))
		sample(name, spin_aside, in_module);
#endif
	else
		return -EINVAL;
	return 0;
}
module_param_call(spin, spin, NULL, NULL, 0200);

MODULE_DESCRIPTION("Awkward code to interrupt");
MODULE_LICENSE("GPL");
