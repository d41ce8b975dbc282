// SPDX-License-Identifier: GPL-2.0
/* From any registers, the architecture gives the walk of a user stack a frame to step from. */
#include "model/prover.h"

#include "contracts/user_walk.h"

void prove(void)
{
	struct ustack_walk walk = any_user_walk();
	struct pt_regs interrupted;

#if defined(CONFIG_X86) && defined(CONFIG_UPROBES)
	struct uprobe_task *records = any_object(struct uprobe_task);

	records->auprobe = any_bool() ? any_object(struct arch_uprobe) : NULL;
	current->utask = any_bool() ? records : NULL;
#endif
	walk.frame = (struct ustack_frame){};
	ustack_arch_init(&walk.frame, walk.task, any_bool() ? &interrupted : NULL);
	check(can_step_user(&walk));
}
