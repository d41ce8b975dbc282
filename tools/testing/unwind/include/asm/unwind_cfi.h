/* SPDX-License-Identifier: GPL-2.0 */
/* A model architecture, with room for the registers of any real one. */
#ifndef _HOST_ASM_UNWIND_CFI_H
#define _HOST_ASM_UNWIND_CFI_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#define READ_ONCE_NOCHECK(x)	READ_ONCE(x)
#define __uninitialized
#define __flatten

enum {
	UNWIND_REG_SAVED = UNWIND_REG_FP + 1,
	UNWIND_REG_LR,
	UNWIND_REG_SCRATCH,
	UNWIND_NR_REGS = 31
};

#define UNWIND_PRESERVED_REGS	GENMASK(UNWIND_REG_SAVED, UNWIND_REG_PC)

/* Its pt_regs begins with the PC, a word that is 1 in user mode, and SP. */
#define UNWIND_PT_REGS_PC	0
#define UNWIND_PT_REGS_MODE	sizeof(long)

/* Its vmlinux has whatever table a program gives it. */
#define __start_unwind_table	(*machine_vmlinux)

/* The top byte of a return address is a signature, except where this stands for x86. */
#ifndef MODEL_OF_X86
#define unwind_arch_strip_return(pc)	((unsigned long)((long)((pc) << 8) >> 8))
#endif

struct unwind_frame_info;

void unwind_arch_fix_frame(struct unwind_frame_info *frame);
#define unwind_arch_fix_frame	unwind_arch_fix_frame
#define unwind_arch_fix_caller	unwind_arch_fix_caller

void unwind_arch_capture(unsigned long *regs);

static inline bool unwind_arch_user_mode(unsigned long mode)
{
	return mode == 1;
}

#endif /* _HOST_ASM_UNWIND_CFI_H */
