// SPDX-License-Identifier: GPL-2.0
/*
 * An arm64 patch whose relocations need PLT entries when the patched module is far away.
 * The test makes klp relocations of its references to that module.
 */
#include "klp_patch.h"
#include "klp_target.h"

/* Erratum 843419 forbids an ADRP in the last two words of a page, so this puts one there. */
static noinline int *address_of_secret(void)
{
	int *address;

	asm volatile(".balign 4096\n"
		     ".rept 1022\n"
		     "nop\n"
		     ".endr\n"
		     "adrp %0, target_secret\n"
		     "add %0, %0, :lo12:target_secret\n"
		     : "=r" (address));
	return address;
}

static int new_function(int how)
{
	int *address = address_of_secret();

	if (address != &target_secret)
		return -1;

	/* With only one callee, the loader would find its last PLT entry and use that again. */
	return *address + target_helper() + target_other_helper();
}
