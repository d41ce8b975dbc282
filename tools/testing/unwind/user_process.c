// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/uaccess.h>

#include "machine.h"
#include "user_process.h"

struct process process;

bool process_read(void *to, unsigned long addr, size_t size)
{
	if (addr - PROCESS_STACK > PROCESS_STACK_SIZE - size)
		return false;
	memcpy(to, (void *)process.stack + (addr - PROCESS_STACK), size);
	return true;
}

bool ustack_read(const struct ustack_walk *walk, void *to, unsigned long addr, size_t size)
{
	return process_read(to, addr, size);
}

enum ustack_verdict ustack_find_mapping(struct ustack_walk *walk, unsigned long pc,
					struct ustack_mapping *mapping)
{
	*mapping = (struct ustack_mapping) {
		TEXT - SZ_16K, TEXT + TEXT_SIZE, 0, process.table, .recent = process.recent,
	};
	return pc >= mapping->start && pc < mapping->end ? 0 : USTACK_NO_CFI;
}

bool ustack_arch_other_reg(const struct pt_regs *regs, unsigned int column, unsigned long *value)
{
	if (column >= ARRAY_SIZE(process.others))
		return false;
	*value = process.others[column];
	return true;
}

bool ustack_arch_signal_frame(const struct ustack_walk *walk, struct task_struct *task,
			      struct mm_struct *mm, unsigned long pc, unsigned int *slots)
{
	for (int reg = 0; reg < USTACK_NR_REGS; reg++)
		slots[reg] = reg * sizeof(long);
	return pc == PROCESS_SIGRETURN;
}

struct user_trace process_walk(void)
{
	struct user_trace trace = {};
	struct ustack_walk walk = {
		trace.frames, PROCESS_MAX_FRAMES,
		.abi = process.abi,
		.first_sp = PROCESS_STACK + PROCESS_STACK_SIZE,
		.trampoline = USTACK_NO_TRAMPOLINE,
		.frame = { .known = USTACK_ALL_REGS, .exact = true, .others = (void *)&process },
	};

	memcpy(walk.frame.regs, process.regs, sizeof(process.regs));
	ustack_walk_frames(&walk);
	trace.verdict = walk.verdict;
	trace.nr = walk.nr_entries;
	return trace;
}
