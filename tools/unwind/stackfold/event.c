// SPDX-License-Identifier: GPL-2.0
/* Choose the one perf event, bpftrace map or histogram to count. */
#include "stackfold.h"

/*
 * A hybrid CPU has a PMU for each kind of core: "cpu_atom/cycles/P" and
 * "cpu_core/cycles/P". Return "cycles/P", or nothing for another sort of event.
 * A raw code may mean another thing on each PMU.
 */
static struct text without_pmu(struct text event)
{
	static const char * const pmus[] = { "cpu_", "armv", "apple_" };
	struct text code;

	if (!starts_any(event, pmus, ARRAY_SIZE(pmus)) || !eat_through(&event, "/"))
		return text_of("");
	code = event;
	if (find(event, "event=") || find(event, "config=") ||
	    (eat(&code, "r") && eat_hex(&code) && (starts(code, "/") || starts(code, ","))))
		return text_of("");
	return event;
}

static bool is_same_event(struct text a, struct text b)
{
	return same(a, b) || (!empty(without_pmu(a)) && same(without_pmu(a), without_pmu(b)));
}

/* The user may name the event of one PMU, or "cycles" for those of all. */
static bool is_named(struct text event, const char *name)
{
	struct text rest = without_pmu(event);

	return is(event, name) ||
	       (eat(&rest, name) && (starts(rest, "/") || starts(rest, ":") || starts(rest, ",")));
}

bool event_is_wanted(struct fold *fold, enum event_kind kind, struct text event)
{
	struct event_choice *choice = &fold->events[kind];

	if (!choice->counted)
		choice->counted = allocated(fold->event ? strdup(fold->event) :
					    strndup(event.start, length(event)));
	if (fold->event ? is_named(event, fold->event) :
			  is_same_event(event, text_of(choice->counted)))
		return true;
	choice->left_out++;
	fold->found_stack = true;
	return false;
}
