// SPDX-License-Identifier: GPL-2.0
/*
 * Is a trace the true stack?
 *
 * A frame does not always go on where it left off: a handler moves a saved PC, ftrace
 * redirects a call, and a retpoline writes its target over a return address. A trace may
 * show such a frame as it was, or as it will be. So where a trace departs from the true
 * stack, the rest of it is kept as a claim on that frame. When the code above the frame
 * returns, the claim must be the whole stack of that moment, or the trace was wrong.
 */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "judge.h"

#define FORGE_EVERY	16
#define THOROUGH_EVERY	16

enum kind { FROM_REGS, FOR_LIVEPATCH, SAVED, BLOCKED, MISSING, ADDED, DOUBLED, NR_KINDS };

static const char * const kind_names[] = {
	"from-regs", "for-livepatch", "saved", "blocked", "missing", "added", "doubled",
};

static struct {
	unsigned long right, wrong, unreliable;
} counts[NR_KINDS];

/* What a sample's stack may have in it. The last is the code of function_graph or of probes. */
enum feature { BY_CHANCE, IN_GENERATED, IN_DETOUR, IN_THUNK, IN_ASIDE, IN_TRACER, NR_FEATURES };

static const char * const feature_names[] = {
	"chance", "generated", "detour", "thunk", "aside", "tracer",
};

static struct {
	unsigned long all, reliable;
} shares[NR_FEATURES];

static unsigned long nr_samples, nr_aimed, nr_nmis;

struct trace {
	enum kind kind;
	int nr;
	u64 pcs[MAX_TRACE + 1];
};

struct claim {
	struct claim *next;
	int agreed;			/* so many PCs of the trace are settled */
	struct trace trace;
	int nr_true;			/* the true stack, when the trace was taken */
	u64 truth[];
};

/* It has no code of its own: a frame that is about to enter a hook is still returning. */
static bool is_seen(u64 pc)
{
	return !(map_flags(pc) & HOOK);
}

/* Put the PCs of the outermost @depth frames into @pcs, innermost first. */
static int true_stack(const struct task *task, int depth, u64 *pcs)
{
	int nr = 0;

	while (depth--) {
		u64 pc = task->frames[depth].pc;

		if (!pc || (isa->is_kernel(pc) && is_seen(pc)))
			pcs[nr++] = pc;
	}
	return nr;
}

static void print_pcs(const u64 *pcs, int nr)
{
	for (int i = 0; i < nr; i++)
		fprintf(out, " %llx", pcs[i]);
}

static void decide(struct claim *claim, bool right)
{
	enum kind kind = claim->trace.kind;
	bool forged = kind >= MISSING;

	if (right)
		counts[kind].right++;
	else
		counts[kind].wrong++;

	/* Print what must not happen: a real trace that is wrong, or a forgery that passes. */
	if (right == forged) {
		fprintf(out, "%s %s", right ? "passed" : "wrong", kind_names[kind]);
		print_pcs(claim->trace.pcs, claim->trace.nr);
		fputs(" /", out);
		print_pcs(claim->truth, claim->nr_true);
		fputc('\n', out);
	}
	free(claim);
}

/* Hold the rest of @claim against the outermost @depth frames. */
static void compare(struct claim *claim, struct task *task, int depth)
{
	const struct trace *trace = &claim->trace;

	while (depth--) {
		struct frame *frame = &task->frames[depth];

		if (frame->pc && (!isa->is_kernel(frame->pc) || !is_seen(frame->pc)))
			continue;
		if (claim->agreed == trace->nr) {
			decide(claim, false);
			return;
		}
		if (trace->pcs[claim->agreed] != frame->pc) {
			claim->next = frame->claims;
			frame->claims = claim;
			return;
		}
		claim->agreed++;
	}
	decide(claim, claim->agreed == trace->nr);
}

/* A return has led to @pc, with the frames that @task now has. */
void verdict_settle(struct claim *claims, struct task *task, u64 pc)
{
	while (claims) {
		struct claim *claim = claims;

		claims = claim->next;
		if (is_seen(pc) && claim->trace.pcs[claim->agreed++] != pc)
			decide(claim, false);
		else
			compare(claim, task, task->depth);
	}
}

/* Make them claims on @frame. */
void verdict_defer(struct claim *claims, struct frame *frame)
{
	while (claims) {
		struct claim *claim = claims;

		claims = claim->next;
		claim->next = frame->claims;
		frame->claims = claim;
	}
}

/* Their frame never returned. */
void verdict_abandon(struct claim *claims)
{
	while (claims) {
		struct claim *claim = claims;

		claims = claim->next;
		decide(claim, false);
	}
}

static void judge(const struct trace *trace, struct task *task, int depth)
{
	struct claim *claim = allocate(sizeof(*claim) + depth * sizeof(*claim->truth));

	claim->trace = *trace;
	claim->nr_true = true_stack(task, depth, claim->truth);
	compare(claim, task, depth);
}

static void insert(struct trace *trace, int at, u64 pc)
{
	memmove(&trace->pcs[at + 1], &trace->pcs[at], (trace->nr++ - at) * sizeof(pc));
	trace->pcs[at] = pc;
}

static bool is_true_stack(const struct trace *trace, const struct task *task, int depth)
{
	u64 pcs[MAX_DEPTH];

	return true_stack(task, depth, pcs) == trace->nr &&
	       !memcmp(pcs, trace->pcs, trace->nr * sizeof(*pcs));
}

static bool is_in_copy(u64 pc, const struct task *task, int depth)
{
	for (int i = 1; i < depth; i++) {
		if (task->frames[i].pc == pc && task->frames[i - 1].kind == DETOURED)
			return true;
	}
	return false;
}

/* The judge's own test. It cannot tell these from the unwinder's traces. */
static void judge_forgeries(const struct trace *real, struct task *task, int depth)
{
	/* An added frame is a real one of the last trace, as a stale word of a stack would be. */
	static u64 stale = 1;
	struct trace forged = *real;
	int at = random() % real->nr;

	forged.kind = MISSING;
	memmove(&forged.pcs[at], &forged.pcs[at + 1], (--forged.nr - at) * sizeof(u64));
	/*
	 * Without the frame that shows where a thunk leads, a trace is no less true. Nor is
	 * it without that of a kprobe's copy, which a handler is about to leave.
	 */
	if (!is_true_stack(&forged, task, depth) && !is_in_copy(real->pcs[at], task, depth))
		judge(&forged, task, depth);

	forged = *real;
	forged.kind = ADDED;
	insert(&forged, random() % (real->nr + 1), stale);
	judge(&forged, task, depth);

	forged = *real;
	forged.kind = DOUBLED;
	at = random() % real->nr;
	insert(&forged, at, real->pcs[at]);
	judge(&forged, task, depth);

	stale = real->pcs[random() % real->nr];
}

/* Bit n is set if code at @pc has feature n. */
static unsigned int features_at(struct cpu *cpu, u64 pc)
{
	unsigned int flags;

	if (!pc || !isa->is_kernel(pc))
		return 0;
	flags = map_is_plt(cpu, pc) ? THUNK : map_flags(map_original(cpu, pc));
	return !flags << IN_GENERATED | !!(flags & THUNK) << IN_THUNK |
	       !!(flags & ASIDE) << IN_ASIDE | !!(flags & TRACER) << IN_TRACER;
}

/* The interrupt that opened @last has taken the sample in @message. */
static void count_sample(struct cpu *cpu, const struct frame *last, const struct message *message)
{
	unsigned int features = !last->aimed << BY_CHANCE;
	u64 blamed = le64toh(message->blamed);
	bool reliable = !*message->text;

	nr_samples++;
	nr_aimed += last->aimed;
	nr_nmis += !!message->in_nmi;
	aim_note_sample(cpu, last);

	for (const struct frame *frame = cpu->task->frames; frame <= last; frame++)
		features |= features_at(cpu, frame->pc) | (frame->kind == DETOURED) << IN_DETOUR;
	for (int i = 0; i < NR_FEATURES; i++) {
		shares[i].all += features >> i & 1;
		shares[i].reliable += features >> i & reliable;
	}

	if (!reliable)
		fprintf(out, "unreliable %s %llx %s %s\n", message->text, blamed,
			last->aimed ? "aimed" : "chance",
			features_at(cpu, last->pc) | features_at(cpu, blamed) ?
			"special" : "plain");
}

/* Return true if the sample's other kinds of trace are wanted too. */
bool verdict_judge(struct cpu *cpu, const struct message *message)
{
	struct trace trace = { le32toh(message->kind) - MESSAGE_FROM_REGS, le32toh(message->nr) };
	const struct frame *interrupted = last_interrupted(cpu->task);
	struct task *task = cpu->task;
	bool reliable = !*message->text;
	int depth = task->depth - 1;

	if (!interrupted) {
		fprintf(out, "lost %llx 0\n", cpu->last_pc);
		return false;
	}

	if (trace.kind == FOR_LIVEPATCH) {
		count_sample(cpu, interrupted, message);
	} else if (trace.kind == FROM_REGS) {
		depth = interrupted - task->frames + 1;
	} else if (trace.kind == BLOCKED) {
		task = task_at(le64toh(message->task));
		depth = task->depth;
		/* It has run since the interrupt came, so its stack at the walk is not known. */
		if (task->on_cpu || task->left_cpu > interrupted->time)
			return false;
		if (!reliable)
			fprintf(out, "unreliable %s %llx blocked plain\n", message->text,
				(u64)le64toh(message->blamed));
	}

	if (!reliable) {
		counts[trace.kind].unreliable++;
		return true;
	}
	for (int i = 0; i < trace.nr; i++)
		trace.pcs[i] = le64toh(message->pcs[i]);
	judge(&trace, task, depth);
	if (trace.nr && random() % FORGE_EVERY == 0)
		judge_forgeries(&trace, task, depth);
	return interrupted->aimed || random() % THOROUGH_EVERY == 0;
}

void verdict_print(void)
{
	fprintf(out, "count samples %lu\ncount aimed %lu\ncount nmis %lu\n",
		nr_samples, nr_aimed, nr_nmis);
	for (int i = 0; i < NR_FEATURES; i++) {
		fprintf(out, "count %s %lu\ncount %s-reliable %lu\n",
			feature_names[i], shares[i].all, feature_names[i], shares[i].reliable);
	}
	for (int kind = 0; kind < NR_KINDS; kind++) {
		const char *name = kind_names[kind];

		fprintf(out, "count %s-right %lu\ncount %s-wrong %lu\ncount %s-unreliable %lu\n",
			name, counts[kind].right, name, counts[kind].wrong,
			name, counts[kind].unreliable);
	}
}
