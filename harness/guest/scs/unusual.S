/* SPDX-License-Identifier: GPL-2.0 */
/* CFA instructions that compilers do not emit. */
#include <linux/linkage.h>

SYM_FUNC_START(scs_unusual)
	mov	x9, x30
	.cfi_register x30, x9
	mov	x30, x9
	cfi_unknown
	ret
SYM_FUNC_END(scs_unusual)
