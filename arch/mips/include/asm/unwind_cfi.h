/* SPDX-License-Identifier: GPL-2.0 */
/* The CFI unwinder's view of MIPS. Include <linux/unwind.h> instead. */
#ifndef _ASM_MIPS_UNWIND_CFI_H
#define _ASM_MIPS_UNWIND_CFI_H

#include <linux/bits.h>
#include <linux/linkage.h>
#include <linux/stddef.h>
#include <linux/stringify.h>
#include <asm/asm.h>
#include <asm/ptrace.h>

enum {
	UNWIND_REG_S0 = UNWIND_REG_FP + 1,
	UNWIND_REG_S7 = UNWIND_REG_S0 + 7,
	UNWIND_REG_RA,
	/* The link register of a function that is calling _mcount. */
	UNWIND_REG_AT,
	UNWIND_NR_REGS
};

#define UNWIND_REG_NAMES \
	"pc", "sp", "fp", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "ra", "at"

#define UNWIND_PRESERVED_REGS	GENMASK(UNWIND_REG_S7, UNWIND_REG_PC)

#define UNWIND_PT_REGS_PC	offsetof(struct pt_regs, cp0_epc)
#define UNWIND_PT_REGS_MODE	offsetof(struct pt_regs, cp0_status)

#define USTACK_MACHINE		ustack_mips
#define USTACK_HAS_NARROW_TASKS	IS_ENABLED(CONFIG_MIPS32_O32)

struct unwind_frame_info;
struct unwind_rule;
union mips_instruction;

asmlinkage void ret_from_fork(void);
asmlinkage void ret_from_kernel_thread(void);

void unwind_print_frame(const struct unwind_frame_info *frame, const char *loglvl);
unsigned long unwind_get_wchan(struct task_struct *task);
unsigned long unwind_find_cfa(unsigned long pc, unsigned long sp);
bool unwind_is_call(const union mips_instruction *insn);
int analyse_prologue(unsigned long start, unsigned long end, int *ra_offset);

bool unwind_arch_thunk_rule(const struct unwind_frame_info *frame, struct unwind_rule *rule);
void unwind_arch_fix_frame(struct unwind_frame_info *frame);
#define unwind_arch_thunk_rule	unwind_arch_thunk_rule
#define unwind_arch_fix_frame	unwind_arch_fix_frame

static inline bool unwind_arch_user_mode(unsigned long status)
{
	return (status & KU_MASK) == KU_USER;
}

/* Tracers record a return address by the SP of the caller. */
static inline unsigned long unwind_arch_hook_key(const unsigned long *regs)
{
	return regs[UNWIND_REG_SP];
}

/* The offset in return_to_handler's frame of its return address. */
#define UNWIND_GRAPH_SLOT	offsetof(struct pt_regs, regs[31])

static __always_inline void unwind_arch_capture(unsigned long *regs)
{
	asm volatile("1:\t" __stringify(PTR_LA) " $2, 1b\n\t"
		     ".set .Lslot, 0\n\t"
		     ".irp reg, 2, 29, 30, 16, 17, 18, 19, 20, 21, 22, 23\n\t"
		     __stringify(LONG_S) " $\\reg, .Lslot(%0)\n\t"
		     ".set .Lslot, .Lslot + " __stringify(LONGSIZE) "\n\t"
		     ".endr"
		     : : "r" (regs) : "$2", "memory");
}

#endif /* _ASM_MIPS_UNWIND_CFI_H */
