/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKFOLD_BPFTRACE_FRAME_H
#define _STACKFOLD_BPFTRACE_FRAME_H

#include "stackfold.h"

/* bpftrace does not say whose a stack is, so its frames must. */
enum side { UNKNOWN, KERNEL, USER };

struct bpftrace_frame {
	struct text name, offset;	/* the latter only after a build ID */
	bool is_raw;			/* @name is an address, with no "0x" */
	enum side side;
};

bool bpftrace_parse_frame(struct text text, struct bpftrace_frame *frame);

#endif /* _STACKFOLD_BPFTRACE_FRAME_H */
