// SPDX-License-Identifier: GPL-2.0
/*
 * .pdr gives a function's frame at its calls, but a sample can come in a prologue or an
 * epilogue. So follow the code from its start, and track SP, $30 and the return address.
 * Each instruction is visited once. The result stands only if all paths agree, if all calls
 * have the frame that .pdr gives, and if no return has any.
 */
#include <linux/bitops.h>

#include "mips.h"

#define UNKNOWN		MIPS_UNKNOWN
#define MAX_FRAME	SZ_64M

struct flow {
	const struct mips_analysis *analysis;
	const struct mips_function *function;
	struct mips_findings *found;
	struct mips_frame frame;	/* at every call; not known while its ra_slot is 0 */
	/* Edges that are sure fill the array from its start, and those after calls from its end. */
	u32 nr_sure, nr_unsure;
	u32 assumed_end;		/* for mips_findings::real_end */
	/* What was loaded since the last label. A large frame's size is such a number. */
	s32 numbers[32];
	u32 has_number;
	struct mips_state at_switch;	/* at the jumps by a table, if there are any */
};

static void require(struct flow *flow, bool condition)
{
	if (!condition && !flow->found->failed) {
		flow->found->failed = true;
		flow->found->real_end = flow->assumed_end;
	}
}

/* The code that is being followed has shown that it needs the frame, so it is no neighbour's. */
static void confirm(struct flow *flow)
{
	if (flow->assumed_end)
		flow->found->sure_end = 0;
}

/* How far below the CFA does @reg point? */
static s32 depth_of(const struct mips_state *state, u8 reg)
{
	return reg == MIPS_SP ? state->sp : reg == MIPS_FP ? state->fp : UNKNOWN;
}

static bool is_number(const struct flow *flow, u8 reg)
{
	return flow->has_number & BIT(reg);
}

/* The same for the result of @insn. */
static s32 result_depth(const struct flow *flow, const struct mips_state *state,
			const struct mips_insn *insn)
{
	bool swapped = insn->effect == MIPS_ADD && is_number(flow, insn->rs);
	u8 base = swapped ? insn->rt : insn->rs, other = swapped ? insn->rs : insn->rt;
	s64 depth = depth_of(state, base);

	if (depth == UNKNOWN || !is_number(flow, other))
		return UNKNOWN;
	if (insn->effect == MIPS_ADD)
		depth -= (s64)flow->numbers[other] + insn->number;
	else if (insn->effect == MIPS_SUB)
		depth += flow->numbers[other];
	else
		return UNKNOWN;
	return depth >= 0 && depth <= MAX_FRAME ? depth : UNKNOWN;
}

static void track_number(struct flow *flow, const struct mips_insn *insn)
{
	u32 rs = flow->numbers[insn->rs], rt = flow->numbers[insn->rt];

	if (!is_number(flow, insn->rs) || !is_number(flow, insn->rt) ||
	    (insn->effect != MIPS_ADD && insn->effect != MIPS_OR)) {
		flow->has_number &= ~BIT(insn->dest);
		return;
	}
	flow->numbers[insn->dest] = insn->effect == MIPS_OR ? rs | insn->number :
							      rs + rt + insn->number;
	flow->has_number |= BIT(insn->dest);
}

static void store(struct flow *flow, struct mips_state *state, const struct mips_insn *insn)
{
	s32 depth = depth_of(state, insn->rs);

	if (depth == UNKNOWN || insn->number < 0 || insn->number >= depth)
		return;

	if (state->ra_regs & BIT(insn->rt)) {
		state->ra_slot = depth - insn->number;
		state->ra_regs = 0;
		flow->found->saves_ra = true;
	} else if (insn->rt == MIPS_FP && !state->fp_slot && !state->fp_is_lost) {
		state->fp_slot = depth - insn->number;
	}
}

/* An epilogue loads the registers before it gives up their slots. */
static void move_sp(struct mips_state *state, s32 depth)
{
	state->sp = depth;
	if (depth == UNKNOWN)
		return;

	if (depth < state->ra_slot) {
		state->ra_slot = 0;
		state->ra_regs = BIT(MIPS_RA);
	}
	if (depth < state->fp_slot) {
		state->fp_slot = 0;
		state->fp = UNKNOWN;
	}
}

static void run(struct flow *flow, struct mips_state *state, const struct mips_insn *insn)
{
	const struct mips_frame *record = flow->function->record;
	bool is_move = insn->effect == MIPS_ADD && !insn->number && (!insn->rs || !insn->rt);

	if (insn->effect == MIPS_STORE)
		store(flow, state, insn);
	if (!insn->dest)
		return;

	if (insn->dest == MIPS_SP) {
		move_sp(state, result_depth(flow, state, insn));
	} else if (insn->dest == MIPS_FP) {
		bool is_frame_pointer = record ? record->base == MIPS_FP : is_move;

		state->fp = is_frame_pointer ? result_depth(flow, state, insn) : UNKNOWN;
		state->fp_is_lost = !state->fp_slot;
	} else if (insn->dest == MIPS_GP && insn->effect == MIPS_ADD && insn->rt == MIPS_T9) {
		/* Only a prologue makes $28 from the function's address, and before any call. */
		require(flow, !flow->assumed_end || !state->ra_slot || !flow->found->has_call);
	}

	if (is_move && (state->ra_regs & BIT(insn->rs | insn->rt)))
		state->ra_regs |= BIT(insn->dest);
	else
		state->ra_regs &= ~BIT(insn->dest);
	track_number(flow, insn);
}

/* Is all that @first says true of @second? Beside a frame pointer, alloca() moves SP freely. */
static bool agree(const struct mips_state *first, const struct mips_state *second)
{
	return first->fp == second->fp && (first->fp != UNKNOWN || first->sp == second->sp) &&
	       first->ra_slot == second->ra_slot && first->fp_slot == second->fp_slot &&
	       !(first->ra_regs & ~second->ra_regs) && first->fp_is_lost >= second->fp_is_lost;
}

static void reach(struct flow *flow, u32 nth, const struct mips_state *state)
{
	struct mips_state *known = &flow->analysis->states[nth];

	if (known->is_reached)
		return require(flow, agree(known, state));

	*known = *state;
	known->is_reached = true;
	if (flow->found->end <= nth)
		flow->found->end = nth + 1;
}

static struct mips_insn nth_insn(const struct flow *flow, u32 nth)
{
	return ustack_mips_decode(flow->analysis, flow->function->code[nth],
				  flow->function->start + 4 * nth);
}

/* The code goes on in another function, so the frame must be gone. longjmp() loses SP. */
static void leave(struct flow *flow, const struct mips_state *state)
{
	flow->found->can_leave = true;
	require(flow, !state->sp ||
		(state->sp == UNKNOWN && state->fp == UNKNOWN && flow->function->record));
	confirm(flow);
}

/* An instruction is followed once and adds at most one edge, so there is always room. */
static void branch(struct flow *flow, unsigned long target, const struct mips_state *state)
{
	const struct mips_function *function = flow->function;
	unsigned long nth = (target - function->start) / 4;

	if (nth < flow->found->sure_end)
		confirm(flow);
	if (nth < function->nr)
		flow->analysis->edges[flow->nr_sure++] = (struct mips_edge){ nth, *state };
	/* A branch that is never taken may lead to the function's very end. */
	else if (nth > function->nr || !state->sp)
		leave(flow, state);

	/* This would be a part of the function before, and not one of its own. */
	require(flow, target <= function->recorded_start || target >= function->start);
}

/* A call may never return, and then what follows it has nothing to do with it. */
static void perhaps_go_on(struct flow *flow, u32 nth, const struct mips_state *state)
{
	flow->analysis->edges[flow->function->nr - ++flow->nr_unsure] =
		(struct mips_edge){ nth, *state };
}

static void jump_by_register(struct flow *flow, u8 reg, const struct mips_state *state)
{
	bool is_tail_call = reg == MIPS_T9 && state->sp <= 0 && state->fp == UNKNOWN;

	if (reg == MIPS_RA || (state->ra_regs & BIT(reg)) || is_tail_call) {
		leave(flow, state);
	} else if (flow->at_switch.is_reached) {
		require(flow, agree(&flow->at_switch, state));
	} else {
		flow->found->can_leave = true;
		flow->at_switch = *state;
		flow->at_switch.is_reached = true;
	}
}

static void check_call(struct flow *flow, const struct mips_state *state)
{
	struct mips_frame *frame = &flow->frame;

	if (!frame->ra_slot) {
		frame->ra_slot = state->ra_slot;
		frame->base = state->fp == UNKNOWN ? MIPS_SP : MIPS_FP;
		frame->size = depth_of(state, frame->base);
	}
	flow->found->has_call = true;
	require(flow, state->ra_slot && state->ra_slot == frame->ra_slot &&
		depth_of(state, frame->base) == frame->size);
	confirm(flow);
}

/* Run the delay slot at @nth, of the instruction @insn. */
static void run_delay_slot(struct flow *flow, u32 nth, const struct mips_insn *insn,
			   struct mips_state *state)
{
	struct mips_insn slot = nth_insn(flow, nth);

	/* No sample has its PC here, but a return address is looked up here. */
	if (insn->flow != MIPS_CALL)
		reach(flow, nth, state);
	run(flow, state, &slot);
	if (insn->flow == MIPS_CALL)
		reach(flow, nth, state);
}

/* Follow the code from @nth for as long as it is sure to go on to the next instruction. */
static void follow(struct flow *flow, u32 nth, struct mips_state state)
{
	struct mips_state *states = flow->analysis->states;
	u32 nr = flow->function->nr;

	flow->has_number = BIT(0);
	while (nth < nr) {
		struct mips_insn insn = nth_insn(flow, nth);
		struct mips_state not_taken;

		/* After an exception in a delay slot, the PC is the branch's, which has linked. */
		if (insn.has_delay_slot)
			run(flow, &state, &insn);
		reach(flow, nth, &state);
		if (states[nth].is_followed)
			return;
		states[nth++].is_followed = true;

		if (!insn.has_delay_slot)
			run(flow, &state, &insn);
		if (!insn.flow)
			continue;

		not_taken = state;
		if (insn.has_delay_slot && nth < nr)
			run_delay_slot(flow, nth++, &insn, &state);

		switch (insn.flow) {
		case MIPS_BRANCH:
			branch(flow, insn.target, &state);
			if (insn.is_likely) {
				state = not_taken;
				flow->has_number = BIT(0);
			}
			break;
		case MIPS_JUMP:
			return branch(flow, insn.target, &state);
		case MIPS_JUMP_REG:
			return jump_by_register(flow, insn.rs, &state);
		case MIPS_CALL:
			check_call(flow, &state);
			fallthrough;
		case MIPS_TRAP:
			return perhaps_go_on(flow, nth, &state);
		}
	}
}

/* Nothing is known to lead to @nth. If it is after all other code, it may be a neighbour's. */
static void assume(struct flow *flow, u32 nth, struct mips_state state)
{
	flow->assumed_end = nth >= flow->found->end ? nth : 0;
	if (!flow->found->sure_end)
		flow->found->sure_end = flow->assumed_end;
	follow(flow, nth, state);
}

/* Is what comes after a call, and after any padding, known to have another frame? */
static bool is_refuted(const struct flow *flow, const struct mips_edge *edge)
{
	const struct mips_state *states = flow->analysis->states;
	const struct mips_function *function = flow->function;
	u32 nth = edge->to;

	while (nth < function->nr && !states[nth].is_reached && !function->code[nth])
		nth++;
	if (nth >= function->nr)
		return true;
	return states[nth].is_reached && !agree(&states[nth], &edge->state);
}

static void follow_edges(struct flow *flow)
{
	const struct mips_edge *edges = flow->analysis->edges;
	const struct mips_findings *found = flow->found;

	/* Without a saved return address, go on to see if the function has any way back. */
	while (flow->nr_sure || (flow->nr_unsure && !(found->failed && found->saves_ra))) {
		bool is_sure = flow->nr_sure;
		struct mips_edge edge = edges[is_sure ? --flow->nr_sure :
					      flow->function->nr - flow->nr_unsure--];

		if (is_sure)
			follow(flow, edge.to, edge.state);
		else if (!is_refuted(flow, &edge))
			assume(flow, edge.to, edge.state);
	}
}

/* Fill in the states, which are zero, up to found->end. The caller's PC comes in register @ra. */
void ustack_mips_follow(const struct mips_analysis *analysis, const struct mips_function *function,
			u8 ra, struct mips_findings *found)
{
	struct flow flow = { analysis, function, found };

	*found = (struct mips_findings){};
	if (function->record)
		flow.frame = *function->record;
	follow(&flow, 0, (struct mips_state){ .fp = UNKNOWN, .ra_regs = BIT(ra) });
	follow_edges(&flow);

	/* What no branch leads to, and is not padding, is a case of a switch. */
	if (!flow.at_switch.is_reached)
		return;
	for (u32 nth = 0; nth < function->nr && !found->failed; nth++) {
		if (!analysis->states[nth].is_reached && function->code[nth]) {
			assume(&flow, nth, flow.at_switch);
			follow_edges(&flow);
		}
	}
}
