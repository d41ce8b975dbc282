// SPDX-License-Identifier: GPL-2.0
/*
 * The CFI unwinder in x86-64 states that a test cannot get an interrupt to land in.
 * Each case makes up the registers that such an interrupt would save.
 */
#include <kunit/test.h>
#include <kunit/unwind.h>
#include <linux/unwind.h>
#include <asm/cpu_entry_area.h>
#include <asm/fred.h>
#include <asm/insn.h>
#include <asm/nospec-branch.h>
#include <asm/proto.h>

static struct pt_regs kernel_regs(const void *ip, const void *sp)
{
	return (struct pt_regs){
		.ip = (unsigned long)ip,
		.sp = (unsigned long)sp,
		.cs = __KERNEL_CS,
	};
}

static int step_from(struct pt_regs *regs, struct unwind_frame_info *info)
{
	return unwind_init_frame_info(info, current, regs) ?: unwind(info);
}

static void test_no_root_on_an_exception_stack(struct kunit *test)
{
	struct unwind_frame_info info;
	struct pt_regs regs;

	/* Its rule says that the stack ends here. */
	scoped_guard(preempt) {
		regs = kernel_regs(entry_SYSCALL_64, (void *)__this_cpu_ist_top_va(DB) - 64);
		step_from(&regs, &info);
	}
	KUNIT_EXPECT_EQ(test, info.verdict, UNWIND_BAD_END);
}

#ifdef CONFIG_X86_FRED
/* At each instruction up to the call into C, the event's frame leads to what it interrupted. */
static void test_fred_entry(struct kunit *test)
{
	unsigned long interrupted = (unsigned long)unwind_test_fault;
	const u8 *ip = (const u8 *)asm_fred_entrypoint_kernel;
	struct pt_regs event = kernel_regs(unwind_test_fault, &event + 1);
	unsigned long *sp = &event.orig_ax;
	struct insn insn;

	do {
		struct pt_regs regs = kernel_regs(ip, sp);
		struct unwind_frame_info info;

		KUNIT_ASSERT_EQ_MSG(test, step_from(&regs, &info), 0, "at %pS", ip);
		KUNIT_EXPECT_EQ(test, UNW_PC(&info), interrupted);
		KUNIT_EXPECT_EQ(test, info.verdict, UNWIND_RELIABLE);

		KUNIT_ASSERT_EQ(test, insn_decode_kernel(&insn, ip), 0);
		if ((insn.opcode.bytes[0] & 0xf8) == 0x50) /* push */
			sp--;
		ip += insn.length;
	} while (insn.opcode.bytes[0] != 0xe8);

	KUNIT_EXPECT_PTR_EQ(test, (void *)sp, (void *)&event);
}
#endif

#ifdef CONFIG_MITIGATION_RETPOLINE
/* What is on top of the stack does not tell a call of a retpoline from a jump to it. */
static void test_retpoline(struct kunit *test)
{
	unsigned long top = _RET_IP_;
	struct pt_regs regs = kernel_regs(__x86_indirect_thunk_rdi, &top);
	struct unwind_frame_info info;

	regs.di = (unsigned long)unwind_test_fault;
	KUNIT_EXPECT_EQ(test, step_from(&regs, &info), 0);
	KUNIT_EXPECT_EQ(test, UNW_PC(&info), regs.di);
	KUNIT_EXPECT_EQ(test, UNW_SP(&info), regs.sp);
	KUNIT_EXPECT_EQ(test, unwind(&info), 0);
	KUNIT_EXPECT_EQ(test, UNW_PC(&info), top);
	KUNIT_EXPECT_EQ(test, info.verdict, UNWIND_RELIABLE);

	/* A target that has no rule. */
	regs.di = 0;
	if (!step_from(&regs, &info))
		unwind(&info);
	KUNIT_EXPECT_EQ(test, info.verdict, UNWIND_WILD_PC);
}

static unsigned long inside_a_function;

static noinline void note_return_address(void)
{
	inside_a_function = _RET_IP_;
}

/* A function that has pushed five registers jumps within itself. */
static void test_retpoline_with_a_frame(struct kunit *test)
{
	unsigned long stack[6] = { [5] = _RET_IP_ };
	struct pt_regs regs = kernel_regs(__x86_indirect_thunk_rdi, stack);
	struct unwind_frame_info info;

	unwind_test_set_regs(note_return_address, 0);
	regs.di = inside_a_function;
	/* The last of them looks like a return address. */
	stack[0] = inside_a_function;

	KUNIT_EXPECT_EQ(test, step_from(&regs, &info), 0);
	KUNIT_EXPECT_EQ(test, unwind(&info), 0);
	KUNIT_EXPECT_EQ(test, UNW_PC(&info), stack[5]);
	KUNIT_EXPECT_EQ(test, info.verdict, UNWIND_RELIABLE);
}
#endif

static struct kunit_case cases[] = {
	KUNIT_CASE(test_no_root_on_an_exception_stack),
#ifdef CONFIG_X86_FRED
	KUNIT_CASE(test_fred_entry),
#endif
#ifdef CONFIG_MITIGATION_RETPOLINE
	KUNIT_CASE(test_retpoline),
	KUNIT_CASE(test_retpoline_with_a_frame),
#endif
	{}
};

static struct kunit_suite suite = {
	.name = "unwind_x86_entry",
	.test_cases = cases,
};

kunit_test_suite(suite);
