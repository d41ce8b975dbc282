// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <string.h>

#include "judge.h"

enum { RSP = 4, RSI = 6, RDI = 7 };

#define NMI_VECTOR		2
#define INT3_VECTOR		3
#define HAS_ERROR_CODE		0x60227d00	/* by vector */

/* QEMU's own. */
#define NMIS_ARE_BLOCKED	0x004		/* in hflags2 */
#define NMI_IS_PENDING		0x200		/* in interrupt_request */

static struct reg regs, hflags2, interrupt_request;

static void init(bool big_endian)
{
	regs = find_reg("vmstate_x86_cpu", "env.regs");
	hflags2 = find_reg("vmstate_x86_cpu", "env.hflags2");
	interrupt_request = find_reg("vmstate_cpu_common", "interrupt_request");
}

static bool is_kernel(u64 pc)
{
	return pc >> 63;
}

static int displacement(const u8 *code)
{
	int value;

	memcpy(&value, code, sizeof(value));
	return value;
}

static bool is_marker(const u8 *code, size_t size)
{
	return size == 7 && !memcmp(code, "\x0f\x1f\x80", 3) &&
	       displacement(code + 3) == MARKER_X86;
}

static bool has_code(struct cpu *cpu, u64 addr, const char *code)
{
	char found[4];

	return peek(cpu, addr, found, strlen(code)) && !memcmp(found, code, strlen(code));
}

/* REX, and the prefixes that a call, a jump or a return may have. */
static bool is_prefix(u8 byte)
{
	return (byte & 0xf0) == 0x40 || memchr("\x2e\x3e\x65\x66\xf2\xf3", byte, 6);
}

static void decode(struct cpu *cpu, const u8 *code, size_t size, struct transfer *transfer)
{
	const u8 *end = code + size;
	unsigned int flags = map_flags(transfer->addr);

	/* "mov %rsi, %rsp", and "add $8, %rsp" after "leave" */
	if (!flags && size == 3 && !memcmp(code, "\x48\x89\xf4", 3))
		transfer->kind = THROW;
	if (!flags && size == 4 && !memcmp(code, "\x48\x83\xc4\x08", 4) &&
	    has_code(cpu, transfer->addr - 1, "\xc9"))
		transfer->kind = SKIP;

	transfer->link = transfer->addr + size;
	while (code < end - 1 && is_prefix(*code))
		code++;

	switch (*code) {
	case 0xe8:
		/* "call 1f; int3; 1:" only pushes a word, to lead the return predictor astray. */
		if (displacement(code + 1) == 1)
			break;
		/* Safe RET is "call srso_safe_ret; ud2". */
		transfer->kind = (flags & THUNK) && has_code(cpu, transfer->link, "\x0f\x0b") ?
				 DOOMED_CALL : CALL;
		break;
	case 0xff:
		if ((code[1] & 0x30) == 0x10)
			transfer->kind = CALL;
		else if ((code[1] & 0xf8) == 0xe0 && (!flags || (flags & THUNK)))
			transfer->kind = LEAP;
		break;
	case 0xe9: {
		u64 target = transfer->link + displacement(code + 1);

		/* The buffer begins to build a pt_regs, as if an int3 had been there. */
		if (!map_flags(target) && has_code(cpu, target, "\x6a\x18\x54\x9c"))
			transfer->kind = DETOUR;
		break;
	}
	case 0xc2:
	case 0xc3:
		transfer->kind = RETURN;
		break;
	case 0xcf:
		transfer->kind = EXCEPTION_RETURN;
	}
}

/* The number of the gate in the IDT that leads to @pc, or -1. */
static int vector_of(struct cpu *cpu, u64 pc)
{
	static struct {
		u16 low, segment, type, middle;
		u32 high, unused;
	} gates[256];

	if (!(map_flags(pc) & ASSEMBLY))
		return -1;
	/* The table is complete by the time that sampling starts. */
	if (!sampling)
		peek(cpu, map.vectors, gates, sizeof(gates));

	for (size_t i = 0; i < ARRAY_SIZE(gates); i++) {
		if (gates[i].low == (u16)pc && gates[i].middle == (u16)(pc >> 16))
			return i;
	}
	return -1;
}

static bool is_vector(struct cpu *cpu, u64 pc)
{
	return vector_of(cpu, pc) >= 0;
}

static bool interrupted(struct cpu *cpu, struct place at, struct place *from, bool *is_nmi)
{
	int vector = vector_of(cpu, at.pc);
	bool has_error_code = vector >= 0 && vector < 32 && (HAS_ERROR_CODE >> vector & 1);
	struct {
		u64 ip, cs, flags, sp;
	} saved;

	if (!peek(cpu, at.sp + 8 * has_error_code, &saved, sizeof(saved)))
		errx(1, "judge: cannot read the frame of the exception at %llx", at.pc);
	*from = (struct place){ saved.ip, saved.sp, is_vector(cpu, saved.ip),
				vector == INT3_VECTOR };
	*is_nmi = vector == NMI_VECTOR;
	return true;
}

/* Text that is being patched may call generated code, or jump to BPF's dispatcher. */
static bool is_detour(struct cpu *cpu, const struct frame *stopped, struct place at)
{
	return at.sp == stopped->sp && !has_code(cpu, at.pc, "\x48\x81\xfa");
}

static u64 adopted_sp(struct cpu *cpu)
{
	return read_reg(cpu, regs, RSI);
}

static u64 get_sp(struct cpu *cpu)
{
	return read_reg(cpu, regs, RSP);
}

static u64 argument(struct cpu *cpu, int nr)
{
	return read_reg(cpu, regs, nr ? RSI : RDI);
}

static u64 get_link(struct cpu *cpu, u64 sp)
{
	u64 word = 0;

	peek(cpu, sp, &word, sizeof(word));
	return word;
}

static bool takes_interrupts(struct cpu *cpu)
{
	return !(read_reg(cpu, hflags2, 0) & NMIS_ARE_BLOCKED);
}

static void raise_nmi(struct cpu *cpu)
{
	__atomic_fetch_or((u32 *)(cpu->state + interrupt_request.offset), NMI_IS_PENDING,
			  __ATOMIC_SEQ_CST);
}

const struct isa isa_x86 = {
	init, is_kernel, is_marker, decode, is_vector, interrupted, is_detour, adopted_sp, get_sp,
	argument, get_link, takes_interrupts, raise_nmi,
	.pushed = 8,
};
