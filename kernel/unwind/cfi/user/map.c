// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/ustack.h>

#include "../compile/budget.h"
#include "map.h"

/* This guards the list, and each mm's pointer to its map. */
static DEFINE_SPINLOCK(maps_lock);
static LIST_HEAD(maps);

/* Return how many ranges start at or before @addr. */
static unsigned int nr_up_to(const struct ustack_map *map, unsigned long addr)
{
	unsigned int low = 0, high = map->nr;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (READ_ONCE(map->ranges[middle].start) <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static enum ustack_verdict explain(struct ustack_walk *walk, const struct ustack_file *file)
{
	int error = READ_ONCE(file->changed) ? 0 : READ_ONCE(file->error);

	if (ustack_is_final(error))
		return error == -EFBIG ? USTACK_REFUSED : USTACK_NO_CFI;

	/* If the table was requested with the map, give that time. */
	if (walk->map->lacks_requests ||
	    time_after(jiffies, walk->map->made_at + USTACK_RETRY_DELAY))
		walk->wants_tables = true;
	return error ? USTACK_REFUSED : USTACK_NO_TABLE;
}

enum ustack_verdict ustack_find_mapping(struct ustack_walk *walk, unsigned long pc,
					struct ustack_mapping *mapping)
{
	const struct ustack_map *map = walk->map;
	unsigned int nr = map ? nr_up_to(map, pc) : 0;
	const struct ustack_range *range;

	if (nr) {
		range = &map->ranges[nr - 1];
		mapping->start = READ_ONCE(range->start);
		mapping->end = READ_ONCE(range->end);
	}
	if (!nr || pc < mapping->start || pc >= mapping->end) {
		if (map && !READ_ONCE(map->is_stale))
			return USTACK_NO_CFI;
		walk->wants_tables = true;
		return USTACK_NO_TABLE;
	}

	/* Pairs with ustack_file_set_table(). */
	mapping->table.table = smp_load_acquire(&range->file->table.table);
	if (!mapping->table.table || READ_ONCE(range->file->changed))
		return explain(walk, range->file);

	mapping->table.entry = range->file->table.entry;
	mapping->origin = range->origin;
	mapping->recent = walk->map->recent;
	mapping->is_vdso = range->file->is_vdso;
	return 0;
}

static void fill(struct ustack_map *map, unsigned int room, struct ustack_request *req)
{
	VMA_ITERATOR(vmi, map->mm, 0);
	struct vm_area_struct *vma;

	for_each_vma(vmi, vma) {
		unsigned long origin = vma->vm_start - (vma->vm_pgoff << PAGE_SHIFT);
		struct ustack_file *file = NULL;

		if (!ustack_can_have_table(vma))
			continue;

		/* A memfd may have been sealed since the count. */
		if (map->nr < room && !fatal_signal_pending(current))
			file = ustack_file_of(vma);
		if (!file) {
			map->is_stale = true;
			return;
		}

		map->ranges[map->nr++] = (struct ustack_range) {
			vma->vm_start, vma->vm_end, origin, file,
		};
		if (req)
			ustack_request_table(req, file, vma);
		else if (!ustack_file_is_settled(file))
			map->lacks_requests = true;
		cond_resched();
	}
}

/* Return NULL if there is no memory. */
struct ustack_map *ustack_make_map(struct mm_struct *mm, struct ustack_request *req)
{
	VMA_ITERATOR(vmi, mm, 0);
	struct mem_cgroup *old = req ? set_active_memcg(req->memcg) : NULL;
	struct vm_area_struct *vma;
	struct ustack_map *map;
	unsigned int nr = 0;

	for_each_vma(vmi, vma)
		nr += ustack_can_have_table(vma);

	map = kvzalloc(struct_size(map, ranges, nr), UNWIND_GFP);
	if (map) {
		map->mm = mm;
		map->made_at = jiffies;
		fill(map, nr, req);
	}
	if (req)
		set_active_memcg(old);
	return map;
}

/* A walk may still be reading @map. Its files are freed by RCU too. */
void ustack_free_map(struct ustack_map *map)
{
	if (!map)
		return;
	for (unsigned int i = 0; i < map->nr; i++)
		ustack_file_put(map->ranges[i].file);
	kvfree_rcu(map, rcu);
}

static struct ustack_map *replace(struct mm_struct *mm, struct ustack_map *map)
{
	struct ustack_map *old;

	old = rcu_replace_pointer(mm->ustack_map, map, lockdep_is_held(&maps_lock));
	if (map)
		list_add(&map->node, &maps);
	if (old)
		list_del(&old->node);
	return old;
}

/* This takes over @map. If that is NULL, so that @mm is to have none, no lock is needed. */
void ustack_set_map(struct mm_struct *mm, struct ustack_map *map)
{
	scoped_guard(spinlock, &maps_lock) {
		if (!map || READ_ONCE(ustack_active))
			map = replace(mm, map);
	}
	ustack_free_map(map);
}

/* ustack_active is false, so no more are coming. */
void ustack_drop_maps(void)
{
	for (;;) {
		struct ustack_map *map;

		scoped_guard(spinlock, &maps_lock) {
			map = list_first_entry_or_null(&maps, struct ustack_map, node);
			if (!map)
				return;
			replace(map->mm, NULL);
		}
		ustack_free_map(map);
		cond_resched();
	}
}

/*
 * Take these addresses out of the map, and return whether it had any. An unmapping cannot
 * fail, so this does not allocate: a range with a hole in it loses all after the hole.
 */
bool ustack_trim_map(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct ustack_map *map;
	bool trimmed = false;

	guard(rcu)();
	map = rcu_dereference(mm->ustack_map);
	for (unsigned int nr = map ? nr_up_to(map, end - 1) : 0; nr; nr--) {
		struct ustack_range *range = &map->ranges[nr - 1];

		if (range->end <= start)
			break;
		if (range->start == range->end)
			continue;

		if (range->start < start)
			WRITE_ONCE(range->end, start);
		else
			WRITE_ONCE(range->start, min(range->end, end));
		WRITE_ONCE(map->is_stale, true);
		trimmed = true;
	}
	return trimmed;
}
