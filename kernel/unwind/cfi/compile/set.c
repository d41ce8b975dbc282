// SPDX-License-Identifier: GPL-2.0
/* A binary search is slower than a hash, but no choice of items can make it worse. */
#include <linux/string.h>

#include "set.h"

/* @max is at most 65,536. Free the set even if this fails. */
bool unwind_set_init(struct unwind_set *set, size_t item_size, u32 max,
		     struct unwind_budget *budget)
{
	*set = (struct unwind_set) {
		.items = unwind_alloc(budget, max, item_size),
		.order = unwind_alloc(budget, max, sizeof(*set->order)),
		.item_size = item_size,
		.max = max,
	};
	return set->items && set->order;
}

void unwind_set_free(struct unwind_set *set)
{
	kvfree(set->items);
	kvfree(set->order);
}

/* Return the number of @item, or -1 if it is new and the set is full. */
int unwind_set_add(struct unwind_set *set, const void *item)
{
	u32 low = 0, high = set->nr;

	while (low < high) {
		u32 middle = (low + high) / 2;
		int order = memcmp(item, unwind_set_item(set, set->order[middle]), set->item_size);

		if (!order)
			return set->order[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	if (set->nr == set->max)
		return -1;

	memcpy(unwind_set_item(set, set->nr), item, set->item_size);
	memmove(&set->order[low + 1], &set->order[low], (set->nr - low) * sizeof(*set->order));
	set->order[low] = set->nr;
	return set->nr++;
}
