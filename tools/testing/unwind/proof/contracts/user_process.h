/* SPDX-License-Identifier: GPL-2.0 */
/* What a step asks about its process, as user_map.c and user_probes.c prove it. */
#ifndef _PROOF_CONTRACTS_USER_PROCESS_H
#define _PROOF_CONTRACTS_USER_PROCESS_H

#include "user_read.h"

enum ustack_verdict ustack_find_mapping(struct ustack_walk *walk, unsigned long pc,
					struct ustack_mapping *mapping)
{
	unsigned int verdict = any(unsigned int);

	scramble(*mapping);
	scramble(walk->wants_tables);
	assume(verdict < USTACK_NR_VERDICTS);
	if (verdict)
		return verdict;

	assume(mapping->start <= pc && pc < mapping->end);
	mapping->table.table = any_table().region.table;
	mapping->recent = recent;
	return 0;
}

#ifdef CONFIG_UPROBES
bool ustack_undo_return_probe(struct ustack_walk *walk, unsigned long slack)
{
	any_user_step(walk);
	return any_bool();
}

void ustack_doubt_if_in_probe(struct ustack_walk *walk, unsigned long pc)
{
	any_user_step(walk);
}
#endif

#endif /* _PROOF_CONTRACTS_USER_PROCESS_H */
