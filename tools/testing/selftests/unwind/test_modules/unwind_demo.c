// SPDX-License-Identifier: GPL-2.0
/* Traces and crashes in an out-of-tree module: write to its file in debugfs. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/debugfs.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#include <linux/unwind.h>

#include "unwind_demo.h"

static int *null_pointer;
static void (*null_function)(void);

static bool busy;
module_param(busy, bool, 0);
MODULE_PARM_DESC(busy, "Print nothing on loading and unloading, but take long enough to be sampled");

static int print_frames(struct unwind_frame_info *info, void *unused)
{
	do
		pr_info("frame %pB\n", (void *)UNW_PC(info));
	while (!unwind(info));
	pr_info("verdict %s\n", unwind_verdict_name(info->verdict));
	return 0;
}

static noinline __noclone void demo_walk(void)
{
	struct unwind_frame_info info;

	unwind_init_running(&info, print_frames, NULL);
}

/* A test builds this with two sizes of frame. */
#ifndef DEMO_FRAMES
#define DEMO_FRAMES	24
#endif

static noinline __noclone void demo_save(void)
{
	unsigned long pcs[DEMO_FRAMES];

	pr_info("at %lx\n", _THIS_IP_);
	stack_trace_print(pcs, stack_trace_save(pcs, ARRAY_SIZE(pcs), 0), 0);
	barrier_data(pcs);
}

static noinline __noclone void demo_dump(void)
{
	dump_stack();
}

static noinline __noclone void demo_warn(void)
{
	WARN(1, "a warning, on request\n");
}

noinline __noclone void demo_leaf(int *pointer)
{
	WRITE_ONCE(*pointer, 1);
}

static noinline __noclone void demo_oops(void)
{
	demo_leaf(READ_ONCE(null_pointer));
}

static noinline __noclone void demo_null_call(void)
{
	READ_ONCE(null_function)();
}

static noinline __noclone void demo_recurse(unsigned long depth)
{
	char local[600];

	barrier_data(local);
	if (depth)
		demo_recurse(depth - 1);
	barrier_data(local);
}

static noinline __noclone void demo_overflow(void)
{
	demo_recurse(THREAD_SIZE);
}

static noinline __noclone enum hrtimer_restart demo_timer(struct hrtimer *timer)
{
	panic("a panic, on request\n");
}

static noinline __noclone void demo_spin(void)
{
	while (!READ_ONCE(null_pointer))
		barrier();
}

static noinline __noclone void demo_panic_in_irq(void)
{
	static struct hrtimer timer;

	hrtimer_setup(&timer, demo_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	guard(preempt)();
	hrtimer_start(&timer, 50500 * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED_HARD);
	demo_spin();
}

/* These are for the kernel's debugging options to report. */
static noinline __noclone char *demo_allocate(void)
{
	return kmalloc(100, GFP_KERNEL);
}

static noinline __noclone void demo_free(char *object)
{
	kfree(object);
}

static noinline __noclone void demo_use_after_free(void)
{
	char *object = demo_allocate();

	demo_free(object);
	OPTIMIZER_HIDE_VAR(object);
	if (READ_ONCE(*object))
		barrier();
}

static noinline __noclone void demo_overrun(void)
{
	char *object = demo_allocate();

	OPTIMIZER_HIDE_VAR(object);
	WRITE_ONCE(object[128], 1);
	demo_free(object);
}

static noinline __noclone void demo_lock(struct mutex *first, struct mutex *second)
{
	guard(mutex)(first);
	guard(mutex)(second);
}

static noinline __noclone void demo_lock_order(void)
{
	static DEFINE_MUTEX(one);
	static DEFINE_MUTEX(other);

	demo_lock(&one, &other);
	demo_lock(&other, &one);
}

/* Unlike a write to a module parameter, this holds no lock when it dies. */
static ssize_t demo_action(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	char name[16] = "";

	if (copy_from_user(name, buf, min(count, sizeof(name) - 1)))
		return -EFAULT;

	if (sysfs_streq(name, "walk"))
		demo_walk();
	else if (sysfs_streq(name, "save"))
		demo_save();
	else if (sysfs_streq(name, "dump"))
		demo_dump();
	else if (sysfs_streq(name, "warn"))
		demo_warn();
	else if (sysfs_streq(name, "oops"))
		demo_oops();
	else if (sysfs_streq(name, "null_call"))
		demo_null_call();
	else if (sysfs_streq(name, "overflow"))
		demo_overflow();
	else if (sysfs_streq(name, "panic_in_irq"))
		demo_panic_in_irq();
	else if (sysfs_streq(name, "use_after_free"))
		demo_use_after_free();
	else if (sysfs_streq(name, "overrun"))
		demo_overrun();
	else if (sysfs_streq(name, "lock_order"))
		demo_lock_order();
	else
		return -EINVAL;
	return count;
}

static const struct file_operations demo_fops = {
	.owner = THIS_MODULE,
	.write = demo_action,
};

static __always_inline void demo_announce(void)
{
	if (!busy)
		demo_dump();
	for (int i = 0; busy && i < 2000; i++)
		demo_recurse(i % 3);
}

static int __init demo_init(void)
{
	if (offset_to_ptr(&demo_relative_pointer) != THIS_MODULE)
		return -ENOEXEC;

	debugfs_create_file(KBUILD_MODNAME, 0200, NULL, NULL, &demo_fops);
	demo_announce();
	return 0;
}
module_init(demo_init);

static void __exit demo_exit(void)
{
	debugfs_lookup_and_remove(KBUILD_MODNAME, NULL);
	demo_announce();
}
module_exit(demo_exit);

MODULE_DESCRIPTION("Traces and crashes for the CFI unwinder's tests");
MODULE_LICENSE("GPL");
