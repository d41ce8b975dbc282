// SPDX-License-Identifier: GPL-2.0
/* MIPS for the CFI unwinder. Its fallback is in unwind_guess.c. */
#include <linux/context_tracking.h>
#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <linux/sched/debug.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <linux/unwind_arch.h>
#include <asm/inst.h>
#include <asm/irq.h>

const u8 unwind_arch_columns[] = {
	CFI_PC, 29, 30, 16, 17, 18, 19, 20, 21, 22, 23, 31, 1,
};

const struct unwind_rule unwind_arch_entry_rule = {
	.kind = UNWIND_RULE_CALL,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, 0),
	.regs[UNWIND_REG_PC] = UNWIND_REG_PLUS(UNWIND_REG_RA, 0),
};

/* In a delay slot, EPC is at the branch, and that row is the one that holds. */
void unwind_arch_init_regs(struct unwind_frame_info *frame, const struct pt_regs *regs)
{
	UNW_PC(frame) = regs->cp0_epc;
	UNW_SP(frame) = regs->regs[29];
	UNW_FP(frame) = regs->regs[30];
	memcpy(&frame->regs[UNWIND_REG_S0], &regs->regs[16], 8 * sizeof(long));
	frame->regs[UNWIND_REG_RA] = regs->regs[31];
	frame->regs[UNWIND_REG_AT] = regs->regs[1];
	frame->known = BIT(UNWIND_NR_REGS) - 1;
	frame->exact = true;
}

/*
 * A kprobe is handled with interrupts on, and moves EPC to a copy of the probed
 * instruction. One on a branch first sets EPC to the target, though the delay slot
 * has not run, and that may be where SP changes.
 */
enum unwind_verdict unwind_arch_fix_caller(const struct unwind_frame_info *frame,
					   unsigned long entry_regs, unsigned long *regs,
					   bool *exact)
{
#ifdef CONFIG_KPROBES
	struct kprobe *probe = frame->task == current ? raw_cpu_read(current_kprobe) : NULL;
	unsigned long probed = raw_cpu_read(kprobe_ctlblk.kprobe_saved_epc);
	const struct pt_regs *saved = (void *)entry_regs;

	if (!probe || regs[UNWIND_REG_PC] == probed || is_kretprobe_trampoline(probed))
		return UNWIND_RELIABLE;

	if (regs[UNWIND_REG_PC] == (unsigned long)probe->ainsn.insn) {
		regs[UNWIND_REG_PC] = (unsigned long)probe->addr;
		return UNWIND_RELIABLE;
	}

	/* Cause lies between Status and EPC, both of which the core has found on a stack. */
	if ((READ_ONCE(saved->cp0_cause) & CAUSEF_EXCCODE) >> CAUSEB_EXCCODE == EXCCODE_BP)
		return UNWIND_UNVERIFIED;
#endif
	return UNWIND_RELIABLE;
}

/*
 * A call whose delay slot was interrupted has already written $31. Only around
 * that of _mcount can a rule still need it, and there $1 has a copy.
 */
void unwind_arch_fix_frame(struct unwind_frame_info *frame)
{
	union mips_instruction insn;

	/* Cause.BD will not do: a second interrupt may come before the call runs again. */
	if (frame->regs[UNWIND_REG_RA] != UNW_PC(frame) + 8 || UNW_PC(frame) % 4 ||
	    get_kernel_nofault(insn.word, (unsigned int *)UNW_PC(frame)) || !unwind_is_call(&insn))
		return;

	frame->regs[UNWIND_REG_RA] = frame->regs[UNWIND_REG_AT];
	if (!(frame->known & BIT(UNWIND_REG_AT)))
		frame->known &= ~BIT(UNWIND_REG_RA);
}

bool unwind_arch_init_blocked(struct unwind_frame_info *frame)
{
	const struct thread_struct *thread = &frame->task->thread;
	unsigned long pc = READ_ONCE(thread->reg31);

	BUILD_BUG_ON(offsetof(struct thread_struct, reg23) != 7 * sizeof(long));

	UNW_PC(frame) = pc;
	UNW_SP(frame) = READ_ONCE(thread->reg29);
	UNW_FP(frame) = READ_ONCE(thread->reg30);
	memcpy(&frame->regs[UNWIND_REG_S0], thread, 8 * sizeof(long));
	frame->known = UNWIND_PRESERVED_REGS;
	/* A task that has never run "returns" to a first instruction. */
	frame->exact = pc == (unsigned long)ret_from_fork ||
		       pc == (unsigned long)ret_from_kernel_thread;
	return pc;
}

enum { TASK_STACK = 1, IRQ_STACK };

static bool is_on(void *base, unsigned long size, unsigned long addr,
		  struct unwind_stack *stack)
{
	*stack = (struct unwind_stack){ (unsigned long)base, (unsigned long)base + size };
	return base && addr - stack->low < size;
}

unsigned int unwind_arch_find_stack(const struct unwind_frame_info *frame,
				    unsigned long addr, struct unwind_stack *stack)
{
	if (is_on(task_stack_page(frame->task), THREAD_SIZE, addr, stack))
		return TASK_STACK;
	if (frame->task == current &&
	    is_on(irq_stack[raw_smp_processor_id()], IRQ_STACK_SIZE, addr, stack))
		return IRQ_STACK;
	return UNWIND_NO_STACK;
}

bool unwind_arch_is_root(const struct unwind_frame_info *frame, unsigned long addr, bool user)
{
	/* kernel_entry leaves room for start_kernel()'s arguments. */
	if (frame->task == &init_task)
		addr += 4 * sizeof(long);
	return addr == (unsigned long)task_pt_regs(frame->task);
}

/* The CFA, or 0, at the end of a prologue, where any frame pointer equals SP. */
unsigned long unwind_find_cfa(unsigned long pc, unsigned long sp)
{
	struct unwind_rule rule __uninitialized;
	bool rcu = warn_rcu_enter();

	unwind_cfi_find_rule(pc, &rule);
	warn_rcu_exit(rcu);

	return rule.cfa.how == UNWIND_VALUE ? sp + rule.cfa.offset : 0;
}

void unwind_print_frame(const struct unwind_frame_info *frame, const char *loglvl)
{
	void *pc = (void *)UNW_PC(frame);

	printk(frame->exact ? "%s[<%px>] %s%pS\n" : "%s[<%px>] %s%pB\n", loglvl, pc,
	       frame->guessed ? "? " : "", pc);
}

static bool find_wchan(void *wchan, unsigned long pc)
{
	if (in_sched_functions(pc))
		return true;
	*(unsigned long *)wchan = pc;
	return false;
}

unsigned long unwind_get_wchan(struct task_struct *task)
{
	unsigned long wchan = 0;

	arch_stack_walk(find_wchan, &wchan, task, NULL);
	return wchan;
}

#ifdef CONFIG_PERF_EVENTS
struct callchain {
	struct perf_callchain_entry_ctx *entry;
	unsigned long first_sp;
};

static bool store_pc(void *entry, unsigned long pc)
{
	return !perf_callchain_store(entry, pc);
}

static int store_from(struct unwind_frame_info *frame, void *arg)
{
	struct callchain *chain = arg;

	while (UNW_SP(frame) != chain->first_sp) {
		if (unwind(frame))
			return 0;
	}
	while (store_pc(chain->entry, UNW_PC(frame)) && !unwind(frame))
		;
	return 0;
}

/* Made-up registers lack $30, so walk from here and skip to their frame. */
void perf_callchain_kernel(struct perf_callchain_entry_ctx *entry, struct pt_regs *regs)
{
	struct callchain chain = { entry, regs->regs[29] };
	struct unwind_frame_info frame;

	if (perf_is_caller_regs(regs))
		unwind_init_running(&frame, store_from, &chain);
	else
		arch_stack_walk(store_pc, entry, current, regs);
}
#endif
