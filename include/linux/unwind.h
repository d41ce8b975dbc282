/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CFI stack unwinder. See Documentation/core-api/unwind/.
 *
 * Some architectures use these names for unwinders of their own, so no widely
 * used header may include this one.
 */
#ifndef _LINUX_UNWIND_H
#define _LINUX_UNWIND_H

#include <linux/types.h>

struct llist_node;
struct module;
struct pt_regs;
struct task_struct;
struct unwind_table;

#ifdef CONFIG_STACK_UNWIND

/* Indexes into unwind_frame_info::regs. The architecture adds its own. */
#define UNWIND_REG_PC	0
#define UNWIND_REG_SP	1
#define UNWIND_REG_FP	2

#include <asm/unwind_cfi.h>

/* By stack_unwind=off. */
extern bool unwind_cfi_disabled;

/**
 * enum unwind_verdict - the first reason not to rely on a walk
 * @UNWIND_RELIABLE:	There is none. Once the walk has ended, it is complete.
 * @UNWIND_NO_CFI:	No CFI covers a PC.
 * @UNWIND_UNKNOWN:	The CFI for a PC is damaged, or says it does not know.
 * @UNWIND_BAD_RULE:	A rule could not be evaluated.
 * @UNWIND_LOST_REG:	A rule needs a register whose value is not known.
 * @UNWIND_BAD_READ:	A rule points outside the task's and the CPU's stacks.
 * @UNWIND_BAD_SP:	The stack pointer did not rise, or went somewhere it
 *			cannot be.
 * @UNWIND_BAD_RETURN:	A return address is not in kernel text.
 * @UNWIND_WILD_PC:	An interrupted PC is not in kernel text.
 * @UNWIND_LOST_RETURN:	A tracer replaced a return address and has no record
 *			of the original.
 * @UNWIND_BAD_END:	The CFI ends the stack somewhere else than at its root.
 * @UNWIND_RUNNING:	The task was running, or ran during the walk.
 * @UNWIND_STOPPED:	The consumer stopped the walk, for lack of room perhaps.
 * @UNWIND_DISABLED:	The kernel was booted with stack_unwind=off.
 * @UNWIND_UNVERIFIED:	The build rejected the CFI for a PC, or never checked it.
 * @UNWIND_NR_VERDICTS:	The number of verdicts.
 */
enum unwind_verdict {
	UNWIND_RELIABLE,
	UNWIND_NO_CFI,
	UNWIND_UNKNOWN,
	UNWIND_BAD_RULE,
	UNWIND_LOST_REG,
	UNWIND_BAD_READ,
	UNWIND_BAD_SP,
	UNWIND_BAD_RETURN,
	UNWIND_WILD_PC,
	UNWIND_LOST_RETURN,
	UNWIND_BAD_END,
	UNWIND_RUNNING,
	UNWIND_STOPPED,
	UNWIND_DISABLED,
	UNWIND_UNVERIFIED,
	UNWIND_NR_VERDICTS
};

/* The bytes from low up to, but not including, high. Both are aligned. */
struct unwind_stack {
	unsigned long low, high;
};

/**
 * struct unwind_frame_info - a walk, and the frame that it has reached
 * @regs:	The frame's registers, indexed by ``UNWIND_REG_*``.
 * @known:	Bit n is set if register n has a true value. The PC always does.
 * @verdict:	The first reason not to rely on the walk so far.
 * @verdict_pc:	The PC of the frame that gave that reason.
 * @task:	The task whose stack this is.
 * @entry_regs:	The registers that an exception saved, if it interrupted this
 *		frame. Otherwise NULL.
 * @partial_regs: @entry_regs lacks at least the preserved registers.
 * @exact:	The PC is the next instruction to run, not a return address.
 * @guessed:	This frame was found by a guess and may not exist.
 * @done:	The walk has ended.
 * @user:	It ended at @entry_regs, which were saved in user mode.
 */
struct unwind_frame_info {
	unsigned long regs[UNWIND_NR_REGS];
	u32 known;
	enum unwind_verdict verdict;
	unsigned long verdict_pc;
	struct task_struct *task;
	struct pt_regs *entry_regs;
	bool partial_regs;
	bool exact;
	bool guessed;
	bool done;
	bool user;
/* private: */
	bool verdict_exact;		/* verdict_pc is exact, not a return address */
	bool only_ran;			/* nothing was wrong, except that the task ran */
	u8 nr_stays;			/* so many steps in a row have left SP as it was */
	u16 nr_fallbacks;		/* steps without verified CFI, for the statistics */
	u16 stack_id;			/* the architecture's number for stack */
	u32 stacks_left;		/* bit n: the walk has left stack n, and may not return */
	int graph_cursor;		/* how far it has got in function_graph's records */
	u32 switches;			/* the task's context switches when the walk began */
	struct llist_node *probe_cursor;	/* how far in the records of return probes */
	struct unwind_stack stack;	/* the one that SP is on */
#ifdef UNWIND_NEEDS_LIVE_REGS
	struct pt_regs *live_regs;	/* if partial_regs: those that have the rest, or NULL */
#endif
	unsigned long pc_slot;		/* where the PC was read from, or 0 */
};

#define UNW_PC(info)	((info)->regs[UNWIND_REG_PC])
#define UNW_SP(info)	((info)->regs[UNWIND_REG_SP])
#define UNW_FP(info)	((info)->regs[UNWIND_REG_FP])

/**
 * struct unwind_trace - a saved trace, and how far to believe it
 * @entries:	Where the PCs go, the innermost first. Set by the caller.
 * @size:	How many fit there. Set by the caller.
 * @nr_entries:	How many were saved.
 * @verdict:	%UNWIND_RELIABLE only if they are the whole stack.
 * @verdict_pc:	The PC of the frame that gave any other verdict.
 */
struct unwind_trace {
	unsigned long *entries;
	unsigned int size;
	unsigned int nr_entries;
	enum unwind_verdict verdict;
	unsigned long verdict_pc;
};

enum unwind_verdict unwind_save_trace(struct unwind_trace *trace, struct task_struct *task);

typedef int (*unwind_callback_fn)(struct unwind_frame_info *info, void *arg);

int unwind_init_running(struct unwind_frame_info *info,
			unwind_callback_fn callback, void *arg);
int unwind_init_blocked(struct unwind_frame_info *info,
			struct task_struct *task);
int unwind_init_frame_info(struct unwind_frame_info *info,
			   struct task_struct *task, struct pt_regs *regs);
int unwind(struct unwind_frame_info *info);

const char *unwind_verdict_name(enum unwind_verdict verdict);
const char *unwind_explain_task(struct task_struct *task, void **pc);
void unwind_print_verdict(const struct unwind_frame_info *info,
			  const char *loglvl);

/* The .eh_frame of vmlinux. It is there for debuggers, and is freed with init memory. */
extern const u8 __start_unwind[], __end_unwind[];

/* The scheduler supplies this. */
struct task_struct *sched_next_task(void);

/* For init/main.c and the module loader. */
void unwind_cfi_free_init_mem(void);
void unwind_cfi_add_module(struct module *mod, const void *file, unsigned int table_section);
const struct unwind_table *module_unwind_table(unsigned long addr);

#else /* !CONFIG_STACK_UNWIND */

static inline const char *unwind_explain_task(struct task_struct *task, void **pc)
{
	return NULL;
}

static inline void unwind_cfi_free_init_mem(void) {}
static inline void unwind_cfi_add_module(struct module *mod, const void *file,
					 unsigned int table_section) {}

#endif /* CONFIG_STACK_UNWIND */

/* The address within a return address that may be signed. */
#ifndef unwind_arch_strip_return
#define unwind_arch_strip_return(pc)	(pc)
#endif

#endif /* _LINUX_UNWIND_H */
