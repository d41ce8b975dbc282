// SPDX-License-Identifier: GPL-2.0
/* perf's user callchains, in a program that has no frame pointers. */
#include <signal.h>

#include "sampling.h"

static char *page;
static unsigned long interrupted_caller;

static void in_handler(int signal)
{
	descend(DEPTH, page);
}

static __attribute__((__noinline__, __noclone__)) void through_a_signal(int number)
{
	interrupted_caller = (unsigned long)__builtin_return_address(0);
	signal(number, in_handler);
	raise(number);
}

static bool has_entry(const struct callchain *chain, unsigned long pc)
{
	for (__u64 i = 0; i < chain->nr; i++) {
		if (chain->ips[i] == pc)
			return true;
	}
	return false;
}

FIXTURE(user) {
	struct sampler keeps_tables;
};

FIXTURE_VARIANT(user) {
	int signal;
};

FIXTURE_VARIANT_ADD(user, calls) {};

FIXTURE_VARIANT_ADD(user, in_a_signal_handler) {
	SIGUSR1
};

FIXTURE_SETUP(user)
{
	if (!has_user_stacks() || !open_sampler(&self->keeps_tables, (struct perf_event_attr){}))
		SKIP(return, "this needs perf and CONFIG_STACK_UNWIND_USER");
}

FIXTURE_TEARDOWN(user)
{
}

TEST_F(user, callchain)
{
	bool is_whole = false;

	for (int i = 0; i < NR_TRIES && !is_whole; i++, usleep(PAUSE_US)) {
		const struct callchain *chain;
		struct sampler sampler;

		ASSERT_TRUE(open_sampler(&sampler, (struct perf_event_attr){}));
		page = fresh_page();
		if (variant->signal)
			through_a_signal(variant->signal);
		else
			descend(DEPTH, page);

		chain = callchain_at(&sampler, page);
		is_whole = has_the_callers(chain) &&
			   (!variant->signal || has_entry(chain, interrupted_caller));
		close_sampler(&sampler);
	}
	EXPECT_TRUE(is_whole);
}

TEST_HARNESS_MAIN
