/* SPDX-License-Identifier: GPL-2.0 */
/* A rule may say anything. All that a step can count on is that its expressions are there. */
#ifndef _PROOF_CONTRACTS_RULE_H
#define _PROOF_CONTRACTS_RULE_H

#include <linux/unwind_arch.h>

static bool rule_is_sound(const struct unwind_rule *rule)
{
	return !rule->expr_size || readable(rule->expr, rule->expr_size);
}

static struct unwind_rule any_rule(void)
{
	struct unwind_rule rule = any(struct unwind_rule);

	if (rule.expr_size)
		rule.expr = any_array(rule.expr_size, u8);
	return rule;
}

#endif /* _PROOF_CONTRACTS_RULE_H */
