// SPDX-License-Identifier: GPL-2.0
/* Gather the CFI of a file, and have the compiler make its table. */
#include "cfi.h"

/* This is too large for a stack that a filesystem's read goes on top of. */
struct making {
	struct ustack_machine machine;
	struct ustack_elf elf;
	struct ustack_cfi cfi;
};

static int gather(struct making *m)
{
	int err = ustack_cfi_read(&m->cfi, &m->elf, &m->machine.target.columns);

	if (!err && m->machine.describe) {
		ustack_cfi_sort(&m->cfi);
		err = m->machine.describe(&m->elf, &m->cfi) ?: m->cfi.error;
	}
	if (err)
		return err;

	ustack_cfi_sort(&m->cfi);
	return m->cfi.nr_functions ? 0 : -ENODATA;
}

static int compile(struct making *m, struct ustack_table *result)
{
	/* Nothing holds a user's CFI against the code. It is believed, as any debugger does. */
	static const struct unwind_range everything = { 0, ULONG_MAX };
	const struct unwind_code *first = ustack_find_code(&m->elf, m->elf.entry);
	const struct unwind_source source = {
		.target = &m->machine.target,
		.budget = m->cfi.budget,
		.eh_frame = &m->cfi.section,
		.codes = m->elf.codes,
		.nr_codes = m->elf.nr_codes,
		.functions = m->cfi.functions,
		.nr_functions = m->cfi.nr_functions,
		.verified = &everything,
		.nr_verified = 1,
	};
	size_t size;

	result->entry = first ? m->elf.entry - first->origin : 0;
	result->table = unwind_cfi_compile(&source, &size);
	return result->table ? 0 : -ENOMEM;
}

/* Free result->table with kvfree(). For the errors, see elf.h. */
int ustack_make_table(const struct ustack_machine *machine, const struct ustack_image *image,
		      struct ustack_table *result)
{
	struct making *m = unwind_alloc(image->budget, 1, sizeof(*m));
	int err;

	if (!m)
		return -ENOMEM;

	err = ustack_read_headers(machine, image, &m->elf);
	if (!err) {
		m->machine = *machine;
		m->machine.target.lower = ustack_lower;
		m->machine.target.word_size = machine->word_size(&m->elf);
		m->machine.target.big_endian = m->elf.big_endian;
		err = gather(m);
	}
	if (!err)
		err = compile(m, result);

	ustack_cfi_free(&m->cfi);
	kvfree(m);
	return err;
}
