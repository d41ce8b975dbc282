// SPDX-License-Identifier: GPL-2.0
/* The MIPS part of the CFI unwinder's tests. */
#include <kunit/unwind.h>
#include <linux/kdebug.h>
#include <linux/notifier.h>
#include <linux/ptrace.h>

const char * const unwind_test_root[] = { "ret_from_kernel_thread", NULL };
const char * const unwind_test_fault_entry = "do_bp";
const char * const unwind_test_nmi_entry;

static unwind_test_handler fault_handler;

static int notify_fault(struct notifier_block *nb, unsigned long event, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;

	if (event != DIE_TRAP || regs->cp0_epc != (unsigned long)unwind_test_fault)
		return NOTIFY_DONE;

	fault_handler(regs);
	regs->cp0_epc = regs->regs[31];
	return NOTIFY_STOP;
}

void unwind_test_catch_fault(unwind_test_handler handler)
{
	static struct notifier_block notifier = { .notifier_call = notify_fault };

	if (handler) {
		fault_handler = handler;
		register_die_notifier(&notifier);
	} else {
		unregister_die_notifier(&notifier);
	}
}

/* An NMI on MIPS comes from the board, and does not return. */
bool unwind_test_catch_nmi(unwind_test_handler handler)
{
	return false;
}

void unwind_test_send_nmi(void)
{
}
