/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The emulator keeps a record for each walk: a header, and that many PCs. When the guest runs
 * the marker, which otherwise does nothing, the next word of them appears in $v0.
 */
#ifndef USER_MARKER_H
#define USER_MARKER_H

#define MARKER		0x34005eed	/* ori $0, $0, 0x5eed */

/* Set in the PC of a system call or an emulated instruction. The kernel may move on from it. */
#define MAY_GO_ON	1

#endif
