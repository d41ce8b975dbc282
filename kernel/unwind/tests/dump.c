// SPDX-License-Identifier: GPL-2.0
/* Printed traces from places where KUnit cannot look, for tests of the log. */
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "chain.h"

/* Early parameters are parsed before the table is built. */
static int __init dump_early(char *unused)
{
	dump_stack();
	return 0;
}
early_param("unwind_test.dump_early", dump_early);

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
