/* SPDX-License-Identifier: GPL-2.0 */
/* One walk of a user stack. step.c also builds as a host program, which supplies the rest. */
#ifndef _UNWIND_USER_WALK_H
#define _UNWIND_USER_WALK_H

#include <linux/limits.h>

#include "../table/lookup.h"
#include "../table/user.h"

struct ustack_map;

/* The first reason why a stack may not be whole and true. The manual has more on each. */
enum ustack_verdict {
	USTACK_COMPLETE,
	USTACK_NO_TABLE,	/* the file's table is yet to be made */
	USTACK_REFUSED,		/* the file is past a limit, has a writer, or cannot be read */
	USTACK_NO_CFI,
	USTACK_UNKNOWN,		/* the CFI is damaged, is not understood, or is a guess */
	USTACK_LOST_REG,
	USTACK_BAD_READ,	/* the stack is not mapped, or not in memory */
	USTACK_BAD_SP,
	USTACK_BAD_RETURN,
	USTACK_LOST_RETURN,	/* a uretprobe has no record of the return address */
	USTACK_CHANGING,	/* the kernel is in the middle of changing the registers */
	USTACK_STOPPED,		/* there is no room for more entries */
	USTACK_RUNNING,		/* another task is, or was meanwhile */
	USTACK_LOCKED,		/* another task's mmap_lock is not to be had */
	USTACK_DISABLED,
	USTACK_NR_VERDICTS
};

/*
 * The build knows where the kernel's calls are, but a user's table is made without reading the
 * code. So its map misses more return addresses, and each process remembers those that it has
 * had to scan the rows for. An entry is such an address, with its step in the low bits.
 * Those bits choose a pair of entries.
 */
#define USTACK_NR_RECENT	(2 * UNWIND_MAX_STEPS)

/* A mapping of a file that has a table. */
struct ustack_mapping {
	unsigned long start, end;
	unsigned long origin;		/* where the file's first byte would be */
	struct ustack_table table;
	bool is_vdso;
	unsigned long *recent;		/* the process's */
};

/* The text that the last frame was in. Most callers are in the same. */
struct ustack_text {
	unsigned long start;		/* in the task's memory; the mapping may begin later */
	unsigned long low, size;	/* of the part that is mapped */
	const u16 *map;
	const struct unwind_step *steps;
	struct unwind_region region;
	unsigned long *recent;
};

#define USTACK_NO_TRAMPOLINE	ULONG_MAX

struct ustack_walk {
	/* The caller sets these, and the rest to zero. */
	unsigned long *entries;
	unsigned int size;
	struct task_struct *task;
	struct mm_struct *mm;
	struct ustack_map *map;		/* or NULL */
	bool may_sleep;			/* and holds mmap_lock; if not, page faults are disabled */
	struct ustack_abi abi;
	unsigned long first_sp;		/* that the process started with */
	unsigned long trampoline;	/* that uretprobes return to */
	struct ustack_frame frame;

	unsigned int nr_entries;
	enum ustack_verdict verdict;
	unsigned long verdict_pc;
	bool wants_tables;		/* a new map would do better */
	u8 nr_falls;			/* of SP, as at a switch of stacks */
	struct ustack_text text;
};

static inline void ustack_doubt(struct ustack_walk *walk, enum ustack_verdict verdict)
{
	if (!walk->verdict) {
		walk->verdict = verdict;
		walk->verdict_pc = walk->frame.regs[UNWIND_REG_PC];
	}
}

/* step.c */
void ustack_walk_frames(struct ustack_walk *walk);

/* map.c. Return why there is no table for @pc, or 0. */
enum ustack_verdict ustack_find_mapping(struct ustack_walk *walk, unsigned long pc,
					struct ustack_mapping *mapping);

/* probes.c */
#ifdef CONFIG_UPROBES
void ustack_doubt_if_in_probe(struct ustack_walk *walk, unsigned long pc);
void ustack_undo_probes(struct ustack_walk *walk, bool in_kernel);
bool ustack_undo_return_probe(struct ustack_walk *walk, unsigned long slack);
#else
static inline void ustack_doubt_if_in_probe(struct ustack_walk *walk, unsigned long pc) {}
static inline void ustack_undo_probes(struct ustack_walk *walk, bool in_kernel) {}

static inline bool ustack_undo_return_probe(struct ustack_walk *walk, unsigned long slack)
{
	return false;
}
#endif

#endif /* _UNWIND_USER_WALK_H */
