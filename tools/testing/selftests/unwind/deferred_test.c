// SPDX-License-Identifier: GPL-2.0
/* A user callchain that perf has deferred is the same as the one that it takes at once. */
#include "sampling.h"

struct deferred_record {
	struct perf_event_header header;
	__u64 cookie;
	__u64 callchain[];
};

static const struct callchain *deferred_for(const struct sampler *sampler, __u64 cookie)
{
	for_each_record(header, sampler) {
		const struct deferred_record *record = (void *)header;

		if (header->type == PERF_RECORD_CALLCHAIN_DEFERRED && record->cookie == cookie)
			return (void *)record->callchain;
	}
	return NULL;
}

TEST(deferred_equals_immediate)
{
	struct perf_event_attr defer = { .defer_callchain = 1, .defer_output = 1 };
	const struct callchain *immediate, *later;
	struct sampler at_once, deferring;
	char *page;

	if (!has_user_stacks() || !open_sampler(&deferring, defer))
		SKIP(return, "this needs perf and CONFIG_STACK_UNWIND_USER");

	for (int i = 0;; i++, usleep(PAUSE_US)) {
		ASSERT_LT(i, NR_TRIES);
		ASSERT_TRUE(open_sampler(&at_once, (struct perf_event_attr){}));
		close_sampler(&deferring);
		ASSERT_TRUE(open_sampler(&deferring, defer));

		page = fresh_page();
		descend(DEPTH, page);
		immediate = callchain_at(&at_once, page);
		if (has_the_callers(immediate))
			break;
		close_sampler(&at_once);
	}

	later = callchain_at(&deferring, page);
	ASSERT_NE(NULL, later);

	/* Only some architectures can defer. The others ignore the request. */
	if (later->ips[0] == PERF_CONTEXT_USER_DEFERRED) {
		ksft_print_msg("the callchain was deferred\n");
		later = deferred_for(&deferring, later->ips[1]);
		ASSERT_NE(NULL, later);
		ASSERT_EQ(immediate->nr - 1, later->nr);
		EXPECT_EQ(0, memcmp(immediate->ips + 1, later->ips, later->nr * sizeof(__u64)));
	} else {
		ASSERT_EQ(immediate->nr, later->nr);
		EXPECT_EQ(0, memcmp(immediate->ips, later->ips, later->nr * sizeof(__u64)));
	}
}

TEST_HARNESS_MAIN
