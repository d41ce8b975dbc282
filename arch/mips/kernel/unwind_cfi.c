// SPDX-License-Identifier: GPL-2.0
/* MIPS for the CFI unwinder. Its fallback is in unwind_guess.c. */
#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <linux/sched/debug.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <linux/unwind_arch.h>
#include <linux/unwind_rcu.h>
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
 * A kprobe on a branch runs a copy of the delay slot, and then a break. If @frame is at
 * that, return where the handler will send it. Otherwise 0.
 */
static unsigned long probed_branch_target(const struct unwind_frame_info *frame)
{
#ifdef CONFIG_KPROBES
	struct kprobe *probe = frame->task == current ? raw_cpu_read(current_kprobe) : NULL;

	/* If the probe has interrupted itself, there are two targets. */
	if (raw_cpu_read(kprobe_ctlblk.kprobe_status) == KPROBE_REENTER &&
	    raw_cpu_read(kprobe_ctlblk.prev_kprobe.kp) == probe)
		return 0;
	if (probe && UNW_PC(frame) == (unsigned long)&probe->ainsn.insn[1])
		return raw_cpu_read(kprobe_ctlblk.target_epc);
#endif
	return 0;
}

/* Out-of-line code ends with a J, a B or a BC. Return its target, or 0. */
static unsigned long next_jump(unsigned long pc)
{
	union mips_instruction insn;

	for (int i = 0; i < UNWIND_MAX_TO_JUMP; i++) {
		/* A kprobe may have taken the jump's place. */
		if (get_kernel_nofault(insn.word, (unsigned int *)pc) ||
		    (insn.r_format.opcode == spec_op && insn.r_format.func == break_op))
			break;
		pc += sizeof(insn);
		if (insn.j_format.opcode == j_op)
			return (pc & ~0x0fffffffUL) | insn.j_format.target << 2;
		if (insn.i_format.opcode == beq_op && !insn.i_format.rs && !insn.i_format.rt)
			return pc + insn.i_format.simmediate * 4;
		if (IS_ENABLED(CONFIG_CPU_MIPSR6) && insn.j_format.opcode == bc6_op)
			return pc + sign_extend32(insn.j_format.target, 25) * 4;
	}
	return 0;
}

bool unwind_arch_thunk_rule(const struct unwind_frame_info *frame, struct unwind_rule *rule)
{
	unsigned long target = 0;

	if (rule->kind == UNWIND_RULE_JUMP)
		target = next_jump(UNW_PC(frame));
	else if (rule->kind == UNWIND_RULE_UNKNOWN)
		target = probed_branch_target(frame);

	if (!frame->exact || !target)
		return false;
	unwind_cfi_jump_rule(rule, target, 0);
	return true;
}

/* ftrace puts this in place of a call of _mcount, perhaps since the interrupt came. */
#define MOVE_RA_AT	0x0020f825

/*
 * A call whose delay slot was interrupted has already written $31. Only around
 * that of _mcount can a rule still need it, and there $1 has a copy.
 */
void unwind_arch_fix_frame(struct unwind_frame_info *frame)
{
	union mips_instruction insn;

	/* Cause.BD will not do: a second interrupt may come before the call runs again. */
	if (frame->regs[UNWIND_REG_RA] != UNW_PC(frame) + 8 || UNW_PC(frame) % 4 ||
	    get_kernel_nofault(insn.word, (unsigned int *)UNW_PC(frame)) ||
	    (!unwind_is_call(&insn) && insn.word != MOVE_RA_AT))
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

	guard(unwind_rcu)();
	unwind_cfi_find_rule(pc, &rule);
	return rule.cfa.how == UNWIND_VALUE ? sp + rule.cfa.offset : 0;
}

/* The lines about an exception have no symbol or bare address, so readers of traces skip them. */
static void print_exception(const struct unwind_frame_info *frame, const char *loglvl)
{
	const int digits = 2 * sizeof(long);
	unsigned long word[4];

	printk("%s<exception>\n", loglvl);
	if (!unwind_cfi_may_log_numbers())
		return;

	for (int reg = 0; reg < 32; reg += ARRAY_SIZE(word)) {
		for (int i = 0; i < ARRAY_SIZE(word); i++) {
			if (!unwind_cfi_read_saved(frame, frame->entry_regs,
						   offsetof(struct pt_regs, regs[reg + i]),
						   &word[i]))
				return;
			/* These are not saved, so their places hold whatever was on the stack. */
			if (reg + i == 0 || reg + i == 26 || reg + i == 27)
				word[i] = 0;
		}
		printk("%s$%2d   : %0*lx %0*lx %0*lx %0*lx\n", loglvl, reg, digits, word[0],
		       digits, word[1], digits, word[2], digits, word[3]);
	}
}

void unwind_print_frame(const struct unwind_frame_info *frame, const char *loglvl)
{
	void *pc = (void *)UNW_PC(frame);

	/* An oops has shown the registers that the walk started from. */
	if (frame->entry_regs && frame->pc_slot)
		print_exception(frame, loglvl);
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
