// SPDX-License-Identifier: GPL-2.0
/*
 * For any address, the search for its table finds none, or a text that has the address. The
 * searches for its rule, and for whether it is text, read only what they may.
 */
#include "model/prover.h"

#include <linux/kernel.h>
#include <asm/sections.h>

#include "model/kernel.h"

#define PROVING_TEXT
#include "contracts/text.h"

/* CBMC would give the symbols an order of its own, and a range might then be empty. */
static unsigned long text_start, init_text_end;
#define _stext			text_start
#define _einittext		init_text_end
#define is_kernel_inittext(...)	any_bool()

#undef UNWIND_VMLINUX_TABLE
#define UNWIND_VMLINUX_TABLE	(tables[0].region.table)

#include <kernel/unwind/cfi/text/text.c>

const struct unwind_table *module_unwind_table(unsigned long addr)
{
	return any_bool() ? any_table().region.table : NULL;
}

int __kernel_text_address(unsigned long addr)
{
	return any(int);
}

void prove(void)
{
	unsigned long pc = any(unsigned long);
	struct unwind_region region;
	struct unwind_rule rule;

	make_tables();
	/* unwind_cfi_add_boot_frame() keeps this true. */
	assume(nr_boot_frames <= ARRAY_SIZE(boot_frames));
	unwind_cfi_add_boot_frame(any(unsigned long), any(unsigned long));
	check(nr_boot_frames <= ARRAY_SIZE(boot_frames));

	if (any_bool()) {
		region = unwind_cfi_find_other_region(pc, any(unsigned long));
		check(!region.text || (is_region(region) && covers(region, pc)));
	} else if (any_bool()) {
		unwind_cfi_find_rule(pc, &rule);
		check(rule_is_sound(&rule));
	} else {
		unwind_cfi_is_text(pc);
	}
}
