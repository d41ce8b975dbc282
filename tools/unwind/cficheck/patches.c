// SPDX-License-Identifier: GPL-2.0
/* The paths that the kernel adds to its code: static keys, fixups and alternatives. */
#include "cficheck.h"

/* arm64's struct alt_instr: two pointers, a capability and two lengths. */
#define ALT_SIZE	12
#define ALT_CAPABILITY	8
#define ALT_CALLBACK	BIT(15)

/* arm64's struct exception_table_entry: two pointers, a type and its data. */
#define EX_SIZE		12
#define EX_TYPE		8

/* The last two types write at most the first register that their data names. */
enum { EX_UACCESS_ERR_ZERO = 2, EX_KACCESS_ERR_ZERO, EX_UACCESS_CPY, EX_LOAD_UNALIGNED_ZEROPAD };

static void add_patch(struct code *code, struct patch patch)
{
	struct cell *cell = code_cell(code, patch.addr);

	if (cell) {
		cell->flags |= CELL_PATCHED;
		array_push(code->patches, patch);
	}
}

static void add_jump_label(struct code *code, unsigned long from, unsigned long to,
			   unsigned long entry)
{
	struct insn jump = { .flow = FLOW_JUMP, .target = to };

	jump.has_slot = code_insn(code, from).has_slot;
	add_patch(code, (struct patch){ from, .insn = jump });
	add_patch(code, (struct patch){ from, .insn.flow = FLOW_NEXT });
}

static void add_fixup(struct code *code, unsigned long from, unsigned long to,
		      unsigned long entry)
{
	add_patch(code, (struct patch) {
		from, .is_fault = true, .insn = { .flow = FLOW_JUMP, .target = to },
	});
}

/* arm64's handlers write registers that the entry names. There, 31 is none. */
static void add_typed_fixup(struct code *code, unsigned long from, unsigned long to,
			    unsigned long entry)
{
	struct unwind_reader r = image_reader(code->image, entry + EX_TYPE);
	u32 type = reader_unsigned(&r, 2), data = reader_unsigned(&r, 2);
	struct insn insn = { .flow = FLOW_JUMP, .target = to, .writes = BIT(data & 31) };

	if (type == EX_UACCESS_ERR_ZERO || type == EX_KACCESS_ERR_ZERO)
		insn.writes |= BIT(data >> 5 & 31);
	else if (type != EX_UACCESS_CPY && type != EX_LOAD_UNALIGNED_ZEROPAD)
		insn.flow = FLOW_UNKNOWN;
	insn.writes &= ~BIT(31);
	add_patch(code, (struct patch){ from, .is_fault = true, .insn = insn });
}

/* A callback writes its own code. Those that change a path only take a branch out. */
static void add_alternative(struct code *code, unsigned long old, unsigned long new,
			    unsigned long entry)
{
	struct unwind_reader r = image_reader(code->image, entry + ALT_CAPABILITY);
	bool by_callback = reader_unsigned(&r, 2) & ALT_CALLBACK;
	unsigned int length = reader_u8(&r);

	for (unsigned int at = 0; at < length; at = code_next(code, old + at) - old) {
		struct patch patch = { old + at };

		if (!by_callback) {
			patch.source = new + at;
			patch.insn = code_insn(code, patch.source);
			if (code_cell(code, patch.source))
				code_cell(code, patch.source)->flags |= CELL_REPLACEMENT;
			else
				patch.insn.flow = FLOW_UNKNOWN;
			if (patch.insn.direct && patch.insn.target - new <= length)
				patch.insn.target += old - new;
		}
		add_patch(code, patch);
	}
}

/* Each entry of these tables starts with two pointers to code. */
static void read_table(struct code *code, const char *name, size_t entry_size,
		       void (*add)(struct code *code, unsigned long first,
				   unsigned long second, unsigned long entry))
{
	const struct image *image = code->image;
	struct section table = image_table(image, name);
	bool relative = isa->relative_tables;

	for (; table.size >= entry_size; table.addr += entry_size, table.size -= entry_size)
		add(code, image_pointer(image, table.addr, relative),
		    image_pointer(image, table.addr + (relative ? 4 : image->word_size), relative),
		    table.addr);
}

void collect_patches(struct code *code)
{
	size_t word = code->image->word_size;

	if (isa->relative_tables) {
		read_table(code, "__jump_table", 8 + word, add_jump_label);
		read_table(code, "__ex_table", EX_SIZE, add_typed_fixup);
		read_table(code, ".altinstructions", ALT_SIZE, add_alternative);
	} else {
		read_table(code, "__jump_table", 3 * word, add_jump_label);
		read_table(code, "__ex_table", 2 * word, add_fixup);
	}
	array_sort(code->patches);
}
