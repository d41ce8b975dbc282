// SPDX-License-Identifier: GPL-2.0
/* The tasks that the judge has seen, by the addresses of their task_structs. */
#include <err.h>
#include <search.h>

#include "judge.h"

void *tasks;

static int compare_tasks(const void *a, const void *b)
{
	const struct task *one = a, *other = b;

	return (one->address > other->address) - (one->address < other->address);
}

static struct task *add_task(struct task *task)
{
	struct task **node = tsearch(task, &tasks, compare_tasks);

	if (!node)
		err(1, "judge");
	return *node;
}

struct task *task_at(u64 address)
{
	static struct task *spare;
	struct task *task;

	spare = spare ?: allocate(sizeof(*spare));
	spare->address = address;
	task = add_task(spare);
	if (task == spare)
		spare = NULL;
	return task;
}

struct frame *last_interrupted(struct task *task)
{
	for (int i = task->depth; i--;) {
		if (task->frames[i].kind == INTERRUPTED)
			return &task->frames[i];
	}
	return NULL;
}
