/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs that make the tables of files. */
#ifndef _UNWIND_USER_BUILD_H
#define _UNWIND_USER_BUILD_H

#include "file.h"

struct mem_cgroup;

/* On whose behalf tables are wanted, and which of them the current task is to make itself. */
struct ustack_order {
	struct ustack_owner *owner;
	struct mem_cgroup *memcg;
	unsigned long first, last;	/* the addresses of its own; workers make the others */
	struct list_head own_jobs;
};

/* No task waits longer for a table that another is making. */
#define USTACK_MAX_WAIT		(5 * HZ)

bool ustack_init_order(struct ustack_order *order, struct task_struct *task, struct mm_struct *mm);
void ustack_free_order(struct ustack_order *order);
void ustack_order_table(struct ustack_order *order, struct ustack_file *file,
			struct vm_area_struct *vma);
void ustack_run_own_jobs(struct ustack_order *order);
void ustack_await_table(const struct ustack_file *file, unsigned long deadline);
int ustack_init_workers(void);

#endif /* _UNWIND_USER_BUILD_H */
