// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>
#include <linux/ustack.h>
#include <linux/xarray.h>

#include "owner.h"

bool ustack_active __read_mostly;
unsigned long ustack_max_kb;

static DEFINE_XARRAY(owners);

static kuid_t outermost_uid(struct task_struct *task)
{
	struct user_namespace *ns;
	const struct cred *cred;
	kuid_t uid;

	guard(rcu)();
	cred = __task_cred(task);
	uid = cred->uid;
	for (ns = cred->user_ns; ns->parent; ns = ns->parent) {
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
		else if (uid_valid(make_kuid(ns, 0)))
			uid = make_kuid(ns, 0);
	}
	return uid;
}

/* Return NULL if there is no memory. */
struct ustack_owner *ustack_owner_of(struct task_struct *task)
{
	unsigned long uid = __kuid_val(outermost_uid(task));
	struct ustack_owner *owner = xa_load(&owners, uid);

	if (owner)
		return owner;

	owner = kzalloc(sizeof(*owner), GFP_KERNEL);
	if (!owner)
		return NULL;
	INIT_LIST_HEAD(&owner->unused_files);
	INIT_LIST_HEAD(&owner->waiting_jobs);
	if (xa_insert(&owners, uid, owner, GFP_KERNEL))
		kfree(owner);
	return xa_load(&owners, uid);
}

bool ustack_owner_charge(struct ustack_owner *owner, size_t bytes)
{
	unsigned long max = min(READ_ONCE(ustack_max_kb), LONG_MAX / SZ_1K + 0UL) * SZ_1K;
	long old = atomic_long_read(&owner->bytes);

	do {
		if (old > max || bytes > max - old)
			return false;
	} while (!atomic_long_try_cmpxchg(&owner->bytes, &old, old + bytes));
	return true;
}
