// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <string.h>

#include "judge.h"

enum { A0 = 4, SP = 29, RA = 31 };

#define STATUS_IE	0x1
#define STATUS_EXL	0x2
#define STATUS_ERL	0x4

/* The boot ROM is kernel memory, but not the kernel. */
#define ROM		0xbfc00000
#define ROM_SIZE	0x00400000

#define VECTORS_SIZE	0x1000

static struct reg gprs, epc, ebase, status, config;
static bool is_big_endian;

static void init(bool big_endian)
{
	is_big_endian = big_endian;
	epc = find_reg("vmstate_mips_cpu", "env.CP0_EPC");
	ebase = find_reg("vmstate_mips_cpu", "env.CP0_EBase");
	status = find_reg("vmstate_mips_cpu", "env.CP0_Status");
	config = find_reg("vmstate_mips_cpu", "env.CP0_Config0");
	/* A thread context begins with them. */
	gprs = (struct reg){ find_reg("vmstate_mips_cpu", "env.active_tc").offset, epc.size };
}

static bool is_kernel(u64 pc)
{
	return pc >> (8 * epc.size - 1) && (u32)pc - ROM >= ROM_SIZE;
}

static u32 word_at(const u8 *code)
{
	u32 word;

	memcpy(&word, code, sizeof(word));
	return is_big_endian ? be32toh(word) : le32toh(word);
}

static bool is_marker(const u8 *code, size_t size)
{
	return word_at(code) == MARKER_MIPS;
}

static bool is_release_6(struct cpu *cpu)
{
	return (read_reg(cpu, config, 0) >> 10 & 7) == 2;
}

static void decode(struct cpu *cpu, const u8 *code, size_t size, struct transfer *transfer)
{
	u32 word = word_at(code), op = word >> 26, rs = word >> 21 & 31, rt = word >> 16 & 31;
	bool is_jr = !op && (word & 0x3e) == 8, links = is_jr && (word >> 11 & 31) == RA;

	if (op == 3 || links || word >> 16 == 0x0411) {
		/* jal, jalr, bal */
		transfer->kind = CALL;
		transfer->has_slot = true;
	} else if (op == 2 && (map_flags(transfer->addr) & ASIDE)) {
		/* j */
		transfer->kind = LEAP;
		transfer->has_slot = true;
	} else if (is_jr && rs == RA) {
		transfer->kind = RETURN;
		transfer->has_slot = true;
	} else if (is_release_6(cpu) && (op == 0x3a || (op == 0x3e && !rs))) {
		/* balc, jialc */
		transfer->kind = CALL;
	} else if (is_release_6(cpu) && op == 0x36 && !rs && rt == RA) {
		/* jrc */
		transfer->kind = RETURN;
	} else if ((word & ~0x40) == 0x42000018) {
		/* eret, eretnc */
		transfer->kind = EXCEPTION_RETURN;
	}
	transfer->link = transfer->addr + (transfer->has_slot ? 8 : 4);
}

/* The kernel generates its first handlers there, and they branch about in that page. */
static bool is_vector(struct cpu *cpu, u64 pc)
{
	u64 physical = 0x1fffffff;

	return !map_spot(pc) && (u32)pc < 0xc0000000 &&
	       ((pc ^ read_reg(cpu, ebase, 0)) & physical) < VECTORS_SIZE;
}

static bool interrupted(struct cpu *cpu, struct place at, struct place *from, bool *is_nmi)
{
	*from = (struct place){ read_reg(cpu, epc, 0), at.sp };
	return cpu->transfer || !is_vector(cpu, cpu->last_pc);
}

static bool is_detour(struct cpu *cpu, const struct frame *stopped, struct place at)
{
	return true;
}

static u64 get_sp(struct cpu *cpu)
{
	return read_reg(cpu, gprs, SP);
}

static u64 argument(struct cpu *cpu, int nr)
{
	return read_reg(cpu, gprs, A0 + nr);
}

static u64 get_link(struct cpu *cpu, u64 sp)
{
	return read_reg(cpu, gprs, RA);
}

static bool takes_interrupts(struct cpu *cpu)
{
	return (read_reg(cpu, status, 0) & (STATUS_IE | STATUS_EXL | STATUS_ERL)) == STATUS_IE;
}

const struct isa isa_mips = {
	init, is_kernel, is_marker, decode, is_vector, interrupted, is_detour, NULL, get_sp,
	argument, get_link, takes_interrupts,
	.call_size = 8,
	.traces_after_prologue = true,
	.never_yields = true,
	.makes_up_links = true,
};
