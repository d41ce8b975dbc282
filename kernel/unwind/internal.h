/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the unwinder that exist only in the kernel. */
#ifndef _UNWIND_INTERNAL_H
#define _UNWIND_INTERNAL_H

#include <linux/percpu-defs.h>
#include <linux/printk.h>

#include "step.h"

/* memory.c */
struct unwind_section unwind_cfi_section(const void *eh_frame, size_t size);
void *unwind_cfi_seal(const void *data, size_t size);

extern bool unwind_cfi_found_damage;

bool unwind_cfi_probe(const void *data, size_t size);
bool unwind_cfi_table_is_sound(const struct unwind_table *table);

/*
 * A stray write can reach our own pointers, and an oops may have come of that.
 * Its trace must not fault in the same place, and nor must any after it.
 */
static inline bool unwind_cfi_is_wary(void)
{
	return unlikely(READ_ONCE(oops_in_progress) | READ_ONCE(unwind_cfi_found_damage));
}

/* vmlinux.c */
struct unwind_usage {
	size_t rows, rules, bytes;
};

extern struct unwind_usage unwind_cfi_vmlinux_usage;
extern bool unwind_cfi_init_text_freed;
extern unsigned long __start_mcount_loc[], __stop_mcount_loc[];
extern const u8 __start_unwind_verified[], __end_unwind_verified[];

struct unwind_section unwind_cfi_vmlinux_section(void);

#ifdef CONFIG_STACK_UNWIND_KUNIT_TEST
extern bool unwind_cfi_test_no_memory;		/* memblock has no fault injection */
#else
#define unwind_cfi_test_no_memory false
#endif

/* module.c */
struct unwind_modules {
	struct rcu_head rcu;
	unsigned int nr;
	struct unwind_module_text {
		unsigned long start;
		const struct unwind_table *table;	/* NULL once the text is gone */
		struct unwind_table_owner *owner;
	} texts[];					/* in order */
};

extern struct unwind_modules __rcu *unwind_cfi_modules;

#ifdef CONFIG_MODULES
const struct unwind_table *unwind_cfi_module_table(unsigned long pc);
void unwind_cfi_check_modules(void);
#else
static inline void unwind_cfi_check_modules(void) {}

static inline const struct unwind_table *unwind_cfi_module_table(unsigned long pc)
{
	return NULL;
}
#endif

/* frame.c */
void unwind_cfi_finish(struct unwind_frame_info *frame);

/* report.c. Kept per CPU, so that walks share no cache line. */
struct unwind_stats {
	unsigned long walks[UNWIND_NR_VERDICTS];
	unsigned long fallbacks;
	/* The last walk whose verdict blames a PC. */
	unsigned long failed_pc, failed_jiffies;
	enum unwind_verdict failed_verdict;
};

DECLARE_PER_CPU(struct unwind_stats, unwind_cfi_stats);
extern atomic_t unwind_cfi_bad_records;

void unwind_cfi_count_walk(const struct unwind_frame_info *frame);
void unwind_cfi_log_report(const char *owner, const struct unwind_report *report);
bool unwind_cfi_may_log(unsigned long pc, bool exact);

/* What stands for an address that kptr_restrict keeps from the reader. */
#define UNWIND_HIDDEN	"(hidden)"

/* A call through NULL says nothing about where the kernel is. */
static inline bool unwind_is_null(unsigned long pc)
{
	return pc < PAGE_SIZE;
}

#endif /* _UNWIND_INTERNAL_H */
