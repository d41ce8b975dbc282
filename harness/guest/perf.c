// SPDX-License-Identifier: GPL-2.0
/* Take one kernel callchain with perf_event_open(), and name its frames. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "guest.h"

#define MAX_FRAMES	64
#define MAX_CALLS	1000000

struct sample {
	struct perf_event_header header;
	__u64 nr;
	__u64 pcs[];
};

static char names[MAX_FRAMES][128];

/* /proc/kallsyms lists vmlinux in order of address. */
static void name_frames(const __u64 *pcs, int nr)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[256], name[128];
	unsigned long addr;

	while (symbols && fgets(line, sizeof(line), symbols)) {
		if (sscanf(line, "%lx %*c %127s", &addr, name) != 2 || strchr(line, '['))
			continue;
		for (int i = 0; i < nr; i++) {
			if (addr <= (unsigned long)pcs[i] - !!i)
				strcpy(names[i], name);
		}
	}
}

/* "clock" samples uname() from a timer; "switch" samples a sleep from within. */
int show_perf_callchain(const char *event)
{
	int clock = !strcmp(event, "clock");
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = clock ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = clock ? 5000000 : 1,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_user = 1,
		.exclude_callchain_user = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct perf_event_mmap_page *ring;
	struct sample *sample;
	struct utsname uts;

	if (fd < 0)
		return -1;
	ring = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return -1;

	for (int i = 0; i < MAX_CALLS && !ring->data_head; i++)
		clock ? uname(&uts) : usleep(1000);

	sample = (void *)ring + getpagesize();
	if (sample->header.type != PERF_RECORD_SAMPLE || sample->nr > MAX_FRAMES) {
		errno = ENODATA;
		return -1;
	}

	/* The first entry is PERF_CONTEXT_KERNEL. */
	name_frames(sample->pcs + 1, sample->nr - 1);
	for (int i = 0; i < (int)sample->nr - 1; i++)
		say("%s", names[i]);
	return 0;
}
