// SPDX-License-Identifier: GPL-2.0
/* Time the loading of many BPF programs, and then traces through some of them. */
#include <linux/filter.h>
#include <linux/module.h>

#include "benchmark_chain.h"

#define NR_PROGRAMS	10000
#define MAX_DEPTH	20

static struct bpf_prog *chain[MAX_DEPTH];
static unsigned int depth, wanted;
static bool with_programs;

/* Each level is a frame of this function and, with programs, one of a program. */
static noinline __noclone u64 descend(u64 r1, u64 r2, u64 r3, u64 r4, u64 r5)
{
	u64 result;

	if (depth++ == wanted)
		result = measure(wanted);
	else if (with_programs)
		result = chain[depth - 1]->bpf_func(NULL, NULL);
	else
		result = descend(0, 0, 0, 0, 0);
	OPTIMIZER_HIDE_VAR(result);
	return result;
}

static struct bpf_prog *make_caller(void)
{
	const struct bpf_insn insns[] = { BPF_EMIT_CALL(descend), BPF_EXIT_INSN() };
	struct bpf_prog *prog = bpf_prog_alloc(bpf_prog_size(ARRAY_SIZE(insns)), 0);
	int err = 0;

	if (!prog)
		return NULL;
	prog->len = ARRAY_SIZE(insns);
	prog->type = BPF_PROG_TYPE_SOCKET_FILTER;
	memcpy(prog->insnsi, insns, sizeof(insns));
	prog = bpf_prog_select_runtime(prog, &err);
	return !err && prog->jited ? prog : NULL;
}

/* They are as small as a filter can be, so that the rules weigh most. None is ever freed. */
static int load_programs(void)
{
	struct sock_filter code[] = { BPF_STMT(BPF_RET | BPF_K, 0) };
	struct sock_fprog_kern filter = { ARRAY_SIZE(code), code };
	u64 ns = 0;

	for (int i = 0; i < NR_PROGRAMS; i++) {
		u64 start = ktime_get_ns();
		struct bpf_prog *prog;

		if (bpf_prog_create(&prog, &filter) || !prog->jited)
			return -ENOMEM;
		ns += ktime_get_ns() - start;

		if (i % (NR_PROGRAMS / MAX_DEPTH) == 0) {
			prog = make_caller();
			if (!prog)
				return -ENOMEM;
			chain[i / (NR_PROGRAMS / MAX_DEPTH)] = prog;
		}
	}
	pr_info("benchmark programs: ns=%llu\n", div_u64(ns, NR_PROGRAMS));
	return 0;
}

static void time_levels(const char *name, bool programs)
{
	place = name;
	with_programs = programs;
	for (wanted = 4; wanted <= MAX_DEPTH; wanted += 16) {
		depth = 0;
		descend(0, 0, 0, 0, 0);
	}
}

static int __init bench_jit_init(void)
{
	int err = load_programs();

	if (err)
		return err;
	time_levels("helpers", false);
	time_levels("jit", true);
	return time_chains();
}
module_init(bench_jit_init);

MODULE_DESCRIPTION("The stack trace benchmark, with thousands of BPF programs loaded");
MODULE_LICENSE("GPL");
