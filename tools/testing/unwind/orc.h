/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's ORC unwinder, on the host. */
#ifndef _HOST_ORC_H
#define _HOST_ORC_H

#include "stacks.h"

/* The sections of a vmlinux. The ORC table need not be sorted. */
struct orc_source {
	const int *ips;
	const void *entries;
	unsigned long ips_addr, text_addr;
	size_t ips_size, text_size;
};

const void *orc_load(const struct orc_source *source, size_t *size);
void orc_walk(const struct random_stack *stack, unsigned long *pcs);

#endif /* _HOST_ORC_H */
