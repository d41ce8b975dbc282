// SPDX-License-Identifier: GPL-2.0
/* Redirect functions with each kind of prologue, as livepatch does. */
#include <kunit/test.h>
#include <linux/ftrace.h>
#include <linux/stacktrace.h>
#include <linux/stringify.h>
#include <asm/asm.h>

#ifdef __CHECKER__
void *__builtin_dwarf_cfa(void);
#endif

/* Enough that some are passed on the stack. */
#define PARAMS	long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
#define ARGS	1, 2, 3, 4, 5, 6, 7, 8, 9, 10

#define OLD_RESULT	100
#define NEW_RESULT	200

typedef long function_t(PARAMS);

/* What a function was called with. */
struct entry {
	unsigned long sp, fp, ra;
};

static struct {
	struct entry by_callback, by_replacement;
	long args[10], callback_args[FTRACE_NR_ARGS];
	unsigned long trace[16];
	unsigned int depth;
	int calls;
} seen;

static noinline __noclone void use(void *memory)
{
	barrier_data(memory);
}

static noinline __noclone long no_frame(PARAMS)
{
	return OLD_RESULT + a;
}

static noinline __noclone long saves_registers(PARAMS)
{
	use(NULL);
	return OLD_RESULT + a * b * c * d * e * f * g * h * i * j;
}

static noinline __noclone long large_frame(PARAMS)
{
	char room[768];

	use(room);
	return OLD_RESULT + j;
}

static noinline __noclone long sized_at_run_time(PARAMS)
{
	use(__builtin_alloca(j));
	return OLD_RESULT + a;
}

static noinline __noclone long replacement(PARAMS)
{
	const long args[] = { a, b, c, d, e, f, g, h, i, j };

	memcpy(seen.args, args, sizeof(args));
	seen.by_replacement.sp = (unsigned long)__builtin_dwarf_cfa();
	seen.by_replacement.ra = _RET_IP_;
	return NEW_RESULT;
}

/* It has a frame pointer, and so cannot return unless it gets that back. */
static noinline __noclone long call(function_t *function, int room, unsigned long *fp)
{
	long result;

	use(__builtin_alloca(room));
	*fp = (unsigned long)__builtin_frame_address(0);
	result = function(ARGS);
	barrier();
	return result;
}

static void notrace redirect(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	seen.calls++;
	seen.by_callback.sp = ftrace_regs_get_stack_pointer(fregs);
	seen.by_callback.fp = ftrace_regs_get_frame_pointer(fregs);
	seen.by_callback.ra = parent_ip;
	for (int n = 0; n < FTRACE_NR_ARGS; n++)
		seen.callback_args[n] = ftrace_regs_get_argument(fregs, n);

	/* A second change must not drop a second frame. */
	ftrace_regs_set_instruction_pointer(fregs, (unsigned long)no_frame);
	ftrace_regs_set_instruction_pointer(fregs, (unsigned long)replacement);
	seen.depth = stack_trace_save(seen.trace, ARRAY_SIZE(seen.trace), 0);
}

static void notrace return_at_once(unsigned long ip, unsigned long parent_ip,
				   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	ftrace_regs_set_return_value(fregs, NEW_RESULT);
	ftrace_override_function_with_return(fregs);
}

struct shape {
	const char *name;
	function_t *function;
};

static const struct shape shapes[] = {
	{ "no frame", no_frame },
	{ "saved registers", saves_registers },
	{ "large frame", large_frame },
	{ "frame pointer", sized_at_run_time },
};

KUNIT_ARRAY_PARAM_DESC(shape, shapes, name);

/* Return the result of the test's function, with @callback attached to it. */
static long call_with(struct kunit *test, ftrace_func_t callback, unsigned long *fp)
{
	const struct shape *shape = test->param_value;
	struct ftrace_ops *ops = kunit_kzalloc(test, sizeof(*ops), GFP_KERNEL);
	long result = 0;

	KUNIT_ASSERT_NOT_NULL(test, ops);
	ops->func = callback;
	ops->flags = FTRACE_OPS_FL_IPMODIFY;
	memset(&seen, 0, sizeof(seen));

	if (!ftrace_set_filter_ip(ops, (unsigned long)shape->function, 0, 1) &&
	    !register_ftrace_function(ops)) {
		result = call(shape->function, 24, fp);
		unregister_ftrace_function(ops);
	}
	ftrace_free_filter(ops);
	return result;
}

static void test_redirect(struct kunit *test)
{
	const long args[] = { ARGS };
	unsigned long fp = 0;
	unsigned int at = 0;

	KUNIT_ASSERT_EQ(test, call_with(test, redirect, &fp), NEW_RESULT);
	KUNIT_EXPECT_EQ(test, seen.calls, 1);
	KUNIT_EXPECT_MEMEQ(test, seen.args, args, sizeof(args));
	KUNIT_EXPECT_MEMEQ(test, seen.callback_args, args, sizeof(seen.callback_args));
	KUNIT_EXPECT_EQ(test, seen.by_callback.sp, seen.by_replacement.sp);
	KUNIT_EXPECT_EQ(test, seen.by_callback.ra, seen.by_replacement.ra);
	KUNIT_EXPECT_EQ(test, seen.by_callback.fp, fp);

	/* Livepatch must see the new function in a task that is preempted on its way there. */
	while (at < seen.depth && seen.trace[at] != (unsigned long)replacement)
		at++;
	KUNIT_ASSERT_LT(test, at + 1, seen.depth);
	KUNIT_EXPECT_EQ(test, seen.trace[at + 1], seen.by_replacement.ra);
}

static void test_override(struct kunit *test)
{
	unsigned long fp;

	KUNIT_EXPECT_EQ(test, call_with(test, return_at_once, &fp), NEW_RESULT);
}

/* Go on at @site as a task would that was interrupted in the delay slot of a call there. */
static noinline long resume_no_frame(unsigned long site)
{
	register long result asm("$2");
	register long a asm("$4") = 1;

	asm volatile(".set push; .set noat; .set noreorder\n"
		     __stringify(PTR_LA) " $1, 1f\n"
		     "jr %[site]\n"
		     __stringify(PTR_ADDIU) " $31, %[site], 8\n"
		     "1: .set pop"
		     : "=r" (result), "+r" (a) : [site] "r" (site) : "$3", "$12", "$31", "memory");
	return result;
}

/* The call is gone by then. If the return address is lost with it, this never ends. */
static void test_resume_at_disabled_site(struct kunit *test)
{
	unsigned long site = ftrace_location((unsigned long)no_frame);

	if (site - (unsigned long)no_frame > 2 * MCOUNT_INSN_SIZE)
		kunit_skip(test, "instrumentation has given the function a frame");
	KUNIT_EXPECT_EQ(test, resume_no_frame(site), OLD_RESULT + 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(test_redirect, shape_gen_params),
	KUNIT_CASE_PARAM(test_override, shape_gen_params),
	KUNIT_CASE(test_resume_at_disabled_site),
	{}
};

static struct kunit_suite suite = {
	.name = "mips_ftrace_regs",
	.test_cases = cases,
};

kunit_test_suite(suite);
