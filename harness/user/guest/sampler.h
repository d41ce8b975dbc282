/* SPDX-License-Identifier: GPL-2.0 */
/* A program's own user stack, as perf takes it at a page fault. */
#ifndef USER_SAMPLER_H
#define USER_SAMPLER_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_FRAMES	127

/* Such a function stays a frame of its own. It is exported, so that dladdr() has its name. */
#define FRAME		__attribute__((noipa))
#define KEEP(value)	asm volatile("" : : "r" (value) : "memory")

struct chain {
	size_t nr_frames;
	void *frames[MAX_FRAMES];
	char verdict[16];
};

/* Start the program again under perf, on one CPU. That takes root. */
void sampler_open(char **argv);

/* Drop the page at @addr, so that the next use of it is a sample. Return @addr. */
void *sampler_arm(void *addr);

/* Get the sample of the first fault in that page. */
void sampler_take(struct chain *chain);

/* One line, with a name for each frame: a function's, or else a file's in brackets. */
void sampler_print(const char *title, const struct chain *chain);

#endif
