/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a table. A lookup trusts the header and the texts: vmlinux's as it trusts its own
 * code, and a module's once they are found sound. Nothing else can make it fault or loop.
 */
#ifndef _UNWIND_LOOKUP_H
#define _UNWIND_LOOKUP_H

#include <linux/unwind_arch.h>

#include "format.h"

/* A text and the table that it is in. If there is none, text is NULL. */
struct unwind_region {
	const struct unwind_table *table;
	const struct unwind_text *text;
};

static inline void *unwind_table_at(const struct unwind_table *table, u32 offset)
{
	return (void *)table + offset;
}

static inline unsigned long unwind_region_start(struct unwind_region region)
{
	return (unsigned long)region.table + region.text->start;
}

/* If @offset is in the run of its granule, set @number to that of its step. */
static inline bool unwind_map_step(const u16 *map, unsigned long offset, unsigned long *number)
{
	unsigned long entry = map[offset / UNWIND_GRANULE_SIZE];
	unsigned long before_last = (entry - offset / UNWIND_UNIT_SIZE) % UNWIND_NR_UNITS;

	*number = (entry >> UNWIND_MAP_STEP_SHIFT) % UNWIND_MAX_STEPS;
	return likely(before_last << UNWIND_MAP_LENGTH_SHIFT <= entry);
}

bool unwind_table_is_sound(const struct unwind_table *table, size_t size);
struct unwind_region unwind_table_region(const struct unwind_table *table, unsigned long pc);

/* For these two, @offset or @pc must be in @region. */
unsigned int unwind_rows_step(struct unwind_region region, u32 offset);
void unwind_rows_rule(struct unwind_region region, unsigned long pc, struct unwind_rule *rule);

#endif /* _UNWIND_LOOKUP_H */
