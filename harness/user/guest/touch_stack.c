// SPDX-License-Identifier: GPL-2.0
/* A sample's copy of the stack ends at the first page that was never touched. Preload this. */
#include <err.h>
#include <sys/mman.h>

/* A new stack has 128 KiB of room. */
#define SIZE	(96 << 10)

static __attribute__((constructor)) void touch_stack(void)
{
	unsigned long top = (unsigned long)__builtin_frame_address(0) & -4096;

	if (madvise((void *)top - SIZE, SIZE, MADV_POPULATE_WRITE))
		err(1, "touching the stack");
}
