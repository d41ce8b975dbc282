// SPDX-License-Identifier: GPL-2.0
/*
 * Follow the few values that unwinding depends on through registers and stack slots.
 *
 * A value is known only if every instruction that made it was understood. Memory is
 * the exception: a store through an address that is not known, or by a callee, is
 * taken to miss the slots that are followed. That does not hold for SP, since calls
 * and interrupts write beneath it: once SP is not known, no slot is.
 */
#include <limits.h>
#include <string.h>

#include <linux/objtool_types.h>

#include <objtool/eh_values.h>

#define WORD		8
#define FAR		0x10000000000L	/* beyond any offset */

#define for_each_slot(slot, values) \
	for (slot = (values)->slots; slot < (values)->slots + EH_NUM_SLOTS; slot++)

static const struct eh_value unknown;

static struct eh_value value_of(enum eh_base base)
{
	return (struct eh_value){ .base = base };
}

static bool is_address(struct eh_value value)
{
	return value.base >= EH_CFA;
}

static bool same(struct eh_value a, struct eh_value b)
{
	return a.base == b.base && a.offset == b.offset;
}

static struct eh_value plus(struct eh_value value, long addend)
{
	long offset = value.offset + addend;

	if (addend && (!is_address(value) || offset < INT_MIN || offset > INT_MAX))
		return unknown;
	return (struct eh_value){ value.base, offset };
}

static void forget(struct eh_values *values, enum eh_base base)
{
	struct eh_slot *slot;

	for (int reg = 0; reg < CFI_NUM_REGS; reg++) {
		if (values->regs[reg].base == base)
			values->regs[reg] = unknown;
	}
	for_each_slot(slot, values) {
		if (slot->address.base == base || slot->value.base == base)
			*slot = (struct eh_slot){};
	}
	if (base == EH_LOWERED)
		values->lowered_from = unknown;
	else if (base == values->lowered_from.base)
		forget(values, EH_LOWERED);
}

/* The highest that @address may be, in terms of another base than EH_LOWERED. */
static struct eh_value at_most(const struct eh_values *values, struct eh_value address)
{
	return address.base == EH_LOWERED ? plus(values->lowered_from, address.offset) : address;
}

/* All that is known of SP now is that it is no higher than @limit. */
static void lower_sp(struct eh_values *values, struct eh_value limit)
{
	/* Not only is a higher limit of no use: in a loop it could rise without end. */
	bool is_useful = (limit.base == EH_CFA || limit.base == EH_ALIGNED) && limit.offset <= 0;

	forget(values, EH_BELOW_SP);
	forget(values, EH_LOWERED);
	values->lowered_from = is_useful ? limit : unknown;
	values->regs[CFI_SP] = is_useful ? value_of(EH_LOWERED) : unknown;
}

static void check_sp_is_known(struct eh_values *values)
{
	if (values->type == UNWIND_HINT_TYPE_CALL && !is_address(values->regs[CFI_SP]))
		memset(values->slots, 0, sizeof(values->slots));
}

/* Forget each slot that may overlap the bytes from @address + @from up to @address + @to. */
static void overwrite(struct eh_values *values, struct eh_value address, long from, long to)
{
	struct eh_slot *slot;

	if (address.base == EH_LOWERED) {
		address = at_most(values, address);
		from = -FAR;
	}
	if (!is_address(address))
		return;

	for_each_slot(slot, values) {
		/* The least and the most that the slot may lie above the address. */
		long least = (long)slot->address.offset - address.offset, most = least;

		if (slot->address.base == EH_ALIGNED && address.base == EH_CFA) {
			least += values->aligned_min;
			most += values->aligned_max;
		} else if (slot->address.base == EH_CFA && address.base == EH_ALIGNED) {
			least -= values->aligned_max;
			most -= values->aligned_min;
		} else if (slot->address.base != address.base) {
			continue;
		}
		if (least < to && most + WORD > from)
			*slot = (struct eh_slot){};
	}
}

static struct eh_value load(const struct eh_values *values, struct eh_value address)
{
	const struct eh_slot *slot;

	for_each_slot(slot, values) {
		if (same(slot->address, address))
			return slot->value;
	}
	return unknown;
}

/* If all slots are in use, the last one is forgotten: the first saves matter most. */
static void store(struct eh_values *values, struct eh_value address, struct eh_value value)
{
	struct eh_slot *slot = values->slots;

	if (!is_address(address) || address.base == EH_LOWERED || value.base == EH_UNKNOWN)
		return;

	overwrite(values, address, 0, WORD);
	while (slot->address.base != EH_UNKNOWN && slot < values->slots + EH_NUM_SLOTS - 1)
		slot++;
	*slot = (struct eh_slot){ address, value };
}

static struct eh_value read_operand(const struct eh_values *values, const struct eh_operand *op)
{
	if (op->type == EH_OP_REG)
		return values->regs[op->reg];
	if (op->type == EH_OP_MEM)
		return load(values, plus(values->regs[op->reg], op->offset));
	return unknown;
}

static void apply_write(struct eh_values *values, const struct eh_write *write)
{
	struct eh_value value = plus(read_operand(values, &write->src), write->addend);
	bool saves_sp = write->src.type == EH_OP_REG && write->src.reg == CFI_SP;
	const struct eh_operand *dest = &write->dest;
	struct eh_value *reg = &values->regs[dest->reg];

	if (dest->type == EH_OP_REG) {
		*reg = value;
		return;
	}
	if (dest->type == EH_OP_NEAR) {
		overwrite(values, *reg, -FAR, FAR);
		return;
	}

	if (saves_sp && reg->base == EH_UNKNOWN && value.base != EH_OTHER_STACK) {
		forget(values, EH_OTHER_STACK);
		*reg = value_of(EH_OTHER_STACK);
	}
	overwrite(values, *reg, dest->offset, dest->offset + dest->size);

	/* A pointer to a local variable is of no use, and would take up a slot. */
	if (!is_address(value) || saves_sp || write->src.type == EH_OP_MEM ||
	    (reg->base == EH_ALIGNED && same(value, value_of(EH_CFA))))
		store(values, plus(*reg, dest->offset), value);
}

static void align_sp(struct eh_values *values, long alignment)
{
	struct eh_value sp = values->regs[CFI_SP];

	if (sp.base != EH_CFA) {
		lower_sp(values, at_most(values, sp));
		return;
	}
	forget(values, EH_ALIGNED);
	values->regs[CFI_SP] = value_of(EH_ALIGNED);
	values->aligned_min = sp.offset - (alignment - 1);
	values->aligned_max = sp.offset;
}

static void clobber(struct eh_values *values, unsigned int regs)
{
	for (; regs; regs &= regs - 1)
		values->regs[__builtin_ctz(regs)] = unknown;
}

void eh_values_clobber(struct eh_values *values, unsigned int regs)
{
	clobber(values, regs);
	check_sp_is_known(values);
}

static bool is_at_most_sp(const struct eh_values *values, int reg)
{
	struct eh_value value = values->regs[reg], sp = values->regs[CFI_SP];

	return value.base == EH_BELOW_SP ||
	       (is_address(sp) && value.base == sp.base && value.offset <= sp.offset);
}

void eh_values_apply(struct eh_values *values, const struct eh_effect *effect)
{
	struct eh_value sp = values->regs[CFI_SP];
	int lowered = effect->lowers ? __builtin_ctz(effect->lowers) : -1;
	bool is_below_sp = lowered >= 0 && is_at_most_sp(values, lowered);

	for (int i = 0; i < effect->nr_writes; i++)
		apply_write(values, &effect->writes[i]);
	clobber(values, effect->clobbers);
	if (is_below_sp)
		values->regs[lowered] = value_of(EH_BELOW_SP);
	if (values->regs[CFI_SP].base == EH_BELOW_SP)
		lower_sp(values, at_most(values, sp));
	if (effect->sp_alignment)
		align_sp(values, effect->sp_alignment);
	if (effect->sp_alignment || !same(sp, values->regs[CFI_SP]))
		forget(values, EH_BELOW_SP);
	check_sp_is_known(values);

	/* An interrupt may overwrite what is below SP, but not while a pt_regs is popped. */
	if (values->type == UNWIND_HINT_TYPE_CALL &&
	    (effect->nr_writes || !same(sp, values->regs[CFI_SP])))
		overwrite(values, values->regs[CFI_SP], -FAR, 0);
}

void eh_values_call(struct eh_values *values)
{
	overwrite(values, values->regs[CFI_SP], -FAR, 0);
	for (int reg = 0; reg < CFI_NUM_REGS; reg++) {
		if (reg != CFI_SP && !arch_callee_saved_reg(reg))
			values->regs[reg] = unknown;
	}
}

bool eh_values_merge(struct eh_values *values, const struct eh_values *other)
{
	struct eh_value sp = at_most(values, values->regs[CFI_SP]);
	struct eh_value other_sp = at_most(other, other->regs[CFI_SP]);
	struct eh_values old = *values;
	struct eh_slot *slot;

	for (int reg = 0; reg < CFI_NUM_REGS; reg++) {
		if (!same(values->regs[reg], other->regs[reg]))
			values->regs[reg] = unknown;
	}
	if (!same(values->lowered_from, other->lowered_from))
		forget(values, EH_LOWERED);
	/* As after an alloca() on one path only. */
	if (values->regs[CFI_SP].base == EH_UNKNOWN && sp.base == other_sp.base)
		lower_sp(values, sp.offset > other_sp.offset ? sp : other_sp);
	for_each_slot(slot, values) {
		if (!same(slot->value, load(other, slot->address)))
			*slot = (struct eh_slot){};
	}
	if (values->aligned_min != other->aligned_min || values->aligned_max != other->aligned_max)
		forget(values, EH_ALIGNED);
	if (values->type != other->type || values->signal != other->signal)
		values->type = UNWIND_HINT_TYPE_UNDEFINED;
	check_sp_is_known(values);

	return memcmp(&old, values, sizeof(old));
}

bool eh_values_reg_is(const struct eh_values *values, int reg, enum eh_base base)
{
	return same(values->regs[reg], value_of(base));
}

bool eh_values_at_entry(const struct eh_values *values)
{
	struct eh_value sp = values->regs[CFI_SP];

	return values->type == UNWIND_HINT_TYPE_CALL && !values->signal &&
	       same(sp, plus(value_of(EH_CFA), -WORD)) &&
	       same(load(values, sp), value_of(EH_CALLER_PC)) &&
	       eh_values_reg_is(values, CFI_BP, EH_CALLER_FP);
}

/* The rest of this file compares values with rows, which number registers as DWARF does. */

static const struct {
	int reg;
	enum eh_base base;
	const char *name;
} needed[] = {
	{ CFI_RA, EH_CALLER_PC, "the return address" },
	{ CFI_SP, EH_CALLER_SP, "the caller's stack pointer" },
	{ CFI_BP, EH_CALLER_FP, "the caller's frame pointer" },
};

static int reg_of(const struct eh_loc *loc)
{
	int reg = 0;

	while (arch_eh_columns[reg] != loc->column)
		reg++;
	return reg;
}

/* For the two rules that name a slot. */
static struct eh_value slot_of(const struct eh_values *values, const struct eh_loc *loc)
{
	return plus(loc->how == EH_AT_CFA ? value_of(EH_CFA) : values->regs[reg_of(loc)],
		    loc->offset);
}

/* What the unwinder gets by following @loc, if that is the rule for @reg. */
static struct eh_value evaluate(const struct eh_values *values, const struct eh_loc *loc, int reg)
{
	switch (loc->how) {
	case EH_UNCHANGED:
		return reg == CFI_SP ? value_of(EH_CALLER_SP) : values->regs[reg];
	case EH_AT_CFA:
	case EH_AT_REG:
		return load(values, slot_of(values, loc));
	case EH_REG:
		return plus(values->regs[reg_of(loc)], loc->offset);
	case EH_AT_REG_PLUS:
		return plus(load(values, values->regs[reg_of(loc)]), loc->offset);
	default:
		return unknown;
	}
}

/* Change @values so that following @loc gives @value. */
static void establish(struct eh_values *values, const struct eh_loc *loc, int reg,
		      struct eh_value value)
{
	switch (loc->how) {
	case EH_UNCHANGED:
		values->regs[reg] = value;
		break;
	case EH_AT_CFA:
	case EH_AT_REG:
		store(values, slot_of(values, loc), value);
		break;
	case EH_REG:
		values->regs[reg_of(loc)] = plus(value, -loc->offset);
		break;
	case EH_AT_REG_PLUS:
		values->regs[reg_of(loc)] = value_of(EH_OTHER_STACK);
		store(values, value_of(EH_OTHER_STACK), plus(value, -loc->offset));
		break;
	default:
		break;
	}
}

static struct eh_value rebased(struct eh_value value, int distance)
{
	return value.base == EH_CFA ? plus(value, -(long)distance) : value;
}

/* The CFA is now @distance above where it was. */
static void move_cfa(struct eh_values *values, int distance)
{
	struct eh_slot *slot;

	forget(values, EH_ALIGNED);
	values->lowered_from = rebased(values->lowered_from, distance);
	for (int reg = 0; reg < CFI_NUM_REGS; reg++)
		values->regs[reg] = rebased(values->regs[reg], distance);
	for_each_slot(slot, values) {
		slot->address = rebased(slot->address, distance);
		slot->value = rebased(slot->value, distance);
		if (slot->address.base == EH_UNKNOWN)
			*slot = (struct eh_slot){};
	}
}

void eh_values_assume(struct eh_values *values, const struct eh_row *row)
{
	struct eh_value cfa = evaluate(values, &row->cfa, CFI_SP);

	if (row->type == UNWIND_HINT_TYPE_UNDEFINED) {
		*values = (struct eh_values){};
		if (eh_row_ends_stack(row))
			values->type = UNWIND_HINT_TYPE_END_OF_STACK;
		return;
	}

	forget(values, EH_BELOW_SP);
	if (cfa.base != EH_CFA) {
		for (int base = EH_CFA; base <= EH_OTHER_STACK; base++)
			forget(values, base);
		establish(values, &row->cfa, CFI_SP, value_of(EH_CFA));
	} else if (cfa.offset) {
		move_cfa(values, cfa.offset);
	}

	for (int i = 0; i < ARRAY_SIZE(needed); i++) {
		const struct eh_loc *loc = &row->columns[arch_eh_columns[needed[i].reg]];
		struct eh_value value = value_of(needed[i].base);

		if (!same(evaluate(values, loc, needed[i].reg), value)) {
			forget(values, value.base);
			establish(values, loc, needed[i].reg, value);
		}
	}
	values->type = row->type;
	values->signal = row->signal;
}

const char *eh_values_refute(const struct eh_values *values, const struct eh_row *row)
{
	if (eh_row_ends_stack(row))
		return values->type == UNWIND_HINT_TYPE_END_OF_STACK ? NULL : "the stack's end";
	if (row->type == UNWIND_HINT_TYPE_UNDEFINED)
		return NULL;

	if (!same(evaluate(values, &row->cfa, CFI_SP), value_of(EH_CFA)))
		return "the CFA";

	for (int i = 0; i < ARRAY_SIZE(needed); i++) {
		const struct eh_loc *loc = &row->columns[arch_eh_columns[needed[i].reg]];

		if (!same(evaluate(values, loc, needed[i].reg), value_of(needed[i].base)))
			return needed[i].name;
	}
	return values->type == row->type && values->signal == row->signal ? NULL :
	       "the kind of frame";
}
