// SPDX-License-Identifier: GPL-2.0
/*
 * Each task's true stack of calls.
 *
 * A call or an exception opens a frame. The frame closes when the CPU arrives at its
 * return address with its SP, by whatever instruction. That covers retpolines, which
 * return in order to jump, and tracers' hooks, which finish a return for a function.
 *
 * While a kprobe runs copies of a function's instructions, that function is a frame too.
 */
#include <err.h>
#include <search.h>

#include "judge.h"

/* A context switch pushes less than this, and two tasks' SPs are further apart. */
#define SWITCH_FRAME	256

bool sampling;

static struct frame *top(struct task *task)
{
	return task->depth ? &task->frames[task->depth - 1] : NULL;
}

static void push(struct task *task, struct frame frame)
{
	if (task->depth == MAX_DEPTH)
		errx(1, "judge: more than %d frames, at %llx", MAX_DEPTH, frame.pc);
	task->frames[task->depth++] = frame;
}

static void clear(struct task *task)
{
	for (; task->depth; task->depth--)
		verdict_abandon(top(task)->claims);
}

/* The handler of a breakpoint may have made a call on behalf of the code that it stopped. */
static bool add_emulated_call(struct cpu *cpu, struct frame stopped, struct place at)
{
	u64 link = isa->link(cpu, at.sp);
	bool called = isa->pushed ? at.sp == stopped.sp - isa->pushed :
				    link != stopped.link && link == stopped.pc + isa->call_size;

	if (called)
		push(cpu->task, (struct frame){ CALLED, link, stopped.sp });
	return called;
}

/* Until its copies run, a function that x86 has detoured is where an int3 would leave it. */
static void start_detour(struct cpu *cpu, u64 probe, u64 link, struct place at)
{
	u8 first = 0;
	bool saves_regs = isa->pushed && peek(cpu, at.pc, &first, 1) && first == 0x6a &&
			  peek(cpu, at.pc + 2, &first, 1) && first == 0x54;

	push(cpu->task, (struct frame) {
		DETOURED, probe + saves_regs, at.sp, .link = link, .probe = probe,
		.buffer = at.pc, .copies = saves_regs ? 0 : at.pc,
	});
}

static void follow_detour(struct frame *frame, struct place at)
{
	if (!frame->copies && at.pc != frame->buffer && at.sp == frame->sp)
		frame->copies = at.pc;
	if (frame->copies)
		frame->pc = frame->probe + at.pc - at.after_int3 - frame->copies;
}

static void resume(struct cpu *cpu, struct frame stopped, struct place at)
{
	unsigned int flags = map_flags(stopped.pc);

	if (flags && !(flags & HOOK) && !map_flags(at.pc) && isa->is_detour(cpu, &stopped, at))
		start_detour(cpu, stopped.pc - !!isa->pushed, stopped.link, at);
	else
		add_emulated_call(cpu, stopped, at);
}

/* Would a redirect from @frame, the innermost of @task, leave @sp? */
static bool is_sp_of_redirect(const struct task *task, const struct frame *frame, u64 sp)
{
	if (isa->traces_after_prologue && task->depth > 1 && sp == frame[-1].sp)
		return true;
	return sp == frame->sp;
}

/* Is the innermost frame of @task over, now that @transfer has led to @at? */
static bool is_over(struct task *task, int transfer, struct place at)
{
	const struct frame *frame = top(task);

	switch (frame->kind) {
	case CALLED:
		if (at.pc == frame->pc)
			return at.sp >= frame->sp || transfer == RETURN;
		/* A return to another place: ftrace has redirected it, or the task is new. */
		return transfer == RETURN && !(map_flags(at.pc) & HOOK) &&
		       (is_sp_of_redirect(task, frame, at.sp) || !frame->pc);
	case DOOMED:
		return at.sp >= frame->sp;
	case DETOURED:
		return transfer == RETURN ? at.sp > frame->sp : map_flags(at.pc);
	default:
		return transfer == EXCEPTION_RETURN;
	}
}

/*
 * x86's entry code moves the saved PC and SP past an interrupted Safe RET. After an NMI
 * the CPU goes back to it all the same, from another copy of them. A trace from that NMI
 * shows the stack as it will be after the return.
 */
static void defer_to_return(struct task *task)
{
	struct frame *nmi = top(task), *caller = nmi - 1;

	while (caller->kind == DOOMED)
		caller--;
	verdict_defer(nmi->claims, caller);
	nmi->claims = NULL;
}

static void close_frames(struct cpu *cpu, int transfer, struct place at)
{
	struct task *task = cpu->task;
	struct claim *claims[4];
	size_t nr_claims = 0;
	bool closed = false;

	while (task->depth && nr_claims < ARRAY_SIZE(claims)) {
		struct frame *frame = top(task);
		bool over = is_over(task, transfer, at);
		bool in_safe_ret = frame->kind == INTERRUPTED && (map_flags(frame->pc) & SAFE_RET);

		if (over && in_safe_ret && frame->is_nmi && at.pc == frame->pc)
			defer_to_return(task);
		if (over || ((transfer == RETURN || transfer == LEAP) && !closed)) {
			claims[nr_claims++] = frame->claims;
			frame->claims = NULL;
		}
		if (!over)
			break;

		task->depth--;
		closed = true;
		if (frame->kind == CALLED)
			break;
		if (in_safe_ret && at.pc != frame->pc) {
			transfer = RETURN;
			closed = false;
		} else if (frame->kind == INTERRUPTED) {
			transfer = NO_TRANSFER;
			if (isa->is_kernel(frame->pc))
				resume(cpu, *frame, at);
		} else if (frame->kind == DETOURED && !isa->pushed) {
			/* MIPS emulates a call or a return before the copy of its delay slot. */
			frame->pc = frame->probe;
			if (add_emulated_call(cpu, *frame, at))
				break;
		} else {
			/* The return, if there was one, is that of the frame beneath. */
			closed = false;
		}
	}

	/* Only a retpoline or a return into a hook closes nothing. */
	if (transfer == RETURN && !closed && sampling && task->depth &&
	    !(map_flags(at.pc) & HOOK) && !(isa->pushed && at.sp < top(task)->sp))
		fprintf(out, "lost %llx %llx\n", at.pc, top(task)->pc);

	for (size_t i = 0; i < nr_claims; i++) {
		if (claims[i])
			verdict_settle(claims[i], task, at.pc);
	}
}

static void finish_switch(struct cpu *cpu)
{
	cpu->task->on_cpu = false;
	cpu->task->left_cpu = now;
	cpu->task = cpu->next_task;
	cpu->next_task = NULL;
}

/*
 * Has assembly loaded the link register and jumped to the C at @at? Entry code does that,
 * and so does a kernel that can move itself, to reach start_kernel().
 */
static bool link_is_made_up(struct cpu *cpu, int transfer, struct place at)
{
	const struct frame *frame = top(cpu->task);

	if (!isa->makes_up_links)
		return false;
	if (frame ? transfer || frame->kind != INTERRUPTED : !(map_flags(cpu->last_pc) & ASSEMBLY))
		return false;
	return map_flags(at.pc) == TEXT;
}

/* The last block, and any transfer at its end, have led to @at. */
static void arrive(struct cpu *cpu, struct place at)
{
	const struct transfer *transfer = cpu->transfer;
	int kind = transfer ? transfer->kind : NO_TRANSFER;
	struct frame *frame = top(cpu->task);

	if (transfer && transfer->has_slot && at.pc == transfer->addr + 4)
		return;
	cpu->transfer = NULL;

	if (cpu->next_task && frame == cpu->switch_frame &&
	    at.sp - cpu->switch_sp + SWITCH_FRAME > 2 * SWITCH_FRAME) {
		finish_switch(cpu);
		frame = top(cpu->task);
	}

	while (frame && frame->kind == CALLED && (map_flags(at.pc) & ESCAPE)) {
		verdict_abandon(frame->claims);
		cpu->task->depth--;
		frame = top(cpu->task);
	}

	if (kind == CALL || kind == DOOMED_CALL) {
		struct frame opened = {
			kind == CALL ? CALLED : DOOMED, transfer->link, at.sp + isa->pushed
		};

		/* A call of the next instruction only reads the PC. */
		if (at.pc != transfer->link)
			push(cpu->task, opened);
	} else if (kind == DETOUR) {
		start_detour(cpu, transfer->addr, 0, at);
	} else if (link_is_made_up(cpu, kind, at)) {
		push(cpu->task, (struct frame){ CALLED, isa->link(cpu, at.sp), at.sp });
	} else if (frame && (kind || frame->kind != CALLED || frame->pc == at.pc)) {
		close_frames(cpu, kind, at);
	}

	frame = top(cpu->task);
	if (frame && frame->kind == DETOURED)
		follow_detour(frame, at);
}

/* @transfer, a SKIP or a THROW, is about to run. */
void calls_drop(struct cpu *cpu, const struct transfer *transfer)
{
	struct frame *frame = top(cpu->task);
	u64 sp = transfer->kind == THROW ? isa->adopted_sp(cpu) : 0;

	do {
		verdict_abandon(frame->claims);
		cpu->task->depth--;
		frame = top(cpu->task);
	} while (frame->sp <= sp);
}

/* An NMI may come at the first instruction of another handler, and return there. */
static bool is_resumed(struct cpu *cpu, struct place at)
{
	const struct frame *frame = top(cpu->task);

	return cpu->transfer && cpu->transfer->kind == EXCEPTION_RETURN && frame &&
	       frame->pc == at.pc && frame->sp == at.sp;
}

/* The CPU is about to run the instruction at @at. */
void calls_follow(struct cpu *cpu, struct place at)
{
	struct frame frame = { INTERRUPTED };
	struct place from;

	if (cpu->held_at == at.pc)
		return;
	if (!at.is_vector || is_resumed(cpu, at) ||
	    !isa->interrupted(cpu, at, &from, &frame.is_nmi)) {
		arrive(cpu, at);
		return;
	}

	/* After an exception in its delay slot, a branch runs again. */
	if (cpu->transfer && cpu->transfer->has_slot && cpu->transfer->addr == from.pc)
		cpu->transfer = NULL;

	frame.held_at = cpu->held_at;
	frame.aimed = cpu->held_at && cpu->aimed;
	if (isa->is_kernel(from.pc)) {
		calls_follow(cpu, from);
		frame.link = isa->pushed ? 0 : isa->link(cpu, from.sp);
	} else {
		clear(cpu->task);
	}
	cpu->transfer = NULL;
	cpu->held_at = 0;

	frame.pc = from.pc;
	frame.sp = from.sp;
	frame.time = now;
	push(cpu->task, frame);
}

void calls_switch(struct cpu *cpu)
{
	/* A CPU's first task gets its name only now. */
	if (!cpu->task->address) {
		struct task *named = task_at(isa->argument(cpu, 0));

		cpu->task->address = named->address;
		*named = *cpu->task;
		cpu->task = named;
	}

	cpu->next_task = task_at(isa->argument(cpu, 1));
	cpu->next_task->on_cpu = true;
	cpu->switch_frame = top(cpu->task);
	cpu->switch_sp = isa->sp(cpu);
}

/* A new task starts with a return from the context switch, to a place that we learn then. */
void calls_fork(struct cpu *cpu)
{
	struct task *task = task_at(isa->argument(cpu, 0));

	clear(task);
	push(task, (struct frame){ CALLED });
}

static void finish_task(const void *node, VISIT visit, int depth)
{
	if (visit == postorder || visit == leaf)
		clear(*(struct task * const *)node);
}

void calls_finish(void)
{
	twalk(tasks, finish_task);
}
