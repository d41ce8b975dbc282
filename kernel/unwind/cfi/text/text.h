/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's text: from an address to the table that covers it. Preemption must be off. */
#ifndef _UNWIND_TEXT_H
#define _UNWIND_TEXT_H

#include "../table/lookup.h"

#define UNWIND_VMLINUX_TABLE	((const struct unwind_table *)__start_unwind_table)

extern const u8 __start_unwind_table[] __aligned(8), __end_unwind_table[];
extern bool unwind_cfi_init_text_freed;
extern atomic_t unwind_cfi_module_bad_records;

struct unwind_region unwind_cfi_find_other_region(unsigned long pc, unsigned long sp);
void unwind_cfi_add_boot_frame(unsigned long pc, unsigned long sp);

/* For generated code, which has no table. Both return NULL if there is none at @pc. */
const struct unwind_step *unwind_jit_step(unsigned long pc);
const struct unwind_rule *unwind_jit_rule(unsigned long pc);

/* The core text of vmlinux. The build makes sure that there is a first text. */
static __always_inline struct unwind_region unwind_core_region(void)
{
	return (struct unwind_region){ UNWIND_VMLINUX_TABLE, UNWIND_VMLINUX_TABLE->texts };
}

/* Nearly every lookup ends here. */
static __always_inline bool unwind_in_core_region(unsigned long pc)
{
	struct unwind_region core = unwind_core_region();

	return likely(pc - unwind_region_start(core) < core.text->size && !unwind_cfi_disabled);
}

/* If @pc is one byte before a frame's return address, @sp is that frame's. Otherwise it is 0. */
static __always_inline struct unwind_region unwind_find_region(unsigned long pc, unsigned long sp)
{
	if (unwind_in_core_region(pc))
		return unwind_core_region();
	return unwind_cfi_find_other_region(pc, sp);
}

static inline struct unwind_region unwind_frame_region(const struct unwind_frame_info *frame)
{
	return unwind_find_region(unwind_lookup_pc(frame), frame->exact ? 0 : UNW_SP(frame));
}

#endif /* _UNWIND_TEXT_H */
