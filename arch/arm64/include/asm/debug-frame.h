/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The first header of each file of a module that has debug info. A compiler that writes
 * .eh_frame leaves out .debug_frame, but that is the only one that drgn can relocate.
 */
#ifndef _ASM_DEBUG_FRAME_H
#define _ASM_DEBUG_FRAME_H

#ifdef __ASSEMBLY__
	.cfi_sections .eh_frame, .debug_frame
#else
asm(".cfi_sections .eh_frame, .debug_frame");
#endif

#endif /* _ASM_DEBUG_FRAME_H */
