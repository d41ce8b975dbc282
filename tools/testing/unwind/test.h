/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _HOST_TEST_H
#define _HOST_TEST_H

#include <stdlib.h>
#include <string.h>

#include "dwarf/dwarf.h"
#include "oracle.h"

struct test {
	const char *name;
	void (*run)(void);
	struct test *next;
};

void test_register(struct test *test);
void test_expect(long got, long want, const char *what, const char *file, int line);

#define TEST(name)							\
	static void name(void);						\
	static __attribute__((constructor)) void register_##name(void)	\
	{								\
		static struct test test = { #name, name };		\
									\
		test_register(&test);					\
	}								\
	static void name(void)

#define EXPECT_EQ(got, want)	test_expect(got, want, #got, __FILE__, __LINE__)
#define EXPECT(condition)	EXPECT_EQ(!!(condition), 1)

/* A tiny assembler. Each test starts with an empty, 64-bit little-endian section. */
struct bytes {
	const u8 *data;
	size_t size;
};

#define BYTES(...) \
	((struct bytes){ (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }) })

extern struct unwind_section section;
extern struct findings findings;	/* at first, that all is verified */
extern struct report report;
extern u8 section_bytes[];

void asm_reset(void);
void asm_int(u64 value, int size);
void asm_bytes(struct bytes bytes);
size_t asm_begin(void);
void asm_end(size_t record);

/* Code alignment 1, data alignment -8. @data follows a "z" augmentation. */
size_t asm_cie_with(const char *augmentation, struct bytes data, u8 return_column,
		    struct bytes program);
/* "zR", PC-relative sdata4; CFA = SP + 8 and the PC is at CFA - 8. */
size_t asm_cie(void);
/* For a CIE with that encoding. @start is an offset into the text. */
size_t asm_fde(size_t cie, unsigned long start, unsigned long size, struct bytes program);

/* Build machine.table, and hold it against the decoder and the checked step at every PC. */
void build(void);
/* It lasts until the next call. */
const struct unwind_rule *rule_at(unsigned long offset);

#define PCREL4		BYTES(DW_EH_PE_pcrel | DW_EH_PE_sdata4)
#define CALL_FRAME	BYTES(DW_CFA_def_cfa, COL_SP, 8, DW_CFA_offset | COL_PC, 1)
#define ADVANCE(n)	(DW_CFA_advance_loc | (n))

#endif /* _HOST_TEST_H */
