/* SPDX-License-Identifier: GPL-2.0 */
/* The registers that cficheck has the decoder track. */
#ifndef _CFICHECK_ASM_UNWIND_CFI_H
#define _CFICHECK_ASM_UNWIND_CFI_H

enum {
	UNWIND_REG_LR = UNWIND_REG_FP + 1,
	UNWIND_NR_REGS
};

int unwind_arch_column_reg(unsigned int column);

#endif /* _CFICHECK_ASM_UNWIND_CFI_H */
