// SPDX-License-Identifier: GPL-2.0
/* Run a chain in a thread, and hold traces against its notes. */
#include <kunit/unwind.h>
#include <linux/kallsyms.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "chain.h"

bool chain_pc_in(unsigned long pc, bool exact, const char *function)
{
	char name[KSYM_NAME_LEN];
	size_t length = strlen(function);

	/* The compiler may have added a suffix such as ".isra.0". */
	return !lookup_symbol_name(pc - !exact, name) &&
	       !strncmp(name, function, length) &&
	       (!name[length] || name[length] == '.');
}

/* Take a trace with the frame-by-frame interface. */
void chain_step_through(struct unwind_frame_info *info, struct chain_trace *trace)
{
	int err;

	trace->nr = 0;
	do {
		trace->pcs[trace->nr++] = UNW_PC(info);
		err = unwind(info);
	} while (!err && trace->nr < CHAIN_MAX_FRAMES);

	if (err != (info->verdict ? -EINVAL : -ENOENT))
		trace->nr = -EINVAL;
	trace->verdict = info->verdict;
	trace->verdict_pc = info->verdict_pc;
}

struct chain *chain_new(struct kunit *test)
{
	struct chain *chain = kunit_kzalloc(test, sizeof(*chain), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, chain);
	return chain;
}

static int chain_thread(void *data)
{
	struct chain *chain = data;
	int nr_roots = 0;

	while (unwind_test_root[nr_roots])
		nr_roots++;
	while (nr_roots--)
		chain_note(chain, NOTE_IN, 0, unwind_test_root[nr_roots]);

	note_caller(chain);
	(*chain->next++)(chain);
	WRITE_ONCE(chain->parked, true);
	return 0;
}

/*
 * Return once the thread, which is bound to this CPU, has parked or finished.
 * The caller releases it and calls kthread_stop_put().
 */
struct task_struct *chain_start(struct kunit *test, struct chain *chain,
				const chain_step *steps)
{
	int cpu = raw_smp_processor_id();
	struct task_struct *task;

	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);

	chain->next = steps;
	task = kthread_create_on_cpu(chain_thread, chain, cpu, "unwind_test/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	get_task_struct(task);
	wake_up_process(task);

	while (!READ_ONCE(chain->parked))
		schedule_timeout_uninterruptible(1);
	return task;
}

static bool frame_matches(const struct chain_note *note, unsigned long pc)
{
	if (note->kind == NOTE_PC)
		return pc == note->pc;
	/* No noted function is interrupted at its first instruction. */
	return chain_pc_in(pc, false, note->function);
}

static bool trace_matches(const struct chain *chain, const struct chain_trace *trace)
{
	const unsigned long *pc = trace->pcs, *end = pc + trace->nr;

	for (int i = trace->nr_notes - 1; i >= 0; i--) {
		const struct chain_note *note = &chain->notes[i];
		bool found = false;

		if (note->kind != NOTE_THROUGH) {
			found = pc < end && frame_matches(note, *pc++);
		} else {
			for (; pc < end && !frame_matches(note - 1, *pc); pc++)
				found |= frame_matches(note, *pc);
		}
		if (!found)
			return false;
	}
	return pc == end;
}

void chain_check(struct kunit *test, const char *what, const struct chain *chain,
		 const struct chain_trace *trace)
{
	if (trace->nr > 0 && trace_matches(chain, trace))
		return;

	KUNIT_FAIL(test, "wrong %s trace: %d frames, %s", what, trace->nr,
		   unwind_verdict_name(trace->verdict));
	for (int i = 0; i < trace->nr; i++)
		kunit_info(test, "got  %pS\n", (void *)trace->pcs[i]);
	for (int i = trace->nr_notes - 1; i >= 0; i--) {
		const struct chain_note *note = &chain->notes[i];

		if (note->kind == NOTE_PC)
			kunit_info(test, "want %pS\n", (void *)note->pc);
		else
			kunit_info(test, "want %s %s\n",
				   note->kind == NOTE_IN ? "in" : "through", note->function);
	}
}
