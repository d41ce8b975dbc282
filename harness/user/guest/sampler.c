// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampler.h"

#define TRACING		"/sys/kernel/tracing/"
#define RING_SIZE	(256 << 10)

static struct perf_event_mmap_page *ring;
static uintptr_t armed_page;
static int verdicts;

/* perf drops a tracepoint that fires within one of its own software events. ftrace does not. */
static void open_verdicts(void)
{
	int enable = open(TRACING "events/ustack/ustack_incomplete/enable", O_WRONLY);

	verdicts = open(TRACING "trace_pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (verdicts < 0 || write(enable, "1", 1) != 1 || close(enable))
		err(1, TRACING);
}

static int open_event(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN,
		.inherit = 1,
		.exclude_callchain_kernel = 1,
	};
	int cpu = sched_getcpu(), fd = syscall(SYS_perf_event_open, &attr, 0, cpu, -1, 0);
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (fd < 0 || sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "perf_event_open");
	return fd;
}

void sampler_open(char **argv)
{
	int fd = open_event();

	/* The tables of a program that starts under perf are there at once. */
	if (!getenv("RESTARTED") && (putenv("RESTARTED=1") || execv(argv[0], argv)))
		err(1, "%s", argv[0]);

	ring = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "perf's ring");
	open_verdicts();
}

/* A verdict blames a frame, and so belongs to any chain that has it. */
static void read_verdicts(struct chain *chain)
{
	static char text[4096];
	ssize_t size;

	strcpy(chain->verdict, "complete");
	while ((size = read(verdicts, text, sizeof(text) - 1)) > 0) {
		text[size] = '\0';
		for (char *at = text; (at = strstr(at, "ustack_incomplete: ")); at++) {
			char verdict[sizeof(chain->verdict)];
			void *pc;

			if (sscanf(at, "%*s %15s at %p", verdict, &pc) != 2)
				continue;
			for (size_t i = 0; i < chain->nr_frames; i++) {
				if (chain->frames[i] == pc)
					strcpy(chain->verdict, verdict);
			}
		}
	}
}

void *sampler_arm(void *addr)
{
	static struct chain none;

	read_verdicts(&none);
	armed_page = (uintptr_t)addr & -getpagesize();
	ring->data_tail = ring->data_head;
	if (madvise((void *)armed_page, getpagesize(), MADV_DONTNEED))
		err(1, "madvise");
	return addr;
}

static void copy_out(void *to, __u64 at, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ((char *)ring)[getpagesize() + (at + i) % RING_SIZE];
}

void sampler_take(struct chain *chain)
{
	__u64 head = ring->data_head;
	struct {
		struct perf_event_header header;
		__u64 addr, nr, context, frames[MAX_FRAMES];
	} record;

	for (__u64 at = ring->data_tail; at < head; at += record.header.size) {
		copy_out(&record, at, sizeof(record));
		if (record.header.type != PERF_RECORD_SAMPLE ||
		    (record.addr & -getpagesize()) != armed_page)
			continue;

		chain->nr_frames = record.nr ? record.nr - 1 : 0;
		for (size_t i = 0; i < chain->nr_frames; i++)
			chain->frames[i] = (void *)(uintptr_t)record.frames[i];
		return read_verdicts(chain);
	}
	errx(1, "there was no sample");
}

static void print_frame(char *pc, bool exact)
{
	const char *file;
	Dl_info info;

	if (!dladdr(pc - !exact, &info)) {
		printf(" ?");
		return;
	}
	file = basename(info.dli_fname);
	if (info.dli_sname && info.dli_fbase != (void *)getauxval(AT_SYSINFO_EHDR))
		printf(" %s", info.dli_sname);
	else
		printf(" [%.*s]", (int)strcspn(file, ".-"), file);
}

void sampler_print(const char *title, const struct chain *chain)
{
	printf("%s, %s:", title, chain->verdict);
	for (size_t i = 0, same; i < chain->nr_frames; i += same) {
		for (same = 1; i + same < chain->nr_frames; same++) {
			if (chain->frames[i + same] != chain->frames[i])
				break;
		}
		print_frame(chain->frames[i], !i);
		if (same > 1)
			printf("*%zu", same);
	}
	printf("\n");
	fflush(stdout);
}
