/* SPDX-License-Identifier: GPL-2.0 */
/* The architectures write __ffs() in assembly. */
#ifndef _PROOF_MODEL_BITOPS_H
#define _PROOF_MODEL_BITOPS_H

#include <linux/bitops.h>

static unsigned long lowest_bit(unsigned long word)
{
	check(word);
	return __builtin_ctzl(word);
}

#undef __ffs
#define __ffs(word)	lowest_bit(word)

#endif /* _PROOF_MODEL_BITOPS_H */
