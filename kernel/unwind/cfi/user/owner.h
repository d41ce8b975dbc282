/* SPDX-License-Identifier: GPL-2.0 */
/* Whoever a table is made for. One owner's files can hold up only that owner. */
#ifndef _UNWIND_USER_OWNER_H
#define _UNWIND_USER_OWNER_H

#include <linux/atomic.h>
#include <linux/list.h>

struct task_struct;

/*
 * A user of the first user namespace, with all the namespaces that this user has made, or a
 * container that root has set up. It is never freed, or its debt of time would be forgiven.
 */
struct ustack_owner {
	atomic_long_t bytes;
	/* This is file.c's: the files that it has paid for, and that nothing maps. */
	struct list_head unused_files;
	/* These are build.c's. */
	struct list_head waiting_jobs;
	unsigned int nr_workers;
	u64 in_debt_until;	/* in jiffies */
};

/* How much one owner may have, in tables and in the making of them. */
extern unsigned long ustack_max_kb;

struct ustack_owner *ustack_owner_of(struct task_struct *task);
bool ustack_owner_charge(struct ustack_owner *owner, size_t bytes);

static inline void ustack_owner_refund(struct ustack_owner *owner, size_t bytes)
{
	atomic_long_sub(bytes, &owner->bytes);
}

#endif /* _UNWIND_USER_OWNER_H */
