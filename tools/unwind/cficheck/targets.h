/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _CFICHECK_TARGETS_H
#define _CFICHECK_TARGETS_H

#include "compile/compile.h"

/* Describe the kernel of an ELF machine. Return false if there is none. */
bool find_target(unsigned int elf_machine, unsigned int word_size, bool big_endian,
		 struct unwind_target *target);

#endif /* _CFICHECK_TARGETS_H */
