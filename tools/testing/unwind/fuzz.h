/* SPDX-License-Identifier: GPL-2.0 */
/* Any bytes, taken as CFI, registers, stacks and damage to a table. */
#ifndef _HOST_FUZZ_H
#define _HOST_FUZZ_H

#include "oracle.h"

#define FUZZ_MAX_SECTION	2048

/* The rest of the input is .eh_frame. Each u16 stands for a plausible word. */
struct fuzz_header {
	u8 big_endian : 1, addr_size_4 : 1, fallback : 2, exact : 1, unchecked : 1, shape : 2;
	u8 root;
	u16 regs[UNWIND_REG_SCRATCH + 1];
	u16 stacks[NR_STACKS - TASK_STACK][MACHINE_STACK_WORDS];
	u8 returns[4];		/* each from the one before */
	u8 verified[3][2];	/* a gap and a length */
	struct {
		u16 offset;
		u8 flips;
	} __packed damage[6];
} __packed;

/* Abort unless all is well. Return the number of frames that were walked. */
int fuzz_core(const u8 *data, size_t size);

#endif /* _HOST_FUZZ_H */
