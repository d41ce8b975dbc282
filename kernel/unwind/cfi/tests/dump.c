// SPDX-License-Identifier: GPL-2.0
/* Traces and crashes where KUnit cannot look, for tests of the log. */
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "chain.h"
#include "sampler.h"

/* Early parameters are parsed before there is any allocator. */
static int __init dump_early(char *unused)
{
	dump_stack();
	return 0;
}
early_param("unwind_test.dump_early", dump_early);

/* MIPS has no exception vectors yet, so there a panic is the worst that can be printed. */
static int __init crash_early(char *unused)
{
	static int *null_pointer;

	WARN_ON(1);
	if (!IS_ENABLED(CONFIG_MIPS))
		WRITE_ONCE(*READ_ONCE(null_pointer), 1);
	panic("on request");
}
early_param("unwind_test.crash_early", crash_early);

static void step_dump(struct chain *chain)
{
	dump_stack();
	barrier();
}

/* From an NMI if there is one, in an IRQ, in a softirq, on the writer's stack. */
static int dump_nested(const char *unused, const struct kernel_param *kp)
{
	static const chain_step steps[][4] = {
		{ step_irq_exit, step_irq, step_dump },
		{ step_irq_exit, step_irq, step_nmi, step_dump },
	};
	struct chain *chain;
	bool nmi;

	if (system_state != SYSTEM_RUNNING)
		return -EBUSY;

	chain = kzalloc(sizeof(*chain), GFP_KERNEL);
	if (!chain)
		return -ENOMEM;

	nmi = chain_catch_nmi(true);
	chain->next = steps[nmi];
	step_plain(chain);
	if (nmi)
		chain_catch_nmi(false);
	kfree(chain);
	return 0;
}
module_param_call(dump_nested, dump_nested, NULL, NULL, 0200);

/* The writer has set tracers on the chain, and reads the result from the log. */
static int sample(const char *value, const struct kernel_param *kp)
{
	struct sampler_result result;
	unsigned int samples;
	int err;

	if (system_state != SYSTEM_RUNNING)
		return -EBUSY;

	err = kstrtouint(value, 0, &samples) ?: sampler_run(samples, true, &result);
	if (!err)
		pr_info("unwind_test: in_chain=%u perfect=%u reliable=%u reliable_but_wrong=%u %pS\n",
			result.in_chain, result.in_chain_perfect, result.reliable,
			result.reliable_but_wrong, result.bad_pc);
	return err;
}
module_param_call(sample, sample, NULL, NULL, 0200);
