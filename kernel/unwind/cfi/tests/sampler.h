/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_TESTS_SAMPLER_H
#define _UNWIND_TESTS_SAMPLER_H

struct sampler_result {
	unsigned int samples;
	unsigned int pcs;		/* distinct ones, in the chain's own code */
	unsigned int functions_missed;
	unsigned int in_library;	/* in memcpy() or memset() */
	unsigned int in_chain, in_chain_perfect;	/* in its own code; and all of the below */
	unsigned int exact_from_regs;	/* by stack_trace_save_regs() */
	unsigned int exact;		/* by stack_trace_save() in the handler */
	unsigned int reliable;		/* exact, and reported as reliable */
	unsigned int reliable_but_wrong;
	void *bad_pc;			/* of a sample that was less than all that */
};

int sampler_run(unsigned int samples, bool traced, struct sampler_result *result);

#endif /* _UNWIND_TESTS_SAMPLER_H */
