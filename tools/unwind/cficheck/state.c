// SPDX-License-Identifier: GPL-2.0
/*
 * Run instructions on symbolic values, and hold a row against the result.
 *
 * A store at a known distance from the CFA overwrites the slots there. One that is only
 * near the CFA is taken to stay in the object that its constant part points at, and is
 * reported if a slot is there. Any other is taken to miss the frame.
 */
#include <string.h>

#include "state.h"

#define CALLERS(reg)	((struct value){ CALLER + (reg) })

#define UNCHECKABLE	"has CFI that cannot be checked"

static struct value cfa_plus(long long offset)
{
	return plus((struct value){ THE_CFA }, offset);
}

static struct value load(const struct state *state, struct value addr)
{
	for (unsigned int i = 0; i < state->nr_slots; i++) {
		if (same(state->slots[i].addr, addr))
			return state->slots[i].value;
	}
	return (struct value){ UNKNOWN };
}

static bool is_callers_sp(const struct state *state, struct value value)
{
	return state->may_save_sp && same(value, cfa_plus(0));
}

static void add_slot(struct state *state, struct value addr, struct value value)
{
	if ((addr.origin == THE_CFA || addr.origin == SHADOW_STACK) &&
	    (value.origin >= CALLER || is_callers_sp(state, value)) &&
	    state->nr_slots < MAX_SLOTS) {
		state->slots[state->nr_slots].addr = addr;
		state->slots[state->nr_slots++].value = value;
	}
}

/* Drop the slots that start from @from up to @to bytes after @base. */
static void forget(struct state *state, struct value base, int from, int to)
{
	for (unsigned int i = state->nr_slots; i--;) {
		struct value addr = state->slots[i].addr;

		if (addr.origin == base.origin && addr.offset - base.offset >= from &&
		    addr.offset - base.offset < to)
			state->slots[i] = state->slots[--state->nr_slots];
	}
}

static bool may_hit_slot(const struct state *state, struct value addr, int size, int word)
{
	int end = addr.span == MAX_SPAN ? INT_MAX : addr.offset + addr.span + size;

	for (unsigned int i = 0; i < state->nr_slots; i++) {
		struct value slot = state->slots[i].addr;

		if (slot.origin == THE_CFA && slot.offset + word > addr.offset && slot.offset < end)
			return true;
	}
	return false;
}

/* Either register may be the pointer. An index that is not constant counts as 0. */
static struct value indexed(const struct state *state, const struct op *op)
{
	struct value base = state->regs[op->base], index = state->regs[op->index];
	struct value sum;

	if (index.origin == CONSTANT)
		sum = plus(base, (long long)index.offset * op->scale);
	else if (op->scale != 1)
		sum = op->scale == -1 && in_frame(index) ? (struct value){ UNKNOWN } : base;
	else if (base.origin == CONSTANT)
		sum = plus(index, base.offset);
	else
		sum = near(base, index);
	return plus(near(sum, sum), op->offset);
}

static void store(struct state *state, const struct op *op, int word, struct stores *stores)
{
	struct value base = state->regs[op->base];
	struct value addr = op->kind == OP_STORE ? plus(base, op->offset) : indexed(state, op);

	if (op->aligned && addr.origin != UNKNOWN)
		addr.offset &= -op->size;
	if (base.origin == CALLER + UNWIND_REG_FP)
		stores->by_callers_fp = true;
	if (base.origin == SHADOW_STACK && op->kind != OP_STORE)
		forget(state, base, INT_MIN, INT_MAX);

	if (addr.origin == NEAR_THE_CFA) {
		stores->near_slot |= may_hit_slot(state, addr, op->size, word);
		return;
	}
	if (addr.origin == THE_CFA && addr.offset + op->size > stores->above_cfa &&
	    (op->base == REG(SP) || op->base == REG(FP)))
		stores->above_cfa = addr.offset + op->size;

	/* To change a saved register, as a system call does, is to change the caller. */
	if (state->is_editable && op->size <= word && load(state, addr).origin >= CALLER)
		return;

	forget(state, addr, 1 - word, op->size);
	if (op->size == word)
		add_slot(state, addr, state->regs[op->reg]);
}

/* @derived is the result of an operation that we do not follow. */
static struct value result_of(const struct state *state, const struct op *op, struct value derived)
{
	struct value base = state->regs[op->base], index = state->regs[op->index];

	switch (op->kind) {
	case OP_ADD:
		return plus(base, op->offset);
	case OP_ADD_REG:
		if (index.origin == CONSTANT)
			return plus(base, (long long)index.offset * op->scale);
		/* Without -msym32, MIPS makes an address in two halves and adds them. */
		if (base.origin == ODD_CALLEE && same(base, index) && op->scale == 1)
			return base;
		return indexed(state, op);
	case OP_UPPER_HALF:
		return base.origin == ODD_CALLEE ? base : derived;
	case OP_OR:
		if (base.origin == CONSTANT)
			return plus(state->regs[ZERO], base.offset | op->offset);
		return derived;
	case OP_INDEX:
		return indexed(state, op);
	case OP_SIGN:
		/* The unwinder strips the code from a return address, and from nothing else. */
		return same(base, CALLERS(UNWIND_REG_PC)) || same(base, CALLERS(UNWIND_REG_LR)) ?
		       base : near(base, base);
	case OP_CALLEE:
		return op->offset ? (struct value){ ODD_CALLEE, .offset = op->offset } : derived;
	default:
		return load(state, plus(base, op->offset));
	}
}

/*
 * SP has moved by an amount that is not known, as for alloca(). What is stored through
 * it, or through the register that it came from, is taken to stay in the new room.
 */
static void lose_sp(struct state *state)
{
	struct value sp = state->regs[REG(SP)];

	for (int reg = 0; reg < NR_REGS; reg++) {
		if (same(state->regs[reg], sp))
			state->regs[reg] = (struct value){ UNKNOWN };
	}
}

struct stores state_execute(struct state *state, const struct image *image,
			    const struct insn *insn)
{
	struct value results[MAX_OPS], derived = { UNKNOWN };
	struct stores stores = {};

	for (u32 left = insn->sources; left; left &= left - 1)
		derived = near(derived, state->regs[__builtin_ctz(left)]);
	for (int i = 0; i < insn->nr_ops; i++) {
		if (op_is_store(&insn->ops[i]))
			store(state, &insn->ops[i], image->word_size, &stores);
		else
			results[i] = result_of(state, &insn->ops[i], derived);
	}
	for (u32 left = insn->writes; left; left &= left - 1)
		state->regs[__builtin_ctz(left)] = derived;
	for (int i = 0; i < insn->nr_ops; i++) {
		if (!op_is_store(&insn->ops[i]) && insn->ops[i].reg != ZERO)
			state->regs[insn->ops[i].reg] = results[i];
	}

	if (insn->writes & BIT(REG(SP)) && state->regs[REG(SP)].origin == NEAR_THE_CFA)
		lose_sp(state);

	/* An interrupt may overwrite whatever lies beyond either stack pointer. */
	if (state->regs[REG(SP)].origin == THE_CFA)
		forget(state, state->regs[REG(SP)], INT_MIN, 0);
	if (state->regs[isa->shadow_stack].origin == SHADOW_STACK)
		forget(state, state->regs[isa->shadow_stack], 0, INT_MAX);
	return stores;
}

/*
 * Keep what holds in @other too. Return true if that is less. If @other may have come
 * round a loop, a pointer that steps through an array keeps the span that it has.
 */
bool state_join(struct state *state, const struct state *other, bool may_loop)
{
	bool changed = (state->is_editable && !other->is_editable) ||
		       (state->may_save_sp && !other->may_save_sp);

	state->is_editable &= other->is_editable;
	state->may_save_sp &= other->may_save_sp;
	for (int reg = 0; reg < NR_REGS; reg++) {
		struct value old = state->regs[reg], new = other->regs[reg];

		if (same(old, new) ||
		    (may_loop && old.origin == NEAR_THE_CFA && new.origin == NEAR_THE_CFA))
			continue;
		state->regs[reg] = near(old, new);
		changed |= !same(state->regs[reg], old);
	}
	for (unsigned int i = state->nr_slots; i--;) {
		if (!same(load(other, state->slots[i].addr), state->slots[i].value)) {
			state->slots[i] = state->slots[--state->nr_slots];
			changed = true;
		}
	}
	return changed;
}

static void clear(struct state *state)
{
	memset(state, 0, sizeof(*state));
	state->regs[isa->shadow_stack].origin = SHADOW_STACK;
	state->regs[ZERO].origin = CONSTANT;
}

/* As the ABI has it at a function's first instruction. */
void state_on_entry(struct state *state)
{
	clear(state);
	state->regs[REG(SP)] = cfa_plus(0);
	state->regs[REG(FP)] = CALLERS(UNWIND_REG_FP);
	state->regs[REG(LR)] = CALLERS(UNWIND_REG_PC);
}

/* In a call frame, the column of the link register is about the caller's PC. */
static struct value meaning(const struct function *function, int reg)
{
	return CALLERS(reg == UNWIND_REG_LR && !function->interrupted ? UNWIND_REG_PC : reg);
}

static bool is_unchanged(struct unwind_column column)
{
	return column.rule == UNWIND_COL_UNSPECIFIED || column.rule == UNWIND_COL_SAME_VALUE;
}

/* Where no code that we can follow leads, take @row on trust. */
void state_from_row(struct state *state, const struct function *function,
		    const struct checked_row *row)
{
	clear(state);
	state->is_editable = function->interrupted;
	state->may_save_sp = function->interrupted && is_unchanged(row->regs[UNWIND_REG_SP]);

	for (int reg = 0; reg < NR_CHECKED; reg++) {
		struct unwind_column column = row->regs[reg];

		if (column.rule == UNWIND_COL_OFFSET)
			add_slot(state, cfa_plus(column.value), meaning(function, reg));
		else if (column.rule == UNWIND_COL_REGISTER && column.value < ZERO)
			state->regs[column.value] = meaning(function, reg);
		else if (is_unchanged(column) && reg >= UNWIND_REG_FP)
			state->regs[isa->columns[reg]] = meaning(function, reg);
	}
	if (row->cfa.rule == UNWIND_COL_REGISTER && row->cfa.value < ZERO)
		state->regs[row->cfa.value] = cfa_plus(-row->cfa_offset);
}

bool state_is_return_address(const struct state *state, unsigned int reg)
{
	return same(state->regs[reg], CALLERS(UNWIND_REG_PC));
}

enum callee_kind state_callee_kind(const struct state *state, unsigned int reg)
{
	return state->regs[reg].origin == ODD_CALLEE ? state->regs[reg].offset : CALLEE_ORDINARY;
}

/*
 * How many bytes above SP is the nearest slot that @row names? Return INT_MAX if that is not
 * known. Other slots may be arguments, even if they hold a copy of the return address.
 */
int state_first_slot(const struct state *state, const struct checked_row *row)
{
	struct value sp = state->regs[REG(SP)];
	int first = INT_MAX;

	for (int reg = 0; reg < NR_CHECKED && sp.origin == THE_CFA; reg++) {
		struct unwind_column column = row->regs[reg];

		if (column.rule == UNWIND_COL_OFFSET && column.value >= sp.offset &&
		    column.value - sp.offset < first)
			first = column.value - sp.offset;
	}
	return first;
}

/* Is each store of @insn known to end below the CFA? */
bool state_stays_in_frame(const struct state *state, const struct insn *insn)
{
	for (const struct op *op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		struct value end = plus(state->regs[op->base], op->offset + op->size);

		if (op_is_store(op) &&
		    (op->kind != OP_STORE || end.origin != THE_CFA || end.offset > 0))
			return false;
	}
	return true;
}

/* Callers are checked on the assumption that their SP and FP come back. */
bool state_can_leave(const struct state *state)
{
	return same(state->regs[REG(SP)], cfa_plus(0)) &&
	       same(state->regs[REG(FP)], CALLERS(UNWIND_REG_FP));
}

/* Is what the unwinder would find for @reg the right value, or else nothing? */
static bool column_holds(const struct state *state, const struct function *function,
			 const struct checked_row *row, int reg)
{
	struct unwind_column column = row->regs[reg];
	struct value wanted = meaning(function, reg);

	switch (column.rule) {
	case UNWIND_COL_UNDEFINED:
		return true;
	case UNWIND_COL_REGISTER:
		return same(state->regs[column.value], wanted);
	case UNWIND_COL_OFFSET:
		if (reg == UNWIND_REG_SP &&
		    is_callers_sp(state, load(state, cfa_plus(column.value))))
			return true;
		if (row->cfa.value != REG(SP) || row->cfa_offset + column.value >= 0 ||
		    row->regs[UNWIND_REG_SP].rule == UNWIND_COL_OFFSET)
			return same(load(state, cfa_plus(column.value)), wanted);
		/* It believes no slot below SP. See popped() in the compiler's lower.c. */
		if (function->interrupted)
			return reg != UNWIND_REG_PC;
#ifdef POPPED_TO_SHADOW_STACK
		if (reg == UNWIND_REG_LR)
			return same(load(state, plus(state->regs[isa->shadow_stack], -8)), wanted);
#endif
		fallthrough;
	default:
		return reg < UNWIND_REG_FP || same(state->regs[isa->columns[reg]], wanted);
	}
}

/* The rules for other registers are not checked, so no step may depend on one. */
static bool is_checkable(const struct checked_row *row)
{
	if (row->cfa.rule != UNWIND_COL_REGISTER ||
	    (row->cfa.value != REG(SP) && row->cfa.value != REG(FP)))
		return false;

	for (int reg = 0; reg < NR_CHECKED; reg++) {
		struct unwind_column column = row->regs[reg];

		if (column.rule == UNWIND_COL_REGISTER ?
		    column.value != REG(LR) && column.value != isa->tracer_link :
		    column.rule > UNWIND_COL_OFFSET)
			return false;
	}
	return true;
}

/* Return what is wrong with @claim, or NULL. */
const char *state_check(const struct state *state, const struct function *function,
			const struct claim *claim, bool only_pc_and_sp)
{
	const struct checked_row *row = &claim->row;

	if (claim->kind == CLAIM_UNKNOWN || claim->kind == CLAIM_END)
		return NULL;
	if (claim->kind == CLAIM_UNCHECKABLE || !is_checkable(row))
		return UNCHECKABLE;

	if (!same(state->regs[row->cfa.value], cfa_plus(-row->cfa_offset)) ||
	    !column_holds(state, function, row, UNWIND_REG_SP))
		return "the CFI is wrong about the stack pointer";
	if ((function->interrupted && !column_holds(state, function, row, UNWIND_REG_PC)) ||
	    (!only_pc_and_sp && !column_holds(state, function, row, UNWIND_REG_LR)))
		return "the CFI is wrong about the return address";
	if (!only_pc_and_sp && !column_holds(state, function, row, UNWIND_REG_FP))
		return "the CFI is wrong about the frame pointer";
	return NULL;
}
