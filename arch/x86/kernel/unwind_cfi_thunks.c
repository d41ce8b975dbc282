// SPDX-License-Identifier: GPL-2.0
/* For the CFI unwinder: code that the kernel copies or patches in as it runs. */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/unwind_arch.h>
#include <asm/nospec-branch.h>
#include <asm/text-patching.h>
#include <asm/traps.h>

#ifdef CONFIG_MITIGATION_RETPOLINE
#define PT(reg)		offsetof(struct pt_regs, reg)

/* Find the verified rule at the target of the retpoline for register @nr, or return false. */
static bool find_target_rule(const struct unwind_frame_info *frame, unsigned int nr,
			     struct unwind_rule *rule)
{
	static const u8 offsets[] = {
		PT(ax), PT(cx), PT(dx), PT(bx), PT(sp), PT(bp), PT(si), PT(di),
		PT(r8), PT(r9), PT(r10), PT(r11), PT(r12), PT(r13), PT(r14), PT(r15),
	};
	unsigned long target;

	if (!frame->entry_regs || frame->partial_regs ||
	    unwind_cfi_read(frame, (unsigned long)frame->entry_regs + offsets[nr], &target))
		return false;

	unwind_cfi_find_rule(target, rule);
	return rule->kind > UNWIND_RULE_UNKNOWN && !rule->flags;
}

#define RETURN_ADDRESS_AT(offset, rule_flags) {				\
	.kind = UNWIND_RULE_CALL,					\
	.flags = rule_flags,						\
	.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, (offset) + 8),		\
	.regs[UNWIND_REG_PC] = UNWIND_SAVED_AT(-8),			\
}

/*
 * A retpoline has no CFI until it has stored its target, because code with a
 * frame jumps to it too. But the target will find the stack as the retpoline did.
 * If it expects a return address on top, there is one. If the target has no rule,
 * that is only likely.
 */
static const struct unwind_rule *retpoline_rule(const struct unwind_frame_info *frame)
{
	/* Before and after the retpoline's own call. */
	static const struct unwind_rule certain[] = {
		RETURN_ADDRESS_AT(0, 0),
		RETURN_ADDRESS_AT(8, 0),
	};
	static const struct unwind_rule likely[] = {
		RETURN_ADDRESS_AT(0, UNWIND_RULE_UNVERIFIED),
		RETURN_ADDRESS_AT(8, UNWIND_RULE_UNVERIFIED),
	};
	unsigned long offset = UNW_PC(frame) - (unsigned long)__x86_indirect_thunk_array;
	bool has_called = offset % RETPOLINE_THUNK_SIZE > CALL_INSN_SIZE;
	struct unwind_rule rule;

	if (offset >= 16 * RETPOLINE_THUNK_SIZE)
		return NULL;

	if (!find_target_rule(frame, offset / RETPOLINE_THUNK_SIZE, &rule))
		return &likely[has_called];
	if (rule.kind != UNWIND_RULE_CALL || rule.cfa.how != UNWIND_VALUE ||
	    rule.cfa.base != UNWIND_REG_SP || rule.cfa.offset != 8)
		return NULL;
	return &certain[has_called];
}
#endif

#ifdef CONFIG_KPROBES
static struct kprobe *running_probe(const struct unwind_frame_info *frame, unsigned long status)
{
	if (frame->task != current || raw_cpu_read(kprobe_ctlblk.kprobe_status) != status)
		return NULL;
	return raw_cpu_read(current_kprobe);
}

/* A pre_handler has IP just past the int3, though the probed instruction has not run. */
static bool is_before_probed(const struct unwind_frame_info *frame, unsigned long ip)
{
	struct kprobe *probe = running_probe(frame, KPROBE_HIT_ACTIVE);

	return probe && ip == (unsigned long)probe->addr + INT3_INSN_SIZE;
}

/* Is @ip past the probe's int3, or the one that ends its copy, and has its instruction run? */
static bool in_post_handler(const struct unwind_frame_info *frame, unsigned long ip)
{
	struct kprobe *probe = running_probe(frame, KPROBE_HIT_SSDONE);

	return probe && (ip == (unsigned long)probe->addr + INT3_INSN_SIZE ||
			 ip - (unsigned long)probe->ainsn.insn < MAX_INSN_SIZE);
}
#else
static bool is_before_probed(const struct unwind_frame_info *frame, unsigned long ip)
{
	return false;
}

static bool in_post_handler(const struct unwind_frame_info *frame, unsigned long ip)
{
	return false;
}
#endif

#ifdef CONFIG_OPTPROBES
/* An optimised probe's buffer makes one call, with a pt_regs like that of an int3 on top. */
static const struct unwind_rule *optprobe_rule(const struct unwind_frame_info *frame)
{
	static const struct unwind_rule rule = {
		.kind = UNWIND_RULE_REGS,
		.cfa = UNWIND_REG_PLUS(UNWIND_REG_SP, 0),
		.regs = UNWIND_ALL_IN_PT_REGS,
	};
	unsigned long ip;

	if (!running_probe(frame, KPROBE_HIT_ACTIVE) || !is_kprobe_optinsn_slot(UNW_PC(frame)) ||
	    unwind_cfi_read(frame, UNW_SP(frame) + offsetof(struct pt_regs, ip), &ip))
		return NULL;
	return is_before_probed(frame, ip) ? &rule : NULL;
}
#endif

const struct unwind_rule *unwind_arch_thunk_rule(const struct unwind_frame_info *frame)
{
#ifdef CONFIG_MITIGATION_RETPOLINE
	if (frame->exact)
		return retpoline_rule(frame);
#endif
#ifdef CONFIG_OPTPROBES
	if (!frame->exact)
		return optprobe_rule(frame);
#endif
	return NULL;
}

void unwind_arch_fix_frame(struct unwind_frame_info *frame)
{
	if (is_before_probed(frame, UNW_PC(frame)))
		frame->exact = false;
}

/* asm_exc_int3 copies what the CPU has pushed, to make room for an emulated call. */
#define INT3_GAP	(6 * sizeof(long))

static bool in_int3_stub(unsigned long pc)
{
	return pc >= (unsigned long)asm_exc_int3 && pc < (unsigned long)asm_exc_int3_end;
}

static bool is_fred_int3(const struct unwind_frame_info *frame, unsigned long entry_regs)
{
	union {
		unsigned long word;
		struct fred_ss event;
	} ss;

	return cpu_feature_enabled(X86_FEATURE_FRED) &&
	       !unwind_cfi_read(frame, entry_regs + offsetof(struct pt_regs, ss), &ss.word) &&
	       ss.event.vector == X86_TRAP_BP;
}

/*
 * The registers of an int3 are not those of any one instruction. IP is past the
 * int3, though the instruction beneath it has not run, and a handler that emulates
 * that instruction changes IP and SP one at a time. So use the frame that the CPU
 * pushed, which nothing changes. Only a kprobe's post_handler, which runs when the
 * changes are complete, is shown the place after the instruction.
 *
 * FRED keeps no second frame, so there only a pre_handler can be sure.
 */
enum unwind_verdict unwind_arch_fix_caller(const struct unwind_frame_info *frame,
					   unsigned long entry_regs, unsigned long *regs,
					   bool *exact)
{
	unsigned long original = entry_regs + INT3_GAP, ip, sp;

	if (is_fred_int3(frame, entry_regs) && !is_before_probed(frame, regs[UNWIND_REG_PC]))
		return UNWIND_UNVERIFIED;

	/* The stub's own rules are not exact until it has made the copy. */
	if (!*exact || !in_int3_stub(unwind_lookup_pc(frame)))
		return UNWIND_RELIABLE;

	if (unwind_cfi_read(frame, original + offsetof(struct pt_regs, ip), &ip) ||
	    unwind_cfi_read(frame, original + offsetof(struct pt_regs, sp), &sp))
		return UNWIND_BAD_READ;

	if (in_post_handler(frame, ip) && (regs[UNWIND_REG_PC] != ip || regs[UNWIND_REG_SP] != sp))
		return UNWIND_RELIABLE;

	regs[UNWIND_REG_PC] = ip;
	regs[UNWIND_REG_SP] = sp;
	*exact = false;
	return UNWIND_RELIABLE;
}

/* An ftrace trampoline is a copy of ftrace_caller or ftrace_regs_caller. */
unsigned long unwind_arch_original_pc(unsigned long pc)
{
#ifdef CONFIG_DYNAMIC_FTRACE
	struct ftrace_ops *ops = ftrace_ops_trampoline(pc);

	if (ops) {
		void *original = ops->flags & FTRACE_OPS_FL_SAVE_REGS ?
				 ftrace_regs_caller : ftrace_caller;

		return (unsigned long)original + pc - ops->trampoline;
	}
#endif
	return 0;
}
