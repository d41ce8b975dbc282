// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <linux/elf.h>
#include <linux/kernel.h>

#include "user_file.h"

static bool read_bytes(const struct ustack_image *image, void *to, u64 offset, size_t size)
{
	struct user_file *file = container_of(image, struct user_file, image);

	assert(offset <= image->size && size <= image->size - offset);
	memcpy(to, file->data + offset, size);
	return ++file->nr_reads != file->failing_read;
}

static bool spend(struct unwind_budget *budget, size_t bytes)
{
	struct user_file *file = container_of(budget, struct user_file, budget);

	file->spent += bytes;
	return ++file->nr_spends < file->failing_spend || !file->failing_spend;
}

int user_file_load(struct user_file *file, const void *data, size_t size)
{
	u16 machine = 0;

	if (size >= sizeof(Elf32_Ehdr))
		memcpy(&machine, data + offsetof(Elf32_Ehdr, e_machine), sizeof(machine));

	file->image = (struct ustack_image){ read_bytes, size, &file->budget };
	file->budget.spend = spend;
	file->data = data;
	file->machine = machine == EM_MIPS ? &ustack_mips :
			machine == EM_AARCH64 ? &ustack_arm64 : &ustack_x86_64;
	return ustack_make_table(file->machine, &file->image, &file->table);
}
