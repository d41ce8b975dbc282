// SPDX-License-Identifier: GPL-2.0
/* For the CFI unwinder: code that the kernel copies or patches in as it runs. */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>
#include <linux/unwind_arch.h>
#include <asm/nospec-branch.h>
#include <asm/text-patching.h>
#include <asm/traps.h>

#define PT(reg)		offsetof(struct pt_regs, reg)

/* Read the general register that opcodes number @nr, as the exception has saved it. */
static bool read_saved_reg(const struct unwind_frame_info *frame, unsigned int nr,
			   unsigned long *value)
{
	static const u8 offsets[] = {
		PT(ax), PT(cx), PT(dx), PT(bx), PT(sp), PT(bp), PT(si), PT(di),
		PT(r8), PT(r9), PT(r10), PT(r11), PT(r12), PT(r13), PT(r14), PT(r15),
	};

	/* If an NMI came in the entry code of that exception, it may have saved them instead. */
	return unwind_cfi_read_saved(frame, frame->partial_regs ? frame->live_regs :
				     frame->entry_regs, offsets[nr], value);
}

/* If @pc is in a retpoline, return the number of its register. Otherwise -1. */
static int retpoline_reg(unsigned long pc)
{
	static const void * const arrays[] = {
#ifdef CONFIG_MITIGATION_RETPOLINE
		__x86_indirect_thunk_array,
#ifdef CONFIG_MITIGATION_CALL_DEPTH_TRACKING
		__x86_indirect_call_thunk_array, __x86_indirect_jump_thunk_array,
#endif
#endif
		NULL
	};

	for (int i = 0; arrays[i]; i++) {
		unsigned long nr = (pc - (unsigned long)arrays[i]) / RETPOLINE_THUNK_SIZE;

		if (nr < 16)
			return nr;
	}
	return -1;
}

/* If @code is "jmp *%reg", which is all of a thunk for ITS, return that number. Otherwise -1. */
static int jump_reg(const u8 *code)
{
	bool has_rex = code[0] == 0x41;

	code += has_rex;
	return code[0] == 0xff && (code[1] & 0xf8) == 0xe0 ? has_rex * 8 + (code[1] & 7) : -1;
}

/* "mov %reg, (%rsp)": the retpoline has made its own call, and is about to replace that. */
static bool stores_target(const u8 *code)
{
	return (code[0] & 0xfb) == 0x48 && code[1] == 0x89;
}

/*
 * An indirect thunk has no CFI until it has stored its target, because code with a frame
 * jumps to it too. But the target is in a register, and will find the stack as the thunk did.
 */
bool unwind_arch_thunk_rule(const struct unwind_frame_info *frame, struct unwind_rule *rule)
{
	int reg = retpoline_reg(UNW_PC(frame));
	unsigned long target;
	u8 code[3];

	if (!frame->exact || copy_from_kernel_nofault(code, (void *)UNW_PC(frame), sizeof(code)))
		return false;
	if (reg < 0)
		reg = jump_reg(code);
	if (reg < 0 || !read_saved_reg(frame, reg, &target))
		return false;

	unwind_cfi_jump_rule(rule, target, stores_target(code) * sizeof(long));
	return true;
}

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

	if (!in_int3_stub(unwind_lookup_pc(frame)))
		return UNWIND_RELIABLE;

	/* The stub's own rules are not exact until it has made the copy. */
	if (*exact) {
		if (unwind_cfi_read(frame, original + offsetof(struct pt_regs, ip), &ip) ||
		    unwind_cfi_read(frame, original + offsetof(struct pt_regs, sp), &sp))
			return UNWIND_BAD_READ;
		if (in_post_handler(frame, ip) &&
		    (regs[UNWIND_REG_PC] != ip || regs[UNWIND_REG_SP] != sp))
			return UNWIND_RELIABLE;
		regs[UNWIND_REG_PC] = ip;
		regs[UNWIND_REG_SP] = sp;
	}

	/* No instruction lies beneath the int3 that ends a kprobe's copy of one. */
	*exact = is_kprobe_insn_slot(regs[UNWIND_REG_PC] - INT3_INSN_SIZE);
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
