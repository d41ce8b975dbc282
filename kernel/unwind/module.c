// SPDX-License-Identifier: GPL-2.0
/*
 * The tables of modules: one for the core text, one for the init text. Nothing
 * here can make a module fail to load. Without a table, traces through it are
 * just not reliable.
 */
#define pr_fmt(fmt) "unwind: " fmt

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rbtree_latch.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "internal.h"

struct module_text {
	struct latch_tree_node node;
	struct unwind_text text;
	const struct unwind_table *table;
	struct rcu_work free_work;
};

/* A latch tree can be searched from an NMI that interrupted an update. */
static struct latch_tree_root texts;
static DEFINE_MUTEX(texts_mutex);

static __always_inline struct module_text *to_text(struct latch_tree_node *node)
{
	return container_of(node, struct module_text, node);
}

static __always_inline bool text_less(struct latch_tree_node *a,
				      struct latch_tree_node *b)
{
	return to_text(a)->text.start < to_text(b)->text.start;
}

static __always_inline int text_compare(void *key, struct latch_tree_node *node)
{
	const struct unwind_text *text = &to_text(node)->text;
	unsigned long pc = (unsigned long)key;

	return pc < text->start ? -1 : !unwind_text_has(text, pc);
}

static const struct latch_tree_ops text_ops = {
	.less = text_less,
	.comp = text_compare,
};

const struct unwind_table *unwind_cfi_module_table(unsigned long pc)
{
	struct latch_tree_node *node = latch_tree_find((void *)pc, &texts, &text_ops);

	return node ? to_text(node)->table : NULL;
}

static const struct unwind_table *build_table(const struct unwind_section *section,
					      const struct unwind_text *text,
					      struct unwind_report *report)
{
	struct unwind_table *table;
	void *work;

	work = kvmalloc(unwind_cfi_work_size(section, text), GFP_KERNEL | __GFP_NOWARN);
	if (!work)
		return NULL;

	table = unwind_cfi_build(section, text, work, report);
	table = unwind_cfi_seal(table, table->bytes);
	kvfree(work);
	return table;
}

static int add_text(const struct unwind_section *section,
		    const struct module_memory *mem, struct unwind_report *report)
{
	struct module_text *entry;

	if (!mem->size)
		return 0;
	if (mem->size > UNWIND_MAX_TEXT)
		return -E2BIG;

	entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;

	entry->text = (struct unwind_text){ (unsigned long)mem->base, mem->size };
	entry->table = build_table(section, &entry->text, report);
	if (!entry->table) {
		kfree(entry);
		return -ENOMEM;
	}

	guard(mutex)(&texts_mutex);
	latch_tree_insert(&entry->node, &texts, &text_ops);
	return 0;
}

/* @eh_frame has been relocated, and none of @mod has run yet. */
void unwind_cfi_add_module(struct module *mod, const void *eh_frame, size_t size)
{
	struct unwind_section section = unwind_cfi_section(eh_frame, size);
	struct unwind_report report = {};
	int err;

	if (!size || unwind_cfi_disabled)
		return;
	if (size > UNWIND_MAX_SECTION) {
		pr_warn("%s: .eh_frame is larger than %d MiB, ignoring it\n",
			mod->name, UNWIND_MAX_SECTION >> 20);
		return;
	}

#ifdef CONFIG_FTRACE_MCOUNT_USE_PATCHABLE_FUNCTION_ENTRY
	section.sites = mod->ftrace_callsites;
	section.nr_sites = mod->num_ftrace_callsites;
#endif

	err = add_text(&section, &mod->mem[MOD_TEXT], &report) ?:
	      add_text(&section, &mod->mem[MOD_INIT_TEXT], &report);
	if (err)
		pr_warn("%s: cannot build a table: %pe\n", mod->name, ERR_PTR(err));
	unwind_cfi_log_report(mod->name, &report);
}

static void free_text(struct work_struct *work)
{
	struct module_text *entry = container_of(to_rcu_work(work),
						 struct module_text, free_work);

	kvfree(entry->table);
	kfree(entry);
}

/* The memory at @text is about to be freed. Drop its table, if it has one. */
void unwind_cfi_remove_text(const void *text)
{
	struct latch_tree_node *node;

	guard(mutex)(&texts_mutex);
	node = latch_tree_find((void *)text, &texts, &text_ops);
	if (!node)
		return;

	latch_tree_erase(node, &texts, &text_ops);
	INIT_RCU_WORK(&to_text(node)->free_work, free_text);
	queue_rcu_work(system_wq, &to_text(node)->free_work);
}
