/* SPDX-License-Identifier: GPL-2.0 */
/* What the judge uses of Debian 12's QEMU, version 7.2, which ships no header. */
#ifndef JUDGE_QEMU_H
#define JUDGE_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

/* The interface for TCG plugins. */

#define QEMU_PLUGIN_VERSION	1

struct qemu_info {
	const char *target_name;
	int min_version, version;
	bool system_emulation;
	int smp_vcpus;
};

struct qemu_plugin_tb;
struct qemu_plugin_insn;

typedef void qemu_exec_callback(unsigned int vcpu, void *data);

int qemu_plugin_install(u64 id, const struct qemu_info *info, int argc, char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(u64 id,
					   void (*fn)(u64 id, struct qemu_plugin_tb *tb));
void qemu_plugin_register_atexit_cb(u64 id, void (*fn)(u64 id, void *data), void *data);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, qemu_exec_callback *fn,
					  int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn, qemu_exec_callback *fn,
					    int flags, void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
u64 qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
u64 qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);

/*
 * That version of it can neither read a register nor raise an interrupt. The rest is
 * QEMU's own, and exported for its loadable modules.
 */

/* The descriptions by which QEMU saves a machine give each register's place by name. */
struct vmstate_field {
	const char *name, *hint;
	size_t offset, size;
	void *others[9];
};

struct vmstate {
	void *others[9];
	const struct vmstate_field *fields;	/* the last has no name */
};

/* While this is set, each translated block has one instruction. */
extern int singlestep;

extern __thread void *current_cpu;

void *qemu_get_cpu(int index);
int cpu_memory_rw_debug(void *cpu, u64 addr, void *data, size_t size, bool write);

/* Leave the block that is running. Only the second sets the PC, and refunds the time. */
void cpu_loop_exit(void *cpu);
void cpu_loop_exit_restore(void *cpu, uintptr_t host_pc);

/* End the CPU's turn when the block is over. */
void cpu_exit(void *cpu);

/* arm64's PSTATE is not kept in one piece. */
struct byte_array {
	u8 *data;
	unsigned int size;
};

struct byte_array *g_byte_array_new(void);
int aarch64_cpu_gdb_read_register(void *cpu, struct byte_array *to, int number);

#endif
