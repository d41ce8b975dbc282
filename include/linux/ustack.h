/* SPDX-License-Identifier: GPL-2.0 */
/*
 * User stacks, from the CFI of the files that a process has mapped.
 * See Documentation/core-api/unwind/user.rst.
 */
#ifndef _LINUX_USTACK_H
#define _LINUX_USTACK_H

#include <linux/cleanup.h>
#include <linux/pagemap.h>
#include <linux/sched.h>

struct seq_file;

#ifdef CONFIG_STACK_UNWIND_USER

/* For the consumers of user stacks. Tables exist only while there is one. */
void ustack_watch_all(void);
void ustack_unwatch_all(void);
void ustack_watch_task(struct task_struct *task, bool after_exec);
void ustack_unwatch_task(void);
int ustack_save(unsigned long *entries, unsigned int size, struct pt_regs *interrupted);

int ustack_show_task(struct seq_file *m, struct task_struct *task);

/* perf and uprobes supply these. */
bool perf_wants_user_stacks(struct task_struct *task);
unsigned long uprobe_trampoline_of(struct mm_struct *mm);

/* The rest keeps up with processes and files. With no consumer, each hook is one test. */
extern bool ustack_active;

void __ustack_mmap(struct vm_area_struct *vma);
void __ustack_munmap(struct mm_struct *mm, unsigned long start, unsigned long end);
void __ustack_dup_mmap(struct mm_struct *mm);
void __ustack_exit_mmap(struct mm_struct *mm);
void __ustack_end_exec(void);
void __ustack_forget_inode(struct inode *inode);

/* @vma is new, or its protection is. For this and the next two, mmap_lock is write-locked. */
static inline void ustack_mmap(struct vm_area_struct *vma)
{
	if (unlikely(READ_ONCE(ustack_active)) && vma->vm_file && (vma->vm_flags & VM_EXEC))
		__ustack_mmap(vma);
}

static inline void ustack_munmap(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	if (unlikely(rcu_access_pointer(mm->ustack_map)))
		__ustack_munmap(mm, start, end);
}

static inline void ustack_dup_mmap(struct mm_struct *mm)
{
	if (unlikely(READ_ONCE(ustack_active)))
		__ustack_dup_mmap(mm);
}

static inline void ustack_init_mm(struct mm_struct *mm)
{
	RCU_INIT_POINTER(mm->ustack_map, NULL);
}

static inline void ustack_exit_mmap(struct mm_struct *mm)
{
	if (unlikely(rcu_access_pointer(mm->ustack_map)))
		__ustack_exit_mmap(mm);
}

static inline void ustack_init_task(struct task_struct *task)
{
	task->ustack = (struct ustack_task){};
}

static inline void ustack_set_rewriting(bool rewriting)
{
	barrier();
	WRITE_ONCE(current->ustack.rewriting, rewriting);
	barrier();
}

/* From here on the registers are those of the old program, but the memory is not. */
static inline void ustack_begin_exec(void)
{
	ustack_set_rewriting(true);
	WRITE_ONCE(current->ustack.in_exec, true);
}

static inline void ustack_end_exec(void)
{
	ustack_set_rewriting(false);
	if (unlikely(READ_ONCE(ustack_active)))
		__ustack_end_exec();
	WRITE_ONCE(current->ustack.in_exec, false);
}

/* @inode is being freed, or has just been given a writer. */
static inline void ustack_forget_inode(struct inode *inode)
{
	if (unlikely(test_bit(AS_USTACK, &inode->i_data.flags)))
		__ustack_forget_inode(inode);
}

#else /* !CONFIG_STACK_UNWIND_USER */

static inline void ustack_watch_all(void) {}
static inline void ustack_unwatch_all(void) {}
static inline void ustack_watch_task(struct task_struct *task, bool after_exec) {}
static inline void ustack_unwatch_task(void) {}
static inline void ustack_mmap(struct vm_area_struct *vma) {}
static inline void ustack_munmap(struct mm_struct *mm, unsigned long start, unsigned long end) {}
static inline void ustack_dup_mmap(struct mm_struct *mm) {}
static inline void ustack_init_mm(struct mm_struct *mm) {}
static inline void ustack_exit_mmap(struct mm_struct *mm) {}
static inline void ustack_init_task(struct task_struct *task) {}
static inline void ustack_begin_exec(void) {}
static inline void ustack_end_exec(void) {}
static inline void ustack_forget_inode(struct inode *inode) {}
static inline void ustack_set_rewriting(bool rewriting) {}

static inline int ustack_show_task(struct seq_file *m, struct task_struct *task)
{
	return 0;
}

static inline int ustack_save(unsigned long *entries, unsigned int size,
			      struct pt_regs *interrupted)
{
	return -EOPNOTSUPP;
}

#endif /* CONFIG_STACK_UNWIND_USER */

/* Within this guard, the task's user registers may be partly old and partly new. */
DEFINE_LOCK_GUARD_0(ustack_rewrite, ustack_set_rewriting(true), ustack_set_rewriting(false))

#endif /* _LINUX_USTACK_H */
