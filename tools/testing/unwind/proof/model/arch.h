/* SPDX-License-Identifier: GPL-2.0 */
/* The architecture's real hooks, and a kernel around them. */
#ifndef _PROOF_MODEL_ARCH_H
#define _PROOF_MODEL_ARCH_H

#include "../contracts/frame.h"
#include "probes.h"

/* The kernel's record of a stack is true, or is NULL. Only find_stack.c needs to know that. */
static void assume_stack(unsigned long low, unsigned long size)
{
	assume(!low || (low < low + size && is_stack((struct unwind_stack){ low, low + size })));
}

#if defined(CONFIG_X86)
#include "x86.h"
#elif defined(CONFIG_ARM64)
#include "arm64.h"
#elif defined(CONFIG_MIPS)
#include "mips.h"
#endif

static void make_machine(void)
{
	make_kernel();
	make_probe();
	walked_task = any_task();
}

#endif /* _PROOF_MODEL_ARCH_H */
