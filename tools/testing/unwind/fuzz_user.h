/* SPDX-License-Identifier: GPL-2.0 */
/* Any bytes, taken as a user's file or as a part of one. Each aborts unless all is well. */
#ifndef _HOST_FUZZ_USER_H
#define _HOST_FUZZ_USER_H

#include "user_process.h"

#define FUZZ_STACK_WORDS	48
#define FUZZ_NR_RECORDS		4

/* The rest of the input is .eh_frame. Each u16 stands for a plausible word. */
struct fuzz_process {
	u8 machine;
	u16 regs[USTACK_NR_REGS + 1];
	u16 stack[FUZZ_STACK_WORDS];
} __packed;

/* The rest of the input is code. */
struct fuzz_pdr {
	u8 is_r6 : 1, has_stubs : 1;
	struct {
		u8 start, saves, saved_offset, frame_size;
	} records[FUZZ_NR_RECORDS];
} __packed;

/* Each returns how far it got: the number of rows, or of frames. */
int fuzz_user_pdr(const u8 *data, size_t size);
int fuzz_user_step(const u8 *data, size_t size);

#endif /* _HOST_FUZZ_USER_H */
