/* SPDX-License-Identifier: GPL-2.0 */
/* A model architecture, whose registers are assigned at run time. */
#ifndef _HOST_ASM_UNWIND_CFI_H
#define _HOST_ASM_UNWIND_CFI_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#define READ_ONCE_NOCHECK(x)	READ_ONCE(x)
#define __uninitialized

enum {
	UNWIND_REG_SAVED = UNWIND_REG_FP + 1,
	UNWIND_REG_LR,
	UNWIND_REG_SCRATCH,
	UNWIND_NR_REGS = 31
};

#define UNWIND_PRESERVED_REGS	GENMASK(UNWIND_REG_SAVED, UNWIND_REG_PC)

/* Its pt_regs begins with the PC, and then a word that is 1 in user mode. */
#define UNWIND_PT_REGS_PC	0
#define UNWIND_PT_REGS_MODE	sizeof(long)

#define UNWIND_PATCH_SITE_SIZE	8

/* A test may give the table the shape that any architecture does. */
extern struct machine_shape {
	unsigned int insn_shift, block_shift;
	bool frame_records;
} machine_shape;

#define UNWIND_INSN_SHIFT	machine_shape.insn_shift
#define UNWIND_BLOCK_SHIFT	machine_shape.block_shift
#define UNWIND_FRAME_RECORDS	machine_shape.frame_records

/* The top byte of a return address is a signature. */
#define unwind_arch_strip_return(pc)	((unsigned long)((long)((pc) << 8) >> 8))

struct unwind_frame_info;

void unwind_arch_fix_frame(struct unwind_frame_info *frame);
#define unwind_arch_fix_frame	unwind_arch_fix_frame
#define unwind_arch_fix_caller	unwind_arch_fix_caller

int unwind_arch_column_reg(unsigned int column);
void unwind_arch_capture(unsigned long *regs);

static inline bool unwind_arch_user_mode(unsigned long mode)
{
	return mode == 1;
}

#endif /* _HOST_ASM_UNWIND_CFI_H */
