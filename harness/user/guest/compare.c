// SPDX-License-Identifier: GPL-2.0
/*
 * perf record -o - -g -e cpu-clock -e ustack:ustack_incomplete/call-graph=no/ ... | compare
 *
 * Count the user stacks that equal the oracle's, and show the first few that do not. A walk
 * that is not complete fires the tracepoint, whose record thus comes just before its sample.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compare.h"

/* perf's own records, in a pipe. */
#define RECORD_ATTR		64
#define RECORD_TRACING_DATA	66

#define MAX_PID		32768
#define MAX_SHOWN	6

static struct process *processes[MAX_PID];
static struct perf_event_attr clock_attr, tracepoint_attr;
static __u64 tracepoint_id;
static char verdict[16];

static struct count {
	char name[32];
	unsigned long nr;
} counts[32];

static unsigned long count(const char *prefix, const char *name)
{
	struct count *entry = counts;
	char whole[sizeof(entry->name)];

	strcpy(stpcpy(whole, prefix), name);
	while (entry->nr && strcmp(entry->name, whole))
		entry++;
	strcpy(entry->name, whole);
	return ++entry->nr;
}

/* Return the next @size bytes of input, which last until the next call, or NULL at the end. */
static const void *take(size_t size)
{
	static char buffer[1 << 20] __attribute__((aligned(8)));
	static size_t start, end;

	if (start + size > sizeof(buffer) || start == end) {
		memmove(buffer, buffer + start, end - start);
		end -= start;
		start = 0;
	}
	while (end - start < size) {
		ssize_t got = read(STDIN_FILENO, buffer + end, sizeof(buffer) - end);

		if (got <= 0)
			return NULL;
		end += got;
	}
	start += size;
	return buffer + start - size;
}

static struct process *process_of(__u32 pid)
{
	if (pid >= MAX_PID)
		errx(1, "a PID of %u", pid);
	if (!processes[pid])
		processes[pid] = calloc(1, sizeof(**processes));
	return processes[pid];
}

const struct mapping *find_mapping(const struct process *process, __u64 addr)
{
	for (int i = process->nr_mappings; i--;) {
		if (addr >= process->mappings[i].start && addr < process->mappings[i].end)
			return &process->mappings[i];
	}
	return NULL;
}

static void show(const char *title, const struct process *process, const __u64 *frames, size_t nr,
		 size_t from)
{
	printf("  %s (%zu):", title, nr);
	for (size_t i = 0; i < nr && i < from + 4; i++) {
		const struct mapping *mapping = find_mapping(process, frames[i]);

		if (i && i + 1 < from)
			continue;
		if (mapping)
			printf(" %zu=%s+%#llx", i, strrchr(mapping->path, '/') ?: mapping->path,
			       (unsigned long long)(frames[i] - mapping->start + mapping->offset));
		else
			printf(" %zu=%#llx", i, (unsigned long long)frames[i]);
	}
	printf("\n");
}

static void judge(const struct sample *sample)
{
	static struct truth truth;
	const char *outcome;
	size_t same = 0, nr_sure;

	count("", "samples");
	count("verdict-", verdict[0] ? verdict : "complete");
	oracle_find_truth(sample, &truth);
	if (!sample->nr_frames) {
		count("", "empty");
		return;
	}

	while (same < sample->nr_frames && same < truth.nr_frames &&
	       sample->frames[same] == truth.frames[same])
		same++;
	nr_sure = truth.nr_frames - truth.nr_guessed;
	if (same == sample->nr_frames && (same == nr_sure || same == truth.nr_frames)) {
		count("", "equal");
		if (same > nr_sure)
			count("", "equal-by-a-guess");
		return;
	}

	if (same >= nr_sure && !truth.is_whole)
		outcome = "beyond-the-oracle";
	else
		outcome = verdict[0] ? "doubted" : "wrong";
	if (count("", outcome) <= MAX_SHOWN) {
		printf("%s %s\n", outcome, verdict);
		show("kernel", sample->process, sample->frames, sample->nr_frames, same);
		show("oracle", sample->process, truth.frames, truth.nr_frames, same);
	}
}

/* How many words come before a sample's callchain or raw data? */
static int nr_fixed_words(const struct perf_event_attr *attr)
{
	return __builtin_popcountll(attr->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
			PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
			PERF_SAMPLE_PERIOD));
}

/* It begins with its event's ID, the PC and the PID. */
static void read_sample(const __u64 *words)
{
	struct sample sample = { process_of(*(const __u32 *)&words[2]) };
	bool is_user = false;

	if (words[0] == tracepoint_id) {
		/* After the size of the raw data, and the fields that all events have. */
		memcpy(verdict, (const char *)&words[nr_fixed_words(&tracepoint_attr)] + 4 + 8,
		       sizeof(verdict));
		return;
	}

	words += nr_fixed_words(&clock_attr);
	for (__u64 left = *words++; left; left--) {
		sample.nr_frames += is_user;
		if (*words++ == PERF_CONTEXT_USER) {
			is_user = true;
			sample.frames = words;
		}
	}
	if ((clock_attr.sample_type & PERF_SAMPLE_REGS_USER) && *words++) {
		sample.regs = words;
		words += __builtin_popcountll(clock_attr.sample_regs_user);
		sample.stack = (const char *)(words + 1);
		sample.stack_size = *words ? *(const __u64 *)(sample.stack + *words) : 0;
	}

	if (is_user)
		judge(&sample);
	verdict[0] = '\0';
}

static void read_attr(const struct perf_event_attr *attr)
{
	size_t size = attr->size < sizeof(*attr) ? attr->size : sizeof(*attr);

	if (!(attr->sample_type & PERF_SAMPLE_IDENTIFIER))
		errx(1, "perf has to record two events");
	if (attr->type == PERF_TYPE_TRACEPOINT) {
		memcpy(&tracepoint_attr, attr, size);
		memcpy(&tracepoint_id, (const char *)attr + attr->size, sizeof(tracepoint_id));
	} else if (attr->config == PERF_COUNT_SW_CPU_CLOCK) {
		memcpy(&clock_attr, attr, size);
	}
}

static void read_mapping(const __u64 *words)
{
	struct process *process = process_of(*(const __u32 *)words);

	if (process->nr_mappings == MAX_MAPPINGS)
		errx(1, "too many mappings");
	oracle_forget(process);
	process->mappings[process->nr_mappings++] = (struct mapping) {
		words[1], words[1] + words[2], words[3], strdup((const char *)&words[8]),
	};
}

/* The PID and the parent's, and then those of the threads. */
static void read_fork_or_exit(const __u32 *ids, bool is_fork)
{
	struct process *process = process_of(ids[0]);

	if (ids[0] != ids[2])
		return;
	oracle_forget(process);
	if (is_fork) {
		*process = *process_of(ids[1]);
		process->oracle = NULL;
	}
}

static void read_record(struct perf_event_header header, const void *body)
{
	const __u32 *ids = body;

	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		read_sample(body);
		break;
	case PERF_RECORD_MMAP2:
		read_mapping(body);
		break;
	case PERF_RECORD_COMM:
		if (header.misc & PERF_RECORD_MISC_COMM_EXEC) {
			oracle_forget(process_of(ids[0]));
			process_of(ids[0])->nr_mappings = 0;
		}
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		read_fork_or_exit(ids, header.type == PERF_RECORD_FORK);
		break;
	case PERF_RECORD_LOST:
		errx(1, "perf has lost records");
	case RECORD_ATTR:
		read_attr(body);
		break;
	case RECORD_TRACING_DATA:
		take(ids[0]);
		break;
	}
}

int main(void)
{
	const struct perf_event_header *next;

	if (!take(16))
		errx(1, "perf has written nothing");
	while ((next = take(sizeof(*next)))) {
		struct perf_event_header header = *next;
		const void *body = take(header.size - sizeof(header));

		if (!body)
			errx(1, "a record is cut short");
		read_record(header, body);
	}

	for (const struct count *entry = counts; entry->nr; entry++)
		printf("count %s: %lu\n", entry->name, entry->nr);
	return 0;
}
