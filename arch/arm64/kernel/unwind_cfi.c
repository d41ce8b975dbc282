// SPDX-License-Identifier: GPL-2.0
/* arm64 for the CFI unwinder. */
#include <linux/efi.h>
#include <linux/sched/task_stack.h>
#include <linux/scs.h>
#include <linux/unwind_arch.h>
#include <asm/efi.h>
#include <asm/perf_event.h>
#include <asm/stacktrace.h>

const u8 unwind_arch_columns[] = {
	32, 31, 29, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 30, 9, 18,
};

const struct unwind_rule unwind_arch_entry_rule = {
	.kind = UNWIND_RULE_CALL,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, 0),
	.regs[UNWIND_REG_PC] = UNWIND_REG_PLUS(UNWIND_REG_LR, 0),
};

const struct unwind_rule unwind_callsite_rule = {
	.kind = UNWIND_RULE_CALL,
	.flags = UNWIND_RULE_SIGNAL,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, 0),
	.regs[UNWIND_REG_PC] = UNWIND_REG_PLUS(UNWIND_REG_LR, 0),
	.regs[UNWIND_REG_LR] = UNWIND_REG_PLUS(UNWIND_REG_X9, 0),
};

static const struct unwind_rule frame_record_rule = {
	.kind = UNWIND_RULE_CALL,
	.flags = UNWIND_RULE_RECORD,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_FP, 16),
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-8),
	.regs[UNWIND_REG_FP] = UNWIND_SAVED_AT(-16),
	.regs[UNWIND_REG_X19 ... UNWIND_REG_X28] = { .how = UNWIND_LOST },
};

#define IN_PT_REGS(field)	UNWIND_SAVED_AT(offsetof(struct pt_regs, field))

/* x29 points at the frame record that an exception has put into its pt_regs. */
static const struct unwind_rule exception_record_rule = {
	.kind = UNWIND_RULE_REGS,
	.flags = UNWIND_RULE_SIGNAL,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_FP, -(int)offsetof(struct pt_regs, stackframe)),
	.regs = {
		IN_PT_REGS(pc), IN_PT_REGS(sp), IN_PT_REGS(regs[29]), IN_PT_REGS(regs[19]),
		IN_PT_REGS(regs[20]), IN_PT_REGS(regs[21]), IN_PT_REGS(regs[22]),
		IN_PT_REGS(regs[23]), IN_PT_REGS(regs[24]), IN_PT_REGS(regs[25]),
		IN_PT_REGS(regs[26]), IN_PT_REGS(regs[27]), IN_PT_REGS(regs[28]),
		IN_PT_REGS(regs[30]), IN_PT_REGS(regs[9]), IN_PT_REGS(regs[18]),
	},
};

void unwind_arch_init_regs(struct unwind_frame_info *frame, const struct pt_regs *regs)
{
	UNW_PC(frame) = regs->pc;
	UNW_SP(frame) = regs->sp;
	UNW_FP(frame) = regs->regs[29];
	frame->known = GENMASK(UNWIND_REG_FP, UNWIND_REG_PC);
	if (perf_is_caller_regs(regs)) {
		/* clang's __builtin_dwarf_cfa() is only a lower bound. */
		if (IS_ENABLED(CONFIG_CC_IS_CLANG))
			frame->known &= ~BIT(UNWIND_REG_SP);
		return;
	}

	memcpy(&frame->regs[UNWIND_REG_X19], &regs->regs[19], 10 * sizeof(long));
	frame->regs[UNWIND_REG_LR] = regs->regs[30];
	frame->regs[UNWIND_REG_X9] = regs->regs[9];
	frame->regs[UNWIND_REG_X18] = regs->regs[18];
	frame->known = BIT(UNWIND_NR_REGS) - 1;
	frame->exact = true;
}

bool unwind_arch_init_blocked(struct unwind_frame_info *frame)
{
	/* If the task runs meanwhile, unwind_finish() says so. */
	struct cpu_context context = data_race(frame->task->thread.cpu_context);

	UNW_PC(frame) = context.pc;
	UNW_SP(frame) = context.sp;
	UNW_FP(frame) = context.fp;
	memcpy(&frame->regs[UNWIND_REG_X19], &context, offsetof(struct cpu_context, fp));
	frame->known = UNWIND_PRESERVED_REGS;
	/* A task that has never run "returns" to a first instruction. */
	frame->exact = context.pc == (unsigned long)ret_from_fork;
	return context.pc;
}

enum {
	TASK_STACK = 1,
	TASK_SHADOW,
	/* Only the current task can be on these. */
	IRQ_STACK,
	IRQ_SHADOW,
	OVERFLOW_STACK,
	SDEI_NORMAL,
	SDEI_CRITICAL,
	EFI_STACK,
};

#ifdef CONFIG_SHADOW_CALL_STACK
static struct stack_info shadow_stack(void *base)
{
	return (struct stack_info){ (unsigned long)base, (unsigned long)base + SCS_SIZE };
}
#endif

static struct stack_info other_stack(struct task_struct *task, unsigned int id)
{
	switch (id) {
	case IRQ_STACK:
		return stackinfo_get_irq();
	case OVERFLOW_STACK:
		return stackinfo_get_overflow();
	case SDEI_NORMAL:
		return stackinfo_get_sdei_normal();
	case SDEI_CRITICAL:
		return stackinfo_get_sdei_critical();
#ifdef CONFIG_SHADOW_CALL_STACK
	case TASK_SHADOW:
		return shadow_stack(task_scs(task));
	case IRQ_SHADOW:
		return shadow_stack(raw_cpu_read(irq_shadow_call_stack_ptr));
#endif
#ifdef CONFIG_EFI
	case EFI_STACK:
		if (current_in_efi())
			return stackinfo_get_efi();
#endif
	}
	return stackinfo_get_unknown();
}

unsigned int unwind_arch_find_stack(const struct unwind_frame_info *frame,
				    unsigned long addr, struct unwind_stack *stack)
{
	unsigned int last = frame->task == current ? EFI_STACK : TASK_SHADOW;
	struct stack_info info = stackinfo_get_task(frame->task);
	unsigned int id = TASK_STACK;

	while (!stackinfo_on_stack(&info, addr, 1)) {
		if (id == last)
			return UNWIND_NO_STACK;
		info = other_stack(frame->task, ++id);
	}
	*stack = (struct unwind_stack){ info.low, info.high };
	return id;
}

bool unwind_arch_is_root(const struct unwind_frame_info *frame, unsigned long addr, bool user)
{
	return addr == (unsigned long)task_pt_regs(frame->task);
}

/* Such a record is two zeros, and then its type. */
static bool is_marked_as_exception(const struct unwind_frame_info *frame)
{
	const unsigned long mark[] = { 0, 0, FRAME_META_TYPE_PT_REGS };
	unsigned long word;

	for (int i = 0; i < ARRAY_SIZE(mark); i++) {
		if (unwind_cfi_read(frame, UNW_FP(frame) + i * sizeof(word), &word) ||
		    word != mark[i])
			return false;
	}
	return true;
}

const struct unwind_rule *unwind_arch_fallback(const struct unwind_frame_info *frame,
					       enum unwind_verdict why,
					       struct unwind_rule *scratch)
{
	/* Frame records have led to entry code, whose own rule needs the SP that they lack. */
	if (scratch->kind == UNWIND_RULE_REGS && !(frame->known & BIT(UNWIND_REG_SP)))
		return &exception_record_rule;
	if (UNW_FP(frame) == (unsigned long)&task_pt_regs(frame->task)->stackframe)
		return NULL;
	return is_marked_as_exception(frame) ? &exception_record_rule : &frame_record_rule;
}

/* The lines about an exception have no symbol or bare address, so readers of traces skip them. */
static void print_exception(const struct unwind_frame_info *frame, const char *loglvl)
{
	unsigned long word[4];
	char last[4];

	printk("%s <exception>\n", loglvl);
	if (!unwind_cfi_may_log_numbers())
		return;

	/* pt_regs begins with x0 to x30 and SP. */
	for (int reg = 0; reg < 32; reg += ARRAY_SIZE(word)) {
		for (int i = 0; i < ARRAY_SIZE(word); i++) {
			if (!unwind_cfi_read_saved(frame, frame->entry_regs,
						   (reg + i) * sizeof(long), &word[i]))
				return;
		}
		snprintf(last, sizeof(last), reg + 3 == 31 ? "sp" : "x%d", reg + 3);
		printk("%s  x%-2d: %016lx x%-2d: %016lx x%-2d: %016lx %-3s: %016lx\n", loglvl,
		       reg, word[0], reg + 1, word[1], reg + 2, word[2], last, word[3]);
	}
}

void unwind_print_frame(const struct unwind_frame_info *frame, const char *loglvl)
{
	/* An oops has shown the registers that the walk started from. */
	if (frame->entry_regs && frame->pc_slot)
		print_exception(frame, loglvl);
	printk(frame->exact ? "%s %pSb\n" : "%s %pBb\n", loglvl, (void *)UNW_PC(frame));
}
