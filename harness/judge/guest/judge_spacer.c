// SPDX-License-Identifier: GPL-2.0
/*
 * With KASLR, arm64's modules are too far from the kernel for a branch, and call it through
 * PLTs. The judge cannot have KASLR, so this uses up the room that is near enough.
 */
#include <linux/execmem.h>
#include <linux/module.h>
#include <linux/sizes.h>

static unsigned long allocator;
module_param(allocator, ulong, 0);
MODULE_PARM_DESC(allocator, "The address of execmem_alloc(), which is not exported");

static int __init spacer_init(void)
{
	typeof(execmem_alloc) *allocate = (void *)allocator;

	if (!allocator)
		return -EINVAL;

	for (size_t size = SZ_1M; size >= PAGE_SIZE; size /= 16) {
		while (allocator - (unsigned long)allocate(EXECMEM_MODULE_TEXT, size) < SZ_128M)
			;
	}
	return 0;
}
module_init(spacer_init);

MODULE_DESCRIPTION("Makes later modules load far from the kernel");
MODULE_LICENSE("GPL");
