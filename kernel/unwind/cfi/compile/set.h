/* SPDX-License-Identifier: GPL-2.0 */
/* A set that gives each distinct item a number, in the order in which they come. */
#ifndef _UNWIND_SET_H
#define _UNWIND_SET_H

#include <linux/types.h>

#include "budget.h"

struct unwind_set {
	void *items;		/* by number */
	u16 *order;		/* the numbers, sorted by the bytes of their items */
	size_t item_size;
	u32 nr, max;
};

bool unwind_set_init(struct unwind_set *set, size_t item_size, u32 max,
		     struct unwind_budget *budget);
void unwind_set_free(struct unwind_set *set);
int unwind_set_add(struct unwind_set *set, const void *item);

static inline void *unwind_set_item(const struct unwind_set *set, u32 number)
{
	return set->items + number * set->item_size;
}

#endif /* _UNWIND_SET_H */
