// SPDX-License-Identifier: GPL-2.0
/*
 * For any address, the search of generated code reads only the index and the rows, and ends. It
 * finds no rule and no step, or those of a row. The index may be of any size, and may change
 * meanwhile, but one of its slots has to stay empty. The rows may be in any order.
 */
#include "model/prover.h"

#include "model/kernel.h"

#include <kernel/unwind/cfi/text/jit.h>

static size_t empty_slot;
static void *read_pointer(const void *pointer);

#undef rcu_dereference_raw
#define rcu_dereference_raw(pointer)	((typeof(pointer))read_pointer(&(pointer)))

#define EACH_SLOT loop_contract(	\
	changes(i)			\
	keeps(i <= index->mask)		\
	lowers((empty_slot - i) & index->mask))

#include <kernel/unwind/cfi/text/jit_index.c>

static struct jit_index *the_index;
static struct unwind_jit_code *the_code;

static void *read_pointer(const void *pointer)
{
	if (pointer == &jit_index)
		return any_bool() ? the_index : NULL;

	check(same_object(pointer, the_index) && readable(pointer, sizeof(void *)));
	if (pointer == &the_index->slots[empty_slot] || any_bool())
		return NULL;
	return any_bool() ? the_code : &removed;
}

/* As generated_row.c proves it. */
const struct unwind_jit_row *stub_row_at(const struct unwind_jit_code *code, u32 offset)
{
	check(code == the_code);
	return any_object(struct unwind_jit_row);
}

void prove(void)
{
	unsigned long pc = any(unsigned long);
	const struct unwind_step *step;
	const struct unwind_rule *rule;
	u32 bits = any(u32);
	u64 size;

	assume(bits >= ilog2(MIN_SLOTS) && bits < 32 && empty_slot < BIT(bits));
	size = sizeof(*the_index) + (BIT_ULL(bits) * sizeof(void *));
	assume(size <= LARGEST_OBJECT);
	the_index = (void *)any_array((size_t)size, u8);
	assume(the_index->bits == bits && the_index->mask == BIT(bits) - 1);
	the_code = any_object(struct unwind_jit_code);
	removed.size = 0;

	if (any_bool()) {
		step = unwind_jit_step(pc);
		check(!step || readable(step, sizeof(*step)));
	} else {
		rule = unwind_jit_rule(pc);
		check(!rule || readable(rule, sizeof(*rule)));
	}
}
