// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/livepatch.h>
#include <linux/module.h>
#include <linux/pid.h>

#include "target.h"

#ifndef CONFIG_X86
int patched_short(int n)
{
	return n;
}
#endif

static int patched_sleepy(int n)
{
	usleep_range(1000, 2000);
	return n;
}

/* The kernel's own call sites differ from those of modules. */
static struct pid *patched_find_get_pid(pid_t nr)
{
	guard(rcu)();
	return get_pid(find_vpid(nr));
}

static struct klp_func kernel_funcs[] = {
	{ .old_name = "find_get_pid", .new_func = patched_find_get_pid },
	{}
};

static struct klp_func funcs[] = {
	{ .old_name = "target_short", .new_func = patched_short },
	{ .old_name = "target_sleepy", .new_func = patched_sleepy },
	{}
};

static struct klp_object objects[] = {
	{ .funcs = kernel_funcs },
	{ .name = "judge_target", .funcs = funcs },
	{}
};

static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init patch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(patch_init);

static void __exit patch_exit(void)
{
}
module_exit(patch_exit);

MODULE_DESCRIPTION("A livepatch for the judge's workload");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
