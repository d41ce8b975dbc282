/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of MIPS, and what they ask of the kernel. */
#include <linux/kallsyms.h>
#include <asm/inst.h>

/*
 * An address whose word is not text. It may be any such address, so if the guesses never read
 * this one, they read none of them.
 */
static unsigned long off_text;

int __kernel_text_address(unsigned long addr)
{
	return addr / sizeof(u32) != off_text / sizeof(u32) && addr < -PAGE_SIZE && any_bool();
}

static union mips_instruction read_text(unsigned long addr)
{
	check(addr % sizeof(u32) == 0);
	check(addr / sizeof(u32) != off_text / sizeof(u32));
	return any(union mips_instruction);
}

#define READ_TEXT(insn)		read_text((unsigned long)&(insn))

/* If a symbol's first byte and another of its bytes are text, so are those in between. */
int kallsyms_lookup_size_offset(unsigned long addr, unsigned long *size, unsigned long *offset)
{
	unsigned long word = off_text / sizeof(u32);

	scramble(*size);
	scramble(*offset);
	assume(*offset <= addr);
	assume(word <= (addr - *offset) / sizeof(u32) || word >= addr / sizeof(u32));
	return any(int);
}

/* prologue.c proves that this reads nothing but the words from @start up to @end. */
int analyse_prologue(unsigned long start, unsigned long end, int *ra_offset)
{
	check(start % sizeof(u32) == 0 && end % sizeof(u32) == 0);
	check(start <= end && !(start <= off_text && off_text < end));
	scramble(*ra_offset);
	return any(int);
}

#define SCAN_STACK loop_contract(				\
	changes(offset, *rule)					\
	keeps(offset >= 0 && offset <= S16_MAX + sizeof(long))	\
	keeps(same(*rule, __CPROVER_loop_entry(*rule)))		\
	lowers(S16_MAX + sizeof(long) - offset))

#include <arch/mips/kernel/unwind_cfi.c>
#include <arch/mips/kernel/unwind_guess.c>

static void make_arch_stacks(void)
{
	assume_stack((unsigned long)irq_stack[this_cpu], IRQ_STACK_SIZE);
}
