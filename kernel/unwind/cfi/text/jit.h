/* SPDX-License-Identifier: GPL-2.0 */
/* Generated code and its rows, as jit.c writes them and jit_index.c finds them. */
#ifndef _UNWIND_TEXT_JIT_H
#define _UNWIND_TEXT_JIT_H

#include <linux/types.h>

#include "text.h"

/* A rule holds from its offset up to that of the next row. */
struct unwind_jit_row {
	u32 offset;
	struct unwind_step step;
	struct unwind_rule rule;
};

/* Once this is in the index, nothing that a walk reads of it changes. */
struct unwind_jit_code {
	struct list_head list;
	struct rcu_head rcu;
	unsigned long start, size;
	u32 nr_rows;			/* the first is at offset 0 */
	struct unwind_jit_row rows[];
};

bool unwind_jit_index_add(struct unwind_jit_code *code);

#endif /* _UNWIND_TEXT_JIT_H */
