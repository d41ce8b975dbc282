// SPDX-License-Identifier: GPL-2.0
/*
 * Each function was checked on the assumption that other code behaves. Where it does
 * not, or nothing shows that it does, reject the functions that depend on it.
 *
 * This reads every branch in the file, since a walk may have stopped before one. A
 * place is a whole function, or one instruction that has no CFI.
 */
#include "cficheck.h"

/* Control may pass between two places. */
struct link {
	unsigned long here, there;	/* the places */
	unsigned long from, to;		/* the instructions */
	bool is_call;
};

struct spread {
	struct code *code;
	DECLARE_ARRAY(struct link, links);	/* by link::here */
	DECLARE_ARRAY(unsigned long, queue);	/* places whose links are still to follow */
};

static unsigned long place_of(const struct code *code, unsigned long addr)
{
	const struct function *function = cell_function(code, code_cell(code, addr));

	return function ? function->start : addr;
}

static void add_link(struct spread *s, unsigned long from, unsigned long to, bool is_call)
{
	struct link link = { place_of(s->code, from), place_of(s->code, to), from, to, is_call };

	if (link.here != link.there && code_cell(s->code, to))
		array_push(s->links, link);
}

/* Return whether @insn may go on to the instruction after it and its delay slot. */
static bool add_branch(struct spread *s, unsigned long addr, const struct insn *insn)
{
	if (insn->flow == FLOW_JUMP || insn->flow == FLOW_CALL)
		add_link(s, addr, insn->target, insn->flow == FLOW_CALL);
	if (insn->flow == FLOW_CALL && !insn->conditional)
		return code_callee_kind(s->code, addr, insn->target) != CALLEE_NORETURN;
	return insn->flow == FLOW_NEXT || insn->flow == FLOW_UNKNOWN || insn->conditional;
}

static void add_text(struct spread *s, const struct text *text)
{
	bool in_slot = false, goes_on = false;

	for_each_insn(addr, text) {
		const struct cell *cell = text_cell(text, addr);
		const struct cell *next = text_cell(text, addr + cell->size);
		struct insn insn = code_insn(s->code, addr);

		/* An alternative runs where it is copied to. Filler runs if what precedes does. */
		if (cell->flags & CELL_REPLACEMENT)
			goes_on = false;
		else if (!in_slot && (!cell_is_filler(cell) || cell->flags & CELL_ENTERED))
			goes_on = add_branch(s, addr, &insn);

		if ((goes_on || insn.has_slot) && (!cell->claim || next->claim != cell->claim))
			add_link(s, addr, addr + cell->size, false);
		in_slot = insn.has_slot;
	}
}

/* Call @visit for each link of each place in the queue, to which it may add. */
static void follow_links(struct spread *s, void (*visit)(struct spread *s, const struct link *link))
{
	while (s->queue.nr) {
		unsigned long place = s->queue.at[--s->queue.nr];

		for (size_t i = array_rank(s->links, place); i-- && s->links.at[i].here == place;)
			visit(s, &s->links.at[i]);
	}
}

static void reverse_links(struct spread *s)
{
	array_for_each(link, s->links) {
		unsigned long here = link->here;

		link->here = link->there;
		link->there = here;
	}
	array_sort(s->links);
}

/* Pass through an instruction without CFI, unless @flag shows that we already have. */
static void pass_through(struct spread *s, unsigned long addr, u16 flag)
{
	struct cell *cell = code_cell(s->code, addr);

	if (!(cell->flags & flag))
		array_push(s->queue, addr);
	cell->flags |= flag;
}

/* The link leads to code that may return with SP or the frame pointer changed. */
static void spoil_caller(struct spread *s, const struct link *link)
{
	struct function *function = cell_function(s->code, code_cell(s->code, link->from));

	if (!function) {
		pass_through(s, link->from, CELL_UNBALANCED);
	} else if (!function->unbalanced) {
		function->rejected = true;
		function->unbalanced = true;
		array_push(s->queue, function->start);
	}
}

/* The link comes from a rejected function. A callee does not depend on its caller. */
static void spoil_target(struct spread *s, const struct link *link)
{
	struct function *function = cell_function(s->code, code_cell(s->code, link->to));

	if (link->is_call)
		return;
	if (!function) {
		pass_through(s, link->to, CELL_AFTER_REJECTED);
	} else if (!function->rejected) {
		function->rejected = true;
		array_push(s->queue, function->start);
	}
}

/*
 * The link comes from code without CFI that no walk has followed. That may enter a
 * function as a caller would, but nothing shows that it brings the right frame to
 * the middle of one.
 */
static void doubt_target(struct spread *s, const struct link *link)
{
	const struct cell *cell = code_cell(s->code, link->to);
	struct function *function = cell_function(s->code, cell);

	if (link->is_call)
		return;
	if (!function)
		pass_through(s, link->to, CELL_UNFOLLOWED);
	else if ((link->to != function->start || cell->flags & CELL_COLD) &&
		 !(cell->flags & CELL_ENTRY) && !function->interrupted &&
		 cell_claim(s->code, cell)->kind == CLAIM_CALLER)
		function->rejected = true;
}

/*
 * May a path that no walk has followed start here? Data and filler run only if other code
 * leads to them. A word in the header of arm64's image looks like a branch, for example.
 */
static bool may_start_unfollowed(const struct cell *cell)
{
	if (cell->claim || cell_is_filler(cell))
		return false;
	return cell->flags & CELL_STUB ? cell->flags & CELL_FORKS : !(cell->flags & CELL_DATA);
}

/* None of this gives a warning: the cause has had its own, or is one that nobody can mend. */
void spread_rejections(struct code *code)
{
	struct spread s = { code };

	array_for_each(text, code->texts)
		add_text(&s, text);
	array_for_each(patch, code->patches)
		add_branch(&s, patch->addr, &patch->insn);
	array_sort(s.links);

	array_for_each(link, s.links) {
		const struct cell *cell = code_cell(code, link->from);

		if (may_start_unfollowed(cell))
			pass_through(&s, link->from, CELL_UNFOLLOWED);
	}
	follow_links(&s, doubt_target);

	array_for_each(function, code->functions) {
		if (function->unbalanced)
			array_push(s.queue, function->start);
	}
	if (s.queue.nr) {
		reverse_links(&s);
		follow_links(&s, spoil_caller);
		reverse_links(&s);
	}

	array_for_each(function, code->functions) {
		if (function->rejected)
			array_push(s.queue, function->start);
	}
	follow_links(&s, spoil_target);

	free(s.links.at);
	free(s.queue.at);
}
