// SPDX-License-Identifier: GPL-2.0
/* Find the cells of instructions by their addresses. */
#include "cficheck.h"

const struct isa *isa;

/* The cell of the unit at @addr, or NULL. */
static struct cell *unit_at(const struct code *code, unsigned long addr)
{
	size_t rank = array_rank(code->texts, addr);
	const struct text *text = rank ? &code->texts.at[rank - 1] : NULL;

	if (!text || addr - text->addr >= text->size || addr % isa->unit)
		return NULL;
	return text_cell(text, addr);
}

/* The cell of the instruction that starts at @addr, or NULL. */
struct cell *code_cell(const struct code *code, unsigned long addr)
{
	struct cell *cell = unit_at(code, addr);

	return cell && cell->size ? cell : NULL;
}

bool code_is_within_insn(const struct code *code, unsigned long addr)
{
	const struct cell *cell = unit_at(code, addr);

	return cell && !cell->size;
}

/* The address of the instruction before that at @addr. */
unsigned long code_previous(const struct code *code, unsigned long addr)
{
	do {
		addr -= isa->unit;
	} while (code_is_within_insn(code, addr));
	return addr;
}

void code_reject(struct code *code, struct function *function, unsigned long addr,
		 const char *why)
{
	if (!function->rejected)
		image_warn(code->image, addr, why);
	function->rejected = true;
}
