/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of each mapped file. All processes share it. */
#ifndef _UNWIND_USER_FILE_H
#define _UNWIND_USER_FILE_H

#include <linux/rbtree_types.h>
#include <linux/time64.h>

#include "../table/user.h"
#include "owner.h"

struct vm_area_struct;

/* One content of a file. It does not pin the inode, and a walk may read it under RCU. */
struct ustack_file {
	struct ustack_table table;	/* table.table is set last, and only once */
	int error;			/* of the last try to make it, or 0 */
	bool changed;			/* the inode has another content now, or is gone */
	bool is_vdso;

	const void *key;		/* the inode, or the vDSO's image */
	loff_t size;
	struct timespec64 ctime;
	struct rb_node node;		/* unless it has changed */
	unsigned int users;		/* maps and jobs */
	struct list_head lru, payer_node;	/* while it has no users */
	struct ustack_owner *payer;	/* of the table */
	struct rcu_head rcu;

	/* These are build.c's. */
	const struct ustack_owner *queued_by, *built_by, *failed_by;
	unsigned long retry_at;
};

/* Is the error the file's own, so that another try would end the same? */
static inline bool ustack_is_final(int error)
{
	return error == -ENOEXEC || error == -ENODATA || error == -EFBIG;
}

/* Is there nothing more to do for @file? */
static inline bool ustack_file_is_settled(const struct ustack_file *file)
{
	return READ_ONCE(file->table.table) || ustack_is_final(READ_ONCE(file->error)) ||
	       READ_ONCE(file->changed);
}

struct ustack_file_stats {
	unsigned long files, tables, bytes;
};

bool ustack_can_have_table(struct vm_area_struct *vma);
struct ustack_file *ustack_file_of(struct vm_area_struct *vma);
struct ustack_file *ustack_file_get(struct ustack_file *file);
void ustack_file_put(struct ustack_file *file);
void ustack_file_set_table(struct ustack_file *file, struct ustack_table table,
			   struct ustack_owner *payer);
bool ustack_drop_unused_file(struct ustack_owner *payer);
void ustack_drop_unused_files(void);
struct ustack_file_stats ustack_count_files(void);
int ustack_init_files(void);

#endif /* _UNWIND_USER_FILE_H */
