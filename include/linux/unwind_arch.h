/* SPDX-License-Identifier: GPL-2.0 */
/* Between the CFI unwinder's core and an architecture. */
#ifndef _LINUX_UNWIND_ARCH_H
#define _LINUX_UNWIND_ARCH_H

#include <linux/bits.h>
#include <linux/unwind.h>

/* How to find a value of the caller's from the registers of the callee. */
enum unwind_how {
	UNWIND_SAME,		/* the callee has not changed it */
	UNWIND_LOST,		/* there is no way */
	UNWIND_VALUE,		/* base + offset */
	UNWIND_AT,		/* *(base + offset) */
	UNWIND_AT_PLUS,		/* *base + offset, after a stack switch */
	UNWIND_EXPR_VALUE,	/* expression */
	UNWIND_EXPR_AT,		/* *expression */
	UNWIND_FIXED,		/* unwind_rule::address */
};

/* In place of a register. No architecture may have so many. */
#define UNWIND_BASE_CFA		31

/* Of an expression, base is its size, and offset its place in unwind_rule::expr. */
struct unwind_loc {
	u8 how : 3;
	u8 base : 5;		/* UNWIND_REG_* or UNWIND_BASE_CFA */
	s16 offset;
} __packed;

#define UNWIND_REG_PLUS(reg, n)	{ .how = UNWIND_VALUE, .base = (reg), .offset = (n) }
#define UNWIND_SAVED_AT(n)	{ .how = UNWIND_AT, .base = UNWIND_BASE_CFA, .offset = (n) }

enum unwind_rule_kind {
	UNWIND_RULE_NONE,	/* no CFI covers this PC */
	UNWIND_RULE_UNKNOWN,	/* some does, but is at best a guess, if it has a CFA */
	UNWIND_RULE_END,	/* the root of the stack */
	UNWIND_RULE_CALL,
	UNWIND_RULE_REGS,	/* the caller's SP and PC are in a pt_regs */
	UNWIND_RULE_JUMP,	/* out-of-line code: as at the target of its next jump */
};

/* The caller's PC is exact, not a return address: DWARF's signal frame. */
#define UNWIND_RULE_SIGNAL	BIT(0)
/* The caller that this rule finds may not exist. */
#define UNWIND_RULE_GUESS	BIT(1)
/*
 * This follows a chain of frame records, which may lie anywhere in their frames.
 * So the CFA is only a lower bound for SP, and the chain goes on even from a
 * return address that is not text.
 */
#define UNWIND_RULE_RECORD	BIT(2)
/* The build has not held this against the code, or found it wrong. */
#define UNWIND_RULE_UNVERIFIED	BIT(3)

/* In code whose rule is UNWIND_RULE_JUMP, the jump is among so many instructions. */
#define UNWIND_MAX_TO_JUMP	64

/* For all of one rule's expressions. The longest in glibc takes 11 bytes. */
#define UNWIND_MAX_EXPR		31

/* One step, from a callee to its caller. An SP that is SAME means the CFA. */
struct unwind_rule {
	u8 kind;
	u8 flags;
	u8 expr_size;
	struct unwind_loc cfa;
	struct unwind_loc regs[UNWIND_NR_REGS];
	union {
		const u8 *expr;
		unsigned long address;
	};
};

/*
 * Make the rule for code that only leads to @target, such as a thunk or a copied
 * instruction. By then it will have popped @pushed bytes, and changed no register that the
 * rule there needs. The next frame is @target itself, so that a trace names the function
 * that is running.
 */
static inline void unwind_cfi_jump_rule(struct unwind_rule *rule, unsigned long target, int pushed)
{
	*rule = (struct unwind_rule) {
		.kind = UNWIND_RULE_CALL,
		.flags = UNWIND_RULE_SIGNAL,
		.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, pushed),
		.regs[UNWIND_REG_PC].how = UNWIND_FIXED,
		.address = target,
	};
	/* A register that a call does not preserve is lost unless it has a location. */
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++) {
		if (!(UNWIND_PRESERVED_REGS & BIT(reg)))
			rule->regs[reg] = (struct unwind_loc)UNWIND_REG_PLUS(reg, 0);
	}
}

/* The stack id of an SP that is on none: in a guard page, for example. */
#define UNWIND_NO_STACK		0

/* What the architecture supplies, beside <asm/unwind_cfi.h>. */

/* If @pc is in a copy of kernel text, its original. Otherwise 0. */
#ifndef unwind_arch_original_pc
static inline unsigned long unwind_arch_original_pc(unsigned long pc)
{
	return 0;
}
#endif

/*
 * The kind of @rule, which is that of @frame, is NONE, UNKNOWN or JUMP. If the code or the
 * saved registers show where it leads, write the rule for that and return true.
 */
#ifndef unwind_arch_thunk_rule
static inline bool unwind_arch_thunk_rule(const struct unwind_frame_info *frame,
					  struct unwind_rule *rule)
{
	return false;
}
#endif

/* The task that the current one is switching to, if SP may be on its stack already. */
#ifndef unwind_arch_next_task
static inline struct task_struct *unwind_arch_next_task(const struct unwind_frame_info *frame)
{
	return NULL;
}
#endif

/*
 * @regs has the caller's PC, SP and FP, as read from the pt_regs at @entry_regs. They
 * and @exact are yet to be checked. Correct them if the exception's handler may be
 * changing that pt_regs. Return a reason to doubt them, or 0.
 */
#ifdef unwind_arch_fix_caller
enum unwind_verdict unwind_arch_fix_caller(const struct unwind_frame_info *frame,
					   unsigned long entry_regs, unsigned long *regs,
					   bool *exact);
#else
static inline enum unwind_verdict unwind_arch_fix_caller(const struct unwind_frame_info *frame,
							 unsigned long entry_regs,
							 unsigned long *regs, bool *exact)
{
	return UNWIND_RELIABLE;
}
#endif

/*
 * An exception's registers have just become the frame's. Undo what a tracer did to
 * them. This comes after the checks that make a walk end, so it must leave SP
 * alone, and it cannot make the frame exact.
 */
#ifndef unwind_arch_fix_frame
static inline void unwind_arch_fix_frame(struct unwind_frame_info *frame)
{
}
#endif

/* The DWARF column of each register. The build's tables must have the same. */
extern const u8 unwind_arch_columns[UNWIND_NR_REGS];

/* The rule at the first instruction of any function. */
extern const struct unwind_rule unwind_arch_entry_rule;

/* Fill in regs, known and exact. */
void unwind_arch_init_regs(struct unwind_frame_info *frame,
			   const struct pt_regs *regs);
bool unwind_arch_init_blocked(struct unwind_frame_info *frame);

/*
 * Find the stack of frame->task that holds @addr. Return a number from 1 to 31
 * that stands for that stack, or UNWIND_NO_STACK.
 */
unsigned int unwind_arch_find_stack(const struct unwind_frame_info *frame,
				    unsigned long addr,
				    struct unwind_stack *stack);

/* May the last frame's SP be at @addr, or if @user, a pt_regs of user mode? */
bool unwind_arch_is_root(const struct unwind_frame_info *frame,
			 unsigned long addr, bool user);

/*
 * The CFI failed for the reason @why, and @scratch has its rule. Return a rule to go on with,
 * which may be written there. Or leave that alone and return NULL, which ends the walk, unless
 * the rule is only unverified: that is then followed.
 */
const struct unwind_rule *
unwind_arch_fallback(const struct unwind_frame_info *frame,
		     enum unwind_verdict why, struct unwind_rule *scratch);

/* What the core supplies. */

/* A return address may lie beyond its function, after a noreturn call. */
static inline unsigned long unwind_lookup_pc(const struct unwind_frame_info *frame)
{
	return UNW_PC(frame) - !frame->exact;
}

/* The rule at @pc, or UNWIND_RULE_NONE if nothing covers it. This needs guard(unwind_rcu). */
void unwind_cfi_find_rule(unsigned long pc, struct unwind_rule *rule);

/* As __kernel_text_address(), but with all code that has rules. It needs guard(unwind_rcu). */
bool unwind_cfi_is_text(unsigned long pc);

/* Read a word from the stack that @frame is on, or from one that the walk has yet to reach. */
enum unwind_verdict unwind_cfi_read(const struct unwind_frame_info *frame,
				    unsigned long addr, unsigned long *value);

/* Read the word at @offset in @regs, if there are any. They may be on a stack that was left. */
bool unwind_cfi_read_saved(const struct unwind_frame_info *frame, const struct pt_regs *regs,
			   size_t offset, unsigned long *value);

/* May the log show what could be an address, such as a register? */
bool unwind_cfi_may_log_numbers(void);

/* Print a trace and its verdict. That of the current stack begins with the caller. */
void unwind_cfi_show(struct task_struct *task, struct pt_regs *regs, const char *loglvl,
		     void (*print)(const struct unwind_frame_info *frame, const char *loglvl));

/* As unwind(), but faster, as it may lose every register other than PC, SP and FP. */
int unwind_cfi_next(struct unwind_frame_info *frame);

/* End a walk before its last frame. */
void unwind_cfi_stop(struct unwind_frame_info *frame);

/* Return the stack's number. Unlike the address of a word, SP may equal the top of its stack. */
static inline unsigned int unwind_cfi_stack_of_sp(const struct unwind_frame_info *frame,
						  unsigned long sp, struct unwind_stack *stack)
{
	unsigned int id = unwind_arch_find_stack(frame, sp - 1, stack);

	if (id == UNWIND_NO_STACK)
		id = unwind_arch_find_stack(frame, sp, stack);
	if (id == UNWIND_NO_STACK)
		*stack = (struct unwind_stack){};
	return id;
}

/* To start a walk, call this, set regs, known and exact, and call unwind_cfi_enter_stack(). */
static inline void unwind_cfi_prepare(struct unwind_frame_info *frame, struct task_struct *task)
{
	UNW_PC(frame) = 0;
	UNW_SP(frame) = 0;
	UNW_FP(frame) = 0;
	frame->known = 0;
	frame->verdict = UNWIND_RELIABLE;
	frame->verdict_pc = 0;
	frame->task = task;
	frame->entry_regs = NULL;
	frame->partial_regs = false;
	frame->exact = false;
	frame->guessed = false;
	frame->done = false;
	frame->user = false;
	frame->verdict_exact = false;
	frame->only_ran = false;
	frame->nr_stays = 0;
	frame->nr_fallbacks = 0;
	frame->stack_id = UNWIND_NO_STACK;
	frame->stacks_left = 0;
	frame->graph_cursor = 0;
	frame->switches = 0;
	frame->probe_cursor = NULL;
	frame->stack = (struct unwind_stack){};
	frame->pc_slot = 0;
}

static inline void unwind_cfi_enter_stack(struct unwind_frame_info *frame)
{
	frame->stack_id = unwind_cfi_stack_of_sp(frame, UNW_SP(frame), &frame->stack);
}

/* Start in the function that this is inlined into, which must not return during the walk. */
static __always_inline void unwind_cfi_init_here(struct unwind_frame_info *frame,
						 struct task_struct *current_task)
{
	unwind_cfi_prepare(frame, current_task);
	unwind_arch_capture(frame->regs);
	frame->known = UNWIND_PRESERVED_REGS;
	frame->exact = true;
	unwind_cfi_enter_stack(frame);
}

#endif /* _LINUX_UNWIND_ARCH_H */
