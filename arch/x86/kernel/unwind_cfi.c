// SPDX-License-Identifier: GPL-2.0
/* x86-64 for the CFI unwinder, and the CFI unwinder behind <asm/unwind.h>. */
#include <linux/export.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_arch.h>
#include <linux/unwind_rcu.h>
#include <asm/stacktrace.h>
#include <asm/switch_to.h>
#include <asm/unwind.h>

const u8 unwind_arch_columns[] = { 16, 7, 6, 3, 12, 13, 14, 15, 10, 5, 1 };

const struct unwind_rule unwind_arch_entry_rule = {
	.kind = UNWIND_RULE_CALL,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, 8),
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-8),
};

/* Without CONFIG_FRAME_POINTER, only generated code is likely to have one. */
static const struct unwind_rule frame_pointer_rule = {
	.kind = UNWIND_RULE_CALL,
	.flags = IS_ENABLED(CONFIG_FRAME_POINTER) ? 0 : UNWIND_RULE_GUESS,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_FP, 16),
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-8),
	.regs[UNWIND_REG_FP] = UNWIND_SAVED_AT(-16),
	.regs[UNWIND_REG_BX ... UNWIND_REG_R15] = { .how = UNWIND_LOST },
};

/* See ENCODE_FRAME_POINTER. */
static const struct unwind_rule encoded_frame_pointer_rule = {
	.kind = UNWIND_RULE_REGS,
	.flags = UNWIND_RULE_SIGNAL,
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_FP, -1),
	.regs = UNWIND_ALL_IN_PT_REGS,
};

void unwind_arch_init_regs(struct unwind_frame_info *frame, const struct pt_regs *regs)
{
	UNW_PC(frame) = regs->ip;
	UNW_SP(frame) = regs->sp;
	UNW_FP(frame) = regs->bp;
	frame->regs[UNWIND_REG_BX] = regs->bx;
	frame->regs[UNWIND_REG_R12] = regs->r12;
	frame->regs[UNWIND_REG_R13] = regs->r13;
	frame->regs[UNWIND_REG_R14] = regs->r14;
	frame->regs[UNWIND_REG_R15] = regs->r15;
	frame->regs[UNWIND_REG_R10] = regs->r10;
	frame->regs[UNWIND_REG_DI] = regs->di;
	frame->regs[UNWIND_REG_DX] = regs->dx;
	frame->known = BIT(UNWIND_NR_REGS) - 1;
	frame->exact = true;
}

bool unwind_arch_init_blocked(struct unwind_frame_info *frame)
{
	/* In the order of struct inactive_task_frame. */
	static const u8 saved[] = {
		UNWIND_REG_R15, UNWIND_REG_R14, UNWIND_REG_R13, UNWIND_REG_R12,
		UNWIND_REG_BX, UNWIND_REG_FP, UNWIND_REG_PC,
	};
	unsigned long sp = READ_ONCE(frame->task->thread.sp);

	BUILD_BUG_ON(sizeof(struct inactive_task_frame) != ARRAY_SIZE(saved) * sizeof(long));

	for (int i = 0; i < ARRAY_SIZE(saved); i++, sp += sizeof(long)) {
		if (unwind_cfi_read(frame, sp, &frame->regs[saved[i]]))
			return false;
	}
	UNW_SP(frame) = sp;
	frame->pc_slot = sp - sizeof(long);
	frame->known = UNWIND_PRESERVED_REGS;
	/* A task that has never run "returns" to a first instruction. */
	frame->exact = UNW_PC(frame) == (unsigned long)ret_from_fork_asm;
	return true;
}

/* Most walks need no other stack, and get_stack_info_noinstr() costs as much as two frames. */
static bool is_on_task_stack(const struct task_struct *task, unsigned long addr)
{
	unsigned long low = (unsigned long)task_stack_page(task);

	return low && addr - low < THREAD_SIZE;
}

/* __switch_to_asm() moves SP to the next task's stack, and only __switch_to() changes current. */
#define STACK_TYPE_NEXT_TASK	(STACK_TYPE_EXCEPTION_LAST + 1)

struct task_struct *unwind_arch_next_task(const struct unwind_frame_info *frame)
{
	return frame->task == current ? sched_next_task() : NULL;
}

static noinline unsigned int find_cpu_stack(const struct unwind_frame_info *frame,
					    unsigned long addr, struct unwind_stack *stack)
{
	struct stack_info info __uninitialized;
	bool found;

	BUILD_BUG_ON(STACK_TYPE_UNKNOWN != UNWIND_NO_STACK);

	preempt_disable_notrace();
	found = get_stack_info_noinstr((void *)addr, frame->task, &info);
	preempt_enable_notrace();

	if (!found)
		return UNWIND_NO_STACK;
	/* A dead task's stack is at NULL, as is an IRQ stack that is to come. */
	if ((unsigned long)info.begin < TASK_SIZE_MAX || (unsigned long)info.end < TASK_SIZE_MAX)
		return UNWIND_NO_STACK;

	stack->low = (unsigned long)info.begin;
	stack->high = (unsigned long)info.end;
	return info.type;
}

static noinline unsigned int find_other_stack(const struct unwind_frame_info *frame,
					      unsigned long addr, struct unwind_stack *stack)
{
	struct task_struct *next = unwind_arch_next_task(frame);

	if (!next || !is_on_task_stack(next, addr))
		return find_cpu_stack(frame, addr, stack);
	stack->low = (unsigned long)task_stack_page(next);
	stack->high = stack->low + THREAD_SIZE;
	return STACK_TYPE_NEXT_TASK;
}

unsigned int unwind_arch_find_stack(const struct unwind_frame_info *frame,
				    unsigned long addr, struct unwind_stack *stack)
{
	unsigned long low = (unsigned long)task_stack_page(frame->task);

	if (!is_on_task_stack(frame->task, addr))
		return find_other_stack(frame, addr, stack);
	*stack = (struct unwind_stack){ low, low + THREAD_SIZE };
	return STACK_TYPE_TASK;
}

static noinline bool is_root_of_cpu_stack(const struct unwind_frame_info *frame, unsigned long addr,
					  bool user)
{
	struct unwind_stack stack __uninitialized;

	switch (find_other_stack(frame, addr, &stack)) {
	case STACK_TYPE_IRQ:
		return false;
	case STACK_TYPE_UNKNOWN:
		/* An NMI came before entry code had pushed anything of its own. */
		return frame->exact;
	case STACK_TYPE_ENTRY:
		return true;
	case STACK_TYPE_NEXT_TASK:
		return addr >= stack.high - TOP_OF_KERNEL_STACK_PADDING - sizeof(struct pt_regs);
	default:
		/* Exceptions from both modes come on an IST stack, so only CS can tell. */
		return user;
	}
}

bool unwind_arch_is_root(const struct unwind_frame_info *frame, unsigned long addr, bool user)
{
	if (is_on_task_stack(frame->task, addr))
		return addr >= (unsigned long)task_pt_regs(frame->task);
	return is_root_of_cpu_stack(frame, addr, user);
}

const struct unwind_rule *unwind_arch_fallback(const struct unwind_frame_info *frame,
					       enum unwind_verdict why,
					       struct unwind_rule *scratch)
{
	bool has_no_cfi = why == UNWIND_NO_CFI || why == UNWIND_DISABLED || why == UNWIND_WILD_PC;
	bool is_in_doubt = why == UNWIND_UNKNOWN || why == UNWIND_UNVERIFIED;

	/* objtool could not prove this rule, but ORC would have followed it. */
	if (why == UNWIND_UNKNOWN && scratch->cfa.how != UNWIND_SAME) {
		scratch->kind = UNWIND_RULE_CALL;
		scratch->flags |= UNWIND_RULE_GUESS;
		return scratch;
	}

	/* Without frame pointers, a doubtful rule or the scan in dumpstack.c is the better bet. */
	if (!has_no_cfi && !(is_in_doubt && IS_ENABLED(CONFIG_FRAME_POINTER)))
		return NULL;

	if (IS_ENABLED(CONFIG_FRAME_POINTER) && (UNW_FP(frame) & 1))
		return &encoded_frame_pointer_rule;
	return &frame_pointer_rule;
}

/*
 * Copy what the users of struct unwind_state read. To them the registers of
 * user mode are one last frame, so that an oops can print them.
 */
static bool publish(struct unwind_state *state, bool has_frame)
{
	const struct unwind_frame_info *frame = &state->frame;

	state->ip = frame->user ? 0 : UNW_PC(frame);
	state->sp = UNW_SP(frame);
	state->bp = UNW_FP(frame);
	state->regs = frame->entry_regs;
	state->full_regs = !frame->partial_regs;
	state->error = frame->verdict != UNWIND_RELIABLE;
	state->stack_info.type = has_frame ? STACK_TYPE_TASK : STACK_TYPE_UNKNOWN;
	return has_frame;
}

bool unwind_next_frame(struct unwind_state *state)
{
	struct unwind_frame_info *frame = &state->frame;

	return publish(state, !frame->done && (!unwind_cfi_next(frame) || frame->user));
}
EXPORT_SYMBOL_GPL(unwind_next_frame);

unsigned long unwind_get_return_address(struct unwind_state *state)
{
	guard(unwind_rcu)();
	return !unwind_done(state) && unwind_cfi_is_text(state->ip) ? state->ip : 0;
}
EXPORT_SYMBOL_GPL(unwind_get_return_address);

unsigned long *unwind_get_return_address_ptr(struct unwind_state *state)
{
	return unwind_done(state) ? NULL : (unsigned long *)state->frame.pc_slot;
}

static bool is_above(const struct unwind_frame_info *frame, unsigned long addr)
{
	return addr >= frame->stack.low && addr < UNW_SP(frame);
}

void __unwind_start(struct unwind_state *state, struct task_struct *task,
		    struct pt_regs *regs, unsigned long *first_frame)
{
	struct unwind_frame_info *frame = &state->frame;

	state->task = task;
	if (regs) {
		/* The caller has dealt with the frame of @regs itself. */
		unwind_init_frame_info(frame, task, regs);
		unwind_next_frame(state);
		return;
	}

	if (task == current)
		unwind_cfi_init_here(frame, task);
	else
		unwind_init_blocked(frame, task);

	publish(state, !frame->done);
	while (!unwind_done(state) && !is_above(frame, (unsigned long)first_frame))
		unwind_next_frame(state);
}
EXPORT_SYMBOL_GPL(__unwind_start);

/*
 * A dump finds each frame as a word on the stack. Print those that have none: the target of
 * a thunk, and the original of a copied instruction.
 */
void unwind_show_jumps(struct unwind_state *state, const char *log_lvl)
{
	for (; !unwind_done(state) && !state->regs && !state->frame.pc_slot;
	     unwind_next_frame(state))
		printk(state->frame.exact ? "%s %pSb\n" : "%s %pBb\n", log_lvl, (void *)state->ip);
}

/* A dump has ended. Its scan of the stack may have given up before the walk. */
void unwind_show_verdict(struct unwind_state *state, const char *log_lvl)
{
	if (!state->frame.done)
		unwind_cfi_stop(&state->frame);
	unwind_print_verdict(&state->frame, log_lvl);
}
