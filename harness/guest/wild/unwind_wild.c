// SPDX-License-Identifier: GPL-2.0
/* Print the verdict of a walk from a kernel address that has no symbol. */
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/unwind.h>

static int walk_from_the_stack(struct unwind_frame_info *info, void *unused)
{
	UNW_PC(info) = UNW_SP(info);
	info->exact = true;
	pr_info("wild at %#lx\n", UNW_PC(info));

	while (!unwind(info))
		;
	unwind_print_verdict(info, KERN_INFO);
	return 0;
}

static int __init wild_init(void)
{
	struct unwind_frame_info info;

	return unwind_init_running(&info, walk_from_the_stack, NULL);
}
module_init(wild_init);

static void __exit wild_exit(void)
{
}
module_exit(wild_exit);

MODULE_DESCRIPTION("A walk from a wild PC, for the CFI unwinder's tests");
MODULE_LICENSE("GPL");
