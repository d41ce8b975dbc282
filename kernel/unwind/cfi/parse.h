/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_PARSE_H
#define _UNWIND_PARSE_H

#include <linux/types.h>

int unwind_cfi_parse_pc(char *text, bool any_address, unsigned long *pc);

#endif /* _UNWIND_PARSE_H */
