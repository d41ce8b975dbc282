/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_TRACE_H
#define _UNWIND_USER_TRACE_H

#include "walk.h"

void ustack_trace(struct ustack_walk *walk, struct pt_regs *interrupted);
const char *ustack_verdict_name(enum ustack_verdict verdict);

#endif /* _UNWIND_USER_TRACE_H */
