// SPDX-License-Identifier: GPL-2.0
/*
 * --off-cpu: the stack that a task leaves a CPU with weighs the microseconds until
 * the task runs again. perf.c and ftrace.c report the switches.
 */
#include <search.h>
#include <stdlib.h>

#include "stackfold.h"

#define NSEC_PER_USEC	1000ULL
#define NSEC_PER_SEC	1000000000ULL
/* The clocks that ftrace uses by default are not quite in step across CPUs. */
#define MAX_SKEW_NS	1000000

struct wait {
	unsigned long long pid, start_ns;
	unsigned long long gaps;	/* of the recording, at the start */
	bool is_open;
	struct stack stack;
};

static int compare(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	return (a->pid > b->pid) - (a->pid < b->pid);
}

static struct wait *wait_of(struct fold *fold, struct text pid)
{
	struct wait key = { .pid = parse_number(fold, pid, 10) };
	struct wait **slot = allocated(tsearch(&key, &fold->waits.by_pid, compare));

	if (*slot == &key) {
		*slot = allocated(malloc(sizeof(key)));
		**slot = key;
	}
	return *slot;
}

/* "4.500000" in seconds, or "27092us" */
static unsigned long long parse_time(struct fold *fold, struct text time)
{
	unsigned long long whole = parse_number(fold, eat_number(&time), 10);
	unsigned long long unit = NSEC_PER_USEC, fraction = 0, ns;

	if (eat(&time, ".")) {
		struct text digits = eat_number(&time);

		unit = NSEC_PER_SEC;
		for (size_t i = 0; i < 9; i++)
			fraction = 10 * fraction + (i < length(digits) ? digits.start[i] - '0' : 0);
	} else if (!starts(time, "us")) {
		fail(fold, "--off-cpu needs the time of each switch, in seconds");
	}
	if (__builtin_mul_overflow(whole, unit, &ns) || __builtin_add_overflow(ns, fraction, &ns))
		fail(fold, "the time does not fit into 64 bits");
	return ns;
}

/* The task @tid runs again. */
static void resume(struct fold *fold, struct text time, struct text tid)
{
	unsigned long long now = parse_time(fold, time);
	struct wait *wait = wait_of(fold, tid);

	if (!wait->is_open)
		return;
	if (now < wait->start_ns && wait->start_ns - now > MAX_SKEW_NS)
		fail(fold, "the time runs backwards: is this more than one recording?");

	if (wait->gaps == fold->waits.gaps) {
		unsigned long long ns = now < wait->start_ns ? 0 : now - wait->start_ns;

		stack_count(fold, &wait->stack, (ns + NSEC_PER_USEC / 2) / NSEC_PER_USEC);
		fold->waits.ended++;
	} else {
		fold->waits.lost++;
	}
	stack_free(&wait->stack);
	*wait = (struct wait){ .pid = wait->pid };
}

/* For PERF_RECORD_SWITCH */
void off_cpu_switch_in(struct fold *fold, struct text time, struct text tid)
{
	if (fold->waits.tids_differ)
		fail(fold, "the samples' tid is not sched_switch's prev_pid: %s",
		     "print tid with -F, and record outside any PID namespace");
	resume(fold, time, tid);
}

/* "prev_pid=12" as the kernel prints it, or "sh:12 [120]" as libtraceevent's plugin does */
static struct text pid_in(struct text fields, const char *label)
{
	if (eat_through(&fields, label))
		return eat_number(&fields);
	while (eat_through(&fields, ":")) {
		struct text pid = eat_number(&fields);

		if (!empty(pid) && starts(fields, " ["))
			return pid;
	}
	return text_of("");
}

/**
 * off_cpu_switch - read a sched_switch event
 * @fold: the run
 * @time: of the event
 * @tid: the task that leaves, in case @fields were not printed
 * @fields: "prev_comm=sh prev_pid=12 prev_prio=120 prev_state=S ==> next_comm=..."
 *
 * Return: the stack to give the frames to, or NULL if the task is idle or dead.
 */
struct stack *off_cpu_switch(struct fold *fold, struct text time, struct text tid,
			     struct text fields)
{
	const char *arrow = find(fields, " ==> ");
	struct text prev = span(fields.start, arrow ?: fields.end);
	struct text next = span(prev.end, fields.end), pid = pid_in(prev, " prev_pid=");
	struct wait *wait;

	fold->waits.switches++;
	if (find(next, " next_prio=") || (find(next, "]") && !find(next, " next_comm=")))
		resume(fold, time, pid_in(next, " next_pid="));
	else if (arrow || find(prev, "prev_") || !empty(pid))
		fail(fold, CUT_SHORT);
	else
		pid = tid;
	fold->waits.tids_differ |= is_number(tid) && !same(tid, pid);

	if (!is_number(pid)) {
		fail(fold, "--off-cpu needs the fields of sched_switch, or the task's tid");
		return NULL;
	}
	if (is(pid, "0"))
		return NULL;

	wait = wait_of(fold, pid);
	fold->waits.lost += wait->is_open;
	wait->is_open = !arrow || (!ends(prev, "X") && !ends(prev, "Z"));
	if (!wait->is_open)
		return NULL;
	wait->start_ns = parse_time(fold, time);
	wait->gaps = fold->waits.gaps;
	stack_clear(&wait->stack);
	return &wait->stack;
}

static void free_wait(void *node)
{
	struct wait *wait = node;

	stack_free(&wait->stack);
	free(wait);
}

/* A wait that outlasts the recording is not counted. */
void off_cpu_end(struct fold *fold)
{
	struct waits *waits = &fold->waits;

	if (!waits->switches)
		fail(fold, "--off-cpu needs sched_switch events, from perf script or ftrace");
	else if (!waits->ended)
		fail(fold, "no task is seen to run again: %s",
		     "record all CPUs, or give perf --switch-events and --show-switch-events");
	else if (waits->lost)
		remark(fold, "counted %llu waits, and left out %llu whose end was not recorded",
		       waits->ended, waits->lost);
	if (waits->gaps)
		remark(fold, "the recording has lost events, so waits may be missing or too long");
	tdestroy(waits->by_pid, free_wait);
	*waits = (struct waits){};
}
