/* SPDX-License-Identifier: GPL-2.0 */
/* MIPS code that has no CFI: what .pdr says of a function, and what its instructions do. */
#ifndef _UNWIND_ELF_MIPS_H
#define _UNWIND_ELF_MIPS_H

#include "cfi.h"

enum { MIPS_T7 = 15, MIPS_T9 = 25, MIPS_GP = 28, MIPS_SP, MIPS_FP, MIPS_RA };

/* A function's record in .pdr. It is true once the prologue has run. */
struct mips_frame {
	u32 size;
	u32 ra_slot, fp_slot;	/* how far below the CFA they are saved, or 0 */
	u8 base;		/* the register that size counts from */
};

/* Where an instruction leads. */
enum mips_flow {
	MIPS_NEXT,
	MIPS_BRANCH,		/* to target, or on */
	MIPS_JUMP,		/* to target */
	MIPS_JUMP_REG,		/* to rs */
	MIPS_CALL,
	MIPS_TRAP,
};

/* What it does to a register or to memory, as far as a frame needs. */
enum mips_effect {
	MIPS_OTHER,		/* it writes to dest, which may be $0 */
	MIPS_ADD,		/* dest = rs + rt + number */
	MIPS_SUB,		/* dest = rs - rt */
	MIPS_OR,		/* dest = rs | number */
	MIPS_STORE,		/* rt is stored whole at rs + number */
};

struct mips_insn {
	u8 flow, effect;
	u8 dest, rs, rt;
	bool has_delay_slot;
	bool is_likely;		/* the delay slot runs only if the branch is taken */
	s32 number;
	unsigned long target;
};

#define MIPS_UNKNOWN	(-1)

/* The state before one instruction. */
struct mips_state {
	s32 sp, fp;		/* how far below the CFA they point, or MIPS_UNKNOWN */
	u32 ra_slot, fp_slot;
	u32 ra_regs;		/* while there is no slot: bit n is set if $n has it */
	bool fp_is_lost;
	bool is_reached;
	bool is_followed;	/* a delay slot is reached, but nothing goes on from it */
};

struct mips_edge {
	u32 to;
	struct mips_state state;
};

/* The analysis of a file. Its arrays serve one function after another. */
struct mips_analysis {
	const struct ustack_elf *elf;
	bool is_r6, is_octeon;
	u8 word_size;
	u32 *code;
	struct mips_state *states;
	struct mips_edge *edges;
	size_t max_code, max_states, max_edges;
	u32 nr_visits;
};

struct mips_function {
	const u32 *code;
	u32 nr;				/* of instructions, at most */
	unsigned long start;
	unsigned long recorded_start;	/* the last at or before start that is known for sure */
	const struct mips_frame *record;	/* or NULL */
};

struct mips_findings {
	u32 end;		/* no instruction from here on was reached */
	bool failed;		/* the code does something that a function does not */
	u32 real_end;		/* if not 0, it began to only here, where another may start */
	u32 sure_end;		/* if not 0, nothing shows that the code from here on is its own */
	bool has_call, can_leave, saves_ra;
};

/* mips_insn.c */
struct mips_insn ustack_mips_decode(const struct mips_analysis *analysis, u32 word,
				    unsigned long addr);

/* mips_flow.c */
void ustack_mips_follow(const struct mips_analysis *analysis, const struct mips_function *function,
			u8 ra, struct mips_findings *found);

/* mips_rows.c */
void ustack_mips_describe(struct mips_analysis *analysis, unsigned long start, u32 nr,
			  const struct mips_frame *record, struct ustack_cfi *cfi);

#endif /* _UNWIND_ELF_MIPS_H */
