/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a user's ELF file to a table. Nothing in the file is trusted, and each byte of it is
 * parsed from a private copy, so a file that changes meanwhile is only another bad file.
 *
 * Three errors are the file's own, and will recur:
 *
 *	-ENOEXEC	It is damaged, or no program for this machine.
 *	-ENODATA	It does not describe any of its code.
 *	-EFBIG		It is past one of the limits below.
 *
 * -ENOMEM means that memory or the budget ran out, and -EIO that a read failed.
 */
#ifndef _UNWIND_ELF_H
#define _UNWIND_ELF_H

#include <linux/errno.h>
#include <linux/limits.h>

#include "../compile/compile.h"
#include "../table/user.h"

/* A browser has half as much code, and half as many functions. */
#define USTACK_MAX_CODE		SZ_512M
#define USTACK_MAX_FUNCTIONS	SZ_2M
/* Of the segments with code, the program headers and the section headers. */
#define USTACK_MAX_CODES	16
#define USTACK_MAX_HEADERS	1024
/* Nothing reschedules within one FDE's row, or within the analysis of one function. */
#define USTACK_MAX_FDE		SZ_1M
#define USTACK_MAX_FUNCTION	SZ_1M

#define USTACK_NR_STUBS		2

struct ustack_image {
	/* Copy exactly these bytes, which are within size, or return false. */
	bool (*read)(const struct ustack_image *image, void *to, u64 offset, size_t size);
	u64 size;
	struct unwind_budget *budget;
};

/* A part of the file. If there is none, its size is 0. */
struct ustack_span {
	u64 offset, size;
	unsigned long addr;
};

/* What the headers say. Addresses are the linker's, and everything is within the file. */
struct ustack_elf {
	const struct ustack_image *image;
	u16 machine;
	u8 addr_size;
	bool big_endian;
	u32 flags;
	unsigned long entry;
	/* In order of address and of offset. An address less its code's origin is its offset. */
	struct unwind_code codes[USTACK_MAX_CODES];
	size_t nr_codes;
	unsigned long text_end;		/* of the sections of code; a segment may have data too */
	struct ustack_span eh_frame, pdr, stubs[USTACK_NR_STUBS];
};

struct ustack_cfi;

struct ustack_machine {
	struct unwind_target target;	/* but for what depends on the file */
	u16 elf_machine;
	u8 red_zone;			/* bytes below SP that a signal leaves alone */
	/* The sections of the linker's stubs, if it writes no CFI for them. */
	const char *stubs[USTACK_NR_STUBS];
	/* The size of a saved register, or 0 if the file has an ABI that is not supported. */
	u8 (*word_size)(const struct ustack_elf *elf);
	/* Add CFI for code that .eh_frame leaves out. This may be NULL. */
	int (*describe)(const struct ustack_elf *elf, struct ustack_cfi *cfi);
};

extern const struct ustack_machine ustack_x86_64, ustack_arm64, ustack_mips;

/* headers.c */
int ustack_read_headers(const struct ustack_machine *machine, const struct ustack_image *image,
			struct ustack_elf *elf);
int ustack_read_copy(const struct ustack_image *image, u64 offset, u64 size, u8 **copy);
const struct unwind_code *ustack_find_code(const struct ustack_elf *elf, unsigned long addr);

/* lower.c. @target is that of a struct ustack_machine. */
void ustack_lower(const struct unwind_target *target, const struct unwind_rows *rows,
		  struct unwind_lowered *lowered);

/* table.c */
int ustack_make_table(const struct ustack_machine *machine, const struct ustack_image *image,
		      struct ustack_table *result);

#endif /* _UNWIND_ELF_H */
