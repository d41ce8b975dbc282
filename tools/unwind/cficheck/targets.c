// SPDX-License-Identifier: GPL-2.0
/*
 * What the compiler has to know about each architecture. The columns are those of its
 * unwind_arch_columns[], and the kernel refuses a module's table that has others.
 *
 * A larger block makes the index smaller and a scan longer. The index takes 5 to 20%
 * of a table with these sizes.
 */
#include <elf.h>
#include <linux/bits.h>

#include "targets.h"

static const struct unwind_target x86_64 = {
	.columns = { 11, { 16, 7, 6, 3, 12, 13, 14, 15, 10, 5, 1 } },
	/* objtool keeps the row that ORC would have, and makes only SP undefined. */
	.has_guesses = true,
	.saved_sp = { 3, 3 },
	.block_shift = 8,
};

#define ARM64_X18	15

static const struct unwind_target arm64 = {
	.columns = {
		16, { 32, 31, 29, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 30, 9, 18 },
		/* No step needs a caller's shadow stack pointer, and it would add many rows. */
		.ignored_values = BIT(ARM64_X18),
	},
#ifdef POPPED_TO_SHADOW_STACK
	/* GCC pops the frame first, and only then loads x30 from the shadow stack. */
	.popped_return = { .how = UNWIND_AT, .base = ARM64_X18, .offset = -8 },
#endif
	.saved_sp = { -1, -1 },
	.insn_shift = 2,
	.block_shift = 10,
};

static const struct unwind_target mips = {
	.columns = { 13, { 66, 29, 30, 16, 17, 18, 19, 20, 21, 22, 23, 31, 1 } },
	/* SmartMIPS has one more register in between. */
	.saved_sp = { -9, -8 },
	.insn_shift = 2,
	.block_shift = 9,
};

bool find_target(unsigned int elf_machine, unsigned int word_size, bool big_endian,
		 struct unwind_target *target)
{
	switch (elf_machine) {
	case EM_X86_64:
		*target = x86_64;
		break;
	case EM_AARCH64:
		*target = arm64;
		break;
	case EM_MIPS:
		*target = mips;
		break;
	default:
		return false;
	}
	target->word_size = word_size;
	target->lower = unwind_cfi_lower;
	target->big_endian = big_endian;
	return true;
}
