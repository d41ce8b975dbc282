// SPDX-License-Identifier: GPL-2.0
/* DWARF expressions, for the rules that have no simpler form. */
#include <linux/kernel.h>

#include "../table/format.h"
#include "stack.h"

/* Real CFI expressions are three values deep and do not loop. */
#define MAX_DEPTH	8
#define MAX_OPS		256

#define IS_BIG_ENDIAN	(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* After an error, the rest of the operation goes on with zeros, and then the machine stops. */
struct machine {
	const u8 *code;
	u8 size, next, depth;
	enum unwind_verdict error;
	unsigned long stack[MAX_DEPTH];
};

static unsigned long fail(struct machine *m, enum unwind_verdict error)
{
	m->error = m->error ?: error;
	return 0;
}

static u8 next_byte(struct machine *m)
{
	return m->next < m->size ? m->code[m->next++] : fail(m, UNWIND_BAD_RULE);
}

/* An operand of @size bytes or, if that is 0, in LEB128. */
static unsigned long operand(struct machine *m, unsigned int size, bool is_signed)
{
	unsigned int bits = 0;
	u64 value = 0;

	for (bool more = true; more && bits < 64; bits += size ? 8 : 7) {
		u64 byte = next_byte(m);

		more = size ? bits + 8 < 8 * size : byte & 0x80;
		if (size && IS_BIG_ENDIAN)
			value = value << 8 | byte;
		else
			value |= (size ? byte : byte & 0x7f) << bits;
	}
	return is_signed && bits < 64 ? (s64)(value << (64 - bits)) >> (64 - bits) : value;
}

static void push(struct machine *m, unsigned long value)
{
	if (m->depth < MAX_DEPTH)
		m->stack[m->depth++] = value;
	else
		fail(m, UNWIND_BAD_RULE);
}

/* The value that has @below others on top of it. */
static unsigned long peek(struct machine *m, unsigned int below)
{
	return below < m->depth ? m->stack[m->depth - 1 - below] : fail(m, UNWIND_BAD_RULE);
}

static unsigned long pop(struct machine *m)
{
	return m->depth ? m->stack[--m->depth] : fail(m, UNWIND_BAD_RULE);
}

static unsigned long get_column(struct machine *m, const struct unwind_frame_info *frame,
				unsigned long column)
{
	unsigned long value;

	for (unsigned int reg = 0; reg < UNWIND_NR_REGS; reg++) {
		if (unwind_arch_columns[reg] == column && !unwind_get_reg(frame, reg, &value))
			return value;
	}
	return fail(m, UNWIND_LOST_REG);
}

/* This reads only the current stack. A switch of stacks has a location of its own. */
static unsigned long deref(struct machine *m, const struct unwind_stack *stack, unsigned int size)
{
	unsigned long addr = pop(m), word;
	unsigned int skip = addr % sizeof(word), spare = sizeof(word) - size;

	if (!size || size > sizeof(word))
		return fail(m, UNWIND_BAD_RULE);
	if (skip > spare || !unwind_stack_read(stack, addr - skip, &word))
		return fail(m, UNWIND_BAD_READ);
	return word << 8 * (IS_BIG_ENDIAN ? skip : spare - skip) >> 8 * spare;
}

static unsigned long binary_op(struct machine *m, u8 op)
{
	unsigned long b = pop(m), a = pop(m);

	switch (op) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:		/* LONG_MIN / -1 would trap */
		return !b ? fail(m, UNWIND_BAD_RULE) : b == -1UL ? -a : (long)a / (long)b;
	case DW_OP_mod:
		return !b ? fail(m, UNWIND_BAD_RULE) : a % b;
	case DW_OP_shl:
		return b < BITS_PER_LONG ? a << b : 0;
	case DW_OP_shr:
		return b < BITS_PER_LONG ? a >> b : 0;
	case DW_OP_shra:
		return (long)a >> min(b, BITS_PER_LONG - 1UL);
	case DW_OP_eq:
	case DW_OP_ne:
		return (a == b) == (op == DW_OP_eq);
	case DW_OP_lt:
	case DW_OP_ge:
		return ((long)a < (long)b) == (op == DW_OP_lt);
	case DW_OP_gt:
	case DW_OP_le:
		return ((long)a > (long)b) == (op == DW_OP_gt);
	}
	return fail(m, UNWIND_BAD_RULE);
}

/* Run an operation that ends by pushing a value, and return that. */
static unsigned long run_op(struct machine *m, const struct unwind_frame_info *frame, u8 op)
{
	unsigned long a, b, c;

	switch (op) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_const8s:
		return operand(m, 1 << (op - DW_OP_const1u) / 2, op & 1);
	case DW_OP_constu:
	case DW_OP_consts:
		return operand(m, 0, op == DW_OP_consts);
	case DW_OP_addr:
		return operand(m, sizeof(long), false);
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_bregx:
		a = op == DW_OP_bregx ? operand(m, 0, false) : op - DW_OP_breg0;
		return get_column(m, frame, a) + operand(m, 0, true);
	case DW_OP_deref:
	case DW_OP_deref_size:
		return deref(m, &frame->stack, op == DW_OP_deref ? sizeof(long) : next_byte(m));
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		return peek(m, op == DW_OP_pick ? next_byte(m) : op == DW_OP_over);
	case DW_OP_swap:
	case DW_OP_rot:
		a = pop(m);
		b = pop(m);
		c = op == DW_OP_rot ? pop(m) : 0;
		push(m, a);
		if (op == DW_OP_rot)
			push(m, c);
		return b;
	case DW_OP_abs:
	case DW_OP_neg:
		a = pop(m);
		return op == DW_OP_neg || (long)a < 0 ? -a : a;
	case DW_OP_not:
		return ~pop(m);
	case DW_OP_plus_uconst:
		return pop(m) + operand(m, 0, false);
	default:
		return binary_op(m, op);
	}
}

/* A register's expression starts with @cfa on its stack; the CFA's has NULL. */
__flatten enum unwind_verdict unwind_cfi_evaluate(const struct unwind_frame_info *frame,
						  const u8 *code, u8 size, const unsigned long *cfa,
						  unsigned long *result)
{
	struct machine m = { code, size, .depth = !!cfa, .stack[0] = cfa ? *cfa : 0 };

	for (int nr_ops = 0; m.next < size && !m.error; nr_ops++) {
		u8 op = next_byte(&m);

		if (op == DW_OP_skip || op == DW_OP_bra) {
			unsigned long target = operand(&m, 2, true);

			target += m.next;
			if (target > size || nr_ops >= MAX_OPS)
				return UNWIND_BAD_RULE;
			if (op == DW_OP_skip || pop(&m))
				m.next = target;
		} else if (op == DW_OP_drop) {
			pop(&m);
		} else if (op != DW_OP_nop) {
			push(&m, run_op(&m, frame, op));
		}
	}
	*result = pop(&m);
	return m.error;
}
