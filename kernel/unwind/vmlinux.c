// SPDX-License-Identifier: GPL-2.0
/* The tables of vmlinux, and the way from any PC to its rule. */
#define pr_fmt(fmt) "unwind: " fmt

#include <linux/context_tracking.h>
#include <linux/init.h>
#include <linux/kernel.h>
#include <linux/memblock.h>
#include <linux/preempt.h>
#include <linux/sched/task.h>
#include <linux/string.h>
#include <asm/sections.h>

#include "internal.h"
#include "verified.h"

enum { CORE_TEXT, INIT_TEXT, NR_TEXTS };

static const struct unwind_table *tables[NR_TEXTS] __ro_after_init;
static bool eh_frame_retired __ro_after_init;

/*
 * The boot CPU's idle task has start_kernel() and its callers on its stack for
 * ever, so the table for init text outlives that text. But the addresses may be
 * used again: MIPS allocates from the same mapping, and KVM and pm-cps run
 * generated code there, the latter in this very task. So once init text is freed,
 * the table serves only the frames listed here, each known by its PC and its SP.
 */
#define MAX_BOOT_FRAMES	8

static struct {
	unsigned long pc, sp;
} boot_frames[MAX_BOOT_FRAMES] __ro_after_init;
static unsigned int nr_boot_frames __ro_after_init;

bool unwind_cfi_init_text_freed __read_mostly;
bool unwind_cfi_disabled __ro_after_init;
struct unwind_usage unwind_cfi_vmlinux_usage __ro_after_init;

static struct unwind_text vmlinux_text(int which)
{
	if (which == CORE_TEXT)
		return (struct unwind_text){ (unsigned long)_stext, _etext - _stext };
	return (struct unwind_text){ (unsigned long)_sinittext, _einittext - _sinittext };
}

/* Only until init memory is freed. */
struct unwind_section unwind_cfi_vmlinux_section(void)
{
	size_t size = min_t(size_t, __end_unwind - __start_unwind, UNWIND_MAX_SECTION);
	struct unwind_section section = unwind_cfi_section(__start_unwind, size);

	section.verified = unwind_cfi_verified(__start_unwind_verified,
					       __end_unwind_verified - __start_unwind_verified);
#ifdef CONFIG_FTRACE_MCOUNT_USE_PATCHABLE_FUNCTION_ENTRY
	section.sites = __start_mcount_loc;
	section.nr_sites = __stop_mcount_loc - __start_mcount_loc;
#endif
	return section;
}

static __always_inline const struct unwind_table *if_usable(const struct unwind_table *table,
							    unsigned long pc)
{
	if (!table || (unwind_cfi_is_wary() && !unwind_cfi_table_is_sound(table)))
		return NULL;
	return unwind_text_has(&table->text, pc) ? table : NULL;
}

static noinline const struct unwind_table *find_any_table(unsigned long pc)
{
	struct unwind_text core = vmlinux_text(CORE_TEXT), init = vmlinux_text(INIT_TEXT);
	const struct unwind_table *table;

	if (unwind_text_has(&core, pc))
		table = READ_ONCE(tables[CORE_TEXT]);
	else if (unwind_text_has(&init, pc))
		table = READ_ONCE(unwind_cfi_init_text_freed) ? NULL : READ_ONCE(tables[INIT_TEXT]);
	else
		table = unwind_cfi_module_table(pc);
	return if_usable(table, pc);
}

/* Nearly every lookup is in the core text, which then needs no frame of ours. */
const struct unwind_table *unwind_cfi_find_table(unsigned long pc)
{
	const struct unwind_table *table = READ_ONCE(tables[CORE_TEXT]);

	if (likely(!unwind_cfi_is_wary() && table && unwind_text_has(&table->text, pc)))
		return table;
	return find_any_table(pc);
}

/* The table for init text, if the return address @pc and @sp are those of a boot frame. */
const struct unwind_table *unwind_cfi_boot_table(unsigned long pc, unsigned long sp)
{
	for (unsigned int i = 0; i < nr_boot_frames; i++) {
		if (boot_frames[i].pc == pc && boot_frames[i].sp == sp)
			return if_usable(READ_ONCE(tables[INIT_TEXT]), pc - 1);
	}
	return NULL;
}

/* The rule for @frame if it is a boot frame, or else NULL. */
const struct unwind_rule *unwind_cfi_boot_rule(const struct unwind_frame_info *frame)
{
	const struct unwind_table *table = unwind_cfi_boot_table(UNW_PC(frame), UNW_SP(frame));

	return table && !frame->exact ? unwind_table_lookup(table, unwind_lookup_pc(frame)) : NULL;
}

/*
 * Call this before printing a trace. dump_stack() holds a lock, so a fault in it
 * would silence the console. Any damage that this finds makes all lookups wary.
 */
void unwind_check_tables(void)
{
	bool rcu;

	if (unwind_cfi_is_wary())
		return;

	rcu = warn_rcu_enter();
	for (int i = 0; i < NR_TEXTS; i++) {
		const struct unwind_table *table = READ_ONCE(tables[i]);

		if (table)
			unwind_cfi_table_is_sound(table);
	}
	unwind_cfi_check_modules();
	warn_rcu_exit(rcu);
}

static const struct unwind_rule no_rule = { UNWIND_RULE_NONE };

/*
 * Only the boot CPU runs yet, so there is at most one search in each context.
 * Saved traces do without: lockdep takes so many that it would cost seconds.
 * The search is the deepest that a walk goes, so this frame is gone by then.
 */
static noinline __ref struct unwind_search *prepare_search(unsigned long pc)
{
	static struct unwind_search searches[4] __initdata;
	struct unwind_search *search = &searches[interrupt_context_level()];

	search->section = unwind_cfi_vmlinux_section();
	for (int i = 0; i < NR_TEXTS; i++) {
		search->text = vmlinux_text(i);
		if (unwind_text_has(&search->text, pc))
			return search;
	}
	return NULL;
}

const struct unwind_rule *unwind_cfi_find_rule(unsigned long pc, bool may_search)
{
	const struct unwind_table *table = unwind_cfi_find_table(pc);
	struct unwind_search *search;

	if (!table) {
		pc = unwind_arch_original_pc(pc) ?: pc;
		table = unwind_cfi_find_table(pc);
	}
	if (table)
		return unwind_table_lookup(table, pc);
	if (!may_search || eh_frame_retired || unwind_cfi_disabled)
		return &no_rule;

	search = prepare_search(pc);
	if (!search)
		return &no_rule;
	unwind_cfi_search(search, pc);
	return &search->rule;
}

bool unwind_cfi_is_text(unsigned long pc)
{
	struct unwind_text init = vmlinux_text(INIT_TEXT);

	if (unwind_cfi_find_table(pc))
		return true;

	/*
	 * __kernel_text_address() accepts freed init text. With no table, that is
	 * how the fallback gets through the boot frames.
	 */
	if (!unwind_text_has(&init, pc) || !READ_ONCE(unwind_cfi_init_text_freed) ||
	    !nr_boot_frames)
		return __kernel_text_address(pc);

	for (unsigned int i = 0; i < nr_boot_frames; i++) {
		if (boot_frames[i].pc - 1 == pc)
			return true;
	}
	return false;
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

static struct unwind_table * __init build_tables(struct unwind_report *report)
{
	struct unwind_text texts[] = { vmlinux_text(CORE_TEXT), vmlinux_text(INIT_TEXT) };
	struct unwind_section section = unwind_cfi_vmlinux_section();
	size_t work_size = unwind_cfi_work_size(&section, texts, NR_TEXTS);
	struct unwind_table *draft, *table;
	void *work;

	work = unwind_cfi_test_no_memory ? NULL : memblock_alloc_raw(work_size, SMP_CACHE_BYTES);
	if (!work)
		return NULL;

	draft = unwind_cfi_build(&section, texts, NR_TEXTS, work, report);
	table = memblock_alloc_raw(PAGE_ALIGN(draft->bytes), PAGE_SIZE);
	if (table)
		memcpy(table, draft, draft->bytes);
	memblock_free(work, work_size);
	return table;
}

static void __init use_tables(const struct unwind_table *first)
{
	/* Only an NMI on this CPU could look. */
	barrier();
	WRITE_ONCE(tables[CORE_TEXT], first);
	WRITE_ONCE(tables[INIT_TEXT], (void *)first + first->next);
}

/*
 * This runs before the slab allocator is up, because its debugging takes a
 * trace for every object, and a search of .eh_frame is far too slow for that.
 */
void __init unwind_cfi_init(void)
{
	struct unwind_usage *usage = &unwind_cfi_vmlinux_usage;
	struct unwind_report report = {};
	const struct unwind_table *table;

	if (unwind_cfi_disabled) {
		pr_info("CFI is off, using only the fallback\n");
		return;
	}

	table = build_tables(&report);
	if (!table) {
		pr_err("vmlinux: no memory for a table\n");
		return;
	}
	use_tables(table);

	*usage = (struct unwind_usage){ report.nr_rows, table->nr_rules, PAGE_ALIGN(table->bytes) };
	unwind_cfi_log_report("vmlinux", &report);
	pr_info("%zu rows, %zu rules, %zu bytes resident\n",
		usage->rows, usage->rules, usage->bytes);
}

/* With one CPU and no preemption in a walk, none is using what we replace. */
static int __init seal_tables(void)
{
	const struct unwind_table *old = tables[CORE_TEXT], *sealed;

	eh_frame_retired = true;
	if (!IS_ENABLED(CONFIG_ARCH_HAS_SET_MEMORY) || !old)
		return 0;

	sealed = unwind_cfi_seal(old, old->bytes);
	if (sealed) {
		use_tables(sealed);
		memblock_free_late(__pa(old), PAGE_ALIGN(sealed->bytes));
	}
	return 0;
}
early_initcall(seal_tables);

/* Only one CPU runs yet, so its idle task is switched out, somewhere in rest_init(). */
static int __init find_boot_frames(void)
{
	struct unwind_text init = vmlinux_text(INIT_TEXT);
	struct unwind_frame_info frame;

	guard(preempt)();
	if (!tables[INIT_TEXT] || unwind_init_blocked(&frame, &init_task))
		return 0;

	while (!unwind(&frame) && nr_boot_frames < MAX_BOOT_FRAMES) {
		if (frame.exact || !unwind_text_has(&init, unwind_lookup_pc(&frame)))
			continue;
		boot_frames[nr_boot_frames].pc = UNW_PC(&frame);
		boot_frames[nr_boot_frames++].sp = UNW_SP(&frame);
	}
	return 0;
}
early_initcall(find_boot_frames);

/* No init code will run again, and its memory is about to be freed. */
void unwind_cfi_free_init_mem(void)
{
	WRITE_ONCE(unwind_cfi_init_text_freed, true);
}
