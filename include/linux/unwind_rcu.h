/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps the rules of modules and of generated code from being freed under a walk. */
#ifndef _LINUX_UNWIND_RCU_H
#define _LINUX_UNWIND_RCU_H

#include <linux/cleanup.h>
#include <linux/context_tracking_irq.h>
#include <linux/preempt.h>
#include <linux/rcupdate.h>

/*
 * They are freed after an RCU grace period, so it is enough to turn preemption off. But a
 * trace may be taken where RCU is not watching, as in the idle loop. Then tell RCU as an NMI
 * would, which is what kernel_text_address() does too. Return whether that was needed.
 */
static __always_inline bool unwind_rcu_enter(void)
{
	preempt_disable_notrace();
	if (likely(rcu_is_watching()))
		return false;
	ct_nmi_enter();
	return true;
}

static __always_inline void unwind_rcu_exit(bool was_idle)
{
	if (unlikely(was_idle))
		ct_nmi_exit();
	preempt_enable_notrace();
}

DEFINE_CLASS(unwind_rcu, bool, unwind_rcu_exit(_T), unwind_rcu_enter(), void)

#endif /* _LINUX_UNWIND_RCU_H */
