// SPDX-License-Identifier: GPL-2.0
/*
 * -plugin judge.so,map=FILE,out=FILE[,aim=off][,slowdown=N]
 *
 * A CPU's registers are in QEMU's memory only between translated blocks. So a call or a
 * return, which ends its block, is only noted as it runs, and takes effect at the next.
 */
#include <endian.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "judge.h"

#define EXPORT	__attribute__((visibility("default")))

EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

const struct isa *isa;
FILE *out;
u64 now;

#define BLOCKS_IN_A_TURN	200

static struct cpu cpus[8];
static bool is_smp;

struct block {
	u64 pc;
	bool is_vector, has_marker;
	u16 flags;			/* of all its instructions */
	struct transfer transfer, drop;
	size_t nr_insns, nr_spots;
	struct spot *spots[];		/* of its instructions, if any is aimed at */
};

static struct cpu *get_cpu(unsigned int index)
{
	struct cpu *cpu = &cpus[index];

	if (index >= ARRAY_SIZE(cpus))
		errx(1, "judge: too many CPUs");
	if (!cpu->state) {
		cpu->state = qemu_get_cpu(index);
		cpu->task = allocate(sizeof(*cpu->task));
		cpu->task->on_cpu = true;
	}
	return cpu;
}

static void take_message(struct cpu *cpu)
{
	struct message message;
	u64 addr = isa->argument(cpu, 0), start, end;

	if (!peek(cpu, addr, &message, sizeof(message)) || le32toh(message.nr) > MAX_TRACE)
		errx(1, "judge: cannot read the guest's message");
	start = le64toh(message.pcs[0]);
	end = le64toh(message.pcs[1]);

	switch (le32toh(message.kind)) {
	case MESSAGE_START:
	case MESSAGE_STOP:
		sampling = le32toh(message.kind) == MESSAGE_START;
		break;
	case MESSAGE_TEXT_COMING:
		map_module(start, end, true);
		break;
	case MESSAGE_TEXT_GOING:
		map_module(start, end, false);
		break;
	case MESSAGE_SYMBOL:
		fprintf(out, "symbol %llx %llx %s\n", start, end, message.text);
		break;
	default:
		poke(cpu, addr + offsetof(struct message, wants_more),
		     sampling && verdict_judge(cpu, &message));
	}
}

/* Translation is not told which CPU it is for. */
static struct cpu *running_cpu(void)
{
	unsigned int index = 0;

	while (get_cpu(index)->state != current_cpu)
		index++;
	return &cpus[index];
}

static void enter_block(unsigned int index, void *data)
{
	struct cpu *cpu = get_cpu(index);
	const struct block *block = data;

	now++;
	/* Or a CPU that spins on a lock would use up each turn, and the holder never run. */
	if (isa->never_yields && is_smp && !(now % BLOCKS_IN_A_TURN))
		cpu_exit(cpu->state);
	calls_follow(cpu, (struct place){ block->pc, isa->sp(cpu), block->is_vector });
	cpu->last_pc = block->pc;
	if (sampling)
		aim(cpu, block->pc, block->spots, block->nr_spots, block->nr_insns,
		    (uintptr_t)__builtin_return_address(0));
	cpu->held_at = 0;

	if (block->has_marker)
		take_message(cpu);
	if (block->flags & SWITCH)
		calls_switch(cpu);
	if (block->flags & FORK)
		calls_fork(cpu);
}

static void run_transfer(unsigned int index, void *transfer)
{
	cpus[index].transfer = transfer;
}

static void run_drop(unsigned int index, void *transfer)
{
	calls_drop(&cpus[index], transfer);
}

static void translate(u64 id, struct qemu_plugin_tb *tb)
{
	size_t nr_insns = qemu_plugin_tb_n_insns(tb);
	struct cpu *cpu = running_cpu();
	u64 pc = qemu_plugin_tb_vaddr(tb), shift;
	struct block *block;

	if (!isa->is_kernel(pc))
		return;

	block = allocate(sizeof(*block) + nr_insns * sizeof(*block->spots));
	block->pc = pc;
	block->nr_insns = nr_insns;
	block->is_vector = isa->is_vector(cpu, pc);
	shift = map_original(cpu, pc) - pc;

	for (size_t i = 0; i < nr_insns; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		struct transfer transfer = { .addr = qemu_plugin_insn_vaddr(insn) };
		const u8 *code = qemu_plugin_insn_data(insn);
		size_t size = qemu_plugin_insn_size(insn);
		struct spot *spot = map_spot(transfer.addr + shift);

		if (!spot && (!map_flags(transfer.addr) || map_is_plt(cpu, transfer.addr)))
			spot = generated_spot(transfer.addr, code, size);

		block->has_marker |= isa->is_marker(code, size);
		block->flags |= spot ? spot->flags : 0;
		block->spots[i] = spot && (spot->flags & AIMED_AT) ? spot : NULL;

		isa->decode(cpu, code, size, &transfer);
		if (transfer.kind >= SKIP) {
			block->drop = transfer;
			qemu_plugin_register_vcpu_insn_exec_cb(insn, run_drop, 0, &block->drop);
		} else if (transfer.kind) {
			block->transfer = transfer;
			qemu_plugin_register_vcpu_insn_exec_cb(insn, run_transfer, 0,
							       &block->transfer);
		}
	}
	block->nr_spots = block->flags & AIMED_AT ? nr_insns : 0;
	qemu_plugin_register_vcpu_tb_exec_cb(tb, enter_block, 0, block);
}

static void finish(u64 id, void *unused)
{
	calls_finish();
	verdict_print();
	aim_print();
	if (fputs("end\n", out) < 0 || fclose(out))
		warn("judge");
}

EXPORT int qemu_plugin_install(u64 id, const struct qemu_info *info, int argc, char **argv)
{
	const char *target = info->target_name;

	if (info->version != QEMU_PLUGIN_VERSION)
		errx(1, "judge: this is not Debian 12's QEMU, version 7.2");

	for (int i = 0; i < argc; i++) {
		if (!strncmp(argv[i], "map=", 4))
			map_read(argv[i] + 4);
		else if (!strncmp(argv[i], "out=", 4))
			out = fopen(argv[i] + 4, "w");
		else if (!strcmp(argv[i], "aim=off"))
			aiming = false;
		else if (!strncmp(argv[i], "slowdown=", 9))
			slowdown = atoi(argv[i] + 9);
		else
			errx(1, "judge: unknown argument '%s'", argv[i]);
	}
	if (!out || !map.spots)
		errx(1, "judge: map= must name a map, and out= a file that can be written");

	is_smp = info->smp_vcpus > 1;
	isa = !strcmp(target, "x86_64") ? &isa_x86 :
	      !strcmp(target, "aarch64") ? &isa_arm64 : &isa_mips;
	isa->init(!strcmp(target, "mips") || !strcmp(target, "mips64"));

	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	qemu_plugin_register_atexit_cb(id, finish, NULL);
	return 0;
}
