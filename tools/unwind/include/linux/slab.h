/* SPDX-License-Identifier: GPL-2.0 */
#include <stdlib.h>

#define kvcalloc(nr, size, flags)	calloc(nr, size)
#define kvfree(data)			free(data)
