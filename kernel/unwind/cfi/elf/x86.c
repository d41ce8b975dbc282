// SPDX-License-Identifier: GPL-2.0
/* x86-64's files. The linker writes CFI for the PLT, so there is nothing to add. */
#include <linux/elf.h>

#include "elf.h"

static u8 word_size(const struct ustack_elf *elf)
{
	return elf->addr_size == 8 ? 8 : 0;
}

const struct ustack_machine ustack_x86_64 = {
	.target = {
		.columns = { USTACK_NR_REGS, { 16, 7, 6, 3 } },
		.extra_reg = USTACK_REG_EXTRA,
		.block_shift = 8,
	},
	.elf_machine = EM_X86_64,
	.red_zone = 128,
	.word_size = word_size,
};
