/* SPDX-License-Identifier: GPL-2.0 */
#ifndef USER_COMPARE_H
#define USER_COMPARE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#define MAX_FRAMES	1000
#define MAX_MAPPINGS	64

struct mapping {
	__u64 start, end, offset;
	const char *path;
};

struct process {
	int nr_mappings;
	struct mapping mappings[MAX_MAPPINGS];
	void *oracle;		/* what that has made of them */
};

struct sample {
	struct process *process;
	const __u64 *frames;	/* the user's */
	size_t nr_frames;
	const __u64 *regs;	/* if they were asked for */
	const char *stack;
	size_t stack_size;
};

struct truth {
	__u64 frames[MAX_FRAMES];
	size_t nr_frames;
	size_t nr_guessed;	/* of the last frames */
	bool is_whole;		/* if not, the oracle could go no further */
};

/* The oracle supplies these. It is asked about every sample that had a walk, in order. */
void oracle_find_truth(const struct sample *sample, struct truth *truth);
void oracle_forget(struct process *process);

const struct mapping *find_mapping(const struct process *process, __u64 addr);

#endif
