// SPDX-License-Identifier: GPL-2.0
/* Collecting the rows of code while it is generated. */
#include <linux/slab.h>
#include <linux/unwind_jit.h>

#include "../table/step.h"
#include "jit.h"

/* That is enough for nearly every BPF program. */
#define FIRST_ROOM	5

const struct unwind_rule unwind_jit_unknown = { .kind = UNWIND_RULE_UNKNOWN };

static bool make_room(struct unwind_jit *jit)
{
	unsigned int room = 2 * jit->room ?: FIRST_ROOM;
	struct unwind_jit_code *code;

	code = kvrealloc(jit->code, struct_size(code, rows, room),
			 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!code)
		return false;
	if (!jit->code)
		code->nr_rows = 0;
	jit->code = code;
	jit->room = room;
	return true;
}

/**
 * unwind_jit_row - give the rule from an instruction on
 * @jit: the rows so far
 * @offset: that of the instruction. The first row's is 0, and each is at least the last.
 * @rule: how to find the caller before that instruction has run. It is copied, and cannot
 *	have expressions. A preserved register that the code changes must be saved or lost.
 */
void unwind_jit_row(struct unwind_jit *jit, size_t offset, const struct unwind_rule *rule)
{
	unsigned int nr = jit->code ? jit->code->nr_rows : 0;
	struct unwind_jit_row *row;

	jit->failed = jit->failed || unwind_cfi_disabled ||
		      WARN_ON_ONCE(nr ? offset < jit->code->rows[nr - 1].offset : offset) ||
		      WARN_ON_ONCE(rule->expr_size) || (nr == jit->room && !make_room(jit));
	if (jit->failed)
		return;

	row = &jit->code->rows[jit->code->nr_rows++];
	row->offset = offset;
	row->rule = *rule;
	row->step = unwind_call_step(rule, sizeof(long));
}

/**
 * unwind_jit_copy - say that an instruction runs in place of another
 * @jit: the rows so far
 * @offset: as for unwind_jit_row()
 * @original: where the CPU would be, with the same registers, if nothing had been copied
 *
 * A trace shows @original as the next frame, so it names the function that is running.
 */
void unwind_jit_copy(struct unwind_jit *jit, size_t offset, const void *original)
{
	struct unwind_rule rule;

	unwind_cfi_jump_rule(&rule, (unsigned long)original, 0);
	unwind_jit_row(jit, offset, &rule);
}

/**
 * unwind_jit_add - let walks use the rows
 * @jit: the rows. This is zero again afterwards.
 * @start: the address at which the code will run. It must not have run yet.
 * @size: in bytes
 *
 * They take the place of any rows that the range had. If memory has run out, the range
 * gets none, and traces through it are not reliable.
 */
void unwind_jit_add(struct unwind_jit *jit, const void *start, size_t size)
{
	if (jit->failed || !jit->code || !size) {
		unwind_jit_remove(start, size);
	} else {
		jit->code->start = (unsigned long)start;
		jit->code->size = size;
		if (unwind_jit_index_add(jit->code))
			jit->code = NULL;
	}
	unwind_jit_discard(jit);
}

/**
 * unwind_jit_discard - drop any rows that have not been added
 * @jit: the rows. This is zero again afterwards.
 */
void unwind_jit_discard(struct unwind_jit *jit)
{
	/* Mostly there are none, and kvfree() is slow to find that out. */
	if (jit->code)
		kvfree(jit->code);
	*jit = (struct unwind_jit){};
}
