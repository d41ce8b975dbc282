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
};

#define UNWIND_BASE_CFA		UNWIND_NR_REGS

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
	UNWIND_RULE_UNKNOWN,	/* some does, but it is of no use */
	UNWIND_RULE_END,	/* the root of the stack */
	UNWIND_RULE_CALL,
	UNWIND_RULE_REGS,	/* the caller's SP and PC are in a pt_regs */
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

/* For all of one rule's expressions. The longest in glibc takes 11 bytes. */
#define UNWIND_MAX_EXPR		31

/* One step, from a callee to its caller. An SP that is SAME means the CFA. */
struct unwind_rule {
	u8 kind;
	u8 flags;
	u8 expr_size;
	struct unwind_loc cfa;
	struct unwind_loc regs[UNWIND_NR_REGS];
	u8 expr[UNWIND_MAX_EXPR] __aligned(4);	/* a table stores only expr_size bytes */
};

/* The stack id of an SP that is on none: in a guard page, for example. */
#define UNWIND_NO_STACK		0

/* What the architecture supplies, beside <asm/unwind_cfi.h>. */

/* Every instruction starts at a multiple of two to this power. */
#ifndef UNWIND_INSN_SHIFT
#define UNWIND_INSN_SHIFT	0
#endif

/* Of a table's blocks, from 7 to 9. A larger one saves index, and makes lookups scan further. */
#ifndef UNWIND_BLOCK_SHIFT
#define UNWIND_BLOCK_SHIFT	7
#endif

/* At a call, FP points at the caller's FP and PC, unless the build has said otherwise. */
#ifndef UNWIND_FRAME_RECORDS
#define UNWIND_FRAME_RECORDS	false
#endif

/* Where the link register's value is while the CFI still names its slot below SP. */
#ifndef UNWIND_POPPED_RETURN
#define UNWIND_POPPED_RETURN	{ .how = UNWIND_SAME }
#endif

/* The bytes of a patchable function entry, if an FDE may start only after it. */
#ifndef UNWIND_PATCH_SITE_SIZE
#define UNWIND_PATCH_SITE_SIZE	0
#endif

/* If @pc is in a copy of kernel text, its original. Otherwise 0. */
#ifndef unwind_arch_original_pc
static inline unsigned long unwind_arch_original_pc(unsigned long pc)
{
	return 0;
}
#endif

/*
 * CFI does not say who called a frame. If that is code which the kernel has
 * generated, and which gives itself away, the rule. Otherwise NULL.
 */
#ifndef unwind_arch_thunk_rule
static inline const struct unwind_rule *
unwind_arch_thunk_rule(const struct unwind_frame_info *frame)
{
	return NULL;
}
#endif

/*
 * @regs and @exact are the caller's, as read from the pt_regs at @entry_regs, and
 * are yet to be checked. Correct them if the exception's handler may be changing
 * that pt_regs. Return a reason to doubt them, or 0.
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
 * The CFI failed for the reason @why. Return a rule to go on with, which may
 * be written into @scratch, or NULL.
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

const struct unwind_rule *unwind_cfi_find_rule(unsigned long pc, bool may_search);

enum unwind_verdict unwind_cfi_read(const struct unwind_frame_info *frame,
				    unsigned long addr, unsigned long *value);

/* Print a trace and its verdict. That of the current stack begins with the caller. */
void unwind_cfi_show(struct task_struct *task, struct pt_regs *regs, const char *loglvl,
		     void (*print)(const struct unwind_frame_info *frame, const char *loglvl));

/* End a walk before its last frame. */
void unwind_cfi_stop(struct unwind_frame_info *frame);

/* The CFA, or 0, at the end of a prologue, where any frame pointer equals SP. */
unsigned long unwind_cfi_find_cfa(unsigned long pc, unsigned long sp);

void unwind_cfi_prepare(struct unwind_frame_info *frame,
			struct task_struct *task);
void unwind_cfi_enter_stack(struct unwind_frame_info *frame);

/* Start in the function that this is inlined into. */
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
