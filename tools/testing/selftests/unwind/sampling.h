/* SPDX-License-Identifier: GPL-2.0 */
/* Have perf take the user callchain of a page fault, at the end of a known chain of calls. */
#ifndef _SELFTESTS_UNWIND_SAMPLING_H
#define _SELFTESTS_UNWIND_SAMPLING_H

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../kselftest_harness.h"

#define DEPTH		20
#define DATA_PAGES	16

/* The kernel makes the tables of a running process in the background. */
#define NR_TRIES	200
#define PAUSE_US	50000

/* The return addresses that the compiler gives, the innermost first. */
static unsigned long callers[DEPTH + 1];

struct sampler {
	int fd;
	struct perf_event_mmap_page *ring;
};

struct callchain {
	__u64 nr, ips[];
};

struct sample {
	struct perf_event_header header;
	__u64 addr;
	__u64 callchain[];
};

static __attribute__((__noinline__, __noclone__)) void touch(char *page)
{
	callers[0] = (unsigned long)__builtin_return_address(0);
	*page = 1;
	/* The fault has written to the ring. */
	asm volatile("" ::: "memory");
}

static __attribute__((__noinline__, __noclone__)) void descend(int depth, char *page)
{
	callers[depth] = (unsigned long)__builtin_return_address(0);
	/* Two call sites, so that a frame that is lost or doubled shows. */
	if (depth == 1) {
		touch(page);
	} else if (depth % 2) {
		descend(depth - 1, page);
		asm volatile("nop");
	} else {
		descend(depth - 1, page);
	}
	asm volatile("");
}

static inline char *fresh_page(void)
{
	return mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
}

static inline bool has_user_stacks(void)
{
	return !access("/proc/sys/kernel/unwind_user_stacks", R_OK);
}

/* @attr has only what is special. */
static inline bool open_sampler(struct sampler *sampler, struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN;
	attr.exclude_kernel = 1;

	sampler->fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	sampler->ring = mmap(NULL, (1 + DATA_PAGES) * getpagesize(), PROT_READ | PROT_WRITE,
			     MAP_SHARED, sampler->fd, 0);
	return sampler->ring != MAP_FAILED;
}

static inline void close_sampler(struct sampler *sampler)
{
	munmap(sampler->ring, (1 + DATA_PAGES) * getpagesize());
	close(sampler->fd);
}

/* Nothing is taken out of the ring, so it does not wrap. Only our own faults write to it. */
#define for_each_record(header, sampler)							\
	for (struct perf_event_header *header = (void *)(sampler)->ring + getpagesize();	\
	     (void *)header < (void *)(sampler)->ring + getpagesize() +				\
			      (sampler)->ring->data_head;					\
	     header = (void *)header + header->size)

/* The callchain of the fault at @page, or NULL. */
static inline const struct callchain *callchain_at(const struct sampler *sampler, char *page)
{
	for_each_record(header, sampler) {
		const struct sample *sample = (void *)header;

		if (header->type == PERF_RECORD_SAMPLE && sample->addr == (unsigned long)page)
			return (void *)sample->callchain;
	}
	return NULL;
}

/* @chain is PERF_CONTEXT_USER, the PC in touch(), and then its callers. */
static inline bool has_the_callers(const struct callchain *chain)
{
	if (!chain || chain->nr < 2 + DEPTH + 1)
		return false;
	for (int i = 0; i <= DEPTH; i++) {
		if (chain->ips[2 + i] != callers[i])
			return false;
	}
	return true;
}

#endif /* _SELFTESTS_UNWIND_SAMPLING_H */
