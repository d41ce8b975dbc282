// SPDX-License-Identifier: GPL-2.0
/*
 * What an ftrace callback can do with the registers of the traced function.
 *
 * GCC calls _mcount after the prologue, so the function has a frame already. Before a
 * call can go elsewhere, that frame has to be dropped, and the CFI at the call site says
 * how: it gives the SP and $30 that the function was called with. The build has verified
 * that rule, and that the prologue has changed no argument and no other preserved register.
 */
#define pr_fmt(fmt) "ftrace: " fmt

#include <linux/export.h>
#include <linux/ftrace.h>
#include <linux/irqflags.h>
#include <linux/kprobes.h>
#include <linux/unwind_arch.h>
#include <linux/unwind_rcu.h>

/* Find the rule for the end of a prologue. Return true if that is enough to undo it. */
static bool find_prologue_rule(unsigned long site, struct unwind_rule *rule)
{
	const struct unwind_loc *fp = &rule->regs[UNWIND_REG_FP];

	guard(unwind_rcu)();
	unwind_cfi_find_rule(site, rule);
	return rule->kind == UNWIND_RULE_CALL && !rule->flags && rule->cfa.how == UNWIND_VALUE &&
	       (rule->cfa.base == UNWIND_REG_SP || rule->cfa.base == UNWIND_REG_FP) &&
	       (fp->how == UNWIND_SAME || (fp->how == UNWIND_AT && fp->base == UNWIND_BASE_CFA));
}

bool ftrace_can_redirect(const struct dyn_ftrace *rec)
{
	unsigned long size = core_kernel_text(rec->ip) ? MCOUNT_KERNEL_SITE_SIZE :
							 MCOUNT_MODULE_SITE_SIZE;
	struct unwind_rule rule;

	if (find_prologue_rule(rec->ip + size, &rule))
		return true;

	pr_err("cannot redirect %ps, as its prologue has no verified CFI\n", (void *)rec->ip);
	return false;
}

/* Where the traced function will take its return address from. */
static nokprobe_inline unsigned long *return_slot(struct __arch_ftrace_regs *regs)
{
	return regs->ra_slot ?: &regs->ra;
}

/* Find SP and $30 as they were when the traced function was called. */
static bool find_entry_regs(const struct __arch_ftrace_regs *regs, unsigned long *sp,
			    unsigned long *fp)
{
	struct unwind_rule rule __uninitialized;

	*sp = regs->sp;
	*fp = regs->fp;
	if (!regs->site)
		return true;
	if (!find_prologue_rule(regs->site, &rule))
		return false;

	*sp = (rule.cfa.base == UNWIND_REG_SP ? regs->sp : regs->fp) + rule.cfa.offset;
	if (rule.regs[UNWIND_REG_FP].how == UNWIND_AT)
		*fp = *(unsigned long *)(*sp + rule.regs[UNWIND_REG_FP].offset);
	return true;
}

/* SP when the traced function was called, or 0 if its CFI is not verified. */
unsigned long ftrace_regs_get_stack_pointer(struct ftrace_regs *fregs)
{
	unsigned long sp, fp;

	return find_entry_regs(arch_ftrace_regs(fregs), &sp, &fp) ? sp : 0;
}
EXPORT_SYMBOL_GPL(ftrace_regs_get_stack_pointer);

/* The same for $30. */
unsigned long ftrace_regs_get_frame_pointer(struct ftrace_regs *fregs)
{
	unsigned long sp, fp;

	return find_entry_regs(arch_ftrace_regs(fregs), &sp, &fp) ? fp : 0;
}
EXPORT_SYMBOL_GPL(ftrace_regs_get_frame_pointer);

/* Go on at @pc, with the registers that the traced function was called with. */
void ftrace_regs_set_instruction_pointer(struct ftrace_regs *fregs, unsigned long pc)
{
	struct __arch_ftrace_regs *regs = arch_ftrace_regs(fregs);
	unsigned long sp, fp, flags;

	/* ftrace_can_redirect() has checked this, unless the ops lacks IPMODIFY. */
	if (WARN_ON_ONCE(!find_entry_regs(regs, &sp, &fp)))
		return;

	/* The trampoline's CFI reads these, so a trace from an interrupt needs all or none. */
	raw_local_irq_save(flags);
	regs->ra = *return_slot(regs);
	regs->fp = fp;
	regs->pc = pc;
	regs->sp = sp;
	raw_local_irq_restore(flags);

	regs->site = 0;
	regs->ra_slot = NULL;
}
EXPORT_SYMBOL_GPL(ftrace_regs_set_instruction_pointer);
NOKPROBE_SYMBOL(ftrace_regs_set_instruction_pointer);

void ftrace_override_function_with_return(struct ftrace_regs *fregs)
{
	ftrace_regs_set_instruction_pointer(fregs, *return_slot(arch_ftrace_regs(fregs)));
}
EXPORT_SYMBOL_GPL(ftrace_override_function_with_return);

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
/* This may come before a redirect or after it. Either way, the new function returns to the hook. */
void ftrace_graph_func(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *op,
		       struct ftrace_regs *fregs)
{
	struct __arch_ftrace_regs *regs = arch_ftrace_regs(fregs);
	unsigned long *slot = return_slot(regs);
	unsigned long key;

	if (unlikely(ftrace_graph_is_dead() || atomic_read(&current->tracing_graph_pause)))
		return;

	key = regs->site ? unwind_find_cfa(regs->site, regs->sp) : regs->sp;
	if (!function_graph_enter(*slot, ip, 0, (unsigned long *)key))
		*slot = (unsigned long)return_to_handler;
}
#endif
