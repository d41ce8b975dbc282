// SPDX-License-Identifier: GPL-2.0
/* The arm64 part of the CFI unwinder's tests. */
#include <kunit/test.h>
#include <kunit/unwind.h>
#include <linux/efi.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/perf/arm_pmu.h>
#include <linux/perf_event.h>
#include <linux/stacktrace.h>
#include <asm/efi.h>
#include <asm/insn.h>

const char * const unwind_test_root[] = { "ret_from_fork", NULL };
const char * const unwind_test_fault_entry = "el1h_64_sync";
const char * const unwind_test_nmi_entry = "el1h_64_irq";

static unwind_test_handler fault_handler;

static int on_probe(struct kprobe *probe, struct pt_regs *regs)
{
	fault_handler(regs);
	regs->pc += AARCH64_INSN_SIZE;
	return 1;
}

/* A kprobe is the one way to have a synchronous exception call us. */
void unwind_test_catch_fault(unwind_test_handler handler)
{
	static struct kprobe probe;

	if (handler) {
		fault_handler = handler;
		probe = (struct kprobe){ .addr = (void *)unwind_test_fault,
					 .pre_handler = on_probe };
		WARN_ON(register_kprobe(&probe));
	} else {
		unregister_kprobe(&probe);
	}
}

/* No IPI is free to use, but with pseudo-NMIs the PMU's interrupt is an NMI. */
static DEFINE_PER_CPU(bool, nmi_wanted);

void unwind_test_send_nmi(void)
{
	this_cpu_write(nmi_wanted, true);
}

#ifdef CONFIG_HW_PERF_EVENTS
static DEFINE_PER_CPU(struct perf_event *, counter);
static unwind_test_handler nmi_handler;

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	if (this_cpu_xchg(nmi_wanted, false))
		nmi_handler(regs);
}

static void stop_counters(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (!IS_ERR_OR_NULL(per_cpu(counter, cpu)))
			perf_event_release_kernel(per_cpu(counter, cpu));
		per_cpu(counter, cpu) = NULL;
	}
}

bool unwind_test_catch_nmi(unwind_test_handler handler)
{
	/* Rare enough not to be throttled, as the wait for it has no ticks. */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = 50000000,
		.pinned = 1,
	};
	int cpu;

	stop_counters();
	if (!handler || !arm_pmu_irq_is_nmi())
		return false;

	nmi_handler = handler;
	for_each_online_cpu(cpu) {
		per_cpu(counter, cpu) = perf_event_create_kernel_counter(&attr, cpu, NULL,
									 on_overflow, NULL);
		if (IS_ERR(per_cpu(counter, cpu))) {
			stop_counters();
			return false;
		}
	}
	return true;
}
#else
bool unwind_test_catch_nmi(unwind_test_handler handler)
{
	return false;
}
#endif

unsigned long unwind_test_call_target(unsigned long addr)
{
	const __le32 *call = (__le32 *)addr - 1, *target;
	u32 insn = le32_to_cpu(*call);

	if (!aarch64_insn_is_bl(insn))
		return aarch64_insn_is_blr(insn) ? UNWIND_TEST_INDIRECT : UNWIND_TEST_NO_CALL;

	/* A module's PLT is the only code that starts with adrp x16. */
	target = (void *)call + aarch64_get_branch_offset(insn);
	insn = le32_to_cpu(*target);
	if (aarch64_insn_is_adrp(insn) && (insn & 31) == AARCH64_INSN_REG_16)
		return UNWIND_TEST_INDIRECT;
	return (unsigned long)target;
}

static noinline __noclone void inner(void **want, void **got)
{
	want[0] = __builtin_return_address(0);
	got[0] = return_address(0);
	got[1] = return_address(1);
}

static noinline __noclone void outer(void **want, void **got)
{
	inner(want, got);
	want[1] = __builtin_return_address(0);
	barrier();
}

static void test_return_address(struct kunit *test)
{
	void *want[2], *got[2];

	outer(want, got);
	KUNIT_EXPECT_PTR_EQ(test, got[0], want[0]);
	KUNIT_EXPECT_PTR_EQ(test, got[1], want[1]);
}

asmlinkage void unwind_test_no_record(unsigned long *trace, void (*fn)(unsigned long *trace));

static noinline void save_trace(unsigned long *trace)
{
	stack_trace_save(trace, 5, 0);
	barrier();
}

/* To follow frame records there would be to miss this function. */
static noinline void test_call_without_a_record(struct kunit *test)
{
	unsigned long trace[5];

	unwind_test_no_record(trace, save_trace);
	KUNIT_EXPECT_EQ(test, trace[3], _RET_IP_);
}

#ifdef CONFIG_EFI
struct efi_call {
	unsigned long trace[16], wrapper;
	int nr;
};

static noinline efi_status_t pretend_firmware(struct efi_call *call)
{
	call->wrapper = _RET_IP_;
	call->nr = stack_trace_save_tsk_reliable(current, call->trace, ARRAY_SIZE(call->trace));
	return EFI_SUCCESS;
}

/* This is __init so that it can lend the wrapper a stack of its own. */
static noinline void __init test_efi_stack(struct kunit *test)
{
	void *stack = kunit_kzalloc(test, THREAD_ALIGN + THREAD_SIZE, GFP_KERNEL);
	u64 *real_top = efi_rt_stack_top;
	struct efi_call call;

	KUNIT_ASSERT_NOT_NULL(test, stack);
	preempt_disable();
	if (!real_top)
		efi_rt_stack_top = PTR_ALIGN(stack, THREAD_ALIGN) + THREAD_SIZE;
	__efi_rt_asm_wrapper(pretend_firmware, "test", &call);
	efi_rt_stack_top = real_top;
	preempt_enable();

	/* The saving function, the firmware, the wrapper, this function, its caller. */
	KUNIT_ASSERT_GT(test, call.nr, 4);
	KUNIT_EXPECT_EQ(test, call.trace[2], call.wrapper);
	KUNIT_EXPECT_EQ(test, call.trace[4], _RET_IP_);
}
#endif

static struct kunit_case arm64_cases[] __refdata = {
	KUNIT_CASE(test_return_address),
	KUNIT_CASE(test_call_without_a_record),
#ifdef CONFIG_EFI
	KUNIT_CASE(test_efi_stack),
#endif
	{}
};

static struct kunit_suite arm64_suite = {
	.name = "unwind_arm64",
	.test_cases = arm64_cases,
};

kunit_test_init_section_suite(arm64_suite);
