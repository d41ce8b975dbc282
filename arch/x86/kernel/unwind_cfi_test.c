// SPDX-License-Identifier: GPL-2.0
/* The x86-64 part of the CFI unwinder's tests. */
#include <kunit/unwind.h>
#include <linux/kdebug.h>
#include <linux/objtool.h>
#include <linux/smp.h>
#include <asm/apic.h>
#include <asm/ibt.h>
#include <asm/insn.h>
#include <asm/nmi.h>
#include <asm/nospec-branch.h>
#include <asm/text-patching.h>

#define FUNCTION(name, body)						\
	asm(".pushsection .text\n"					\
	    ASM_FUNC_ALIGN "\n"						\
	    ".globl " #name "\n"					\
	    ".type " #name ", @function\n"				\
	    #name ":\n"							\
	    body							\
	    ASM_RET							\
	    ".size " #name ", . - " #name "\n"				\
	    ".popsection")

#ifdef CONFIG_MITIGATION_RETPOLINE
#define CALL_RDI	".byte 0x2e\ncall __x86_indirect_thunk_rdi\n"
#else
#define CALL_RDI	"call *%rdi\n"
#endif

const char * const unwind_test_root[] = { "ret_from_fork", "ret_from_fork_asm", NULL };
const char * const unwind_test_fault_entry = "exc_invalid_op";
const char * const unwind_test_nmi_entry = "exc_nmi";

FUNCTION(unwind_test_no_cfi,
	 ASM_ENDBR
	 "push %rbp\n"
	 "mov %rsp, %rbp\n"
	 "sub $32, %rsp\n"
	 CALL_RDI
	 "leave\n");
STACK_FRAME_NON_STANDARD(unwind_test_no_cfi);

FUNCTION(unwind_test_set_regs,
	 ASM_ENDBR
	 ".irp reg, rbx, r12, r13, r14, r15\n"
	 "push %\\reg\n"
	 ".endr\n"
	 "lea 3(%rsi), %rbx\n"
	 "lea 4(%rsi), %r12\n"
	 "lea 5(%rsi), %r13\n"
	 "lea 6(%rsi), %r14\n"
	 "lea 7(%rsi), %r15\n"
	 CALL_RDI
	 ".irp reg, r15, r14, r13, r12, rbx\n"
	 "pop %\\reg\n"
	 ".endr\n");

FUNCTION(unwind_test_fault, ANNOTATE_NOENDBR "\n1: ud2\n" ANNOTATE_REACHABLE(1b) "\n");

static unwind_test_handler fault_handler, nmi_handler;

static int notify_fault(struct notifier_block *nb, unsigned long event, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;

	if (event != DIE_TRAP || regs->ip != (unsigned long)unwind_test_fault)
		return NOTIFY_DONE;

	fault_handler(regs);
	regs->ip += LEN_UD2;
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

static DEFINE_PER_CPU(bool, nmi_sent);

static int notify_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!this_cpu_xchg(nmi_sent, false))
		return NMI_DONE;

	nmi_handler(regs);
	return NMI_HANDLED;
}

bool unwind_test_catch_nmi(unwind_test_handler handler)
{
	if (!IS_ENABLED(CONFIG_X86_LOCAL_APIC) || !boot_cpu_has(X86_FEATURE_APIC))
		return false;

	if (!handler) {
		unregister_nmi_handler(NMI_LOCAL, "unwind_test");
		return true;
	}
	nmi_handler = handler;
	return !register_nmi_handler(NMI_LOCAL, notify_nmi, 0, "unwind_test");
}

void unwind_test_send_nmi(void)
{
#ifdef CONFIG_X86_LOCAL_APIC
	this_cpu_write(nmi_sent, true);
	__apic_send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
#endif
}

unsigned long unwind_test_call_target(unsigned long addr)
{
	unsigned long target = addr + *(s32 *)(addr - 4);
	struct insn insn;

	if (*(u8 *)(addr - CALL_INSN_SIZE) == CALL_INSN_OPCODE && __kernel_text_address(target))
		return target;

	for (int length = 2; length <= 7; length++) {
		if (!insn_decode(&insn, (void *)addr - length, length, INSN_MODE_64) &&
		    insn.length == length && insn.opcode.bytes[0] == 0xff &&
		    X86_MODRM_REG(insn.modrm.bytes[0]) == 2)
			return UNWIND_TEST_INDIRECT;
	}
	return UNWIND_TEST_NO_CALL;
}
