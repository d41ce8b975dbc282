/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks of random frames from the code of a real x86-64 kernel. Errors end the program. */
#ifndef _HOST_STACKS_H
#define _HOST_STACKS_H

#include <stddef.h>

#define DEPTH		32

/* A walk from pcs[0] and sp finds the other PCs. It is on the stack from low up to high. */
struct random_stack {
	unsigned long pcs[DEPTH + 1];
	unsigned long sp, low, high;
};

size_t read_sites(void);
void make_stack(struct random_stack *stack);
void walk_stack(const struct random_stack *stack, unsigned long *pcs);

#endif /* _HOST_STACKS_H */
