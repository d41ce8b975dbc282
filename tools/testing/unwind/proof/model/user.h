/* SPDX-License-Identifier: GPL-2.0 */
/* A user's task and its memory, and the architecture's real hooks for those. */
#ifndef _PROOF_MODEL_USER_H
#define _PROOF_MODEL_USER_H

#include "kernel.h"

#include <linux/nospec.h>
#include <linux/ustack.h>
#include <linux/ustack_arch.h>

static struct pt_regs user_regs;
static struct mm_struct user_mm;

#undef task_pt_regs
#define task_pt_regs(...)	(&user_regs)

/* Speculation is not modelled. Without it, an index that is out of range becomes 0. */
static unsigned long clamp_index(unsigned long index, unsigned long size)
{
	return index < size ? index : 0;
}

#undef array_index_nospec
#undef barrier_nospec
#define array_index_nospec(index, size)	((typeof(index))clamp_index(index, size))
#define barrier_nospec()

/*
 * An address from the user can be read only between user_read_access_begin() or its masked
 * form, and user_read_access_end(). Then the read may fail, or give any value.
 */
static struct {
	bool is_open;
	unsigned long start, size;
} window;

static void __user *open_window(const void __user *from, unsigned long size)
{
	check(!window.is_open);
	window = (typeof(window)){ true, (unsigned long)from, size };
	return (void __user *)from;
}

static bool read_window(const void __user *from, size_t size)
{
	check(window.is_open && (unsigned long)from == window.start && size <= window.size);
	check((unsigned long)from % size == 0);
	return any_bool();
}

#undef masked_user_access_begin
#undef user_read_access_begin
#undef user_read_access_end
#undef unsafe_get_user
#define masked_user_access_begin(from)		open_window(from, sizeof(long))
#define user_read_access_begin(from, size)	(any_bool() && (open_window(from, size), true))
#define user_read_access_end()			(window.is_open = false)
#define unsafe_get_user(value, from, label)			\
	do {							\
		__auto_type pointer = (from);			\
								\
		if (!read_window(pointer, sizeof(*pointer)))	\
			goto label;				\
		(value) = any(typeof(*pointer));		\
	} while (0)

#define test_tsk_thread_flag(...)	any_bool()

/* If the architecture has this, it takes the place of the weak one. */
#define ustack_arch_in_probe	stub_ustack_arch_in_probe

#if defined(CONFIG_X86)
#include "x86_user.h"
#elif defined(CONFIG_ARM64)
#include "arm64_user.h"
#elif defined(CONFIG_MIPS)
#include "mips_user.h"
#endif

#undef ustack_arch_in_probe

static void make_user(void)
{
	make_kernel();
	make_arch_task(current);
	current->mm = &user_mm;
	window.is_open = false;
}

#endif /* _PROOF_MODEL_USER_H */
