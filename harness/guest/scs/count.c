// SPDX-License-Identifier: GPL-2.0
/* Count the instructions that the dynamic shadow call stack replaces, and those that it writes. */
#include <linux/module.h>

#define PACIASP		0xd503233f
#define AUTIASP		0xd50323bf
#define SCS_PUSH	0xf800865e	/* str x30, [x18], #8 */
#define SCS_POP		0xf85f8e5e	/* ldr x30, [x18, #-8]! */

static unsigned long start, size;
module_param(start, ulong, 0);
module_param(size, ulong, 0);

static noinline void count(const char *name, const u32 *code, size_t bytes)
{
	unsigned int signs = 0, shadows = 0;

	for (size_t i = 0; i < bytes / sizeof(*code); i++) {
		signs += code[i] == PACIASP || code[i] == AUTIASP;
		shadows += code[i] == SCS_PUSH || code[i] == SCS_POP;
	}
	pr_info("%s: %u signs, %u shadows\n", name, signs, shadows);
}

static int count_all(void)
{
	count("vmlinux", (void *)start, size);
	count("module", THIS_MODULE->mem[MOD_TEXT].base, THIS_MODULE->mem[MOD_TEXT].size);
	return 0;
}
module_init(count_all);

MODULE_DESCRIPTION("Counts what the dynamic shadow call stack has patched");
MODULE_LICENSE("GPL");
