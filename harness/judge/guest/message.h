/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the sampler in the guest tells the judge in the emulator. It calls a
 * function that has the marker in it, with a message as the first argument.
 */
#ifndef JUDGE_MESSAGE_H
#define JUDGE_MESSAGE_H

#include <linux/types.h>

/* Instructions that do nothing, and that no compiler emits. */
#define MARKER_X86	0x4a554447	/* the displacement of a nopl */
#define MARKER_ARM64	0xd2894abf	/* mov xzr, #0x4a55 */
#define MARKER_MIPS	0x34004a55	/* ori $0, $0, 0x4a55 */

#define MAX_TRACE	128

enum message_kind {
	MESSAGE_START,
	MESSAGE_STOP,
	/* Of modules: pcs[] has the start and the end. */
	MESSAGE_TEXT_COMING,
	MESSAGE_TEXT_GOING,
	MESSAGE_SYMBOL,
	/*
	 * Traces. The first begins at the interrupted instruction, the next two with the
	 * return address of the function that sends them, and the last is another task's.
	 */
	MESSAGE_FROM_REGS,
	MESSAGE_FOR_LIVEPATCH,
	MESSAGE_SAVED,
	MESSAGE_BLOCKED,
};

struct message {
	__le32 kind;
	__le32 nr;		/* of pcs[] */
	/* The judge's answer to the first trace of a sample. The other two cost far more. */
	__le64 wants_more;
	__le64 in_nmi;
	__le64 task;		/* of a blocked trace */
	__le64 blamed;		/* the PC that made the trace unreliable */
	char text[64];		/* a symbol's name, or a verdict; empty if reliable */
	__le64 pcs[MAX_TRACE];
};

void judge_send(struct message *message);

#endif
