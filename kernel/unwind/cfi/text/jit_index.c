// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to the generated code that is there.
 *
 * A machine may have thousands of BPF programs, and a search of a tree would then cost as
 * much as four ordinary frames. So this is a hash table, in which code has a slot for each
 * granule of addresses that it reaches into. A slot that is taken passes on to the next.
 *
 * A walk may interrupt a change at any instruction, which rules out rhashtable: its readers
 * wait for a move to finish. Here each change is one store, of a slot or of a whole new
 * table. At least half of the slots are always NULL, so a search ends.
 */
#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/unwind_jit.h>

#include "jit.h"

/* At most four BPF programs start in a granule. The slots add up to a fifth to the code. */
#define GRANULE_SHIFT	8
#define MIN_SLOTS	64UL

struct jit_index {
	struct rcu_head rcu;
	u32 bits, mask;
	size_t nr_taken;		/* slots that are not NULL */
	struct unwind_jit_code __rcu *slots[];
};

static DEFINE_MUTEX(index_lock);
static struct jit_index __rcu *jit_index __read_mostly;
static LIST_HEAD(all_code);
static size_t nr_live;			/* slots that all_code needs */

/* What is left in a slot when its code has gone. It has no size, so a search passes on. */
static struct unwind_jit_code removed;

#define locked(pointer)	rcu_dereference_protected(pointer, lockdep_is_held(&index_lock))

#define for_each_granule(granule, start, size)					\
	for (unsigned long granule = (start) >> GRANULE_SHIFT;			\
	     granule <= ((start) + (size) - 1) >> GRANULE_SHIFT; granule++)

#define for_each_probe(i, index, granule) \
	for (size_t i = hash_32(granule, (index)->bits);; i = (i + 1) & (index)->mask)

static __always_inline const struct unwind_jit_row *row_at(const struct unwind_jit_code *code,
							   u32 offset)
{
	const struct unwind_jit_row *row = code->rows, *middle = &row[code->nr_rows / 2];

	/* Calls are made from between a prologue and an epilogue. */
	if (likely(code->nr_rows > 2 && middle[0].offset <= offset && offset < middle[1].offset))
		return middle;

	for (u32 nr = code->nr_rows; nr > 1; nr -= nr / 2) {
		if (row[nr / 2].offset <= offset)
			row += nr / 2;
	}
	return row;
}

/* The caller has preemption off, which is all that RCU needs. */
static __always_inline const struct unwind_jit_code *find_code(unsigned long pc)
{
	const struct jit_index *index = rcu_dereference_raw(jit_index);

	if (!index)
		return NULL;

	for_each_probe(i, index, pc >> GRANULE_SHIFT) {
		const struct unwind_jit_code *code = rcu_dereference_raw(index->slots[i]);

		if (!code || pc - code->start < code->size)
			return code;
	}
}

const struct unwind_step *unwind_jit_step(unsigned long pc)
{
	const struct unwind_jit_code *code = find_code(pc);

	return code ? &row_at(code, pc - code->start)->step : NULL;
}

const struct unwind_rule *unwind_jit_rule(unsigned long pc)
{
	const struct unwind_jit_code *code = find_code(pc);

	return code ? &row_at(code, pc - code->start)->rule : NULL;
}

static size_t nr_granules(const struct unwind_jit_code *code)
{
	return ((code->start + code->size - 1) >> GRANULE_SHIFT) -
	       (code->start >> GRANULE_SHIFT) + 1;
}

static void take_slots(struct jit_index *index, struct unwind_jit_code *code)
{
	for_each_granule(granule, code->start, code->size) {
		for_each_probe(i, index, granule) {
			const struct unwind_jit_code *old = locked(index->slots[i]);

			if (!old || old == &removed) {
				index->nr_taken += !old;
				rcu_assign_pointer(index->slots[i], code);
				break;
			}
		}
	}
}

/* Make sure that there is room for @more slots. A new table has no removed ones. */
static bool reserve_slots(size_t more)
{
	struct jit_index *old = locked(jit_index), *new;
	struct unwind_jit_code *code;
	size_t nr_slots;

	if (old && old->nr_taken + more <= old->mask / 2)
		return true;

	nr_slots = roundup_pow_of_two(max_t(size_t, 3 * (nr_live + more), MIN_SLOTS));
	new = kvzalloc(struct_size(new, slots, nr_slots), GFP_KERNEL | __GFP_NOWARN);
	if (!new)
		return false;

	new->bits = ilog2(nr_slots);
	new->mask = nr_slots - 1;
	list_for_each_entry(code, &all_code, list)
		take_slots(new, code);
	rcu_assign_pointer(jit_index, new);
	if (old)
		kvfree_rcu(old, rcu);
	return true;
}

/*
 * The searches for two granules may pass through the same slots, so which slot is whose is
 * not known. Clear every one that has @code.
 */
static void remove_code(struct jit_index *index, struct unwind_jit_code *code)
{
	for_each_granule(granule, code->start, code->size) {
		for_each_probe(i, index, granule) {
			const struct unwind_jit_code *found = locked(index->slots[i]);

			if (!found)
				break;
			if (found == code)
				RCU_INIT_POINTER(index->slots[i], &removed);
		}
	}
	nr_live -= nr_granules(code);
	list_del(&code->list);
	kvfree_rcu(code, rcu);
}

static void remove_range(unsigned long start, size_t size)
{
	struct jit_index *index = locked(jit_index);

	if (!index || !size)
		return;

	for_each_granule(granule, start, size) {
		for_each_probe(i, index, granule) {
			struct unwind_jit_code *code = locked(index->slots[i]);

			if (!code)
				break;
			if (code->start < start + size && start < code->start + code->size)
				remove_code(index, code);
		}
	}
}

/* Take @code over, or return false if there is no memory. What it overlaps goes either way. */
bool unwind_jit_index_add(struct unwind_jit_code *code)
{
	guard(mutex)(&index_lock);
	remove_range(code->start, code->size);
	if (!reserve_slots(nr_granules(code)))
		return false;

	take_slots(locked(jit_index), code);
	nr_live += nr_granules(code);
	list_add(&code->list, &all_code);
	return true;
}

/**
 * unwind_jit_remove - withdraw the rows of all code that reaches into a range
 * @start: its address
 * @size: in bytes
 *
 * Call this where the memory is freed, once no task can be in the code any more.
 */
void unwind_jit_remove(const void *start, size_t size)
{
	guard(mutex)(&index_lock);
	remove_range((unsigned long)start, size);
}
