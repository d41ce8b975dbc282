// SPDX-License-Identifier: GPL-2.0
/*
 * -plugin shadow.so,switch=ADDR,fork=ADDR,exec=ADDR,signal=ADDR,walk=ADDR
 *
 * Keep each task's stack of calls in user mode, on little-endian MIPS before Release 6 with one
 * CPU. It follows the instructions that run, and reads neither .pdr nor CFI. The arguments are
 * functions of the kernel. guest/marker.h says how the guest gets the stacks.
 */
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../judge/plugin/registers.h"
#include "../guest/marker.h"

#define EXPORT		__attribute__((visibility("default")))
#define MAX_DEPTH	1000
#define QUEUE_WORDS	16000000

EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

enum { V0 = 2, A0 = 4, A1 = 5, SP = 29, RA = 31 };
enum hook { SWITCH, FORK, EXEC, SIGNAL, WALK, NR_HOOKS };

struct place {
	u64 pc, sp;
};

/* A branch that has run, and whose effect shows at the next block. */
struct transfer {
	u64 pc;
	enum { CALL, JUMP } kind;
};

struct task {
	u64 address;
	struct place left;	/* user mode here; the PC may have MAY_GO_ON */
	bool is_new;		/* it has yet to run, perhaps on a stack of its own */
	bool is_moved;		/* the kernel has given it other registers */
	bool in_sigreturn;
	const struct transfer *emulated;
	int nr_signals;		/* that have been delivered since it left user mode */
	int depth;
	struct frame {
		struct place caller;
		bool is_signal;
	} frames[MAX_DEPTH];
};

static struct reg gprs, epc, cause;
static u64 hooks[NR_HOOKS];
static struct task *task;
static const struct transfer *pending;
static bool in_user;
static u64 queue[QUEUE_WORDS], head, tail;

static u64 get(struct reg reg, int nth)
{
	u64 value = 0;

	memcpy(&value, current_cpu + reg.offset + nth * reg.size, reg.size);
	return value;
}

static int by_address(const void *a, const void *b)
{
	const struct task *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

static struct task *find_task(u64 address)
{
	static struct task key;
	static void *tree;
	struct task **node;

	key.address = address;
	node = tsearch(&key, &tree, by_address);
	if (node && *node == &key)
		*node = calloc(1, sizeof(key));
	if (!node || !*node)
		err(1, "shadow");
	(*node)->address = address;
	return *node;
}

static void push(u64 pc, u64 sp, bool is_signal)
{
	if (task->depth == MAX_DEPTH)
		errx(1, "shadow: a stack is too deep");
	task->frames[task->depth++] = (struct frame){ { pc, sp }, is_signal };
}

static void arrive(const struct transfer *transfer, struct place at)
{
	struct frame *top = task->depth ? &task->frames[task->depth - 1] : NULL;

	if (transfer->kind == CALL) {
		push(transfer->pc + 8, at.sp, false);
	} else if (top && !top->is_signal && at.pc == top->caller.pc && at.sp == top->caller.sp) {
		task->depth--;
	} else if (top && at.sp > top->caller.sp) {
		/* longjmp(), or a C++ exception */
		while (task->depth && task->frames[task->depth - 1].caller.sp <= at.sp)
			task->depth--;
	}
}

static void enter_kernel(void)
{
	u64 code = get(cause, 0) >> 2 & 31, number = get(gprs, V0);
	bool in_delay_slot = get(cause, 0) >> 31 & 1;
	bool in_syscall = code == 8, is_emulated = code == 10;

	in_user = false;
	task->left = (struct place){ get(epc, 0), get(gprs, SP) };
	/* After an exception in its delay slot, a branch runs again, unless it is emulated too. */
	if (pending && !in_delay_slot)
		arrive(pending, task->left);
	task->is_moved = is_emulated && in_delay_slot;
	task->emulated = task->is_moved ? pending : NULL;
	pending = NULL;

	task->left.pc |= in_syscall || is_emulated ? MAY_GO_ON : 0;
	task->in_sigreturn = in_syscall && (number == 4119 || number == 4193 || number == 5211);
}

static void leave_kernel(struct place at)
{
	in_user = true;
	pending = task->emulated;
	if (task->in_sigreturn && task->depth)
		task->left = task->frames[--task->depth].caller;
	if (task->is_new && !task->nr_signals && at.sp != task->left.sp)
		task->depth = 0;
	if (task->nr_signals > 1)
		errx(1, "shadow: two signals at once");
	if (task->nr_signals) {
		push(task->left.pc, task->left.sp, true);
		push(get(gprs, RA), at.sp, false);
	}
	task->is_new = false;
	task->is_moved = false;
	task->in_sigreturn = false;
	task->nr_signals = 0;
}

static void run_user_block(unsigned int cpu, void *data)
{
	struct place at = { (u64)data, get(gprs, SP) };

	if (!in_user)
		leave_kernel(at);
	/* A delay slot that begins a page is a block of its own. */
	if (pending && at.pc != pending->pc + 4) {
		arrive(pending, at);
		pending = NULL;
	}
}

static void enqueue(u64 word)
{
	if (head - tail == QUEUE_WORDS)
		errx(1, "shadow: the guest does not take its records");
	queue[head++ % QUEUE_WORDS] = word;
}

/* While the kernel moves a task, there is no telling how far it has got. */
static void record_walk(void)
{
	if (task->is_moved || task->in_sigreturn)
		return enqueue(0);

	enqueue(1 + task->depth);
	enqueue(task->left.pc);
	for (int i = task->depth; i--;)
		enqueue(task->frames[i].caller.pc);
}

static void run_hook(unsigned int cpu, void *data)
{
	struct task *child;
	u64 address;

	switch ((enum hook)(u64)data) {
	case SWITCH:
		task = find_task(get(gprs, A1));
		break;
	case FORK:
		address = get(gprs, A0);
		child = find_task(address);
		*child = *task;
		child->address = address;
		child->is_new = true;
		break;
	case EXEC:
		task->depth = 0;
		task->left.pc = get(gprs, A1);
		break;
	case SIGNAL:
		task->nr_signals++;
		task->is_moved = true;
		break;
	default:
		record_walk();
	}
}

static void run_vector(unsigned int cpu, void *unused)
{
	if (in_user)
		enter_kernel();
}

static void run_transfer(unsigned int cpu, void *transfer)
{
	pending = transfer;
}

static void run_marker(unsigned int cpu, void *unused)
{
	if (tail != head)
		memcpy(current_cpu + gprs.offset + V0 * gprs.size, &queue[tail++ % QUEUE_WORDS],
		       gprs.size);
}

static u32 word_of(const struct qemu_plugin_insn *insn)
{
	return *(const u32 *)qemu_plugin_insn_data(insn);
}

/* A stub that keeps its caller in $15 does not expect the lazy binder to return to it. */
static bool is_in_stub(u64 pc)
{
	u32 before = 0;

	cpu_memory_rw_debug(current_cpu, pc - 4, &before, sizeof(before), false);
	return before == 0x03e07825 || before == 0x03e07821 || before == 0x03e0782d;
}

static void hook_branch(struct qemu_plugin_insn *insn)
{
	u64 pc = qemu_plugin_insn_vaddr(insn);
	u32 word = word_of(insn);
	bool is_jr = !(word >> 26) && (word & 0x3e) == 8;
	/* jalr, jal, and a bal that does more than find the PC */
	bool calls = is_jr ? word >> 11 & 31 : word >> 26 == 3 ||
		     (word >> 16 == 0x0411 && (u16)word > 2);
	struct transfer *transfer;

	if (!calls && !is_jr)
		return;
	transfer = malloc(sizeof(*transfer));
	if (!transfer)
		err(1, "shadow");
	*transfer = (struct transfer){ pc, calls && !is_in_stub(pc) ? CALL : JUMP };
	qemu_plugin_register_vcpu_insn_exec_cb(insn, run_transfer, 0, transfer);
}

static void translate(u64 id, struct qemu_plugin_tb *tb)
{
	u64 pc = qemu_plugin_tb_vaddr(tb);

	if (pc >> (8 * epc.size - 1)) {
		/* Every exception's vector is aligned like this. */
		if (pc % 0x20 == 0)
			qemu_plugin_register_vcpu_tb_exec_cb(tb, run_vector, 0, NULL);
		for (u64 hook = 0; hook < NR_HOOKS; hook++) {
			if ((u32)pc == (u32)hooks[hook])
				qemu_plugin_register_vcpu_tb_exec_cb(tb, run_hook, 0, (void *)hook);
		}
		return;
	}

	qemu_plugin_register_vcpu_tb_exec_cb(tb, run_user_block, 0, (void *)pc);
	if (word_of(qemu_plugin_tb_get_insn(tb, 0)) == MARKER)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, run_marker, 0, NULL);
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
		hook_branch(qemu_plugin_tb_get_insn(tb, i));
}

EXPORT int qemu_plugin_install(u64 id, const struct qemu_info *info, int argc, char **argv)
{
	static const char * const names[] = { "switch=", "fork=", "exec=", "signal=", "walk=" };

	if (info->version != QEMU_PLUGIN_VERSION || argc != NR_HOOKS)
		errx(1, "shadow: this needs Debian 12's QEMU, version 7.2, and five addresses");
	for (int i = 0; i < NR_HOOKS; i++) {
		if (strncmp(argv[i], names[i], strlen(names[i])))
			errx(1, "shadow: argument %d is to be %s", i + 1, names[i]);
		hooks[i] = strtoull(argv[i] + strlen(names[i]), NULL, 0);
	}

	epc = find_reg("vmstate_mips_cpu", "env.CP0_EPC");
	cause = find_reg("vmstate_mips_cpu", "env.CP0_Cause");
	gprs = (struct reg){ find_reg("vmstate_mips_cpu", "env.active_tc").offset, epc.size };
	task = find_task(0);
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
