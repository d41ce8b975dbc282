// SPDX-License-Identifier: GPL-2.0
/* Undo what uprobes do to a task's PC and to its return addresses. */
#include <linux/sched/task_stack.h>
#include <linux/uprobes.h>
#include <linux/ustack.h>
#include <linux/wait.h>

#include "../walk/task.h"
#include "walk.h"

/* x86's trampoline pushes three registers, and makes a system call. */
#define TRAMPOLINE_PUSHES	(3 * sizeof(long))

struct search {
	struct ustack_walk *walk;
	unsigned long slack;
};

/* Only a task itself frees its records, so another's are safe while it cannot run. */
static int with_records(struct ustack_walk *walk, task_call_f fn, void *arg)
{
	return walk->task == current ? fn(current, arg) : task_call_func(walk->task, fn, arg);
}

static const struct uprobe_task *records_of(struct task_struct *task)
{
	return task == current || !unwind_is_on_cpu(task) ? READ_ONCE(task->utask) : NULL;
}

/* A record has the SP at its function's entry. Those that longjmp() has left have others. */
static int find_return(struct task_struct *task, void *arg)
{
	const struct uprobe_task *utask = records_of(task);
	const struct return_instance *record = utask ? READ_ONCE(utask->return_instances) : NULL;
	const struct search *search = arg;
	struct ustack_frame *frame = &search->walk->frame;
	const struct ustack_abi *abi = &search->walk->abi;

	for (int i = 0; record && i < MAX_URETPROBE_DEPTH; i++, record = record->next) {
		unsigned long sp = record->stack + (abi->has_link_register ? 0 : abi->word_size);
		unsigned long pc = record->orig_ret_vaddr;

		if (sp - frame->regs[UNWIND_REG_SP] <= search->slack) {
			frame->regs[UNWIND_REG_PC] = ustack_arch_strip_return(pc);
			frame->regs[UNWIND_REG_SP] = sp;
			frame->known |= BIT(UNWIND_REG_SP);
			return true;
		}
	}
	return false;
}

/* The frame has returned to the trampoline, or will. Its SP is too low by at most @slack. */
bool ustack_undo_return_probe(struct ustack_walk *walk, unsigned long slack)
{
	struct search search = { walk, walk->frame.known & BIT(UNWIND_REG_SP) ? slack : LONG_MAX };

	return with_records(walk, find_return, &search);
}

/* A probed instruction runs from a copy. Once it has run, the kernel mends what it did. */
static int undo_step(struct task_struct *task, void *arg)
{
	const struct uprobe_task *utask = records_of(task);
	struct ustack_walk *walk = arg;
	unsigned long *pc = &walk->frame.regs[UNWIND_REG_PC], offset;

	if (!utask || !utask->xol_vaddr)
		return false;

	offset = *pc - utask->xol_vaddr;
	if (offset < UPROBE_XOL_SLOT_BYTES)
		*pc = utask->vaddr + offset;
	if (offset)
		ustack_doubt(walk, USTACK_CHANGING);
	return true;
}

static bool is_breakpoint(const struct ustack_walk *walk, unsigned long addr)
{
	uprobe_opcode_t opcode;

	return ustack_read(walk, &opcode, addr, sizeof(opcode)) && is_swbp_insn(&opcode);
}

/* On x86 a breakpoint leaves the PC after itself. The byte there may also be an operand. */
static void undo_breakpoint(struct ustack_walk *walk)
{
	unsigned long *pc = &walk->frame.regs[UNWIND_REG_PC];
	unsigned long before = uprobe_get_swbp_addr(task_pt_regs(walk->task));

	if (before != *pc && is_breakpoint(walk, before) && !is_breakpoint(walk, *pc)) {
		*pc = before;
		ustack_doubt(walk, USTACK_CHANGING);
	}
}

bool __weak ustack_arch_in_probe(const struct ustack_walk *walk, unsigned long pc)
{
	return false;
}

/* An interrupt or a signal has come at @pc. */
void ustack_doubt_if_in_probe(struct ustack_walk *walk, unsigned long pc)
{
	if (mm_flags_test(MMF_HAS_UPROBES, walk->mm) && ustack_arch_in_probe(walk, pc))
		ustack_doubt(walk, USTACK_CHANGING);
}

/* Correct the first frame. */
void ustack_undo_probes(struct ustack_walk *walk, bool in_kernel)
{
	unsigned long offset;

	walk->trampoline = uprobe_trampoline_of(walk->mm);
	if (walk->trampoline == USTACK_NO_TRAMPOLINE && !mm_flags_test(MMF_HAS_UPROBES, walk->mm))
		return;
	if (with_records(walk, undo_step, walk))
		return;

	ustack_doubt_if_in_probe(walk, walk->frame.regs[UNWIND_REG_PC]);
	offset = walk->frame.regs[UNWIND_REG_PC] - walk->trampoline;
	if (walk->trampoline != USTACK_NO_TRAMPOLINE && offset < UPROBE_XOL_SLOT_BYTES) {
		if (!ustack_undo_return_probe(walk, offset ? TRAMPOLINE_PUSHES : 0))
			ustack_doubt(walk, USTACK_LOST_RETURN);
		if (offset)
			ustack_doubt(walk, USTACK_CHANGING);
	} else if (in_kernel) {
		undo_breakpoint(walk);
	}
}
