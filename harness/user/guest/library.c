// SPDX-License-Identifier: GPL-2.0
/* Built with several values of ROOM, this has the same code at the same place, but other frames. */
#ifndef ROOM
#define ROOM	200
#endif

void in_library(void (*callback)(void))
{
	char room[ROOM];

	asm volatile("" : : "r" (room) : "memory");
	callback();
	asm volatile("" : : "r" (room) : "memory");
}

void bound_lazily(void)
{
}

void also_bound_lazily(void)
{
}
