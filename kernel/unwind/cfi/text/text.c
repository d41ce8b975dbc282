// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to its table. That of vmlinux is linked in and needs no setting up,
 * so even the earliest trace is exact.
 */
#include <linux/cache.h>
#include <linux/init.h>
#include <linux/kernel.h>
#include <linux/sched.h>
#include <asm/sections.h>

#include "text.h"

bool unwind_cfi_disabled __ro_after_init;
bool unwind_cfi_init_text_freed __read_mostly;
atomic_t unwind_cfi_module_bad_records;

/*
 * The boot CPU's idle task has start_kernel() and its callers on its stack for ever,
 * so it needs the rules for init text after that is freed. But the addresses may be
 * used again: MIPS allocates from the same mapping, and KVM and pm-cps run generated
 * code there, the latter in this very task. So those rules then serve only the frames
 * listed here, each known by the PC that it is looked up at and by its SP.
 */
static struct {
	unsigned long pc, sp;
} boot_frames[8] __ro_after_init;
static unsigned int nr_boot_frames __ro_after_init;

void __init unwind_cfi_add_boot_frame(unsigned long pc, unsigned long sp)
{
	if (nr_boot_frames < ARRAY_SIZE(boot_frames)) {
		boot_frames[nr_boot_frames].pc = pc;
		boot_frames[nr_boot_frames++].sp = sp;
	}
}

/* No init code will run again, and its memory is about to be freed. */
void unwind_cfi_free_init_mem(void)
{
	WRITE_ONCE(unwind_cfi_init_text_freed, true);
}

static bool is_freed(unsigned long pc)
{
	return is_kernel_inittext(pc) && READ_ONCE(unwind_cfi_init_text_freed);
}

/* Return the SP of the boot frame at @pc, or 0 if there is none. */
static unsigned long boot_frame_sp(unsigned long pc)
{
	for (unsigned int i = 0; i < nr_boot_frames; i++) {
		if (boot_frames[i].pc == pc)
			return boot_frames[i].sp;
	}
	return 0;
}

struct unwind_region unwind_cfi_find_other_region(unsigned long pc, unsigned long sp)
{
	const struct unwind_table *table = UNWIND_VMLINUX_TABLE;

	if (pc < (unsigned long)_stext || pc >= (unsigned long)_einittext)
		table = IS_ENABLED(CONFIG_MODULES) ? module_unwind_table(pc) : NULL;
	else if (is_freed(pc) && (!sp || boot_frame_sp(pc) != sp))
		table = NULL;

	if (!table || unwind_cfi_disabled)
		return (struct unwind_region){};
	return unwind_table_region(table, pc);
}

void unwind_cfi_find_rule(unsigned long pc, struct unwind_rule *rule)
{
	static const struct unwind_rule none = { UNWIND_RULE_NONE };
	struct unwind_region region = unwind_find_region(pc, 0);

	if (region.text)
		unwind_rows_rule(region, pc, rule);
	else
		*rule = *(unwind_jit_rule(pc) ?: &none);
}

bool unwind_cfi_is_text(unsigned long pc)
{
	if (unwind_jit_rule(pc) || unwind_find_region(pc, 0).text)
		return true;

	/*
	 * __kernel_text_address() accepts freed init text. With stack_unwind=off no boot
	 * frames are known, and that is how the fallback gets through them.
	 */
	if (is_freed(pc) && nr_boot_frames)
		return boot_frame_sp(pc);
	return __kernel_text_address(pc);
}

static int __init parse_stack_unwind(char *arg)
{
	bool enable;

	if (kstrtobool(arg, &enable))
		return -EINVAL;
	unwind_cfi_disabled = !enable;
	return 0;
}
early_param("stack_unwind", parse_stack_unwind);
