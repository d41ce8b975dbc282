/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unwind table, which the build writes and the kernel reads. Its rows give the rule
 * at any PC, after a scan. Its map gives the step at nearly any call, with one load.
 * Documentation/core-api/unwind/table.rst explains both.
 */
#ifndef _UNWIND_FORMAT_H
#define _UNWIND_FORMAT_H

#include <linux/sizes.h>
#include <linux/types.h>

#define UNWIND_TABLE_SECTION	".unwind_table"
#define UNWIND_TABLE_MAGIC	0x57494643
#define UNWIND_TABLE_VERSION	2

#define UNWIND_MAX_TABLE	SZ_256M	/* so that a u32 can count its bits */
#define UNWIND_MAX_REGS		31
#define UNWIND_MAX_STEPS	256
#define UNWIND_MAX_RULES	16384

/* A step is as much of a verified rule as a trace of PCs needs. The equations are in words. */
enum unwind_step_kind {
	UNWIND_STEP_NONE,	/* only the whole rule will do; step 0 is this */
	/* Calls: SP = CFA, PC = CFA[-pc], and FP = CFA[-fp] unless fp is 0. */
	UNWIND_STEP_SP,		/* CFA = SP + cfa */
	UNWIND_STEP_FP,		/* CFA = FP + cfa */
	UNWIND_STEP_SAVED_SP,	/* CFA = *SP + cfa, after a switch of stacks */
	UNWIND_STEP_LEAF,	/* CFA = SP + cfa, but the PC is in register number pc */
	/*
	 * Exceptions: the PC is in a pt_regs. If fp is 1, every other register is
	 * where unwind_table::saved_at says. If not, the step can only end a walk.
	 */
	UNWIND_STEP_SP_REGS,	/* PC = SP[pc] */
	UNWIND_STEP_FP_REGS,	/* PC = FP[pc] */
	UNWIND_STEP_END,	/* the root of the stack */
};

struct unwind_step {
	u8 cfa, pc, fp;
	u8 kind;
	u8 rise;		/* cfa if the kind is SP, or else 0: one load serves most frames */
	u8 extra;		/* as fp, for one more register; only a user's table has it */
	u8 unused[2];
};

/*
 * The map has a u16 for each granule of text: the length less one of a run of units,
 * the number of their step, and the last of them. The run may wrap around. Granules of
 * 64 bytes make the map 3% of the text, and put 93 to 99% of calls in a run.
 */
#define UNWIND_GRANULE_SIZE	64
#define UNWIND_UNIT_SIZE	4
#define UNWIND_NR_UNITS		(UNWIND_GRANULE_SIZE / UNWIND_UNIT_SIZE)
#define UNWIND_MAP_STEP_SHIFT	4
#define UNWIND_MAP_LENGTH_SHIFT	12

/* The rows are bits. Each block of text has its strays, and then numbers in gamma code. */
#define UNWIND_MAX_BLOCK_SHIFT	10
#define UNWIND_STRAY_BITS	(1 + UNWIND_MAX_BLOCK_SHIFT + 8)
#define UNWIND_MAX_GAMMA_ZEROS	14

/* A range of code. A table has a few, in order of address. */
struct unwind_text {
	s64 start;		/* from the table; in a module's file, from the section */
	u32 size;
	u32 section;		/* which of a module's sections of code, counting from 0 */
	u32 map;		/* the offset in the table of a u16 for each granule */
	u32 blocks;		/* of a u32 for each block and one more: its first bit */
};

/* Each distinct rule is stored once. */
struct unwind_packed_rule {
	u32 list;		/* in the lists: its locations, expressions and successors */
	u8 nr_locs, expr_size;
	u8 kind_and_flags;	/* flags << UNWIND_RULE_FLAGS_SHIFT | kind */
	u8 step;		/* its number */
};

#define UNWIND_RULE_FLAGS_SHIFT	4

/* A struct unwind_loc and the register, or UNWIND_BASE_CFA, that it is for. */
struct unwind_packed_loc {
	s16 offset;
	u8 how, base, reg, unused;
};

/* The operations of a rule's expressions, from DWARF 5, section 7.7.1. */
enum {
	DW_OP_addr = 0x03, DW_OP_deref = 0x06,
	DW_OP_const1u = 0x08, /* then 1s, 2u, 2s and so on, up to */ DW_OP_const8s = 0x0f,
	DW_OP_constu, DW_OP_consts,
	DW_OP_dup, DW_OP_drop, DW_OP_over, DW_OP_pick, DW_OP_swap, DW_OP_rot,
	DW_OP_abs = 0x19, DW_OP_and, DW_OP_div, DW_OP_minus, DW_OP_mod, DW_OP_mul, DW_OP_neg,
	DW_OP_not, DW_OP_or, DW_OP_plus, DW_OP_plus_uconst, DW_OP_shl, DW_OP_shr, DW_OP_shra,
	DW_OP_xor,
	DW_OP_bra = 0x28, DW_OP_eq, DW_OP_ge, DW_OP_gt, DW_OP_le, DW_OP_lt, DW_OP_ne, DW_OP_skip,
	DW_OP_lit0 = 0x30, DW_OP_lit31 = 0x4f,
	DW_OP_breg0 = 0x70, DW_OP_breg31 = 0x8f,
	DW_OP_bregx = 0x92, DW_OP_deref_size = 0x94, DW_OP_nop = 0x96,
};

/* An array within the table. */
struct unwind_part {
	u32 offset, count;
};

struct unwind_table {
	u32 magic, version;
	u64 checksum;		/* of all that follows it */
	u64 code_checksum;	/* of a module's sections of code, as in its file */
	u32 size, nr_texts;
	u32 nr_rows, nr_bad_records;
	u8 word_size;
	u8 insn_shift;		/* instructions start at multiples of two to this power */
	u8 block_shift;		/* a block has two to this power bytes of text */
	u8 nr_regs;
	u32 steps;		/* their offset; any step's number leads to bytes of the table */
	u8 columns[UNWIND_MAX_REGS + 1];	/* each register's number in DWARF */
	s8 saved_at[UNWIND_MAX_REGS + 1];	/* and its place in pt_regs, in words from the PC */
	struct unwind_part rules;		/* struct unwind_packed_rule */
	struct unwind_part locs;		/* struct unwind_packed_loc */
	struct unwind_part lists;		/* u16 */
	struct unwind_part rows;		/* bytes, with a u64 of room after them */
	struct unwind_text texts[];
};

#define UNWIND_CHECKSUM_START	offsetof(struct unwind_table, code_checksum)

/* Add a word to a checksum. The factor is odd, so a change to any one word shows. */
static inline u64 unwind_checksum_word(u64 sum, u64 word)
{
	return sum * 0x9e3779b97f4a7c15ULL + word;
}

#endif /* _UNWIND_FORMAT_H */
