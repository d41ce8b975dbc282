// SPDX-License-Identifier: GPL-2.0
/*
 * Hold an FDE against its code, one instruction at a time: whatever changes SP,
 * the frame pointer or the link register must be followed by a row that allows
 * for it, and a branch must lead to the same frame. In a function that claims
 * to be a leaf, no row allows for anything.
 */
#include <err.h>
#include <stdlib.h>

#include "cficheck.h"

#define DIFFERENT_FRAME	"is reached with a different frame"

/* A row that says something about the caller, and the code that it covers. */
struct claim {
	struct function *function;
	struct place from;
	unsigned long size;
	struct unwind_row row;
};

const struct isa *isa;

static struct claim *claims;
static size_t nr_claims;

int unwind_arch_column_reg(unsigned int column)
{
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++) {
		if (isa->columns[reg] == column)
			return reg;
	}
	return -1;
}

/* "Unknown" and "end of stack" make no claim about the caller. */
static bool makes_claim(const struct unwind_fde *fde, const struct unwind_row *row)
{
	int ra = unwind_arch_column_reg(fde->cie.return_column);

	return ra >= 0 && row->regs[ra].rule != UNWIND_COL_UNDEFINED &&
	       row->regs[UNWIND_REG_SP].rule != UNWIND_COL_UNDEFINED;
}

static bool refers_to(struct unwind_column column, int reg)
{
	return column.rule == UNWIND_COL_REGISTER && column.value == isa->columns[reg];
}

/* Does @reg hold the caller's value of it, or the caller's PC? */
static bool is_live(const struct unwind_row *row, int reg)
{
	return row->regs[reg].rule == UNWIND_COL_UNSPECIFIED ||
	       row->regs[reg].rule == UNWIND_COL_SAME_VALUE ||
	       refers_to(row->regs[UNWIND_REG_PC], reg);
}

static bool bad_change_of_base(struct effect effect, const struct unwind_row *before,
			       const struct unwind_row *after)
{
	if (refers_to(before->cfa, UNWIND_REG_SP) && refers_to(after->cfa, UNWIND_REG_FP))
		return effect.writes != BIT(UNWIND_REG_FP) || !effect.adds_to_sp ||
		       after->cfa_offset != before->cfa_offset - effect.sp_delta;

	/* How far SP has moved since is not known, but to pop a frame it must move. */
	return refers_to(before->cfa, UNWIND_REG_FP) && refers_to(after->cfa, UNWIND_REG_SP) &&
	       !after->cfa_offset && !(effect.writes & BIT(UNWIND_REG_SP));
}

static const char *contradiction(struct effect effect, const struct unwind_row *before,
				 const struct unwind_row *after)
{
	if (effect.writes & BIT(UNWIND_REG_SP) &&
	    refers_to(before->cfa, UNWIND_REG_SP) && refers_to(after->cfa, UNWIND_REG_SP) &&
	    (!effect.adds_to_sp || after->cfa_offset != before->cfa_offset - effect.sp_delta))
		return "moves the stack pointer without matching CFI";

	if (effect.writes & BIT(UNWIND_REG_FP) &&
	    ((refers_to(before->cfa, UNWIND_REG_FP) && refers_to(after->cfa, UNWIND_REG_FP)) ||
	     (is_live(before, UNWIND_REG_FP) && is_live(after, UNWIND_REG_FP))))
		return "overwrites the frame pointer without matching CFI";

	if (effect.writes & BIT(UNWIND_REG_LR) &&
	    is_live(before, UNWIND_REG_LR) && is_live(after, UNWIND_REG_LR))
		return "overwrites the return address without matching CFI";
	return NULL;
}

static void fail(const struct object *object, struct function *function,
		 struct place place, const char *error)
{
	if (error && !function->failed && !object_is_data(object, place)) {
		object_warn(object, place, error);
		function->failed = true;
	}
}

static bool is_popped(const struct unwind_row *row, int reg)
{
	return refers_to(row->cfa, UNWIND_REG_SP) && row->regs[reg].rule == UNWIND_COL_OFFSET &&
	       row->cfa_offset + row->regs[reg].value < 0;
}

static void collect_claims(const struct object *object, struct function *function)
{
	struct unwind_rows rows;

	unwind_cfi_init_rows(&rows, &function->fde);
	while (unwind_cfi_next_row(&rows)) {
		if (!makes_claim(&function->fde, &rows.row))
			continue;
		claims = realloc(claims, (nr_claims + 1) * sizeof(*claims));
		if (!claims)
			err(1, "%s", object->path);
		claims[nr_claims++] = (struct claim) {
			function, { function->start.section, function->start.offset + rows.from },
			rows.to - rows.from, rows.row,
		};
	}
	if (rows.error) {
		object_warn(object, function->start, unwind_cfi_error_text(rows.error));
		function->failed = true;
	}
}

static bool covers(const struct claim *claim, struct place place)
{
	return place.section == claim->from.section &&
	       place.offset - claim->from.offset < claim->size;
}

static const struct claim *claim_at(struct place place)
{
	for (size_t i = 0; i < nr_claims; i++) {
		if (covers(&claims[i], place))
			return &claims[i];
	}
	return NULL;
}

static struct place next_insn(struct place place)
{
	return (struct place){ place.section, place.offset + INSN_SIZE };
}

static struct effect effect_at(const struct object *object, struct place place)
{
	struct unwind_reader r = object_reader(object, place);

	r.big_endian &= !isa->always_little_endian;
	return isa->decode(reader_unsigned(&r, INSN_SIZE), object->header.e_flags);
}

static bool same_frame(const struct unwind_row *a, const struct unwind_row *b)
{
	return a->cfa.rule == b->cfa.rule && a->cfa.value == b->cfa.value &&
	       a->cfa_offset == b->cfa_offset &&
	       is_live(a, UNWIND_REG_LR) == is_live(b, UNWIND_REG_LR);
}

/* CFI is written in the order of the text, which need not be how it runs. */
static void check_branch(const struct object *object, const struct claim *claim,
			 struct place place, struct effect effect)
{
	struct place target = { place.section, place.offset + effect.displacement };
	/* A relocated branch counts from its delay slot. */
	long bias = isa->has_delay_slots && !effect.absolute ? INSN_SIZE : 0;
	struct unwind_row row = claim->row;
	const struct claim *there;

	if (object_pointer(object, place, effect.displacement - bias, &target))
		target.offset += bias;
	else if (effect.absolute)
		return;

	/* The target sees what the delay slot has done. */
	if (isa->has_delay_slots && refers_to(row.cfa, UNWIND_REG_SP)) {
		struct effect slot = effect_at(object, next_insn(place));

		if (slot.writes & BIT(UNWIND_REG_SP) && slot.adds_to_sp)
			row.cfa_offset -= slot.sp_delta;
	}

	there = claim_at(target);
	if (there && !same_frame(&row, &there->row) && !object_is_data(object, place))
		fail(object, there->function, target, DIFFERENT_FRAME);
}

static bool runs_on(const struct object *object, struct place place)
{
	struct place branch = { place.section, place.offset - INSN_SIZE };

	return !effect_at(object, isa->has_delay_slots ? branch : place).leaves;
}

static void check_insn(const struct object *object, const struct claim *claim,
		       struct place place)
{
	struct effect effect = effect_at(object, place);
	struct function *function = claim->function;
	struct place next = next_insn(place);
	const struct claim *after = covers(claim, next) ? claim : claim_at(next);

	if (is_popped(&claim->row, UNWIND_REG_LR))
		fail(object, function, place, "has the return address below SP");
	if (effect.branches)
		check_branch(object, claim, place, effect);

	if (next.offset >= function->start.offset + function->fde.size) {
		fail(object, function, place, contradiction(effect, &claim->row, &claim->row));
		if (after && runs_on(object, place) && !same_frame(&claim->row, &after->row))
			fail(object, after->function, next, DIFFERENT_FRAME);
	} else if (after) {
		fail(object, function, place, contradiction(effect, &claim->row, &after->row));
		if (runs_on(object, place) && bad_change_of_base(effect, &claim->row, &after->row))
			fail(object, function, place, "does not match the CFA's change of base");
	}
}

/*
 * An alternative starts with 32-bit pointers to the original code and to its
 * replacement, and ends with the length of the latter in one byte.
 */
static void check_alternative(const struct object *object, struct place entry, int length)
{
	struct place second = { entry.section, entry.offset + 4 }, old, new;

	if (!object_pointer(object, entry, 0, &old) || !object_pointer(object, second, 0, &new))
		return;

	for (; length > 0; length -= INSN_SIZE, old = next_insn(old), new = next_insn(new)) {
		const struct claim *claim = claim_at(old);

		if (claim)
			fail(object, claim->function, old,
			     contradiction(effect_at(object, new), &claim->row, &claim->row));
	}
}

static void check_alternatives(const struct object *object)
{
	struct place entry = { object_find_section(object, ".altinstructions") };
	size_t size = isa->alternative_size;

	for (; size && entry.section; entry.offset += size) {
		struct unwind_reader r = object_reader(object, entry);

		if (reader_left(&r) < size)
			break;
		check_alternative(object, entry, r.pos[size - 1]);
	}
}

/* Warn once about each function whose CFI and code disagree, and set its failed. */
void check_functions(const struct object *object, struct function *functions, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		if (!functions[i].failed)
			collect_claims(object, &functions[i]);
	}
	for (const struct claim *claim = claims; claim < claims + nr_claims; claim++) {
		for (struct place at = claim->from; covers(claim, at); at = next_insn(at))
			check_insn(object, claim, at);
	}
	check_alternatives(object);
	free(claims);
}
