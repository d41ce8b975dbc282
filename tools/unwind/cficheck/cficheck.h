/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _CFICHECK_H
#define _CFICHECK_H

#include <gelf.h>
#include <linux/bits.h>

#include "eh_frame.h"

#define INSN_SIZE	4

/* What one instruction does to the registers that a step depends on. */
struct effect {
	unsigned int writes;	/* BIT(UNWIND_REG_*) */
	bool adds_to_sp;	/* what it writes to SP, or else FP, is SP + sp_delta */
	long sp_delta;
	bool branches;		/* directly, and not as a call */
	long displacement;	/* from itself; or, if absolute, the addend */
	bool absolute;
	bool leaves;		/* never goes on to the next, delay slot aside */
};

struct isa {
	int elf_machine;
	unsigned int columns[UNWIND_NR_REGS];	/* in DWARF, by UNWIND_REG_* */
	bool always_little_endian;
	bool has_delay_slots;
	/* The size of a struct alt_instr, if the architecture has those. */
	size_t alternative_size;
	struct effect (*decode)(u32 insn, unsigned int elf_flags);
};

extern const struct isa isa_arm64, isa_mips;

/* A byte of a relocatable object. */
struct place {
	size_t section;
	unsigned long offset;
};

struct object {
	const char *path;
	Elf *elf;
	GElf_Ehdr header;
	Elf_Data *symbols;
	size_t nr_symbols, symbol_names;
};

/* object.c. These exit if the file is damaged. */
void object_open(struct object *object, const char *path, int fd);
size_t object_find_section(const struct object *object, const char *name);
GElf_Shdr object_section(const struct object *object, size_t section);
struct unwind_reader object_reader(const struct object *object, struct place place);
bool object_pointer(const struct object *object, struct place at, long implicit_addend,
		    struct place *target);
bool object_is_data(const struct object *object, struct place place);
void object_warn(const struct object *object, struct place place, const char *text);

/* check.c */
extern const struct isa *isa;

/* An FDE, without its mark, and where its code is. */
struct function {
	struct unwind_fde fde;
	struct place start;
	bool failed;
};

void check_functions(const struct object *object, struct function *functions, size_t nr);

#endif /* _CFICHECK_H */
