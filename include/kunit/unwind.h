/* SPDX-License-Identifier: GPL-2.0 */
/* What the CFI unwinder's tests need from an architecture. */
#ifndef _KUNIT_UNWIND_H
#define _KUNIT_UNWIND_H

#include <linux/types.h>

struct pt_regs;

typedef void (*unwind_test_handler)(struct pt_regs *regs);

/* The callers of kthread(), innermost first, and then NULL. */
extern const char * const unwind_test_root[];

/* A function between the entry code and the handler, for faults and for NMIs. */
extern const char * const unwind_test_fault_entry;
extern const char * const unwind_test_nmi_entry;

/* Call @fn from code that has no CFI, but a frame that the fallback can follow. */
void unwind_test_no_cfi(void (*fn)(void));

/* Call @fn with @base + n in each preserved register n above UNWIND_REG_FP. */
void unwind_test_set_regs(void (*fn)(void), unsigned long base);

/* A leaf whose first instruction faults, and is then skipped. */
void unwind_test_fault(void);

/* Have that fault call @handler. NULL undoes it. */
void unwind_test_catch_fault(unwind_test_handler handler);

/* The same for NMIs. Return false if this machine cannot send itself one. */
bool unwind_test_catch_nmi(unwind_test_handler handler);
void unwind_test_send_nmi(void);

#define UNWIND_TEST_NO_CALL	0UL
#define UNWIND_TEST_INDIRECT	1UL

/* Decode the call that returns to @addr, and give its target or one of the above. */
unsigned long unwind_test_call_target(unsigned long addr);

/* A function whose CFI, as its author wrote it, is false while it calls @fn. */
struct unwind_lie {
	const char *name;
	void (*call)(void (*fn)(void));
	unsigned int nr_frames;		/* that it really has */
};

/* The last has no name. */
extern const struct unwind_lie unwind_test_lies[];

#endif /* _KUNIT_UNWIND_H */
