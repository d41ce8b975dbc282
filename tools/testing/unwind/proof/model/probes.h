/* SPDX-License-Identifier: GPL-2.0 */
/* The kprobe that this CPU may be handling. */
#ifndef _PROOF_MODEL_PROBES_H
#define _PROOF_MODEL_PROBES_H

#include "kernel.h"

static void make_probe(void)
{
#ifdef CONFIG_KPROBES
	current_kprobe = any_or_null(struct kprobe);
#endif
}

#define is_kprobe_insn_slot(...)	any_bool()

#endif /* _PROOF_MODEL_PROBES_H */
