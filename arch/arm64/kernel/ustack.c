// SPDX-License-Identifier: GPL-2.0
/* arm64's part in walking user stacks. */
#include <linux/compat.h>
#include <linux/mmu_context.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <linux/ustack_arch.h>

#include <asm/ucontext.h>
#include <asm/unistd.h>
#include <asm/vdso.h>

bool ustack_arch_abi(struct task_struct *task, struct ustack_abi *abi)
{
	*abi = (struct ustack_abi) {
		sizeof(long), .has_link_register = true, .has_frame_records = true,
	};
	return !is_compat_thread(task_thread_info(task));
}

/* An NMI may come after the switch to the next task's memory, but before that of current. */
static bool has_own_memory(void)
{
	u64 base = read_sysreg(ttbr0_el1) & TTBRx_EL1_BADDR_MASK;

	return system_uses_ttbr0_pan() || base == phys_to_ttbr(virt_to_phys(current->mm->pgd));
}

void ustack_arch_init(struct ustack_frame *frame, struct task_struct *task,
		      struct pt_regs *interrupted)
{
	const struct pt_regs *regs = task_pt_regs(task);

	if (task == current && !has_own_memory())
		return;

	frame->regs[UNWIND_REG_PC] = regs->pc;
	frame->regs[UNWIND_REG_SP] = regs->sp;
	frame->regs[UNWIND_REG_FP] = regs->regs[29];
	frame->regs[USTACK_REG_EXTRA] = regs->regs[30];
	frame->known = USTACK_ALL_REGS;
	frame->others = regs;
}

bool ustack_arch_other_reg(const struct pt_regs *regs, unsigned int column, unsigned long *value)
{
	if (column >= ARRAY_SIZE(regs->regs))
		return false;
	*value = regs->regs[array_index_nospec(column, ARRAY_SIZE(regs->regs))];
	return true;
}

/* A signal frame begins with a siginfo and a ucontext. */
#define SLOT(reg)	(sizeof(struct siginfo) + offsetof(struct ucontext, uc_mcontext.reg))

/* A program may bring a trampoline of its own: mov x8, #__NR_rt_sigreturn; svc #0. */
static bool has_trampoline_code(const struct ustack_walk *walk, unsigned long pc)
{
	__le32 code[2];

	return ustack_read(walk, code, pc, sizeof(code)) && le32_to_cpu(code[0]) == 0xd2801168 &&
	       le32_to_cpu(code[1]) == 0xd4000001;
}

/*
 * In the system call itself, the PC is after the trampoline, where a function begins. Interrupts
 * are on a little before in_syscall() is true, but x30 still has the handler's return address.
 */
static bool is_in_sigreturn(struct pt_regs *regs)
{
	return regs->regs[8] == __NR_rt_sigreturn &&
	       (in_syscall(regs) || regs->regs[30] == regs->pc - 2 * AARCH64_INSN_SIZE);
}

bool ustack_arch_signal_frame(const struct ustack_walk *walk, struct task_struct *task,
			      struct mm_struct *mm, unsigned long pc, unsigned int *slots)
{
	unsigned long in_vdso = (unsigned long)VDSO_SYMBOL(mm->context.vdso, sigtramp);
	struct pt_regs *regs = task_pt_regs(task);

	if (pc == regs->pc && is_in_sigreturn(regs))
		pc -= 2 * AARCH64_INSN_SIZE;
	if (pc - in_vdso >= 2 * AARCH64_INSN_SIZE && !has_trampoline_code(walk, pc))
		return false;

	slots[UNWIND_REG_PC] = SLOT(pc);
	slots[UNWIND_REG_SP] = SLOT(sp);
	slots[UNWIND_REG_FP] = SLOT(regs[29]);
	slots[USTACK_REG_EXTRA] = SLOT(regs[30]);
	return true;
}

const void *ustack_arch_vdso(const struct vm_area_struct *vma, size_t *size)
{
	*size = vdso_end - vdso_start;
	return vma->vm_mm->context.flags & MMCF_AARCH32 ? NULL : vdso_start;
}
