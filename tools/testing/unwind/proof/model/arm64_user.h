/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of arm64 for user stacks, and what they ask of the kernel. */
#include <linux/compat.h>
#include <linux/mmu_context.h>

#undef read_sysreg
#undef virt_to_phys
#define read_sysreg(...)		any(u64)
#define virt_to_phys(address)		((void)(address), any(phys_addr_t))
#define system_uses_ttbr0_pan()		any_bool()
#define is_compat_thread(...)		any_bool()

#include <arch/arm64/kernel/ustack.c>

static void make_arch_task(struct task_struct *task)
{
}
