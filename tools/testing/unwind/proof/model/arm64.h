/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of arm64, and what they ask of the kernel. */
#include <linux/efi.h>
#include <linux/scs.h>
#include <asm/efi.h>
#include <asm/stacktrace.h>

#undef current_in_efi
#define current_in_efi()	(efi_rt_stack_top && any_bool())

#include <arch/arm64/kernel/unwind_cfi.c>
#include <arch/arm64/kernel/unwind_cfi_thunks.c>

static void make_arch_stacks(void)
{
	struct stack_info infos[] = {
		stackinfo_get_irq(), stackinfo_get_overflow(),
		stackinfo_get_sdei_normal(), stackinfo_get_sdei_critical(),
	};

	for (int i = 0; i < ARRAY_SIZE(infos); i++)
		assume_stack(infos[i].low, infos[i].high - infos[i].low);
#ifdef CONFIG_EFI
	if (efi_rt_stack_top)
		assume_stack((unsigned long)efi_rt_stack_top - THREAD_SIZE, THREAD_SIZE);
#endif
#ifdef CONFIG_SHADOW_CALL_STACK
	assume_stack((unsigned long)task_scs(walked_task), SCS_SIZE);
	assume_stack((unsigned long)irq_shadow_call_stack_ptr, SCS_SIZE);
#endif
}

/* These two have a BUG() for any other instruction. */
s32 aarch64_insn_adrp_get_offset(u32 insn)
{
	check(aarch64_insn_is_adrp(insn));
	return any(s32);
}

s32 aarch64_get_branch_offset(u32 insn)
{
	check(aarch64_insn_is_b(insn));
	return any(s32);
}
