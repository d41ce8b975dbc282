/* SPDX-License-Identifier: GPL-2.0 */
/* The CFI unwinder's view of arm64. Include <linux/unwind.h> instead. */
#ifndef _ASM_ARM64_UNWIND_CFI_H
#define _ASM_ARM64_UNWIND_CFI_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/linkage.h>
#include <linux/percpu.h>
#include <linux/stddef.h>
#include <asm/ptrace.h>

enum {
	UNWIND_REG_X19 = UNWIND_REG_FP + 1,
	UNWIND_REG_X28 = UNWIND_REG_X19 + 9,
	UNWIND_REG_LR,
	/* The link register of a function that is calling ftrace. */
	UNWIND_REG_X9,
	UNWIND_REG_X18,
	UNWIND_NR_REGS
};

#define UNWIND_REG_NAMES						\
	"pc", "sp", "x29", "x19", "x20", "x21", "x22", "x23", "x24",	\
	"x25", "x26", "x27", "x28", "x30", "x9", "x18"

#define UNWIND_PRESERVED_REGS	GENMASK(UNWIND_REG_X28, UNWIND_REG_PC)

#define UNWIND_PT_REGS_PC	offsetof(struct pt_regs, pc)
#define UNWIND_PT_REGS_MODE	offsetof(struct pt_regs, pstate)

#define unwind_arch_strip_return(pc)	ptrauth_strip_kernel_insn_pac(pc)
#define ustack_arch_strip_return(pc)	ptrauth_strip_user_insn_pac(pc)

#define USTACK_MACHINE			ustack_arm64

struct unwind_frame_info;
struct unwind_rule;

DECLARE_PER_CPU(unsigned long *, irq_shadow_call_stack_ptr);

asmlinkage void ret_from_fork(void);
void unwind_print_frame(const struct unwind_frame_info *frame, const char *loglvl);

/* The rule in code that a function's patched entry has just called, with its own LR in x9. */
extern const struct unwind_rule unwind_callsite_rule;

bool unwind_arch_thunk_rule(const struct unwind_frame_info *frame, struct unwind_rule *rule);
#define unwind_arch_thunk_rule	unwind_arch_thunk_rule

static inline bool unwind_arch_user_mode(unsigned long pstate)
{
	return (pstate & PSR_MODE_MASK) == PSR_MODE_EL0t;
}

/* Tracers record a return address by the frame pointer of the caller. */
static inline unsigned long unwind_arch_hook_key(const unsigned long *regs)
{
	return regs[UNWIND_REG_FP];
}

/* The offset in return_to_handler's frame of its return address. */
#define UNWIND_GRAPH_SLOT	offsetof(struct __arch_ftrace_regs, lr)

static __always_inline void unwind_arch_capture(unsigned long *regs)
{
	register unsigned long *x0 asm("x0") = regs;

	asm volatile("adr x1, .\n\t"
		     "mov x2, sp\n\t"
		     "stp x1, x2, [%0]\n\t"
		     "stp x29, x19, [%0, #2 * 8]\n\t"
		     "stp x20, x21, [%0, #4 * 8]\n\t"
		     "stp x22, x23, [%0, #6 * 8]\n\t"
		     "stp x24, x25, [%0, #8 * 8]\n\t"
		     "stp x26, x27, [%0, #10 * 8]\n\t"
		     "str x28, [%0, #12 * 8]"
		     : : "r" (x0) : "x1", "x2", "memory");
}

#endif /* _ASM_ARM64_UNWIND_CFI_H */
