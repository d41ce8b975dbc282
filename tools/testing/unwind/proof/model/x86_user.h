/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of x86-64 for user stacks, and what they ask of the kernel. */
#include <asm/stacktrace.h>
#include <asm/tlbflush.h>

#undef nmi_uaccess_okay
#undef in_nmi
#define nmi_uaccess_okay()	any_bool()
#define in_nmi()		any_bool()
#define on_thread_stack()	any_bool()

#include <arch/x86/kernel/ustack.c>

bool get_stack_info_noinstr(unsigned long *addr, struct task_struct *task, struct stack_info *info)
{
	scramble(*info);
	return any_bool();
}

int memcmp(const void *a, const void *b, size_t size)
{
	check(readable(a, size) && readable(b, size));
	return any(int);
}

static void make_arch_task(struct task_struct *task)
{
#ifdef CONFIG_UPROBES
	struct uprobe_task *records = any_object(struct uprobe_task);

	records->auprobe = any_or_null(struct arch_uprobe);
	task->utask = any_bool() ? records : NULL;
#endif
}
