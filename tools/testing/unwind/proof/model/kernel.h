/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks, the CPU that a walk runs on, and the helpers that all architectures have. */
#ifndef _PROOF_MODEL_KERNEL_H
#define _PROOF_MODEL_KERNEL_H

#include <asm/current.h>

/* The headers below must see this. */
#undef current
#define current		current_task_of_proof
static struct task_struct *current;

#include <linux/context_tracking_irq.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <linux/smp.h>
#include <linux/uaccess.h>
#include <linux/unwind_arch.h>

static struct task_struct first_task, second_task;
static unsigned int this_cpu;

static struct task_struct *any_task(void)
{
	return any_bool() ? &init_task : any_bool() ? &first_task : &second_task;
}

static void make_kernel(void)
{
	const u32 one = 1;

	/* CBMC has to lay out data as the real compiler does. */
	check(*(u8 *)&one == !IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));
	check(sizeof(long) * 8 == BITS_PER_LONG && sizeof(void *) == sizeof(long));
	check(__alignof__(u64) == sizeof(u64) && (char)-1 > 0);

	current = any_task();
	assume(this_cpu < CONFIG_NR_CPUS);
}

/* A walk stays on one CPU, so a per-CPU variable is an ordinary one. */
#undef raw_cpu_ptr
#undef raw_cpu_read
#undef raw_cpu_inc
#undef raw_cpu_add
#undef this_cpu_write
#undef raw_smp_processor_id
#undef preempt_disable_notrace
#undef preempt_enable_notrace
#define raw_cpu_ptr(pointer)		(pointer)
#define raw_cpu_read(variable)		(variable)
#define raw_cpu_inc(variable)		((variable)++)
#define raw_cpu_add(variable, value)	((variable) += (value))
#define this_cpu_write(variable, value)	((variable) = (value))
#define raw_smp_processor_id()		this_cpu
#define preempt_disable_notrace()
#define preempt_enable_notrace()

#undef smp_load_acquire
/* A proof has one thread, so there is nothing to order. */
#define smp_load_acquire(pointer)	(*(pointer))

/* Nothing is freed during a proof, so RCU has nothing to do. */
#define rcu_is_watching()		any_bool()
#define ct_nmi_enter()
#define ct_nmi_exit()

#undef memcpy
#define memcpy				__builtin_memcpy

/* Taking the signature off an address may give any other. */
#ifdef CONFIG_ARM64
#undef xpaclri
#define xpaclri(...)			any(unsigned long)
#endif

/* This cannot fault, wherever it reads. */
long copy_from_kernel_nofault(void *to, const void *from, size_t size)
{
	scramble_bytes(to, size);
	return any(long);
}

#endif /* _PROOF_MODEL_KERNEL_H */
