// SPDX-License-Identifier: GPL-2.0
/* What the unwinder does at boot. No walk has to wait for it. */
#define pr_fmt(fmt) "unwind: " fmt

#include <linux/init.h>
#include <linux/preempt.h>
#include <linux/sched/task.h>
#include <asm/sections.h>

#include "text/text.h"

/* Only one CPU runs yet, so its idle task is switched out, somewhere in rest_init(). */
static void __init find_boot_frames(void)
{
	struct unwind_frame_info frame;

	guard(preempt)();
	if (unwind_init_blocked(&frame, &init_task))
		return;

	while (!unwind(&frame)) {
		if (!frame.exact && is_kernel_inittext(unwind_lookup_pc(&frame)))
			unwind_cfi_add_boot_frame(unwind_lookup_pc(&frame), UNW_SP(&frame));
	}
}

static int __init unwind_cfi_init(void)
{
	const struct unwind_table *table = UNWIND_VMLINUX_TABLE;

	if (unwind_cfi_disabled) {
		pr_info("CFI is off, using only the fallback\n");
		return 0;
	}

	find_boot_frames();
	if (table->nr_bad_records)
		pr_warn("vmlinux: the build found %u bad records in .eh_frame\n",
			table->nr_bad_records);
	pr_info("%u rows, %u rules, %td bytes resident\n", table->nr_rows, table->rules.count,
		__end_unwind_table - __start_unwind_table);
	return 0;
}
early_initcall(unwind_cfi_init);
