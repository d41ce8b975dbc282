// SPDX-License-Identifier: GPL-2.0
/*
 * Where tables live. They are read-only where the architecture can do that.
 * Elsewhere they stay in the linear map, as the first access to vmalloc memory
 * may fault there.
 */
#include <linux/mm.h>
#include <linux/set_memory.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "internal.h"

/* Describe an .eh_frame that is part of the running kernel. */
struct unwind_section unwind_cfi_section(const void *eh_frame, size_t size)
{
	return (struct unwind_section) {
		.data = eh_frame,
		.size = size,
		.addr = (unsigned long)eh_frame,
		.addr_size = sizeof(long),
		.big_endian = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN),
	};
}

/* Return a lasting copy of @data for kvfree(), or NULL. */
void *unwind_cfi_seal(const void *data, size_t size)
{
	void *copy;

	if (!IS_ENABLED(CONFIG_ARCH_HAS_SET_MEMORY))
		return kmemdup(data, size, GFP_KERNEL | __GFP_NOWARN);

	copy = __vmalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (!copy)
		return NULL;

	memcpy(copy, data, size);
	set_vm_flush_reset_perms(copy);
	if (set_memory_ro((unsigned long)copy, DIV_ROUND_UP(size, PAGE_SIZE))) {
		vfree(copy);
		return NULL;
	}
	return copy;
}
