/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs that make the tables of files. */
#ifndef _UNWIND_USER_BUILD_H
#define _UNWIND_USER_BUILD_H

#include "file.h"

struct mem_cgroup;

/* On whose behalf tables are wanted, and which of them the current task is to make itself. */
struct ustack_request {
	struct ustack_owner *owner;
	struct mem_cgroup *memcg;
	unsigned long first, last;	/* it makes those for this range, workers the rest */
	struct list_head own_jobs;
};

/* No task waits longer for a table that another is making. */
#define USTACK_MAX_WAIT		(5 * HZ)

bool ustack_init_request(struct ustack_request *req, struct task_struct *task,
			 struct mm_struct *mm);
void ustack_free_request(struct ustack_request *req);
void ustack_request_table(struct ustack_request *req, struct ustack_file *file,
			  struct vm_area_struct *vma);
void ustack_run_own_jobs(struct ustack_request *req);
void ustack_await_table(const struct ustack_file *file, unsigned long deadline);
int ustack_init_workers(void);

#endif /* _UNWIND_USER_BUILD_H */
