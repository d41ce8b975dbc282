/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of MIPS for user stacks, and what they ask of the kernel. */
#include <arch/mips/kernel/ustack.c>

static void make_arch_task(struct task_struct *task)
{
	struct mips_abi *abi = any_object(struct mips_abi);

	abi->vdso = any_object(struct mips_vdso_image);
	task->thread.abi = abi;
}
