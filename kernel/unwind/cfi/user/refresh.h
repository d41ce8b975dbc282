/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_REFRESH_H
#define _UNWIND_USER_REFRESH_H

#include <linux/types.h>

struct task_struct;

/* Whether some consumer wants the stacks of all tasks. */
extern bool ustack_wants_all;

bool ustack_refresh_task(struct task_struct *task);
void ustack_refresh_for_sample(void);

#endif /* _UNWIND_USER_REFRESH_H */
