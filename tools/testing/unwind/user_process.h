/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel and the architecture supply to the walk of a user stack, for the host. */
#ifndef _HOST_USER_PROCESS_H
#define _HOST_USER_PROCESS_H

#include "user/walk.h"

/* The file is mapped at its own addresses. */
#define PROCESS_STACK		0x7f0000UL
#define PROCESS_STACK_SIZE	0x20000UL
#define PROCESS_SIGRETURN	0x5000UL
#define PROCESS_MAX_FRAMES	40

struct process {
	struct ustack_table table;
	struct ustack_abi abi;
	unsigned long regs[USTACK_NR_REGS], others[16];
	unsigned long recent[USTACK_NR_RECENT];	/* clear this for a new table */
	unsigned long stack[PROCESS_STACK_SIZE / sizeof(long)];
};

struct user_trace {
	unsigned long frames[PROCESS_MAX_FRAMES];
	unsigned int nr;
	enum ustack_verdict verdict;
};

extern struct process process;

/* A signal frame is the four registers, at SP. */
struct user_trace process_walk(void);

#endif /* _HOST_USER_PROCESS_H */
