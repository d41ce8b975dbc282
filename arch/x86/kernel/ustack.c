// SPDX-License-Identifier: GPL-2.0
/* x86-64's part in walking user stacks. */
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <linux/uprobes.h>
#include <linux/ustack_arch.h>

#include <asm/sigframe.h>
#include <asm/stacktrace.h>
#include <asm/tlbflush.h>
#include <asm/vdso.h>

bool ustack_arch_abi(struct task_struct *task, struct ustack_abi *abi)
{
	*abi = (struct ustack_abi){ sizeof(long), .has_frame_records = true };
	return !test_tsk_thread_flag(task, TIF_ADDR32) && user_64bit_mode(task_pt_regs(task));
}

/*
 * An NMI may come while entry code is pushing @regs, and then the part below SP is from the
 * entry before. Return the registers that are in place.
 */
static u8 pushed_regs(const struct pt_regs *regs, struct pt_regs *interrupted)
{
	unsigned long sp = interrupted->sp;
	struct stack_info info;

	if (sp - (unsigned long)task_stack_page(current) >= THREAD_SIZE) {
		if (!get_stack_info_noinstr((unsigned long *)sp, current, &info))
			return 0;
		return info.type == STACK_TYPE_IRQ ? USTACK_ALL_REGS : 0;
	}
	if (sp <= (unsigned long)&regs->bp)
		return USTACK_ALL_REGS;
	return sp <= (unsigned long)&regs->ip ? BIT(UNWIND_REG_PC) | BIT(UNWIND_REG_SP) : 0;
}

/* Without CFI, this is how perf_callchain_user() knows that a function has no frame yet. */
static bool is_probed_entry(void)
{
#ifdef CONFIG_UPROBES
	static const u8 push_rbp = 0x55, endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	const struct arch_uprobe *probe = current->utask ? current->utask->auprobe : NULL;

	return probe &&
	       (probe->insn[0] == push_rbp || !memcmp(probe->insn, endbr64, sizeof(endbr64)));
#else
	return false;
#endif
}

void ustack_arch_init(struct ustack_frame *frame, struct task_struct *task,
		      struct pt_regs *interrupted)
{
	const struct pt_regs *regs = task_pt_regs(task);
	/* With PEBS or IBS, @interrupted may be a copy that has the PC of an earlier moment. */
	bool in_user = interrupted && user_mode(interrupted) && interrupted->sp == regs->sp;

	if (task == current && !nmi_uaccess_okay())
		return;

	frame->regs[UNWIND_REG_PC] = regs->ip;
	frame->regs[UNWIND_REG_SP] = regs->sp;
	frame->regs[UNWIND_REG_FP] = regs->bp;
	frame->regs[USTACK_REG_EXTRA] = regs->bx;
	frame->known = in_nmi() && interrupted && !in_user ? pushed_regs(regs, interrupted) :
							     USTACK_ALL_REGS;
	/*
	 * bpf_get_task_stack() passes the user's registers wherever its NMI came. Only an NMI
	 * that came in user mode runs on the thread's stack.
	 */
	frame->may_be_old = in_nmi() && in_user && !on_thread_stack();
	frame->at_entry = task == current && is_probed_entry();
	if (in_user || !in_nmi())
		frame->others = regs;
}

bool ustack_arch_other_reg(const struct pt_regs *regs, unsigned int column, unsigned long *value)
{
	const unsigned long *by_column[] = {
		&regs->ax, &regs->dx, &regs->cx, &regs->bx, &regs->si, &regs->di, &regs->bp,
		&regs->sp, &regs->r8, &regs->r9, &regs->r10, &regs->r11, &regs->r12, &regs->r13,
		&regs->r14, &regs->r15,
	};

	if (column >= ARRAY_SIZE(by_column))
		return false;
	*value = *by_column[array_index_nospec(column, ARRAY_SIZE(by_column))];
	return true;
}

/*
 * An optimized uprobe is "lea -0x80(%rsp), %rsp; call". Is @pc at the call? When the probe is
 * removed, the call stays for any task that is there, and the bytes before it begin a NOP.
 */
bool ustack_arch_in_probe(const struct ustack_walk *walk, unsigned long pc)
{
	static const u8 set[] = { 0x8d, 0x64, 0x24, 0x80, 0xe8 };
	static const u8 removed[] = { 0x2e, 0x0f, 0x1f, 0x84, 0xe8 };
	u8 code[sizeof(set)];

	return ustack_read(walk, code, pc - (sizeof(code) - 1), sizeof(code)) &&
	       (!memcmp(code, set, sizeof(code)) || !memcmp(code, removed, sizeof(code)));
}

/* The handler's return has popped the first word of the frame. */
#define SLOT(reg)	(offsetof(struct rt_sigframe, uc.uc_mcontext.reg) - sizeof(long))

/* glibc's trampoline has CFI. Those of other libraries are known only by their code. */
bool ustack_arch_signal_frame(const struct ustack_walk *walk, struct task_struct *task,
			      struct mm_struct *mm, unsigned long pc, unsigned int *slots)
{
	/* mov $__NR_rt_sigreturn, %rax; syscall */
	static const u8 trampoline[] = { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };
	u8 code[sizeof(trampoline)];

	if (!ustack_read(walk, code, pc, sizeof(code)) || memcmp(code, trampoline, sizeof(code)))
		return false;

	slots[UNWIND_REG_PC] = SLOT(ip);
	slots[UNWIND_REG_SP] = SLOT(sp);
	slots[UNWIND_REG_FP] = SLOT(bp);
	slots[USTACK_REG_EXTRA] = SLOT(bx);
	return true;
}

const void *ustack_arch_vdso(const struct vm_area_struct *vma, size_t *size)
{
	const struct vdso_image *image = vma->vm_mm->context.vdso_image;

	if (!image)
		return NULL;
	*size = image->size;
	return image->data;
}
