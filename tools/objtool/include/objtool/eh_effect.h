/* SPDX-License-Identifier: GPL-2.0 */
/* What one instruction does to the general registers and to memory. */
#ifndef _OBJTOOL_EH_EFFECT_H
#define _OBJTOOL_EH_EFFECT_H

#include <stdbool.h>

enum eh_operand_type {
	EH_OP_NONE,	/* a value, or an address, that is not followed */
	EH_OP_REG,
	EH_OP_MEM,	/* the @size bytes at @reg + @offset */
	EH_OP_NEAR,	/* any memory that can be reached from @reg */
};

/* Registers have objtool's numbers, such as CFI_SP. */
struct eh_operand {
	enum eh_operand_type type;
	int reg, size;
	long offset;
};

/* dest = src + addend. With a @src, both are whole words. */
struct eh_write {
	struct eh_operand dest, src;
	long addend;
};

#define EH_MAX_WRITES	2

/* The parts take effect in this order. A call's are those that its callee sees. */
struct eh_effect {
	struct eh_write writes[EH_MAX_WRITES];
	int nr_writes;
	unsigned int clobbers;	/* a bit for each register that gets some other value */
	unsigned int lowers;	/* the one, if any, that loses a size or is rounded down */
	long sp_alignment;	/* if not 0, SP is rounded down to a multiple of it */
};

/*
 * Return false if the instruction is not understood. If the linker is going to
 * change its bytes, @reloc is the offset of the first of those; otherwise it is 0.
 */
bool arch_eh_effect(const void *bytes, int size, int reloc, struct eh_effect *effect);

#endif /* _OBJTOOL_EH_EFFECT_H */
