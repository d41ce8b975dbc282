/* SPDX-License-Identifier: GPL-2.0 */
/* The state of an expression between two operations. This needs the types of expr.c. */
#ifndef _PROOF_CONTRACTS_MACHINE_H
#define _PROOF_CONTRACTS_MACHINE_H

static bool can_run(const struct machine *m)
{
	return m->next <= m->size && m->depth <= MAX_DEPTH && m->error < UNWIND_NR_VERDICTS;
}

/* Only a jump goes back in the code. */
static bool has_gone_on(const struct machine *m, const struct machine *old)
{
	return can_run(m) && m->next >= old->next && m->size == old->size && m->code == old->code;
}

static struct machine any_machine(void)
{
	struct machine m;

	m.code = any_array(m.size, u8);
	assume(can_run(&m));
	return m;
}

/* For a stub: do to @m whatever an operation could. */
static unsigned long any_operation(struct machine *m)
{
	struct machine old = *m;

	check(can_run(m) && readable(m->code, m->size));
	scramble(*m);
	m->code = old.code;
	assume(has_gone_on(m, &old));
	return any(unsigned long);
}

#ifndef PROVING_OPERAND
unsigned long stub_operand(struct machine *m, unsigned int size, bool is_signed)
{
	check(size <= sizeof(u64));
	return any_operation(m);
}
#endif

#endif /* _PROOF_CONTRACTS_MACHINE_H */
