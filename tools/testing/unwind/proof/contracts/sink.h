/* SPDX-License-Identifier: GPL-2.0 */
/* Where the PCs of a walk go: into an array of any size, or to a consumer. */
#ifndef _PROOF_CONTRACTS_SINK_H
#define _PROOF_CONTRACTS_SINK_H

#include <kernel/unwind/cfi/walk/walk.h>

static unsigned long *entries;
static unsigned int nr_entries;

static bool any_consumer(void *cookie, unsigned long pc)
{
	return any_bool();
}

static void make_entries(void)
{
	assume(nr_entries <= LARGEST_OBJECT / sizeof(*entries));
	entries = any_array(nr_entries, unsigned long);
}

/*
 * The sink has no array, or is skipping PCs before it fills the array, or is filling it.
 * @next is where the next PC goes, which follow_calls() does not keep in @sink.
 */
static bool can_put_at(const struct unwind_sink *sink, const unsigned long *next)
{
	if (sink->consume && sink->consume != any_consumer)
		return false;
	if (!sink->end)
		return !next && (!sink->skip || !sink->size);
	if (sink->skip)
		return next == entries && sink->end == entries && sink->size == nr_entries;
	return sink->end == entries + nr_entries && same_object(next, entries) &&
	       offset_in_object(next) <= offset_in_object(sink->end) &&
	       offset_in_object(next) % sizeof(*next) == 0;
}

static bool can_put(const struct unwind_sink *sink)
{
	return can_put_at(sink, sink->next);
}

/* A walk keeps to the array that it was given. */
static void scramble_sink(struct unwind_sink *sink)
{
	if (sink->end) {
		sink->next = entries + any(unsigned int);
		sink->end = entries + any(unsigned int);
	}
	scramble(sink->skip);
	assume(can_put(sink));
}

static struct unwind_sink any_sink(void)
{
	struct unwind_sink sink;

	sink.next = NULL;
	sink.end = any_bool() ? entries : NULL;
	sink.consume = any_bool() ? any_consumer : NULL;
	scramble_sink(&sink);
	return sink;
}

static bool is_same_sink(const struct unwind_sink *sink, const struct unwind_sink *old)
{
	return can_put(sink) && !sink->end == !old->end && sink->size == old->size &&
	       sink->consume == old->consume;
}

#endif /* _PROOF_CONTRACTS_SINK_H */
