// SPDX-License-Identifier: GPL-2.0
/*
 * The tables of modules: one for the core text and one for the init text, in one
 * piece of memory that goes with the first. Nothing here can make a module fail
 * to load. Without a table, traces through it are just not reliable.
 */
#define pr_fmt(fmt) "unwind: " fmt

#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "internal.h"
#include "verified.h"

#define NR_TEXTS	2

struct unwind_modules __rcu *unwind_cfi_modules;
static DEFINE_MUTEX(modules_mutex);

/* Allocated with the tables, so that removing them needs no memory. */
struct unwind_table_owner {
	const struct unwind_table *first;
	struct rcu_work free_work;
};

/* How many of the texts start at or before @pc? */
static unsigned int rank_of(const struct unwind_modules *modules, unsigned long pc)
{
	unsigned int low = 0, high = modules ? modules->nr : 0;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (modules->texts[middle].start <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool list_is_readable(const struct unwind_modules *modules)
{
	return unwind_cfi_probe(modules, sizeof(*modules)) &&
	       unwind_cfi_probe(modules, struct_size(modules, texts, modules->nr));
}

void unwind_cfi_check_modules(void)
{
	const struct unwind_modules *modules = rcu_dereference_raw(unwind_cfi_modules);

	if (!modules || !list_is_readable(modules))
		return;

	for (unsigned int i = 0; i < modules->nr; i++) {
		const struct unwind_table *table = READ_ONCE(modules->texts[i].table);

		if (table && !unwind_cfi_table_is_sound(table))
			return;
	}
}

/* Return the one table that may cover @pc. */
const struct unwind_table *unwind_cfi_module_table(unsigned long pc)
{
	const struct unwind_modules *modules = rcu_dereference_raw(unwind_cfi_modules);
	unsigned int rank;

	if (unwind_cfi_is_wary() && modules && !list_is_readable(modules))
		return NULL;

	rank = rank_of(modules, pc);
	return rank ? READ_ONCE(modules->texts[rank - 1].table) : NULL;
}

/* @modules has room for one more. */
static void insert(struct unwind_modules *modules, const struct unwind_table *table,
		   struct unwind_table_owner *owner)
{
	unsigned int rank = rank_of(modules, table->text.start);
	struct unwind_module_text *text = &modules->texts[rank];

	memmove(text + 1, text, (modules->nr++ - rank) * sizeof(*text));
	*text = (struct unwind_module_text){ table->text.start, table, owner };
}

/* Walks read the list without a lock, so it is replaced, not changed. */
static int publish(struct unwind_table_owner *owner)
{
	struct unwind_modules *old, *new;
	unsigned int nr;

	guard(mutex)(&modules_mutex);
	old = rcu_dereference_protected(unwind_cfi_modules, lockdep_is_held(&modules_mutex));
	nr = old ? old->nr : 0;
	new = kzalloc(struct_size(new, texts, nr + NR_TEXTS), GFP_KERNEL | __GFP_NOWARN);
	if (!new)
		return -ENOMEM;

	for (unsigned int i = 0; i < nr; i++) {
		if (old->texts[i].table)
			new->texts[new->nr++] = old->texts[i];
	}
	insert(new, owner->first, owner);
	if (owner->first->next)
		insert(new, (void *)owner->first + owner->first->next, owner);

	rcu_assign_pointer(unwind_cfi_modules, new);
	if (old)
		kfree_rcu(old, rcu);
	return 0;
}

static const struct unwind_table *build_tables(const struct unwind_section *section,
					       const struct unwind_text *texts, int nr_texts,
					       struct unwind_report *report)
{
	struct unwind_table *first;
	void *work;

	work = kvmalloc(unwind_cfi_work_size(section, texts, nr_texts), GFP_KERNEL | __GFP_NOWARN);
	if (!work)
		return NULL;

	first = unwind_cfi_build(section, texts, nr_texts, work, report);
	first = unwind_cfi_seal(first, first->bytes);
	kvfree(work);
	return first;
}

static void free_tables(struct unwind_table_owner *owner)
{
	kvfree(owner->first);
	kfree(owner);
}

static int add_tables(const struct module *mod, const struct unwind_section *section,
		      struct unwind_report *report)
{
	struct unwind_text texts[NR_TEXTS];
	struct unwind_table_owner *owner;
	int nr = 0, err;

	for_class_mod_mem_type(type, text) {
		const struct module_memory *mem = &mod->mem[type];

		if (mem->size > UNWIND_MAX_TEXT)
			return -E2BIG;
		if (mem->size)
			texts[nr++] = (struct unwind_text){ (unsigned long)mem->base, mem->size };
	}
	if (!nr)
		return 0;

	owner = kzalloc(sizeof(*owner), GFP_KERNEL | __GFP_NOWARN);
	if (!owner)
		return -ENOMEM;

	owner->first = build_tables(section, texts, nr, report);
	err = owner->first ? publish(owner) : -ENOMEM;
	if (err)
		free_tables(owner);
	return err;
}

static const struct unwind_verified *find_verified(const struct module *mod,
						   const struct unwind_module_info *info)
{
	const struct unwind_verified *verified;

	verified = unwind_cfi_verified(info->verified, info->verified_size);
	if (!verified || !verified->checked) {
		pr_warn("%s: .eh_frame was not checked by the build\n", mod->name);
		return NULL;
	}
	if (!info->unrelocated_eh_frame ||
	    le32_to_cpu(verified->checksum) !=
	    unwind_cfi_checksum(verified, info->unrelocated_eh_frame, info->eh_frame_size)) {
		pr_warn("%s: .eh_frame has changed since the build checked it\n", mod->name);
		return NULL;
	}
	return verified;
}

/* @mod has been relocated, and none of it has run yet. */
void unwind_cfi_add_module(struct module *mod, const struct unwind_module_info *info)
{
	struct unwind_section section = unwind_cfi_section(info->eh_frame, info->eh_frame_size);
	struct unwind_report report = {};
	u64 start = ktime_get_ns();
	int err;

	if (!section.size || unwind_cfi_disabled)
		return;
	if (section.size > UNWIND_MAX_SECTION) {
		pr_warn("%s: .eh_frame is larger than %d MiB, ignoring it\n",
			mod->name, UNWIND_MAX_SECTION >> 20);
		return;
	}

	section.verified = find_verified(mod, info);
#ifdef CONFIG_FTRACE_MCOUNT_USE_PATCHABLE_FUNCTION_ENTRY
	section.sites = mod->ftrace_callsites;
	section.nr_sites = mod->num_ftrace_callsites;
#endif

	err = add_tables(mod, &section, &report);
	if (err)
		pr_warn("%s: cannot build a table: %pe\n", mod->name, ERR_PTR(err));
	pr_debug("%s: %u rows in %llu ns\n", mod->name, report.nr_rows, ktime_get_ns() - start);
	unwind_cfi_log_report(mod->name, &report);
}

static void free_tables_later(struct work_struct *work)
{
	free_tables(container_of(to_rcu_work(work), struct unwind_table_owner, free_work));
}

/* The memory at @start is about to be freed. Drop its table, if it has one. */
void unwind_cfi_remove_text(const void *start)
{
	struct unwind_table_owner *owner;
	struct unwind_module_text *text;
	struct unwind_modules *modules;
	unsigned int rank;

	guard(mutex)(&modules_mutex);
	modules = rcu_dereference_protected(unwind_cfi_modules, lockdep_is_held(&modules_mutex));
	rank = rank_of(modules, (unsigned long)start);
	text = rank ? &modules->texts[rank - 1] : NULL;
	if (!text || text->start != (unsigned long)start || !text->table)
		return;

	/* The next module to load takes the entries out. */
	owner = text->owner;
	if (text->table != owner->first) {
		WRITE_ONCE(text->table, NULL);
		return;
	}

	/* After a load that failed, the init text is still there. */
	for (unsigned int i = 0; i < modules->nr; i++) {
		if (modules->texts[i].owner == owner)
			WRITE_ONCE(modules->texts[i].table, NULL);
	}
	INIT_RCU_WORK(&owner->free_work, free_tables_later);
	queue_rcu_work(system_wq, &owner->free_work);
}
