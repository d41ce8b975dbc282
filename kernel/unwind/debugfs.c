// SPDX-License-Identifier: GPL-2.0
/* unwind_test, unwind_stats and unwind_rule in debugfs. */
#define pr_fmt(fmt) "unwind: " fmt

#include <linux/debugfs.h>
#include <linux/interrupt.h>
#include <linux/kallsyms.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "internal.h"

static void test_tasklet_fn(struct tasklet_struct *unused)
{
	pr_info("test trace from a tasklet\n");
	dump_stack();
}

static DECLARE_TASKLET(test_tasklet, test_tasklet_fn);

static ssize_t test_write(struct file *file, const char __user *buf, size_t count,
			  loff_t *pos)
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

/* The test that /proc/kallsyms makes. */
static bool may_see_addresses(const struct file *file)
{
	return kallsyms_show_value(file->f_cred);
}

/* %pS falls back to the raw address. Look at its output, as a module may go at any time. */
static void show_pc(struct seq_file *m, unsigned long pc)
{
	char text[KSYM_SYMBOL_LEN];

	snprintf(text, sizeof(text), "%pS", (void *)pc);
	if (strstarts(text, "0x") && !unwind_is_null(pc) && !may_see_addresses(m->file))
		seq_puts(m, UNWIND_HIDDEN);
	else
		seq_puts(m, text);
}

static int stats_show(struct seq_file *m, void *unused)
{
	const struct unwind_usage *usage = &unwind_cfi_vmlinux_usage;
	struct unwind_stats sum = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		/* Walks go on meanwhile, and a torn snapshot will do. */
		struct unwind_stats one = data_race(per_cpu(unwind_cfi_stats, cpu));

		for (int i = 0; i < UNWIND_NR_VERDICTS; i++)
			sum.walks[i] += one.walks[i];
		sum.fallbacks += one.fallbacks;
		if (one.failed_verdict && (!sum.failed_verdict ||
					   time_after(one.failed_jiffies, sum.failed_jiffies))) {
			sum.failed_verdict = one.failed_verdict;
			sum.failed_pc = one.failed_pc;
			sum.failed_jiffies = one.failed_jiffies;
		}
	}

	seq_printf(m, "rows: %zu\nrules: %zu\nbytes: %zu\n",
		   usage->rows, usage->rules, usage->bytes);
	seq_printf(m, "bad-records: %d\n", atomic_read(&unwind_cfi_bad_records));
	for (int i = 0; i < UNWIND_NR_VERDICTS; i++)
		seq_printf(m, "walks-%s: %lu\n", unwind_verdict_name(i), sum.walks[i]);
	seq_printf(m, "fallbacks: %lu\n", sum.fallbacks);
	if (sum.failed_verdict) {
		seq_printf(m, "last-failure: %s ", unwind_verdict_name(sum.failed_verdict));
		show_pc(m, sum.failed_pc);
		seq_putc(m, '\n');
	} else {
		seq_puts(m, "last-failure: none\n");
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static const char * const reg_names[] = { UNWIND_REG_NAMES, "cfa" };

/* An expression has been relocated, so one that is long enough may hold an address. */
static void show_expr(struct seq_file *m, const u8 *expr, int size)
{
	if (size > sizeof(long) && !may_see_addresses(m->file))
		seq_puts(m, "expr:" UNWIND_HIDDEN);
	else
		seq_printf(m, "expr:%*phN", size, expr);
}

static void show_loc(struct seq_file *m, const struct unwind_rule *rule,
		     const char *name, struct unwind_loc loc)
{
	if (loc.how == UNWIND_SAME)
		return;

	seq_printf(m, " %s=", name);
	switch (loc.how) {
	case UNWIND_VALUE:
		seq_printf(m, "%s%+d", reg_names[loc.base], loc.offset);
		break;
	case UNWIND_AT:
		seq_printf(m, "[%s%+d]", reg_names[loc.base], loc.offset);
		break;
	case UNWIND_AT_PLUS:
		seq_printf(m, "[%s]%+d", reg_names[loc.base], loc.offset);
		break;
	case UNWIND_EXPR_VALUE:
		show_expr(m, rule->expr + loc.offset, loc.base);
		break;
	case UNWIND_EXPR_AT:
		seq_putc(m, '[');
		show_expr(m, rule->expr + loc.offset, loc.base);
		seq_putc(m, ']');
		break;
	default:
		seq_puts(m, "lost");
	}
}

static unsigned long asked_pc;

static int rule_show(struct seq_file *m, void *unused)
{
	static const char * const kinds[] = {
		[UNWIND_RULE_NONE] = "none",
		[UNWIND_RULE_UNKNOWN] = "unknown",
		[UNWIND_RULE_END] = "end",
		[UNWIND_RULE_CALL] = "call",
		[UNWIND_RULE_REGS] = "regs",
	};
	unsigned long pc = READ_ONCE(asked_pc);
	const struct unwind_rule *rule;

	guard(rcu)();
	rule = unwind_cfi_find_rule(pc, false);
	show_pc(m, pc);
	seq_printf(m, ": %s%s%s", kinds[rule->kind],
		   rule->flags & UNWIND_RULE_UNVERIFIED ? " unverified" : "",
		   rule->flags & UNWIND_RULE_SIGNAL ? " signal" : "");
	show_loc(m, rule, "cfa", rule->cfa);
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		show_loc(m, rule, reg_names[reg], rule->regs[reg]);
	seq_putc(m, '\n');
	return 0;
}

/* A return address may be just past the end of its function. */
static bool is_within_symbol(unsigned long symbol, unsigned long offset)
{
	unsigned long size, start;

	return kallsyms_lookup_size_offset(symbol, &size, &start) && offset <= size - start;
}

/*
 * An address in hex, or symbol[+offset], or a whole frame as a trace has it.
 *
 * The answer names the symbol at the address. Someone who may not see addresses
 * could find them by trial, with numbers or with offsets that reach from one
 * symbol to another, and so may ask only about the inside of a symbol.
 */
static int parse_pc(char *text, bool any_address, unsigned long *pc)
{
	unsigned long offset = 0, symbol;
	char *name;

	text = strim(text);
	text = strsep(&text, "/ ");
	name = strsep(&text, "+");
	if (text && kstrtoul(text, 0, &offset))
		return -EINVAL;
	if (!*name)
		return -EINVAL;

	symbol = kallsyms_lookup_name(name);
	*pc = symbol;
	if (!symbol && kstrtoul(name, 16, pc))
		return -ENOENT;
	*pc += offset;

	if (any_address)
		return 0;
	if (symbol)
		return is_within_symbol(symbol, offset) ? 0 : -EPERM;
	return unwind_is_null(*pc) ? 0 : -EPERM;
}

static ssize_t rule_write(struct file *file, const char __user *buf, size_t count,
			  loff_t *pos)
{
	unsigned long pc;
	char *text;
	int err;

	if (count > KSYM_SYMBOL_LEN)
		return -E2BIG;

	text = memdup_user_nul(buf, count);
	if (IS_ERR(text))
		return PTR_ERR(text);
	err = parse_pc(text, may_see_addresses(file), &pc);
	kfree(text);
	if (err)
		return err;

	WRITE_ONCE(asked_pc, pc);
	return count;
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
