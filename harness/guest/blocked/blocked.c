// SPDX-License-Identifier: GPL-2.0
/* Get the stack of the task that waits for this module to load, in both documented ways. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind.h>

static void walk(struct task_struct *task)
{
	struct unwind_frame_info info;

	if (!try_get_task_stack(task))
		return;
	for (int err = unwind_init_blocked(&info, task); !err; err = unwind(&info))
		pr_info("walked %pB\n", (void *)UNW_PC(&info));
	put_task_stack(task);
}

static void save(struct task_struct *task)
{
	unsigned long pcs[32];
	struct unwind_trace whole = { pcs, ARRAY_SIZE(pcs) }, cut = { pcs, 2 };

	unwind_save_trace(&cut, task);
	unwind_save_trace(&whole, task);
	for (unsigned int i = 0; i < whole.nr_entries; i++)
		pr_info("saved %pB\n", (void *)pcs[i]);
	pr_info("whole: %s, cut: %s\n", unwind_verdict_name(whole.verdict),
		unwind_verdict_name(cut.verdict));
}

static int __init blocked_init(void)
{
	struct task_struct *parent = rcu_dereference_raw(current->real_parent);

	while (task_is_running(parent))
		msleep(20);
	walk(parent);
	save(parent);
	return 0;
}
module_init(blocked_init);

MODULE_DESCRIPTION("Walks of a blocked task, for the CFI unwinder's tests");
MODULE_LICENSE("GPL");
