// SPDX-License-Identifier: GPL-2.0
/* The callees that do not behave as the ABI says. */
#include <string.h>
#include <linux/kernel.h>

#include "cficheck.h"

/* ftrace's two instructions, and the pointer that may come before them. */
#define MAX_NOPS	4

enum callee_kind callee_kind_by_name(const char *name)
{
#define NORETURN(function)	#function,
	static const char * const noreturns[] = {
#include "../../objtool/noreturns.h"
	};

	for (size_t i = 0; i < ARRAY_SIZE(noreturns); i++) {
		if (!strcmp(name, noreturns[i]))
			return CALLEE_NORETURN;
	}
	return strcmp(name, "_mcount") ? CALLEE_ORDINARY : CALLEE_MCOUNT;
}

/* An FDE may start only after a function's patchable entry. */
unsigned long code_skip_nops(const struct code *code, unsigned long addr)
{
	for (int i = 0; i < MAX_NOPS; i++, addr = code_next(code, addr)) {
		const struct cell *cell = code_cell(code, addr);

		if (!cell || cell->claim || !cell_is_filler(cell))
			break;
	}
	return addr;
}

enum callee_kind code_callee_kind(const struct code *code, unsigned long call,
				  unsigned long target)
{
	const struct relocation *relocation = image_relocation(code->image, call);
	const struct cell *cell = code_cell(code, target);
	const struct function *callee;

	if (!target)
		return relocation ? callee_kind_by_name(relocation->name) : CALLEE_ORDINARY;
	if (cell && cell->callee_kind)
		return cell->callee_kind;

	callee = cell_function(code, code_cell(code, code_skip_nops(code, target)));
	return callee && callee->is_mapped && !callee->has_exit ? CALLEE_NORETURN : CALLEE_ORDINARY;
}
