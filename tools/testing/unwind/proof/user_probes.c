// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever the records of uprobes say, even if their list is a ring, undoing a probe reads only
 * those and ends.
 */
#include "model/prover.h"

#include <linux/uprobes.h>

#include "contracts/user_read.h"

#define mm_flags_test(...)	any_bool()

#include <kernel/unwind/cfi/user/probes.c>

int task_call_func(struct task_struct *task, task_call_f function, void *arg)
{
	return function(task, arg);
}

unsigned long uprobe_trampoline_of(struct mm_struct *mm)
{
	return any(unsigned long);
}

unsigned long uprobe_get_swbp_addr(struct pt_regs *regs)
{
	return any(unsigned long);
}

bool is_swbp_insn(uprobe_opcode_t *insn)
{
	return any_bool();
}

void prove(void)
{
	struct ustack_walk walk = any_user_walk(), old = walk;
	struct uprobe_task *records = any_object(struct uprobe_task);
	struct return_instance first, second;

	first.next = any_bool() ? &second : NULL;
	second.next = any_bool() ? &first : NULL;
	records->return_instances = any_bool() ? &first : NULL;
	walk.task->utask = any_bool() ? records : NULL;

	if (any_bool()) {
		ustack_undo_return_probe(&walk, any(unsigned long));
	} else if (any_bool()) {
		ustack_doubt_if_in_probe(&walk, any(unsigned long));
	} else {
		ustack_undo_probes(&walk, any_bool());
		old.trampoline = walk.trampoline;
	}
	check(has_only_stepped(&walk, old));
}
