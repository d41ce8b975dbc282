// SPDX-License-Identifier: GPL-2.0
/* For any address, unwind_arch_find_stack() finds none, or a true stack that has the address. */
#include "model/prover.h"

#define PROVING_FIND_STACK
#include "contracts/find_stack.h"
#include "model/arch.h"

void prove(void)
{
	unsigned long addr = any(unsigned long);
	struct unwind_frame_info frame;
	struct unwind_stack stack;
	unsigned int id;

	make_machine();
	assume_stack((unsigned long)init_task.stack, THREAD_SIZE);
	assume_stack((unsigned long)first_task.stack, THREAD_SIZE);
	assume_stack((unsigned long)second_task.stack, THREAD_SIZE);
	make_arch_stacks();
	scramble_frame(&frame);

	id = unwind_arch_find_stack(&frame, addr, &stack);
	check(is_stack_found(id, stack, addr));
}
