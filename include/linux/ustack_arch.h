/* SPDX-License-Identifier: GPL-2.0 */
/* Between the walk of a user stack and an architecture. */
#ifndef _LINUX_USTACK_ARCH_H
#define _LINUX_USTACK_ARCH_H

#include <linux/unwind.h>

struct mm_struct;
struct ustack_walk;
struct vm_area_struct;

/* After PC, SP and FP comes the link register, or on x86 rbx, which ld.so's resolver needs. */
#define USTACK_REG_EXTRA	3
#define USTACK_NR_REGS		4
#define USTACK_ALL_REGS		((1 << USTACK_NR_REGS) - 1)

/* How a task's code is called. */
struct ustack_abi {
	u8 word_size;			/* of a saved register */
	bool has_link_register;
	bool has_frame_records;		/* FP points at the caller's FP and the return address */
};

struct ustack_frame {
	unsigned long regs[USTACK_NR_REGS];
	unsigned long slots[USTACK_NR_REGS];	/* if not 0, where the true value is saved */
	u8 known;			/* bit n: regs[n] is valid. Else SP is a lower bound. */
	bool exact;			/* the PC is the next instruction, not a return address */
	bool may_be_old;		/* regs may be from an earlier entry to the kernel */
	bool at_entry;			/* of a function, as far as a uprobe's instruction shows */
	const struct pt_regs *others;	/* all other registers, or NULL */
};

/* What the architecture supplies. */

/* Return false if the stacks of @task are left to the architecture's own walker. */
bool ustack_arch_abi(struct task_struct *task, struct ustack_abi *abi);

/*
 * Fill in @frame, which is zero, from the user registers of @task. If those are not to be had,
 * leave it so. A sample of the current task may give the registers that it @interrupted.
 */
void ustack_arch_init(struct ustack_frame *frame, struct task_struct *task,
		      struct pt_regs *interrupted);

/* Get the register that has DWARF's number @column, unless the architecture has none. */
bool ustack_arch_other_reg(const struct pt_regs *regs, unsigned int column, unsigned long *value);

/*
 * Is @pc in the code that a signal handler of @task returns to? If so, set @slots to how far
 * above SP the interrupted code's registers are. Each is an unsigned long.
 */
bool ustack_arch_signal_frame(const struct ustack_walk *walk, struct task_struct *task,
			      struct mm_struct *mm, unsigned long pc, unsigned int *slots);

/* The kernel's own copy of the vDSO that @vma maps, or NULL. */
const void *ustack_arch_vdso(const struct vm_area_struct *vma, size_t *size);

/* Is @pc in code that uprobes wrote over the program's, and where its CFI does not hold? */
bool ustack_arch_in_probe(const struct ustack_walk *walk, unsigned long pc);

/* May a task's registers be narrower than the kernel's? */
#ifndef USTACK_HAS_NARROW_TASKS
#define USTACK_HAS_NARROW_TASKS		false
#endif

#ifndef ustack_arch_strip_return
#define ustack_arch_strip_return(pc)	(pc)
#endif

/* What the core supplies. */

/* Copy from the task's memory. This fails rather than faults, unless the walk may sleep. */
bool ustack_read(const struct ustack_walk *walk, void *to, unsigned long addr, size_t size);

#endif /* _LINUX_USTACK_ARCH_H */
