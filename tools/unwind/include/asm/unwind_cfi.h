/* SPDX-License-Identifier: GPL-2.0 */
/* A tool serves every architecture, so its rows and rules have room for any. */
#ifndef _TOOLS_ASM_UNWIND_CFI_H
#define _TOOLS_ASM_UNWIND_CFI_H

#define UNWIND_NR_REGS		31
#define UNWIND_PRESERVED_REGS	0

void unwind_arch_capture(unsigned long *regs);

#endif /* _TOOLS_ASM_UNWIND_CFI_H */
