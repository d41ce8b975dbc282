// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "judge.h"

enum { FP = 29, LR = 30, SP = 31 };

#define GDB_PSTATE	33
#define PSTATE_I	0x80

#define VECTOR_SIZE	0x80
#define NR_VECTORS	16

static struct reg xregs, elr;

/* Weak, as the other architectures' QEMUs lack it. */
#pragma weak aarch64_cpu_gdb_read_register

static void init(bool big_endian)
{
	xregs = find_reg("vmstate_arm_cpu", "env.xregs");
	elr = find_reg("vmstate_arm_cpu", "env.elr_el");
}

static bool is_kernel(u64 pc)
{
	return pc >> 63;
}

static u32 word_at(const u8 *code)
{
	u32 word;

	memcpy(&word, code, sizeof(word));
	return word;
}

static bool is_marker(const u8 *code, size_t size)
{
	return word_at(code) == MARKER_ARM64;
}

#define ADR_LR_PLUS_8	0x1000005e
#define RET_X9		0xd65f0120
#define BR_X16		0xd61f0200
#define BRK_AFTER_COPY	0xd42000c0

/* 6.12's JIT moves a register by adding 0, and mainline's by an OR with xzr. */
static bool is_move(u32 word, u32 to, u32 from)
{
	return word == (0x91000000 | from << 5 | to) || word == (0xaa0003e0 | from << 16 | to);
}

static bool has_word(struct cpu *cpu, u64 addr, u32 word)
{
	u32 found;

	return peek(cpu, addr, &found, sizeof(found)) && found == word;
}

/* An entry has three instructions: adrp x16; add x16, x16; br x16. */
static bool is_plt(struct cpu *cpu, u64 pc)
{
	u32 adrp;

	if (map_spot(pc))
		return false;
	for (u64 start = pc - 8; start <= pc; start += 4) {
		if (has_word(cpu, start + 8, BR_X16) && peek(cpu, start, &adrp, sizeof(adrp)))
			return (adrp & 0x9f00001f) == 0x90000010;
	}
	return false;
}

/* The masks take in the forms that authenticate a pointer. */
static void decode(struct cpu *cpu, const u8 *code, size_t size, struct transfer *transfer)
{
	u32 word = word_at(code);
	bool is_generated = !map_flags(transfer->addr);

	transfer->link = transfer->addr + 4;
	/* A BPF trampoline calls the traced function by a return. */
	if (is_generated && has_word(cpu, transfer->addr - 4, ADR_LR_PLUS_8))
		transfer->kind = CALL;
	else if (is_generated && is_move(word, LR, 9) && has_word(cpu, transfer->link, RET_X9))
		transfer->kind = SKIP;
	else if (is_generated && is_move(word, FP, 2))
		transfer->kind = THROW;
	else if ((word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000)
		transfer->kind = CALL;
	else if ((word & 0xfc000000) == 0x14000000 && (map_flags(transfer->addr) & ASIDE))
		transfer->kind = LEAP;
	else if (word == BR_X16 && is_plt(cpu, transfer->addr))
		transfer->kind = LEAP;
	else if ((word & 0xfffff000) == 0xd65f0000)
		transfer->kind = RETURN;
	else if ((word & 0xfffff000) == 0xd69f0000)
		transfer->kind = EXCEPTION_RETURN;
}

static bool is_vector(struct cpu *cpu, u64 pc)
{
	return pc - map.vectors < NR_VECTORS * VECTOR_SIZE && pc % VECTOR_SIZE == 0;
}

static bool interrupted(struct cpu *cpu, struct place at, struct place *from, bool *is_nmi)
{
	*from = (struct place){ read_reg(cpu, elr, 1), at.sp };
	return true;
}

static bool is_detour(struct cpu *cpu, const struct frame *stopped, struct place at)
{
	return has_word(cpu, at.pc + 4, BRK_AFTER_COPY);
}

static u64 adopted_sp(struct cpu *cpu)
{
	return read_reg(cpu, xregs, 2);
}

static u64 get_sp(struct cpu *cpu)
{
	return read_reg(cpu, xregs, SP);
}

static u64 argument(struct cpu *cpu, int nr)
{
	return read_reg(cpu, xregs, nr);
}

static u64 get_link(struct cpu *cpu, u64 sp)
{
	return read_reg(cpu, xregs, LR);
}

/* Where the kernel masks interrupts by their priority, the PMU's still comes. */
static bool takes_interrupts(struct cpu *cpu)
{
	static struct byte_array *pstate;

	pstate = pstate ?: g_byte_array_new();
	pstate->size = 0;
	aarch64_cpu_gdb_read_register(cpu->state, pstate, GDB_PSTATE);
	return !(pstate->data[0] & PSTATE_I);
}

const struct isa isa_arm64 = {
	init, is_kernel, is_marker, decode, is_vector, interrupted, is_detour, adopted_sp, get_sp,
	argument, get_link, takes_interrupts,
	.is_plt = is_plt,
	.call_size = 4,
};
