/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How code that generates code tells the CFI unwinder its rules. See
 * Documentation/core-api/unwind/generated.rst. All of these may sleep, and none can fail.
 */
#ifndef _LINUX_UNWIND_JIT_H
#define _LINUX_UNWIND_JIT_H

#include <linux/types.h>

struct unwind_jit_code;
struct unwind_rule;

/**
 * struct unwind_jit - the rows of code that is being generated
 *
 * Start with one that is zero, and end with unwind_jit_add() or unwind_jit_discard().
 */
struct unwind_jit {
/* private: */
	struct unwind_jit_code *code;
	unsigned int room;	/* for so many rows */
	bool failed;		/* a row is missing, so none may be used */
};

/* The rule at the first instruction of any function. */
extern const struct unwind_rule unwind_arch_entry_rule;
/* For an instruction that no rule can describe. */
extern const struct unwind_rule unwind_jit_unknown;

#ifdef CONFIG_STACK_UNWIND
void unwind_jit_row(struct unwind_jit *jit, size_t offset, const struct unwind_rule *rule);
void unwind_jit_copy(struct unwind_jit *jit, size_t offset, const void *original);
void unwind_jit_add(struct unwind_jit *jit, const void *start, size_t size);
void unwind_jit_discard(struct unwind_jit *jit);
void unwind_jit_remove(const void *start, size_t size);
#else
/* This is a macro so that the rules need not exist. */
#define unwind_jit_row(jit, offset, rule)	((void)(jit), (void)(offset), (void)sizeof(rule))
static inline void unwind_jit_copy(struct unwind_jit *jit, size_t offset, const void *original) {}
static inline void unwind_jit_add(struct unwind_jit *jit, const void *start, size_t size) {}
static inline void unwind_jit_discard(struct unwind_jit *jit) {}
static inline void unwind_jit_remove(const void *start, size_t size) {}
#endif

#endif /* _LINUX_UNWIND_JIT_H */
