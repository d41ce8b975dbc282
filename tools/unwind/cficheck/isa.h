/* SPDX-License-Identifier: GPL-2.0 */
/* What cficheck needs to know about an instruction set. */
#ifndef _CFICHECK_ISA_H
#define _CFICHECK_ISA_H

#include <linux/bits.h>

#include "image.h"

/* Registers have their DWARF numbers. One more stands for the constant. */
#define ZERO		32
#define NR_REGS		33

/* The check is about the PC, SP, FP and the link register. */
enum { UNWIND_REG_LR = UNWIND_REG_FP + 1, NR_CHECKED };

enum callee_kind { CALLEE_ORDINARY, CALLEE_NORETURN, CALLEE_MCOUNT };

/* Something that an instruction does, and that we follow. Values are whole words. */
struct op {
	enum {
		OP_ADD,		/* reg = base + offset */
		OP_ADD_REG,	/* reg = base + index * scale */
		OP_OR,		/* reg = base | offset */
		OP_UPPER_HALF,	/* reg = base << 32 */
		OP_INDEX,	/* reg = base + offset + index * scale, or something near that */
		OP_SIGN,	/* reg = base, with its authentication code added or removed */
		OP_LOAD,	/* reg = *(base + offset) */
		OP_CALLEE,	/* reg = a function whose enum callee_kind is offset */
		OP_STORE,	/* *(base + offset) = reg, in size bytes */
		OP_STORE_INDEX,	/* the same at base + offset + index * scale */
	} kind;
	u8 reg;			/* ZERO in a store also stands for any other data */
	u8 base, index;
	bool aligned;		/* a store rounds its address down to a multiple of its size */
	int offset, scale, size;
};

#define MAX_OPS		3

/* How far a store reaches if the instruction does not say. No stack is this large. */
#define FAR		0x1000000

static inline bool op_is_store(const struct op *op)
{
	return op->kind == OP_STORE || op->kind == OP_STORE_INDEX;
}

enum flow {
	FLOW_NEXT,
	FLOW_JUMP,		/* to target */
	FLOW_CALL,		/* of target, or of a register */
	FLOW_INDIRECT,		/* to a register: a return, a switch or a tail call */
	FLOW_TRAP,		/* whose handler may go on to the next */
	FLOW_STOP,
	FLOW_UNKNOWN,		/* the instruction is not understood, and may do anything */
};

struct insn {
	u32 writes;		/* bit n: register n. In doubt, it does */
	u32 sources;		/* the registers that what it writes may be computed from */
	struct op ops[MAX_OPS];	/* all read their registers before any writes */
	u8 nr_ops;

	enum flow flow;
	u8 reg;
	bool conditional;
	bool has_slot;		/* the next instruction runs before it takes effect */
	bool likely;		/* but not if the branch is not taken */

	/* The decoder gives the first three, and code_insn() the target. */
	bool direct, absolute;
	long displacement;
	unsigned long target;
};

static inline void insn_add_op(struct insn *insn, struct op op)
{
	insn->ops[insn->nr_ops++] = op;
}

struct isa {
	unsigned int elf_machine;
	/* An instruction is a whole number of units of so many bytes, and has at most four. */
	u8 unit;
	/* Return its size in bytes, given its first unit. NULL if each is one unit. */
	unsigned int (*size_of)(u32 first_unit);
	unsigned int columns[NR_CHECKED];	/* in DWARF, by UNWIND_REG_* */
	u32 preserved;		/* by a call */
	u8 tracer_link;		/* holds the link register while a tracer is called */
	u32 arguments;		/* may be passed in these; only if _mcount follows the prologue */
	u8 shadow_stack;	/* its pointer, or ZERO */
	u32 nop;
	u8 max_lead_in;		/* bytes of nops that a function may have before its FDE */
	bool always_little_endian;
	/* A branch counts from this far after itself. */
	int branch_bias;
	/* The kernel's tables have relative pointers, and there are alternatives. */
	bool relative_tables;
	/* Does a relocation of this type fill in an operand, and leave the opcode alone? */
	bool (*relocates_operand)(unsigned int type);
	/* Is this a jump that the kernel's next_jump() knows, to where the file says? */
	bool (*is_plain_jump)(const struct image *image, u32 word, bool is_relocated);
	void (*decode)(const struct image *image, u32 word, struct insn *insn);
};

extern const struct isa isa_arm64, isa_mips;

/* That of the file at hand, or NULL if objtool checks its architecture. */
extern const struct isa *isa;

#endif /* _CFICHECK_ISA_H */
