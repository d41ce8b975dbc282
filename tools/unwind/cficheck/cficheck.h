/* SPDX-License-Identifier: GPL-2.0 */
/* A file's code, what its CFI claims about it, and what we find. */
#ifndef _CFICHECK_H
#define _CFICHECK_H

#include "compile/compile.h"
#include "isa.h"

/* An FDE. */
struct function {
	unsigned long start, size;
	u32 offset;		/* in .eh_frame */
	bool interrupted;	/* it describes saved registers, not a call */
	bool is_mapped;		/* each of its instructions has its claim */
	bool has_exit;		/* a return, or a jump that may be a tail call */
	bool unbalanced;	/* it may leave with SP or the frame pointer changed */
	bool rejected;
	bool has_relocated_operand;
	int stores_above;	/* how many bytes from its CFA up it may store to */
};

/* As much of a struct unwind_row as the check is about. */
struct checked_row {
	struct unwind_column cfa;
	s32 cfa_offset;
	struct unwind_column regs[NR_CHECKED];
};

struct claim {
	enum { CLAIM_CALLER, CLAIM_UNKNOWN, CLAIM_END, CLAIM_UNCHECKABLE } kind;
	u32 function;
	struct checked_row row;
};

#define CELL_REACHED	BIT(0)	/* its claim held on every path that we followed */
#define CELL_PATCHED	BIT(1)	/* it has an entry in code::patches */
#define CELL_ENTRY	BIT(2)	/* a symbol says that it may be called */
#define CELL_CALLED	BIT(3)	/* it is called, though in the middle of a function */
#define CELL_RETURNS	BIT(4)	/* it is a trap that is taken to return */
#define CELL_STUB	BIT(5)	/* it has no CFI, and is on a path between code that has */
#define CELL_DOUBTED	BIT(6)	/* its claim is not verified, though its function's may be */
#define CELL_REPLACEMENT BIT(7)	/* it is part of an alternative */
#define CELL_FORKS	BIT(8)	/* it is a stub, and we did not follow every way on from it */
#define CELL_DATA	BIT(9)	/* the assembler says that it is not an instruction */

/* spread.c sets these on instructions without CFI. */
#define CELL_UNFOLLOWED	BIT(10)	/* it can be reached from code that we did not follow */
#define CELL_UNBALANCED	BIT(11)	/* it leads to code that may change SP or FP */
#define CELL_AFTER_REJECTED BIT(12)	/* it can be reached from a rejected function */

#define CELL_ASIDE	BIT(13)	/* it is out of line, and has a claim from aside.c */
#define CELL_LAST_SLOT	BIT(14)	/* it is the delay slot of the jump back from there */
#define CELL_COLD	BIT(15)	/* its symbol says that the compiler has split it off a function */

#define CELL_ENTERED	(CELL_REACHED | CELL_ENTRY | CELL_STUB)

/* One unit of text. Of an instruction that has several, only the first cell is used. */
struct cell {
	u32 word;
	u32 claim;		/* 0 if it has no CFI */
	u32 node;		/* for the walk in progress */
	u16 flags;
	u8 size : 4;		/* of the instruction that starts here, or 0 if none does */
	u8 callee_kind : 4;	/* by its symbol */
	/* At a call: 1 + the words from SP to the lowest saved FP or return address, or 0. */
	u8 first_slot;
};

struct text {
	unsigned long addr, size;
	struct cell *cells;
};

/* Something else that may happen at an address, once the kernel runs. */
struct patch {
	unsigned long addr;
	unsigned long source;	/* of a replacement, or 0 */
	bool is_fault;
	struct insn insn;
};

struct code {
	const struct image *image;
	struct unwind_columns columns;
	struct unwind_section eh_frame;
	DECLARE_ARRAY(struct function, functions);	/* in the order of .eh_frame */
	DECLARE_ARRAY(struct claim, claims);
	DECLARE_ARRAY(struct text, texts);		/* by address */
	DECLARE_ARRAY(struct patch, patches);		/* by address */
	DECLARE_ARRAY(struct unwind_mend, mends);	/* by address */
};

/* code.c */
struct cell *code_cell(const struct code *code, unsigned long addr);
unsigned long code_previous(const struct code *code, unsigned long addr);
bool code_is_within_insn(const struct code *code, unsigned long addr);
void code_reject(struct code *code, struct function *function, unsigned long addr,
		 const char *why);

/* The address of the instruction after that at @addr. */
static inline unsigned long code_next(const struct code *code, unsigned long addr)
{
	const struct cell *cell = isa->size_of ? code_cell(code, addr) : NULL;

	return addr + (cell ? cell->size : isa->unit);
}

/* The same, but past the delay slot if @insn has one. */
static inline unsigned long code_after(const struct code *code, unsigned long addr,
				       const struct insn *insn)
{
	return code_next(code, insn->has_slot ? code_next(code, addr) : addr);
}

static inline struct cell *text_cell(const struct text *text, unsigned long addr)
{
	return &text->cells[(addr - text->addr) / isa->unit];
}

#define for_each_insn(at, text)							\
	for (unsigned long at = (text)->addr; at - (text)->addr < (text)->size;	\
	     at += text_cell(text, at)->size)

static inline const struct claim *cell_claim(const struct code *code, const struct cell *cell)
{
	return &code->claims.at[cell->claim];
}

static inline struct function *cell_function(const struct code *code, const struct cell *cell)
{
	return cell && cell->claim ? &code->functions.at[cell_claim(code, cell)->function] : NULL;
}

/* Some assemblers and linkers fill with zeros. */
static inline bool cell_is_filler(const struct cell *cell)
{
	return !(cell->flags & CELL_PATCHED) && (!cell->word || cell->word == isa->nop);
}

/* callee.c */
enum callee_kind callee_kind_by_name(const char *name);
unsigned long code_skip_nops(const struct code *code, unsigned long addr);
enum callee_kind code_callee_kind(const struct code *code, unsigned long call,
				  unsigned long target);

/* insn.c */
struct insn code_insn(const struct code *code, unsigned long addr);

/* patches.c */
void collect_patches(struct code *code);

/* open.c */
const char *code_open(struct code *code, const struct image *image);
void code_close(struct code *code);

/* mend.c */
void mend_epilogues(struct code *code);

/* aside.c */
bool adopt_aside(struct code *code, const struct function *function, unsigned long addr);
void drop_unreached_asides(struct code *code);

/* flow.c */
void check_functions(struct code *code);

/* spread.c */
void spread_rejections(struct code *code);

/* table.c */
const char *make_table(const struct code *code, const struct unwind_target *target,
		       struct unwind_table **table, size_t *size);

/* store.c */
const char *store_table(const struct image *image, int fd, const void *table, size_t size);

/* debug_frame.c */
const char *print_debug_frame(const struct code *code);

/* stats.c */
void print_stats(const struct code *code);

#endif /* _CFICHECK_H */
