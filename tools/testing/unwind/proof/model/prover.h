/* SPDX-License-Identifier: GPL-2.0 */
/* Short names for what CBMC provides. Every proof includes this before any kernel header. */
#ifndef _PROOF_PROVER_H
#define _PROOF_PROVER_H

#include <linux/compiler.h>
#include <linux/types.h>

/* The kernel's definition relies on the type of a conditional, which CBMC gets wrong. */
#undef __is_constexpr
#define __is_constexpr(x)	__builtin_constant_p(x)

/* x86 puts per-CPU variables into an address space of their own. */
#define __seg_gs

/* Every copy that a proof gets to has a constant size. */
#define __builtin_memcpy(to, from, size) ({			\
	struct bytes { u8 bytes[size]; };			\
								\
	*(struct bytes *)(to) = *(const struct bytes *)(from);	\
})

/* The proof fails unless @condition holds in every run that gets here. */
#define check(condition)	__CPROVER_assert(condition, #condition)
/* Consider only the runs in which @condition holds. */
#define assume(condition)	__CPROVER_assume(condition)

/* Any value of @type. CBMC tries all the values that a variable could start with. */
#define any(type)		({ typeof(type) any_value; any_value; })
#define any_bool()		(!any(u8))

/* Give any value to a variable, or to some bytes. */
#define scramble(lvalue)	((lvalue) = any(typeof(lvalue)))
#define scramble_bytes(p, size)	__CPROVER_havoc_slice(p, size)

#define same(a, b)		__CPROVER_equal(a, b)
#define readable(p, size)	__CPROVER_r_ok(p, size)
#define writable(p, size)	__CPROVER_w_ok(p, size)

/* CBMC takes the top eight bits of a pointer for the number of its object. */
#define LARGEST_OBJECT		(~0UL >> 8)

/* New objects, with any contents. */
#define any_array(count, item)	((typeof(item) *)__CPROVER_allocate((count) * sizeof(item), 0))
#define any_object(type)	((typeof(type) *)__CPROVER_allocate(sizeof(type), 0))
#define any_or_null(type)	(any_bool() ? NULL : any_object(type))

/*
 * The contract of a loop, which CBMC proves by induction. The loop changes only what is
 * listed, and each @invariant holds before every round. Every round lowers a number, or a list of
 * numbers of which the first counts most.
 */
#define loop_contract(...)	__VA_ARGS__
#define changes(...)		__CPROVER_assigns(__VA_ARGS__)
#define keeps(invariant)	__CPROVER_loop_invariant(invariant)
#define lowers(...)		__CPROVER_decreases(__VA_ARGS__)

#define same_object(p, q)	__CPROVER_same_object(p, q)
#define offset_in_object(p)	((unsigned long)__CPROVER_POINTER_OFFSET(p))

#endif /* _PROOF_PROVER_H */
