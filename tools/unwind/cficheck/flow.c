// SPDX-License-Identifier: GPL-2.0
/*
 * Follow each function's control flow until its states settle, and check the
 * row of every instruction on the way.
 *
 * Two kinds of path may or may not exist: from a trap to the next instruction,
 * and from an indirect jump to a block. Each is tried on its own, and taken back
 * if it leads to a contradiction. That stands only if another path explains the
 * code there; if none does, the contradiction is reported.
 */
#include "state.h"

/* Real code settles in two or three passes. This keeps the time linear. */
#define STEPS_PER_INSN	64
#define EXTRA_STEPS	16384

/* The linker's veneers and the nops before a function are shorter. */
#define MAX_STUB_INSNS	16

/* A state, and where it holds. */
struct node {
	unsigned long addr;
	struct state state;
};

/* A path that may not exist. */
struct edge {
	struct cell *from;
	struct node to;
};

struct walk {
	struct code *code;
	struct function *home;
	unsigned long at;	/* the instruction with CFI that is being run */
	long steps_left, steps_for_file;

	DECLARE_ARRAY(struct node, nodes);	/* cell::node counts from 1 */
	DECLARE_ARRAY(unsigned long, queue);	/* where a node has changed */
	DECLARE_ARRAY(struct edge, untried);
	DECLARE_ARRAY(struct edge, postponed);
	DECLARE_ARRAY(struct edge, refuted);
	DECLARE_ARRAY(struct node, indirect_jumps);

	/* How to take a trial back. */
	bool in_trial, contradicted;
	DECLARE_ARRAY(struct node, old_nodes);
	DECLARE_ARRAY(struct cell *, newly_reached);
};

static struct cell *cell_at(const struct walk *w, unsigned long addr)
{
	return code_cell(w->code, addr);
}

static unsigned long next_at(const struct walk *w, unsigned long addr)
{
	return code_next(w->code, addr);
}

static struct function *function_at(const struct walk *w, unsigned long addr)
{
	return cell_function(w->code, cell_at(w, addr));
}

static const struct claim *claim_of(const struct walk *w, const struct cell *cell)
{
	return cell_claim(w->code, cell);
}

static bool claims_nothing(const struct walk *w, const struct cell *cell)
{
	return claim_of(w, cell)->kind == CLAIM_UNKNOWN || claim_of(w, cell)->kind == CLAIM_END;
}

/* A cold part has an FDE of its own, but is entered only by jumps, with its function's frame. */
static bool starts_function(const struct walk *w, const struct function *f, unsigned long addr)
{
	return addr == f->start && !(cell_at(w, addr)->flags & CELL_COLD);
}

static void fail(struct walk *w, unsigned long addr, const char *why)
{
	if (w->in_trial)
		w->contradicted = true;
	else
		code_reject(w->code, function_at(w, addr), addr, why);
}

/* The function may also return with SP or the frame pointer changed. */
static void fail_with_callers(struct walk *w, unsigned long addr, const char *why)
{
	fail(w, addr, why);
	function_at(w, addr)->unbalanced |= !w->in_trial;
}

/* @addr has CFI. The state does not depend on it, so a walk goes on either way. */
static void check(struct walk *w, unsigned long addr, const struct state *state,
		  bool only_pc_and_sp)
{
	struct cell *cell = cell_at(w, addr);
	const char *error = state_check(state, cell_function(w->code, cell), claim_of(w, cell),
					only_pc_and_sp);

	/* Out-of-line code has only borrowed its claim, and is free to have a frame of its own. */
	if (error && cell->flags & CELL_ASIDE)
		cell->flags |= CELL_DOUBTED;
	else if (error)
		fail(w, addr, error);
}

static void reach(struct walk *w, struct cell *cell)
{
	if (w->in_trial && !(cell->flags & CELL_REACHED))
		array_push(w->newly_reached, cell);
	cell->flags |= CELL_REACHED;
}

/* @state holds at @addr, which has CFI, on at least one path. */
static void enter(struct walk *w, unsigned long addr, const struct state *state)
{
	struct cell *cell = cell_at(w, addr);

	if (cell->node) {
		struct node *node = &w->nodes.at[cell->node - 1];

		if (w->in_trial)
			array_push(w->old_nodes, *node);
		if (!state_join(&node->state, state, addr <= w->at))
			return;
	} else {
		array_push(w->nodes, (struct node){ addr, *state });
		cell->node = w->nodes.nr;
	}
	array_push(w->queue, addr);
}

static void run_insn(struct walk *w, const struct insn *insn, struct state *state)
{
	struct stores stores = state_execute(state, w->code->image, insn);
	struct function *function;

	if (insn->flow == FLOW_UNKNOWN)
		fail_with_callers(w, w->at, "has an instruction that is not understood");
	if (!stores.by_callers_fp && !stores.near_slot && !stores.above_cfa)
		return;

	function = function_at(w, w->at);
	if (stores.by_callers_fp)
		fail_with_callers(w, w->at, "stores through its caller's frame pointer");
	if (stores.above_cfa > function->stores_above && !w->contradicted)
		function->stores_above = stores.above_cfa;

	/* Compilers bias the base of an array, so this may be right. Nobody could act on it. */
	if (stores.near_slot && w->in_trial)
		w->contradicted = true;
	else if (stores.near_slot)
		function->rejected = true;
}

static void run_callee(struct walk *w, struct state *state)
{
	run_insn(w, &(struct insn){ .writes = ~isa->preserved }, state);
}

/* What a branch in a delay slot does is unpredictable. */
static struct insn slot_insn(const struct walk *w, unsigned long addr)
{
	struct insn insn = code_insn(w->code, addr);

	return insn.flow == FLOW_NEXT || insn.flow == FLOW_TRAP ? insn :
	       (struct insn){ .flow = FLOW_UNKNOWN };
}

static void leave(struct walk *w, unsigned long from, const struct state *state)
{
	if (!function_at(w, from)->interrupted && !state_can_leave(state))
		fail_with_callers(w, from, "leaves with the stack or frame pointer changed");
}

/*
 * Run through a few instructions without CFI, and return where that leads, or 0. After
 * a call or a condition, only a way back into the function of @from counts. spread.c
 * deals with the paths that this leaves out.
 */
static unsigned long cross_stub(struct walk *w, unsigned long from, unsigned long addr,
				struct state *state)
{
	const struct function *source = function_at(w, from);
	const struct state before = *state;
	struct cell *cell, *last = NULL;
	bool straight = true;

	for (int i = 0; (cell = cell_at(w, addr)) && !cell->claim; i++) {
		struct insn insn = code_insn(w->code, addr);

		if (adopt_aside(w->code, source, addr))
			return addr;
		if (insn.flow == FLOW_TRAP || insn.flow == FLOW_STOP)
			return 0;
		/* With a frame, this is no tail call. It must not return from here. */
		if (i == MAX_STUB_INSNS || insn.flow == FLOW_UNKNOWN) {
			leave(w, from, &before);
			return 0;
		}

		last = cell;
		cell->flags |= CELL_STUB;
		run_insn(w, &insn, state);
		if (insn.has_slot && cell_at(w, next_at(w, addr))) {
			struct insn slot = slot_insn(w, next_at(w, addr));

			addr = next_at(w, addr);
			cell_at(w, addr)->flags |= CELL_STUB;
			run_insn(w, &slot, state);
		}
		if (insn.flow == FLOW_INDIRECT) {
			leave(w, from, state);
			return 0;
		}

		straight &= insn.flow != FLOW_CALL && !insn.conditional;
		if (cell->flags & CELL_PATCHED || insn.likely)
			cell->flags |= CELL_FORKS;
		if (insn.flow == FLOW_CALL)
			run_callee(w, state);
		else if (insn.conditional && function_at(w, insn.target) == source)
			enter(w, insn.target, state);
		else if (insn.conditional)
			cell->flags |= CELL_FORKS;
		addr = insn.flow == FLOW_JUMP && !insn.conditional ? insn.target : next_at(w, addr);
	}

	if (straight || function_at(w, addr) == source) {
		/* A tail call, to another file. */
		if (!cell)
			leave(w, from, state);
		return addr;
	}
	last->flags |= CELL_FORKS;
	return 0;
}

static void go_to(struct walk *w, unsigned long from, unsigned long to, struct state state)
{
	const struct function *source = function_at(w, from), *target;

	to = cross_stub(w, from, to, &state);
	target = function_at(w, to);
	if (!target)
		return;

	/* Entry code jumps to a handler with a made-up return address, and sigreturn jumps back. */
	if (source->interrupted != target->interrupted)
		return;

	/* These get a walk of their own. Paths may save more or less of a pt_regs. */
	if (target != source && (target->interrupted || starts_function(w, target, to)))
		check(w, to, &state, target->interrupted);
	else
		enter(w, to, &state);
}

static void branch(struct walk *w, unsigned long addr, const struct insn *insn,
		   struct state state);

static void run_patches(struct walk *w, unsigned long addr, const struct state *state,
			bool only_faults)
{
	if (!(cell_at(w, addr)->flags & CELL_PATCHED))
		return;

	for (size_t rank = array_rank(w->code->patches, addr); rank--;) {
		const struct patch *patch = &w->code->patches.at[rank];

		if (patch->addr != addr || --w->steps_left < 0)
			break;
		if (only_faults && !patch->is_fault)
			continue;
		if (cell_at(w, patch->source))
			reach(w, cell_at(w, patch->source));
		branch(w, addr, &patch->insn, *state);
	}
}

/* An exception in a delay slot is reported at the branch, so the slot's row is not used. */
static bool run_slot(struct walk *w, unsigned long addr, struct state *state, bool execute)
{
	struct cell *cell = cell_at(w, addr);
	struct insn insn = slot_insn(w, addr);

	if (!cell_function(w->code, cell)) {
		fail_with_callers(w, code_previous(w->code, addr), "has a delay slot without CFI");
		return false;
	}

	reach(w, cell);
	run_patches(w, addr, state, true);
	if (execute)
		run_insn(w, &insn, state);
	return true;
}

/* check_calls() holds this against the stores of the callee. */
static void note_first_slot(struct walk *w, struct cell *cell, const struct state *state)
{
	int nth = state_first_slot(state, &claim_of(w, cell)->row) / w->code->image->word_size + 1;

	if (nth <= UCHAR_MAX && (!cell->first_slot || nth < cell->first_slot))
		cell->first_slot = nth;
}

/* A call of the next instruction is a real one only if that begins another function. */
static bool only_reads_pc(const struct walk *w, unsigned long addr, const struct insn *insn)
{
	unsigned long next = code_after(w->code, addr, insn);
	const struct function *f = function_at(w, next);

	return insn->target == next && !(f && !f->interrupted && starts_function(w, f, next));
}

/*
 * To redirect a call, ftrace undoes the prologue that comes before the call of _mcount, by
 * restoring SP and FP. Does the code up to @end, other than that call, leave nothing else to undo?
 */
static bool is_only_prologue(struct walk *w, unsigned long call, unsigned long end)
{
	u32 kept = (isa->arguments | isa->preserved) &
		   ~(BIT(isa->columns[UNWIND_REG_SP]) | BIT(isa->columns[UNWIND_REG_FP]));
	struct state state;

	state_on_entry(&state);
	for (unsigned long at = function_at(w, call)->start; at != end; at = next_at(w, at)) {
		struct insn insn = at == call ? (struct insn){} : code_insn(w->code, at);

		if (--w->steps_left < 0 || insn.flow != FLOW_NEXT || insn.writes & kept ||
		    !state_stays_in_frame(&state, &insn))
			return false;
		state_execute(&state, w->code->image, &insn);
	}
	return true;
}

static void call(struct walk *w, unsigned long addr, unsigned long next,
		 const struct insn *insn, struct state *state)
{
	enum callee_kind kind = insn->direct ? code_callee_kind(w->code, addr, insn->target) :
					       state_callee_kind(state, insn->reg);
	/* _mcount undoes both its call and the push in the delay slot, or is patched out. */
	bool is_mcount = kind == CALLEE_MCOUNT && state_is_return_address(state, isa->tracer_link);

	if (kind == CALLEE_MCOUNT && isa->arguments && !is_only_prologue(w, addr, next))
		fail(w, addr, "does more than set up its frame before it calls _mcount");
	if (!is_mcount)
		run_insn(w, insn, state);
	if (insn->likely)
		go_to(w, addr, next, *state);
	if (insn->has_slot && !run_slot(w, next_at(w, addr), state, !is_mcount))
		return;

	if (only_reads_pc(w, addr, insn)) {
		go_to(w, addr, next, *state);
		return;
	}

	if (!is_mcount) {
		note_first_slot(w, cell_at(w, addr), state);
		run_callee(w, state);
	} else if (isa->arguments) {
		/* Forget the other registers: one has the address of the saved link register. */
		u32 kept = isa->arguments | isa->preserved | BIT(isa->columns[UNWIND_REG_LR]);

		run_insn(w, &(struct insn){ .writes = ~kept }, state);
	}
	/* A walk looks a return address up one byte back. */
	check(w, code_previous(w->code, next), state, false);
	if ((kind != CALLEE_NORETURN || insn->conditional) &&
	    function_at(w, next) == function_at(w, addr))
		enter(w, next, state);
}

static void trap(struct walk *w, unsigned long addr, unsigned long next, const struct state *state)
{
	struct cell *cell = cell_at(w, addr);

	if (function_at(w, next) != function_at(w, addr))
		return;
	if (cell->flags & CELL_RETURNS)
		enter(w, next, state);
	else
		array_push(w->untried, (struct edge){ cell, { next, *state } });
}

/* For a case that cannot happen, compilers branch or put a nop at the function's very end. */
static void follow(struct walk *w, unsigned long from, const struct insn *insn, unsigned long to,
		   const struct state *state)
{
	const struct function *function = function_at(w, from);

	if (to != function->start + function->size ||
	    !(insn->conditional || cell_is_filler(cell_at(w, from))))
		go_to(w, from, to, *state);
}

/* Run @insn as if it were at @addr, and go wherever it may lead. */
static void branch(struct walk *w, unsigned long addr, const struct insn *insn,
		   struct state state)
{
	unsigned long next = code_after(w->code, addr, insn);
	bool returns = insn->flow == FLOW_INDIRECT && state_is_return_address(&state, insn->reg);

	if (insn->flow == FLOW_CALL) {
		call(w, addr, next, insn, &state);
		return;
	}

	run_insn(w, insn, &state);
	if (insn->likely)
		follow(w, addr, insn, next, &state);
	if (insn->has_slot && !run_slot(w, next_at(w, addr), &state, true))
		return;

	if (insn->flow == FLOW_NEXT || (insn->conditional && !insn->likely))
		follow(w, addr, insn, next, &state);

	if (insn->flow == FLOW_JUMP)
		follow(w, addr, insn, insn->target, &state);
	else if (insn->flow == FLOW_TRAP)
		trap(w, addr, next, &state);
	else if (returns)
		leave(w, addr, &state);
	else if (insn->flow == FLOW_INDIRECT)
		array_push(w->indirect_jumps, (struct node){ addr, state });
}

/* GCC may save the frame pointer in a call's delay slot, but say so before the call. */
static bool is_early_claim(const struct walk *w, unsigned long addr, const struct insn *insn,
			   const struct state *state)
{
	struct insn slot;

	if (insn->flow != FLOW_CALL || !insn->has_slot || !cell_at(w, next_at(w, addr)))
		return false;
	slot = code_insn(w->code, next_at(w, addr));
	return slot.nr_ops && slot.ops[0].kind == OP_STORE &&
	       slot.ops[0].reg == isa->columns[UNWIND_REG_FP] &&
	       state_check(state, function_at(w, addr), claim_of(w, cell_at(w, addr)), false);
}

/* From a node to the next branch or node. */
static void run_block(struct walk *w, unsigned long addr)
{
	struct cell *cell = cell_at(w, addr), *next;
	const struct function *function = cell_function(w->code, cell);
	struct state state = w->nodes.at[cell->node - 1].state;

	for (; !claims_nothing(w, cell) && w->steps_left-- > 0; addr += cell->size, cell = next) {
		struct insn insn = code_insn(w->code, addr);

		w->at = addr;
		if (is_early_claim(w, addr, &insn, &state))
			cell->flags |= CELL_DOUBTED;
		else
			check(w, addr, &state, false);
		reach(w, cell);
		run_patches(w, addr, &state, false);

		next = cell_at(w, addr + cell->size);
		if (insn.flow != FLOW_NEXT || cell_function(w->code, next) != function ||
		    next->node) {
			branch(w, addr, &insn, state);
			break;
		}
		run_insn(w, &insn, &state);
	}
}

static void run_queue(struct walk *w)
{
	while (w->queue.nr && !w->contradicted && w->steps_left > 0)
		run_block(w, w->queue.at[--w->queue.nr]);
	w->queue.nr = 0;
}

static void drop_nodes(struct walk *w, size_t keep)
{
	while (w->nodes.nr > keep)
		cell_at(w, w->nodes.at[--w->nodes.nr].addr)->node = 0;
}

/* Follow a path. If it contradicts the CFI, leave no trace of it and return false. */
static bool try_path(struct walk *w, unsigned long addr, const struct state *state)
{
	size_t nodes = w->nodes.nr, untried = w->untried.nr, jumps = w->indirect_jumps.nr;

	w->old_nodes.nr = 0;
	w->newly_reached.nr = 0;
	w->in_trial = true;
	enter(w, addr, state);
	run_queue(w);
	w->in_trial = false;
	if (!w->contradicted)
		return true;

	while (w->old_nodes.nr) {
		const struct node *old = &w->old_nodes.at[--w->old_nodes.nr];

		w->nodes.at[cell_at(w, old->addr)->node - 1] = *old;
	}
	array_for_each(cell, w->newly_reached)
		(*cell)->flags &= ~CELL_REACHED;
	drop_nodes(w, nodes);
	w->untried.nr = untried;
	w->indirect_jumps.nr = jumps;
	w->contradicted = false;
	return false;
}

static bool is_reached(const struct walk *w, unsigned long addr)
{
	return cell_at(w, addr)->flags & CELL_REACHED;
}

/* Edges to code that is already explained come last, as they are the likeliest not to exist. */
static void settle(struct walk *w)
{
	run_queue(w);
	while (w->untried.nr || w->postponed.nr) {
		bool is_new = w->untried.nr;
		struct edge edge = is_new ? w->untried.at[--w->untried.nr] :
					    w->postponed.at[--w->postponed.nr];

		if (is_new && is_reached(w, edge.to.addr))
			array_push(w->postponed, edge);
		else if (try_path(w, edge.to.addr, &edge.to.state))
			edge.from->flags |= CELL_RETURNS;
		else
			array_push(w->refuted, edge);
	}
}

static void start_at(struct walk *w, unsigned long addr, const struct state *state)
{
	enter(w, addr, state);
	settle(w);
}

/*
 * GCC fills a delay slot with a copy of the target's first instruction, and branches
 * past that. If nothing else leads to the original, it may stay, under any row.
 */
static bool is_left_over(struct walk *w, unsigned long addr)
{
	unsigned long at = w->home->start, end = at + w->home->size;

	for (; next_at(w, at) < end && --w->steps_left > 0; at = next_at(w, at)) {
		struct insn insn = code_insn(w->code, at);

		if (insn.flow == FLOW_JUMP && insn.has_slot && insn.target == next_at(w, addr) &&
		    is_reached(w, at) && cell_at(w, next_at(w, at))->word == cell_at(w, addr)->word)
			return true;
	}
	return false;
}

/* Jump tables are not read. A block is a target if one of the jumps fits it. */
static void try_as_case(struct walk *w, unsigned long addr)
{
	const struct claim *claim = claim_of(w, cell_at(w, addr));

	for (size_t i = w->indirect_jumps.nr; i-- && --w->steps_left > 0;) {
		struct edge edge = { .to = { addr, w->indirect_jumps.at[i].state } };

		if (state_check(&edge.to.state, w->home, claim, false))
			continue;
		if (try_path(w, addr, &edge.to.state))
			break;
		if (!state_can_leave(&edge.to.state) || !is_left_over(w, addr))
			array_push(w->refuted, edge);
	}
	settle(w);
}

/* Find a way to each block that the function's own branches do not lead to. */
static void explain_blocks(struct walk *w)
{
	const struct function *f = w->home;
	unsigned long block = f->start;
	bool asserted = f->interrupted;
	struct state state;

	for (unsigned long addr = f->start; addr != f->start + f->size; addr = next_at(w, addr)) {
		const struct cell *cell = cell_at(w, addr);

		if (claims_nothing(w, cell) || (cell->flags & CELL_REACHED && addr != f->start)) {
			/* There is nothing to explain. */
		} else if (asserted) {
			state_from_row(&state, f, &claim_of(w, cell)->row);
			start_at(w, addr, &state);
		} else if (starts_function(w, f, addr) || cell->flags & CELL_ENTRY) {
			state_on_entry(&state);
			start_at(w, addr, &state);
		} else if (addr == block && !cell_is_filler(cell)) {
			try_as_case(w, addr);
		}

		asserted = f->interrupted || claims_nothing(w, cell);
		if (cell->flags & CELL_REACHED || (addr == block && cell_is_filler(cell))) {
			block = next_at(w, addr);
		} else {
			struct insn insn = code_insn(w->code, addr);

			if (insn.flow != FLOW_NEXT && !insn.conditional)
				block = code_after(w->code, addr, &insn);
		}
	}
}

static void begin_walk(struct walk *w, struct function *function)
{
	long steps = function->size / isa->unit * STEPS_PER_INSN + EXTRA_STEPS;

	w->home = function;
	w->steps_left = steps < w->steps_for_file ? steps : w->steps_for_file;
	w->steps_for_file -= w->steps_left;
}

/* If not, an indirect jump with this state must be a tail call. */
static bool fits_a_block(struct walk *w, const struct state *state)
{
	for (size_t i = 0; i < w->nodes.nr && --w->steps_left > 0; i++) {
		const struct cell *cell = cell_at(w, w->nodes.at[i].addr);

		if (!state_check(state, w->home, claim_of(w, cell), false))
			return true;
	}
	return false;
}

static void end_walk(struct walk *w)
{
	for (size_t i = 0; i < w->refuted.nr; i++) {
		struct edge edge = w->refuted.at[i];

		/* A trap cannot return on one path and not on another. */
		if (!is_reached(w, edge.to.addr) || (edge.from && edge.from->flags & CELL_RETURNS))
			start_at(w, edge.to.addr, &edge.to.state);
	}

	array_for_each(jump, w->indirect_jumps) {
		if (!state_can_leave(&jump->state) && !fits_a_block(w, &jump->state))
			leave(w, jump->addr, &jump->state);
	}

	/* Whatever this walk has entered may have paths that it did not get to. */
	for (size_t i = 0; i < w->nodes.nr && w->steps_left <= 0; i++)
		fail_with_callers(w, w->nodes.at[i].addr, "has too many paths to follow");

	drop_nodes(w, 0);
	w->refuted.nr = 0;
	w->indirect_jumps.nr = 0;
	w->steps_for_file += w->steps_left > 0 ? w->steps_left : 0;
}

/* A callee owns its arguments on the stack, which end before the caller's saved registers. */
static bool overwrites_slot(const struct walk *w, const struct cell *call,
			    const struct function *callee)
{
	return call->first_slot &&
	       callee->stores_above > (call->first_slot - 1) * w->code->image->word_size;
}

/* Now that every function has been walked, look at what each call leads to. */
static void check_calls(struct walk *w, struct function *caller)
{
	struct state state;

	state_on_entry(&state);
	for (unsigned long addr = caller->start; addr != caller->start + caller->size;
	     addr = next_at(w, addr)) {
		struct insn insn = code_insn(w->code, addr);
		unsigned long target;
		struct function *callee;

		if (insn.flow != FLOW_CALL || !is_reached(w, addr) || only_reads_pc(w, addr, &insn))
			continue;
		target = code_skip_nops(w->code, insn.target);
		callee = function_at(w, target);
		if (!callee || callee->interrupted)
			continue;

		if (!starts_function(w, callee, target) &&
		    !(cell_at(w, target)->flags & CELL_CALLED)) {
			cell_at(w, target)->flags |= CELL_CALLED;
			begin_walk(w, callee);
			start_at(w, target, &state);
			end_walk(w);
		}
		if (callee->unbalanced)
			fail(w, addr, "calls a function that changes the stack or frame pointer");
		else if (overwrites_slot(w, cell_at(w, addr), callee))
			fail_with_callers(w, addr, "calls a function that stores over its frame");
	}
}

/* Filler that no path leads to never runs, unless it is part of code that we missed. */
static void doubt_unreached(struct walk *w, struct function *function)
{
	bool missed = false;

	for (unsigned long addr = function->start; addr != function->start + function->size;
	     addr = next_at(w, addr)) {
		struct cell *cell = cell_at(w, addr);

		missed = !(cell->flags & CELL_REACHED) && !claims_nothing(w, cell) &&
			 (missed || !cell_is_filler(cell));
		if (missed)
			cell->flags |= CELL_DOUBTED;
	}
}

/* Mark the instructions that are in doubt, and the functions that are rejected. */
void check_functions(struct code *code)
{
	struct walk w = { code, .steps_for_file = EXTRA_STEPS };

	mend_epilogues(code);
	array_for_each(text, code->texts)
		w.steps_for_file += text->size / isa->unit * STEPS_PER_INSN;

	array_for_each(function, code->functions) {
		if (function->is_mapped) {
			begin_walk(&w, function);
			explain_blocks(&w);
			end_walk(&w);
		}
	}
	array_for_each(function, code->functions) {
		if (function->is_mapped)
			check_calls(&w, function);
	}
	array_for_each(function, code->functions) {
		if (function->is_mapped)
			doubt_unreached(&w, function);
	}
	drop_unreached_asides(code);
	if (isa)
		spread_rejections(code);

	free(w.nodes.at);
	free(w.queue.at);
	free(w.untried.at);
	free(w.postponed.at);
	free(w.refuted.at);
	free(w.indirect_jumps.at);
	free(w.old_nodes.at);
	free(w.newly_reached.at);
}
