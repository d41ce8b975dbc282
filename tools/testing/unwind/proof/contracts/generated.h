/* SPDX-License-Identifier: GPL-2.0 */
/* The lookups in generated code, as generated.c proves them. */
#ifndef _PROOF_CONTRACTS_GENERATED_H
#define _PROOF_CONTRACTS_GENERATED_H

#include <kernel/unwind/cfi/text/text.h>

const struct unwind_step *unwind_jit_step(unsigned long pc)
{
	return any_or_null(struct unwind_step);
}

const struct unwind_rule *unwind_jit_rule(unsigned long pc)
{
	struct unwind_rule *rule = any_object(struct unwind_rule);

	/* unwind_jit_row() refuses any other. */
	rule->expr_size = 0;
	return any_bool() ? rule : NULL;
}

#endif /* _PROOF_CONTRACTS_GENERATED_H */
