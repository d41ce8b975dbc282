// SPDX-License-Identifier: GPL-2.0
/* For any code, MIPS's analyse_prologue() reads only the range that it is given, and ends. */
#include "model/prover.h"

#include "model/kernel.h"

static u32 *code;

/* The instruction to be read next is last_insn_size bytes after ip. */
#define EACH_INSTRUCTION loop_contract(							\
	changes(ip, insn, last_insn_size, saw_jump, info->frame_size, info->pc_offset)	\
	keeps(same_object(ip, code) && offset_in_object(ip) % sizeof(*code) == 0)	\
	keeps(offset_in_object(ip) <= offset_in_object(ip_end))				\
	keeps(last_insn_size == 0 || last_insn_size == sizeof(*code))			\
	lowers(offset_in_object(ip_end) - offset_in_object(ip), !last_insn_size + 0U))

#include <arch/mips/kernel/process.c>

void prove(void)
{
	unsigned long nr = any(unsigned long);
	int ra_offset;

	assume(nr <= LARGEST_OBJECT / sizeof(*code));
	code = any_array(nr, u32);
	analyse_prologue((unsigned long)code, (unsigned long)code + nr * sizeof(*code), &ra_offset);
}
