/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of x86-64, and what they ask of the kernel. */
#include <asm/stacktrace.h>
#include <asm/traps.h>

#undef cpu_feature_enabled
#define cpu_feature_enabled(...)	any_bool()

#undef TASK_SIZE_MAX
#define TASK_SIZE_MAX	((1UL << (any_bool() ? 56 : 47)) - PAGE_SIZE)

/* CBMC would give the symbols an order of its own, and the range might then be empty. */
static unsigned long int3_start, int3_end;
#define asm_exc_int3		int3_start
#define asm_exc_int3_end	int3_end

#include <arch/x86/kernel/unwind_cfi.c>
#include <arch/x86/kernel/unwind_cfi_thunks.c>

/* get_stack_info_noinstr() knows the others. */
static void make_arch_stacks(void)
{
}

struct task_struct *sched_next_task(void)
{
	return any_bool() ? any_task() : NULL;
}

/* It finds a true stack, or one at NULL that is gone or is yet to be allocated. */
bool get_stack_info_noinstr(unsigned long *addr, struct task_struct *task, struct stack_info *info)
{
	struct unwind_stack stack = any(struct unwind_stack);

	scramble(*info);
	if (any_bool())
		return false;

	assume(is_stack(stack) || !stack.low);
	assume(stack.low <= (unsigned long)addr && (unsigned long)addr < stack.high);
	assume(info->type > STACK_TYPE_UNKNOWN && info->type <= STACK_TYPE_EXCEPTION_LAST);
	info->begin = (void *)stack.low;
	info->end = (void *)stack.high;
	return true;
}

#ifdef CONFIG_DYNAMIC_FTRACE
struct ftrace_ops *ftrace_ops_trampoline(unsigned long addr)
{
	return any_or_null(struct ftrace_ops);
}
#endif
