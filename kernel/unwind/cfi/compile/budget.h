/* SPDX-License-Identifier: GPL-2.0 */
/* In the kernel, the compiler works on a user's file, and has to ask for its memory and time. */
#ifndef _UNWIND_BUDGET_H
#define _UNWIND_BUDGET_H

#include <linux/overflow.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>

/* No table is worth the OOM killer. */
#define UNWIND_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

struct unwind_budget {
	/* May the work go on, with @bytes more memory? Once this has said no, it always does. */
	bool (*spend)(struct unwind_budget *budget, size_t bytes);
};

/* A @budget that is NULL has no limit. */
static inline bool unwind_spend(struct unwind_budget *budget, size_t bytes)
{
	return !budget || budget->spend(budget, bytes);
}

/* Return a zeroed array for kvfree(), or NULL. What is freed does not go back into the budget. */
static inline void *unwind_alloc(struct unwind_budget *budget, size_t nr, size_t size)
{
	return unwind_spend(budget, array_size(nr, size)) ? kvcalloc(nr, size, UNWIND_GFP) : NULL;
}

/*
 * Return @array, which has *@room items, or a larger copy with at least @wanted.
 * If there is no memory, free it and return NULL.
 */
static inline void *unwind_grow(struct unwind_budget *budget, void *array, size_t *room,
				size_t wanted, size_t size)
{
	void *larger;

	if (wanted <= *room)
		return array;

	if (wanted < 2 * *room)
		wanted = 2 * *room;
	larger = unwind_alloc(budget, wanted, size);
	if (larger && array)
		memcpy(larger, array, *room * size);
	kvfree(array);
	*room = larger ? wanted : 0;
	return larger;
}

#endif /* _UNWIND_BUDGET_H */
