// SPDX-License-Identifier: GPL-2.0
/* Work for the sampler to interrupt, and for a livepatch to redirect. */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/string.h>

#include "target.h"

struct module * const judge_target_module = THIS_MODULE;
EXPORT_SYMBOL_GPL(judge_target_module);

static int sink;

noinline __noclone int target_short(int n)
{
	return n + READ_ONCE(sink);
}

/* A task that sleeps here holds up a transition for a while. */
noinline __noclone int target_sleepy(int n)
{
	usleep_range(1000, 2000);
	return n + READ_ONCE(sink);
}

#ifndef CONFIG_X86
noinline __noclone int target_caller(int n)
{
	return target_short(n) + 1;
}
#endif

/* On x86 it has a direct call, which goes by way of ftrace_regs_caller while it is traced too. */
static noinline __noclone int target_attached(int n)
{
	return n + READ_ONCE(sink);
}

/* An indirect tail call: with retpolines, a jump to a thunk. */
static noinline __noclone int target_dispatch(int (*fn)(int n), int n)
{
	OPTIMIZER_HIDE_VAR(fn);
	return fn(n);
}

static void __maybe_unused target_spin(void)
{
	for (int i = 0; i < 200; i++)
		WRITE_ONCE(sink, i);
}

static int call(const char *what, const struct kernel_param *kp)
{
	for (int i = 0; i < 200; i++) {
		if (sysfs_streq(what, "usual"))
			WRITE_ONCE(sink, target_caller(i) + target_dispatch(target_attached, i));
#ifdef CONFIG_X86
		else if (sysfs_streq(what, "unusual"))
			target_unusual(target_spin);
		else if (sysfs_streq(what, "false-hint"))
			target_false_hint(target_spin);
#endif
		else
			return -EINVAL;
	}
	put_pid(find_get_pid(1));
	WRITE_ONCE(sink, target_sleepy(0));
	return 0;
}
module_param_call(call, call, NULL, NULL, 0200);

#ifdef CONFIG_X86
static struct ftrace_ops direct_ops;

static int __init target_init(void)
{
	return ftrace_set_filter_ip(&direct_ops, (unsigned long)target_attached, 0, 0) ?:
	       register_ftrace_direct(&direct_ops, (unsigned long)target_direct_call);
}
module_init(target_init);
#endif

MODULE_DESCRIPTION("Work for the judge's sampler to interrupt");
MODULE_LICENSE("GPL");
