/* SPDX-License-Identifier: GPL-2.0 */
/* Writing and loading BPF programs without a library. */
#ifndef GUEST_BPF_H
#define GUEST_BPF_H

#include <linux/bpf.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

#define MOVE(to, from)		{ BPF_ALU64 | BPF_MOV | BPF_X, to, from }
#define ALU(op, to, value)	{ BPF_ALU64 | (op) | BPF_K, to, 0, 0, value }
#define SET(to, value)		ALU(BPF_MOV, to, value)
#define LOAD(to, at, offset)	{ BPF_LDX | BPF_MEM | BPF_W, to, at, offset }
#define STORE(at, offset, value) { BPF_ST | BPF_MEM | BPF_W, at, 0, offset, value }
#define MAP(to, kind, fd)	{ BPF_LD | BPF_DW | BPF_IMM, to, kind, 0, fd }, {}
#define CALL(kind, id)		{ BPF_JMP | BPF_CALL, 0, kind, 0, id }
#define EXIT			{ BPF_JMP | BPF_EXIT }

/* Each of these ends the process if it fails, and says why. */
int bpf(int command, const union bpf_attr *attr);
int make_map(enum bpf_map_type type, int value_size, int nr_entries);
void read_map(int map, void *value);
int load_program(union bpf_attr *attr, const struct bpf_insn *code, int nr_insns);
int find_btf_id(int kind, const char *name);

/* The kernel wants the rest of the union zeroed, which only a static one is for sure. */
extern const union bpf_attr no_attr;

#endif
