// SPDX-License-Identifier: GPL-2.0
/* The BPF programs that need BTF, which MIPS cannot compile: trampolines and exceptions. */
#include <errno.h>
#include <linux/btf.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bpf.h"
#include "guest.h"

struct result {
	__u64 pcs[MAX_FRAMES];
	__u32 thrown, returned;
	__u32 entered, exited, entered_program;
};

#define MARK(at, field)	STORE(at, offsetof(struct result, field), 1)

/* @target is a program, or 0 for the kernel. */
static void attach(const struct bpf_insn *code, int nr_insns, enum bpf_attach_type how,
		   int target, int btf_id)
{
	union bpf_attr program = no_attr, link = no_attr;

	program.prog_type = BPF_PROG_TYPE_TRACING;
	program.expected_attach_type = how;
	program.attach_prog_fd = target;
	program.attach_btf_id = btf_id;
	link.raw_tracepoint.prog_fd = load_program(&program, code, nr_insns);
	bpf(BPF_RAW_TRACEPOINT_OPEN, &link);
}

/* A program on the task_rename tracepoint, which saves the stack and then throws. */
static void attach_thrower(int map)
{
	const struct bpf_insn code[] = {
		MAP(6, BPF_PSEUDO_MAP_VALUE, map),
		MOVE(2, 6), SET(3, offsetof(struct result, thrown)), SET(4, 0),
		CALL(0, BPF_FUNC_get_stack),
		MOVE(1, 6), CALL(BPF_PSEUDO_CALL, 3),
		MARK(6, returned), SET(0, 0), EXIT,

		/* The function that throws. The verifier must not know that it always does. */
		MARK(1, thrown),
		{ BPF_LDX | BPF_MEM | BPF_DW, 1, 1 }, { BPF_JMP | BPF_JEQ | BPF_K, 1, 0, 2 },
		SET(1, 0), CALL(BPF_PSEUDO_KFUNC_CALL, find_btf_id(BTF_KIND_FUNC, "bpf_throw")),
		SET(0, 0), EXIT,
	};

	attach(code, ARRAY_SIZE(code), BPF_TRACE_RAW_TP, 0,
	       find_btf_id(BTF_KIND_TYPEDEF, "btf_trace_task_rename"));
}

int run_bpf_program(void)
{
	int map = make_map(BPF_MAP_TYPE_ARRAY, sizeof(struct result), 1);
	struct result result;

	attach_thrower(map);
	if (prctl(PR_SET_NAME, "cause"))
		return -1;

	read_map(map, &result);
	say_sample(result.pcs, MAX_FRAMES);
	say("thrown %u, returned %u", result.thrown, result.returned);
	return 0;
}

/* A program that sets the word at @offset in the result. */
static void attach_marker(int map, int offset, enum bpf_attach_type how, int target, int btf_id)
{
	const struct bpf_insn code[] = {
		MAP(1, BPF_PSEUDO_MAP_VALUE, map), STORE(1, offset, 1), SET(0, 0), EXIT,
	};

	attach(code, ARRAY_SIZE(code), how, target, btf_id);
}

#define XDP_FUNC_ID	3

/* It has the least BTF that lets another program be attached to it: "static int f(void)". */
static int load_xdp_program(void)
{
	static const struct bpf_insn code[] = { SET(0, XDP_PASS), EXIT };
	static const struct bpf_func_info function = { 0, XDP_FUNC_ID };
	static const struct {
		struct btf_header header;
		__u32 types[10];
		char names[8];
	} btf = {
		{ BTF_MAGIC, BTF_VERSION, 0, sizeof(btf.header), 0, 40, 40, 8 },
		{ 1, BTF_KIND_INT << 24, 4, 32, 0, BTF_KIND_FUNC_PROTO << 24, 1,
		  5, BTF_KIND_FUNC << 24, 2 },
		"\0int\0f",
	};
	union bpf_attr types = no_attr, program = no_attr;

	types.btf = (unsigned long)&btf;
	types.btf_size = sizeof(btf);
	program.prog_type = BPF_PROG_TYPE_XDP;
	program.prog_btf_fd = bpf(BPF_BTF_LOAD, &types);
	program.func_info = (unsigned long)&function;
	program.func_info_rec_size = sizeof(function);
	program.func_info_cnt = 1;
	return load_program(&program, code, ARRAY_SIZE(code));
}

/* For the first member of the kernel's own struct_ops for tests. */
static int load_struct_op(void)
{
	static const struct bpf_insn code[] = { SET(0, 0), EXIT };
	union bpf_attr program = no_attr;

	program.prog_type = BPF_PROG_TYPE_STRUCT_OPS;
	program.attach_btf_id = find_btf_id(BTF_KIND_STRUCT, "bpf_dummy_ops");
	return load_program(&program, code, ARRAY_SIZE(code));
}

/* If it is repeated, x86 calls an XDP program by way of a dispatcher. */
static void run_xdp_program(int program)
{
	union bpf_attr run = no_attr;
	char packet[64] = {};

	run.test.prog_fd = program;
	run.test.data_in = (unsigned long)packet;
	run.test.data_size_in = sizeof(packet);
	run.test.repeat = 10;
	bpf(BPF_PROG_TEST_RUN, &run);
}

/* This makes a trampoline, calls it and frees it. */
static void run_struct_op(int program)
{
	union bpf_attr run = no_attr;
	int state = 0;
	__u64 argument = (unsigned long)&state;

	run.test.prog_fd = program;
	run.test.ctx_in = (unsigned long)&argument;
	run.test.ctx_size_in = sizeof(argument);
	bpf(BPF_PROG_TEST_RUN, &run);
}

/* One trampoline returns to the function that it traces, and the other calls it. */
static void attach_all(int map, int xdp)
{
	attach_thrower(map);
	attach_marker(map, offsetof(struct result, entered), BPF_TRACE_FENTRY, 0,
		      find_btf_id(BTF_KIND_FUNC, "vfs_write"));
	attach_marker(map, offsetof(struct result, exited), BPF_TRACE_FEXIT, 0,
		      find_btf_id(BTF_KIND_FUNC, "ksys_read"));
	attach_marker(map, offsetof(struct result, entered_program), BPF_TRACE_FENTRY, xdp,
		      XDP_FUNC_ID);
}

int trampolines_round(void)
{
	static int map, xdp, struct_op, ends[2], rounds;
	struct result result;
	char byte = 0;

	if (!map) {
		map = make_map(BPF_MAP_TYPE_ARRAY, sizeof(result), 1);
		xdp = load_xdp_program();
		struct_op = load_struct_op();
		attach_all(map, xdp);
		if (pipe(ends))
			return -1;
	}

	/* These two generate code each time. */
	if (rounds++ % 64 == 0) {
		run_xdp_program(xdp);
		run_struct_op(struct_op);
	}
	for (int i = 0; i < 20; i++) {
		if (write(ends[1], &byte, 1) != 1 || read(ends[0], &byte, 1) != 1 ||
		    prctl(PR_SET_NAME, "trampolines"))
			return -1;
	}

	read_map(map, &result);
	errno = ENOMSG;
	return !result.thrown || !result.entered || !result.exited || !result.entered_program;
}
