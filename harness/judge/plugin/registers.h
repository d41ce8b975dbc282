/* SPDX-License-Identifier: GPL-2.0 */
/* Where a register is in QEMU's state of a CPU. */
#ifndef JUDGE_REGISTERS_H
#define JUDGE_REGISTERS_H

#include <dlfcn.h>
#include <err.h>
#include <string.h>

#include "qemu.h"

struct reg {
	size_t offset, size;
};

static inline struct reg find_reg(const char *description, const char *name)
{
	const struct vmstate *vmstate = dlsym(RTLD_DEFAULT, description);

	if (!vmstate)
		errx(1, "judge: this QEMU does not export %s", description);
	for (const struct vmstate_field *field = vmstate->fields; field->name; field++) {
		if (!strcmp(field->name, name))
			return (struct reg){ field->offset, field->size };
	}
	errx(1, "judge: this QEMU has no %s", name);
}

#endif
