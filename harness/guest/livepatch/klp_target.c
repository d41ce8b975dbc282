// SPDX-License-Identifier: GPL-2.0
/*
 * A function to patch, and a thread that stays at some place near it. The thread
 * leaves that place only when "stay" is cleared, and never returns to user mode.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include "klp_target.h"

enum { NOWHERE, ASLEEP_IN_IT, ELSEWHERE, IN_ITS_LEAF };

static int where;
module_param(where, int, 0);

static bool stay = true;
module_param(stay, bool, 0644);

int target_secret = 40;

noinline int target_helper(void)
{
	return 2;
}

noinline int target_other_helper(void)
{
	return 0;
}

/* It has no frame, so a chain of frame records would leave out its caller. */
static noinline __noclone void spin(void)
{
	while (READ_ONCE(stay))
		barrier();
}

static void doze(void)
{
	while (READ_ONCE(stay))
		msleep(20);
}

noinline __noclone int target_function(int how)
{
	if (how == ASLEEP_IN_IT)
		doze();
	else if (how == IN_ITS_LEAF)
		spin();
	return READ_ONCE(target_secret) - 39;
}

static int get_value(char *buffer, const struct kernel_param *kp)
{
	return sprintf(buffer, "%d\n", target_function(NOWHERE));
}
module_param_call(value, NULL, get_value, NULL, 0444);

static int thread_fn(void *unused)
{
	if (where == ELSEWHERE)
		spin();
	else
		target_function(where);

	while (!kthread_should_stop())
		msleep(20);
	return 0;
}

static struct task_struct *thread;

static int __init target_init(void)
{
	thread = kthread_run(thread_fn, NULL, "klp_target");
	return PTR_ERR_OR_ZERO(thread);
}
module_init(target_init);

static void __exit target_exit(void)
{
	WRITE_ONCE(stay, false);
	kthread_stop(thread);
}
module_exit(target_exit);

MODULE_DESCRIPTION("Something for the livepatch tests to patch");
MODULE_LICENSE("GPL");
