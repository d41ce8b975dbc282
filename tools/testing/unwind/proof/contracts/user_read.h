/* SPDX-License-Identifier: GPL-2.0 */
/* The copy from a task's memory, as user_read.c proves it. */
#ifndef _PROOF_CONTRACTS_USER_READ_H
#define _PROOF_CONTRACTS_USER_READ_H

#include "user_walk.h"

bool ustack_read(const struct ustack_walk *walk, void *to, unsigned long addr, size_t size)
{
	check(size && size <= PAGE_SIZE && !window.is_open);
	scramble_bytes(to, size);
	return any_bool();
}

#endif /* _PROOF_CONTRACTS_USER_READ_H */
