// SPDX-License-Identifier: GPL-2.0
/*
 * From any registers, ustack_save() gives the walk of a user stack a frame to step from. It writes
 * only within the caller's array.
 */
#include "model/prover.h"

#include "contracts/user_text.h"

#define is_user_task(...)	any_bool()
#define pagefault_disable()
#define pagefault_enable()

#include <kernel/unwind/cfi/user/trace.c>

void stub_trace_ustack_incomplete(const char *verdict, unsigned long pc)
{
}

#ifdef CONFIG_UPROBES
/* As user_probes.c proves it. */
void ustack_undo_probes(struct ustack_walk *walk, bool in_kernel)
{
	any_user_step(walk);
	scramble(walk->trampoline);
}
#endif

/* As user_walk.c proves it. */
void ustack_walk_frames(struct ustack_walk *walk)
{
	check(!walk->text.size && writable(walk->entries, walk->size * sizeof(long)));
	any_user_step(walk);
	scramble(walk->nr_entries);
	assume(walk->nr_entries <= walk->size);
}

void ustack_refresh_for_sample(void)
{
}

void prove(void)
{
	unsigned int size = any(unsigned int);
	struct pt_regs interrupted;
	int nr_entries;

	make_user();
	assume(size <= INT_MAX && size <= LARGEST_OBJECT / sizeof(long));
	nr_entries = ustack_save(any_array(size, unsigned long), size,
				 any_bool() ? &interrupted : NULL);
	check(nr_entries == -EOPNOTSUPP || (nr_entries >= 0 && nr_entries <= size));
}
