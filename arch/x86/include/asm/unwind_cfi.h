/* SPDX-License-Identifier: GPL-2.0 */
/* The CFI unwinder's view of x86-64. Include <linux/unwind.h> instead. */
#ifndef _ASM_X86_UNWIND_CFI_H
#define _ASM_X86_UNWIND_CFI_H

#include <linux/bits.h>
#include <linux/stddef.h>
#include <asm/ptrace.h>

enum {
	UNWIND_REG_BX = UNWIND_REG_FP + 1,
	UNWIND_REG_R12,
	UNWIND_REG_R13,
	UNWIND_REG_R14,
	UNWIND_REG_R15,
	/* Not preserved, but the CFA is based on them for a few instructions. */
	UNWIND_REG_R10,
	UNWIND_REG_DI,
	UNWIND_REG_DX,
	UNWIND_NR_REGS
};

#define UNWIND_REG_NAMES \
	"rip", "rsp", "rbp", "rbx", "r12", "r13", "r14", "r15", "r10", "rdi", "rdx"

#define UNWIND_PRESERVED_REGS	GENMASK(UNWIND_REG_R15, UNWIND_REG_PC)

/* An NMI may come before entry code has saved the register that a thunk jumps by. */
#define UNWIND_NEEDS_LIVE_REGS

#define UNWIND_PT_REGS_PC	offsetof(struct pt_regs, ip)
#define UNWIND_PT_REGS_MODE	offsetof(struct pt_regs, cs)

/* For a rule whose CFA is the address of a pt_regs. */
#define UNWIND_IN_PT_REGS(field)	UNWIND_SAVED_AT(offsetof(struct pt_regs, field))
#define UNWIND_ALL_IN_PT_REGS {								\
	UNWIND_IN_PT_REGS(ip), UNWIND_IN_PT_REGS(sp), UNWIND_IN_PT_REGS(bp),		\
	UNWIND_IN_PT_REGS(bx), UNWIND_IN_PT_REGS(r12), UNWIND_IN_PT_REGS(r13),		\
	UNWIND_IN_PT_REGS(r14), UNWIND_IN_PT_REGS(r15), UNWIND_IN_PT_REGS(r10),		\
	UNWIND_IN_PT_REGS(di), UNWIND_IN_PT_REGS(dx),					\
}

#define USTACK_MACHINE		ustack_x86_64

extern const char asm_exc_int3_end[];

struct unwind_frame_info;
struct unwind_rule;

unsigned long unwind_arch_original_pc(unsigned long pc);
bool unwind_arch_thunk_rule(const struct unwind_frame_info *frame, struct unwind_rule *rule);
struct task_struct *unwind_arch_next_task(const struct unwind_frame_info *frame);
void unwind_arch_fix_frame(struct unwind_frame_info *frame);

#define unwind_arch_original_pc	unwind_arch_original_pc
#define unwind_arch_thunk_rule	unwind_arch_thunk_rule
#define unwind_arch_next_task	unwind_arch_next_task
#define unwind_arch_fix_frame	unwind_arch_fix_frame
#define unwind_arch_fix_caller	unwind_arch_fix_caller

static inline bool unwind_arch_user_mode(unsigned long cs)
{
	return cs & SEGMENT_RPL_MASK;
}

/* Tracers record a return address by the stack slot that held it. */
static inline unsigned long unwind_arch_hook_key(const unsigned long *regs)
{
	return regs[UNWIND_REG_SP] - sizeof(long);
}

/* The offset in return_to_handler's frame of its return address. */
#define UNWIND_GRAPH_SLOT	sizeof(struct pt_regs)

static __always_inline void unwind_arch_capture(unsigned long *regs)
{
	asm volatile("lea (%%rip), %%rax\n\t"
		     "mov %%rax, 0*8(%0)\n\t"
		     "mov %%rsp, 1*8(%0)\n\t"
		     "mov %%rbp, 2*8(%0)\n\t"
		     "mov %%rbx, 3*8(%0)\n\t"
		     "mov %%r12, 4*8(%0)\n\t"
		     "mov %%r13, 5*8(%0)\n\t"
		     "mov %%r14, 6*8(%0)\n\t"
		     "mov %%r15, 7*8(%0)"
		     : : "D" (regs) : "rax", "memory");
}

#endif /* _ASM_X86_UNWIND_CFI_H */
