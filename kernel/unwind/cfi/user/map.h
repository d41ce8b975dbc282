/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a PC to a file. An NMI cannot search the VMAs, so each mm that is being traced has a
 * map of those with code. Code comes into it late, but goes out before its address is reused.
 */
#ifndef _UNWIND_USER_MAP_H
#define _UNWIND_USER_MAP_H

#include "build.h"
#include "walk.h"

struct mm_struct;

/* After one try at a map and its tables, samples ask for no other for so long. */
#define USTACK_RETRY_DELAY	(HZ / 4)

/* An unmapping raises start or lowers end. Nothing else changes. */
struct ustack_range {
	unsigned long start, end;
	unsigned long origin;		/* where the file's first byte would be */
	struct ustack_file *file;
};

struct ustack_map {
	struct list_head node;
	struct mm_struct *mm;
	struct rcu_head rcu;
	unsigned long made_at;
	bool is_stale;			/* the mm may have code that is not here */
	bool lacks_requests;		/* a file has no table, and none was requested */
	unsigned long recent[USTACK_NR_RECENT];
	unsigned int nr;
	struct ustack_range ranges[];	/* in order */
};

/* For these, the caller holds mmap_lock. @req may be NULL, if no table is to be made. */
struct ustack_map *ustack_make_map(struct mm_struct *mm, struct ustack_request *req);
void ustack_set_map(struct mm_struct *mm, struct ustack_map *map);
bool ustack_trim_map(struct mm_struct *mm, unsigned long start, unsigned long end);

void ustack_free_map(struct ustack_map *map);
void ustack_drop_maps(void);

#endif /* _UNWIND_USER_MAP_H */
