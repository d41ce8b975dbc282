// SPDX-License-Identifier: GPL-2.0
/* The fuzzer's properties, on seeded input. */
#include "fuzz.h"
#include "test.h"

static u8 random_byte(void)
{
	static const u8 likely[] = {
		ADVANCE(1), ADVANCE(7), DW_CFA_def_cfa_offset, DW_CFA_def_cfa_register,
		DW_CFA_offset | COL_FP, DW_CFA_offset | COL_SP, DW_CFA_offset | COL_LR,
		DW_CFA_undefined, DW_CFA_expression, DW_CFA_remember_state, DW_CFA_restore_state,
		DW_CFA_restore | COL_FP, DW_CFA_advance_loc1, DW_CFA_nop,
		COL_SP, COL_FP, 1, 2, 16, 24,
	};

	return random() % 16 ? likely[random() % ARRAY_SIZE(likely)] : random();
}

TEST(any_table_and_any_stack)
{
	int longest = 0;

	srandom(1);
	for (int round = 0; round < 2000; round++) {
		size_t cie, size;
		u8 *input;

		asm_reset();
		cie = round % 2 ? asm_cie() : asm_cie_with("zRS", PCREL4, COL_PC, CALL_FRAME);
		for (unsigned long start = 0; start < TEXT_SIZE; start += 0x200) {
			size_t fde = asm_fde(cie, start, 0x1f0 + random() % 0x12, BYTES());

			for (int left = random() % 6; left--;)
				asm_int(random_byte(), 1);
			asm_end(fde);
		}

		size = sizeof(struct fuzz_header) + section.size;
		input = malloc(size);
		for (size_t i = 0; i < sizeof(struct fuzz_header); i++)
			input[i] = random();
		memcpy(input + sizeof(struct fuzz_header), section.data, section.size);
		((struct fuzz_header *)input)->big_endian = false;

		longest = max(longest, fuzz_core(input, size));
		free(input);
	}
	EXPECT(longest >= 3);
}
