// SPDX-License-Identifier: GPL-2.0
/* The frame of a BPF program, for the CFI unwinder. */
#include <linux/bitops.h>
#include <linux/filter.h>
#include <linux/unwind_arch.h>

#include "bpf_jit_comp.h"

/*
 * From the next instruction on, SP is @size bytes below the caller's, and the registers
 * in @saved are where push_regs() puts them, from @depth bytes above SP.
 */
void describe_frame(struct jit_context *ctx, int size, u32 saved, int depth)
{
	struct unwind_rule rule;

	if (!ctx->target)
		return;

	rule = unwind_arch_entry_rule;
	rule.cfa.offset = size;
	for (int reg = UNWIND_REG_FP; saved && reg <= UNWIND_REG_RA; reg++) {
		u32 bit = BIT(unwind_arch_columns[reg]);
		int slot;

		if (!(saved & bit))
			continue;
		slot = depth + hweight32(saved & (bit - 1)) * sizeof(long);
		/* The saved $31 is the caller's PC. */
		rule.regs[reg == UNWIND_REG_RA ? UNWIND_REG_PC : reg] =
			(struct unwind_loc)UNWIND_SAVED_AT(slot - size);
	}
	unwind_jit_row(&ctx->rows, ctx->jit_index * sizeof(u32), &rule);
}
