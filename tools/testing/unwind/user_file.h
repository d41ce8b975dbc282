/* SPDX-License-Identifier: GPL-2.0 */
/* The table of a user's file that is in memory, as the kernel of its machine would make it. */
#ifndef _HOST_USER_FILE_H
#define _HOST_USER_FILE_H

#include "elf/elf.h"

struct user_file {
	struct ustack_image image;
	struct unwind_budget budget;
	const u8 *data;
	size_t spent;
	/* The read that is to fail, and the first request that the budget refuses, from 1. */
	unsigned int nr_reads, failing_read, nr_spends, failing_spend;
	const struct ustack_machine *machine;
	struct ustack_table table;
};

/* @file is zero, but for what is to fail. Free file->table.table. */
int user_file_load(struct user_file *file, const void *data, size_t size);

#endif /* _HOST_USER_FILE_H */
