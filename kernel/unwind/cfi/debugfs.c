// SPDX-License-Identifier: GPL-2.0
/* unwind_test, unwind_stats and unwind_rule in debugfs. */
#define pr_fmt(fmt) "unwind: " fmt

#include <linux/debugfs.h>
#include <linux/interrupt.h>
#include <linux/kallsyms.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "parse.h"
#include "report.h"
#include "text/text.h"

static void test_tasklet_fn(struct tasklet_struct *unused)
{
	pr_info("test trace from a tasklet\n");
	dump_stack();
}

static DECLARE_TASKLET(test_tasklet, test_tasklet_fn);

static ssize_t test_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	pr_info("test trace from process context\n");
	dump_stack();

	/* It then runs on top of this task, not in ksoftirqd. */
	local_bh_disable();
	tasklet_schedule(&test_tasklet);
	local_bh_enable();
	return count;
}

static const struct file_operations test_fops = {
	.write = test_write,
};

/* %pS falls back to the raw address. Look at its output, as a module may go at any time. */
static void show_pc(struct seq_file *m, unsigned long pc)
{
	char text[KSYM_SYMBOL_LEN];

	snprintf(text, sizeof(text), "%pS", (void *)pc);
	if (strstarts(text, "0x") && !unwind_is_null(pc) && !kallsyms_show_value(m->file->f_cred))
		seq_puts(m, UNWIND_HIDDEN);
	else
		seq_puts(m, text);
}

static int stats_show(struct seq_file *m, void *unused)
{
	const struct unwind_table *table = UNWIND_VMLINUX_TABLE;
	struct unwind_stats sum = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		/* Walks go on meanwhile, and a torn snapshot will do. */
		struct unwind_stats one = data_race(per_cpu(unwind_cfi_stats, cpu));

		for (int i = 0; i < UNWIND_NR_VERDICTS; i++)
			sum.walks[i] += one.walks[i];
		sum.fallbacks += one.fallbacks;
		if (one.failure.verdict &&
		    (!sum.failure.verdict || time_after(one.failure.jiffies, sum.failure.jiffies)))
			sum.failure = one.failure;
	}

	seq_printf(m, "rows: %u\nrules: %u\nbytes: %td\n", table->nr_rows, table->rules.count,
		   __end_unwind_table - __start_unwind_table);
	seq_printf(m, "bad-records: %u\n", table->nr_bad_records +
		   atomic_read(&unwind_cfi_module_bad_records));
	for (int i = 0; i < UNWIND_NR_VERDICTS; i++)
		seq_printf(m, "walks-%s: %lu\n", unwind_verdict_name(i), sum.walks[i]);
	seq_printf(m, "fallbacks: %lu\n", sum.fallbacks);
	if (sum.failure.verdict) {
		seq_printf(m, "last-failure: %s ", unwind_verdict_name(sum.failure.verdict));
		show_pc(m, sum.failure.pc);
		seq_putc(m, '\n');
	} else {
		seq_puts(m, "last-failure: none\n");
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static const char *reg_name(unsigned int reg)
{
	static const char * const names[] = { UNWIND_REG_NAMES };

	return reg < ARRAY_SIZE(names) ? names[reg] : "cfa";
}

static void show_loc(struct seq_file *m, const struct unwind_rule *rule, unsigned int reg,
		     struct unwind_loc loc)
{
	bool is_saved = loc.how == UNWIND_AT || loc.how == UNWIND_EXPR_AT;

	if (loc.how == UNWIND_SAME)
		return;

	seq_printf(m, " %s=%s", reg_name(reg), is_saved ? "[" : "");
	if (loc.how == UNWIND_VALUE || loc.how == UNWIND_AT)
		seq_printf(m, "%s%+d", reg_name(loc.base), loc.offset);
	else if (loc.how == UNWIND_AT_PLUS)
		seq_printf(m, "[%s]%+d", reg_name(loc.base), loc.offset);
	else if (loc.how == UNWIND_FIXED)
		show_pc(m, rule->address);
	else if (loc.how < UNWIND_EXPR_VALUE || (u16)loc.offset + loc.base > rule->expr_size)
		seq_puts(m, "lost");
	else if (loc.base > sizeof(long) && !kallsyms_show_value(m->file->f_cred))
		seq_puts(m, "expr:" UNWIND_HIDDEN);	/* it has room for an address */
	else
		seq_printf(m, "expr:%*phN", loc.base, rule->expr + loc.offset);
	seq_puts(m, is_saved ? "]" : "");
}

static unsigned long asked_pc;

static int rule_show(struct seq_file *m, void *unused)
{
	static const char * const kinds[] = { "none", "unknown", "end", "call", "regs", "jump" };
	unsigned long pc = READ_ONCE(asked_pc);
	struct unwind_rule rule;

	/* The rule's expressions are in the table, which may be a module's. */
	guard(preempt)();
	unwind_cfi_find_rule(pc, &rule);
	show_pc(m, pc);
	seq_printf(m, ": %s%s%s", kinds[rule.kind],
		   rule.flags & UNWIND_RULE_UNVERIFIED ? " unverified" : "",
		   rule.flags & UNWIND_RULE_SIGNAL ? " signal" : "");
	show_loc(m, &rule, UNWIND_BASE_CFA, rule.cfa);
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		show_loc(m, &rule, reg, rule.regs[reg]);
	seq_putc(m, '\n');
	return 0;
}

static ssize_t rule_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	unsigned long pc;
	char *text;
	int err;

	if (count > 2 * KSYM_SYMBOL_LEN)
		return -E2BIG;

	text = memdup_user_nul(buf, count);
	if (IS_ERR(text))
		return PTR_ERR(text);
	err = unwind_cfi_parse_pc(text, kallsyms_show_value(file->f_cred), &pc);
	kfree(text);
	if (!err)
		WRITE_ONCE(asked_pc, pc);
	return err ?: count;
}
DEFINE_SHOW_STORE_ATTRIBUTE(rule);

static int __init unwind_debugfs_init(void)
{
	debugfs_create_file("unwind_test", 0200, NULL, NULL, &test_fops);
	debugfs_create_file("unwind_stats", 0400, NULL, NULL, &stats_fops);
	debugfs_create_file("unwind_rule", 0600, NULL, NULL, &rule_fops);
	return 0;
}
late_initcall(unwind_debugfs_init);
