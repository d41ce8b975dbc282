// SPDX-License-Identifier: GPL-2.0
/* No clock runs yet when the tables of vmlinux are built, so build them again. */
#define pr_fmt(fmt) "stacktrace_benchmark: " fmt

#include <linux/ktime.h>
#include <linux/vmalloc.h>
#include <asm/sections.h>

#include "../internal.h"
#include "table_benchmark.h"

void __init table_benchmark(void)
{
	static const char * const texts[] __initconst = { _stext, _sinittext };
	struct unwind_section section = unwind_cfi_vmlinux_section();
	struct unwind_report report = {};
	u64 ns = 0;

	for (int i = 0; i < ARRAY_SIZE(texts); i++) {
		const struct unwind_table *table = unwind_cfi_find_table((unsigned long)texts[i]);
		void *work = table ? vzalloc(unwind_cfi_work_size(&section, &table->text)) : NULL;

		if (!work)
			return;
		ns -= ktime_get_ns();
		unwind_cfi_build(&section, &table->text, work, &report);
		ns += ktime_get_ns();
		vfree(work);
	}
	pr_info("table_ns=%llu\n", ns);
}
