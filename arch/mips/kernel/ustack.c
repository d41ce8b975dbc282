// SPDX-License-Identifier: GPL-2.0
/* MIPS's part in walking user stacks. */
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/ustack_arch.h>

#include <asm/abi.h>
#include <asm/mipsregs.h>
#include <asm/sigcontext.h>

/* li v0, __NR_rt_sigreturn; syscall */
#define TRAMPOLINE_SIZE	8

static bool is_o32(struct task_struct *task)
{
	return IS_ENABLED(CONFIG_32BIT) || test_tsk_thread_flag(task, TIF_32BIT_REGS);
}

bool ustack_arch_abi(struct task_struct *task, struct ustack_abi *abi)
{
	*abi = (struct ustack_abi){ is_o32(task) ? 4 : 8, .has_link_register = true };
	return true;
}

static bool is_in_syscall(const struct pt_regs *regs)
{
	return (regs->cp0_cause & CAUSEF_EXCCODE) >> CAUSEB_EXCCODE == EXCCODE_SYS;
}

void ustack_arch_init(struct ustack_frame *frame, struct task_struct *task,
		      struct pt_regs *interrupted)
{
	const struct pt_regs *regs = task_pt_regs(task);

	frame->regs[UNWIND_REG_PC] = regs->cp0_epc;
	frame->regs[UNWIND_REG_SP] = regs->regs[29];
	frame->regs[UNWIND_REG_FP] = regs->regs[30];
	frame->regs[USTACK_REG_EXTRA] = regs->regs[31];
	frame->known = USTACK_ALL_REGS;
	/* A system call saves few others. */
	frame->others = is_in_syscall(regs) ? NULL : regs;
}

bool ustack_arch_other_reg(const struct pt_regs *regs, unsigned int column, unsigned long *value)
{
	if (column >= ARRAY_SIZE(regs->regs))
		return false;
	*value = regs->regs[column];
	return true;
}

/*
 * In the system call itself, the PC is after the trampoline. For an exact PC that cannot be
 * told from the start of the next function, except by the cause of the exception.
 */
static bool is_in_trampoline(struct task_struct *task, unsigned long pc, unsigned long start)
{
	const struct pt_regs *regs = task_pt_regs(task);

	if (pc == regs->cp0_epc && is_in_syscall(regs) && pc - start == TRAMPOLINE_SIZE)
		return true;
	return pc - start < TRAMPOLINE_SIZE;
}

bool ustack_arch_signal_frame(const struct ustack_walk *walk, struct task_struct *task,
			      struct mm_struct *mm, unsigned long pc, unsigned int *slots)
{
	unsigned long vdso = (unsigned long)mm->context.vdso;
	const struct mips_abi *abi = task->thread.abi;
	unsigned int context, regs = offsetof(struct sigcontext, sc_regs);
	unsigned int saved_pc = offsetof(struct sigcontext, sc_pc);

	if (is_in_trampoline(task, pc, vdso + abi->vdso->off_rt_sigreturn))
		context = abi->off_rt_frame_sc;
	else if (is_o32(task) && is_in_trampoline(task, pc, vdso + abi->vdso->off_sigreturn))
		context = abi->off_frame_sc;
	else
		return false;

#ifdef CONFIG_MIPS32_O32
	if (is_o32(task)) {
		regs = offsetof(struct sigcontext32, sc_regs);
		saved_pc = offsetof(struct sigcontext32, sc_pc);
	}
#endif
	/* Each slot has 64 bits, even where a register has fewer. */
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		context += sizeof(u64) - sizeof(long);

	slots[UNWIND_REG_PC] = context + saved_pc;
	slots[UNWIND_REG_SP] = context + regs + 29 * sizeof(u64);
	slots[UNWIND_REG_FP] = context + regs + 30 * sizeof(u64);
	slots[USTACK_REG_EXTRA] = context + regs + 31 * sizeof(u64);
	return true;
}

const void *ustack_arch_vdso(const struct vm_area_struct *vma, size_t *size)
{
	const struct mips_vdso_image *image = container_of(vma->vm_private_data,
							   struct mips_vdso_image, mapping);

	*size = image->size;
	return image->data;
}

/* There is no chain of frame pointers to follow. */
void arch_stack_walk_user(stack_trace_consume_fn consume_entry, void *cookie,
			  const struct pt_regs *regs)
{
	consume_entry(cookie, regs->cp0_epc);
}
