/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A chain is a list of steps, each of which calls the next: directly, or by way
 * of an interrupt or a fault. On the way down, each notes the frames that it
 * adds to the stack. The last one takes traces, to be held against the notes.
 */
#ifndef _UNWIND_TESTS_CHAIN_H
#define _UNWIND_TESTS_CHAIN_H

#include <kunit/test.h>
#include <linux/unwind.h>

#define CHAIN_MAX_STEPS		8
#define CHAIN_MAX_FRAMES	64

struct chain_note {
	enum {
		NOTE_PC,	/* one frame, at this PC */
		NOTE_IN,	/* one frame, in this function */
		NOTE_THROUGH,	/* the kernel's own frames, this function among them */
	} kind;
	unsigned long pc;
	const char *function;
};

struct chain_trace {
	int nr;			/* or an error */
	unsigned int nr_notes;	/* how many of the notes apply */
	enum unwind_verdict verdict;
	unsigned long verdict_pc;
	unsigned long pcs[CHAIN_MAX_FRAMES];
};

struct chain;
typedef void (*chain_step)(struct chain *chain);

struct chain {
	const chain_step *next;
	struct chain_note notes[CHAIN_MAX_FRAMES];	/* outermost first */
	unsigned int nr_notes;

	struct pt_regs *regs;		/* of the innermost exception */
	unsigned int regs_notes;	/* nr_notes when that came */

	struct chain_trace stepped, saved, reliable, judged, from_regs;
	int too_small;			/* a reliable trace into two entries */
	enum unwind_verdict one_short, just_fits;	/* of unwind_save_trace() */
	bool parts_match;		/* saved again, with each skip and size */
	bool parked, released;		/* for steps that stay on the stack */
};

static inline void chain_note(struct chain *chain, int kind, unsigned long pc,
			      const char *function)
{
	if (chain->nr_notes < CHAIN_MAX_FRAMES)
		chain->notes[chain->nr_notes++] = (struct chain_note){ kind, pc, function };
}

#define note_caller(chain)	chain_note(chain, NOTE_PC, _RET_IP_, NULL)
#define note_self(chain)	chain_note(chain, NOTE_IN, 0, __func__)

/* chain.c */
bool chain_pc_in(unsigned long pc, bool exact, const char *function);
void chain_step_through(struct unwind_frame_info *info, struct chain_trace *trace);
struct chain *chain_new(struct kunit *test);
struct task_struct *chain_start(struct kunit *test, struct chain *chain,
				const chain_step *steps);
void chain_check(struct kunit *test, const char *what, const struct chain *chain,
		 const struct chain_trace *trace);

/* steps.c: frames of each shape, */
void step_plain(struct chain *chain);
void step_large(struct chain *chain);
void step_alloca(struct chain *chain);
void step_realigned(struct chain *chain);
void step_realigned_alloca(struct chain *chain);
void step_tail_call(struct chain *chain);
void step_noreturn(struct chain *chain);
void step_no_cfi(struct chain *chain);
void step_bpf(struct chain *chain);
void step_ftrace(struct chain *chain);
void step_ftrace_regs(struct chain *chain);
/* ways into another context, */
void step_softirq(struct chain *chain);
void step_irq(struct chain *chain);
void step_irq_exit(struct chain *chain);
void step_nmi(struct chain *chain);
void step_fault(struct chain *chain);
void step_null_call(struct chain *chain);
/* and last steps. */
void step_capture(struct chain *chain);
void step_sleep(struct chain *chain);
void step_spin(struct chain *chain);

bool chain_catch_nmi(bool on);

#endif /* _UNWIND_TESTS_CHAIN_H */
