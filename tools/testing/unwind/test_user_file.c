// SPDX-License-Identifier: GPL-2.0
/* Users' files that are damaged, too large or unreadable. */
#include "test.h"
#include "user_file.h"
#include "user_linker.h"

static struct linked *file;
static size_t file_size;

static void link_one_function(u16 machine)
{
	asm_reset();
	asm_fde(asm_cie(), 0, 0x10, BYTES());
	free(file);
	file = link_file(machine, section.data, section.size, &file_size);
}

static int load_with(struct user_file user)
{
	int err = user_file_load(&user, file, file_size);

	EXPECT_EQ(!user.table.table, !!err);
	free((void *)user.table.table);
	return err;
}

/* What comes of the file once @change is made to it? */
#define EXPECT_AFTER(change, error) ({			\
	link_one_function(EM_X86_64);			\
	change;						\
	EXPECT_EQ(load_with((struct user_file){}), error);	\
})

TEST(user_file_is_no_program)
{
	EXPECT_AFTER(, 0);
	EXPECT_AFTER(file_size = 63, -ENOEXEC);
	EXPECT_AFTER(file->header.e_ident[1] = 'e', -ENOEXEC);
	EXPECT_AFTER(file->header.e_ident[EI_DATA] ^= 3, -ENOEXEC);
	EXPECT_AFTER(file->header.e_ident[EI_CLASS] = ELFCLASS32, -ENOEXEC);
	EXPECT_AFTER(file->header.e_machine = EM_386, -ENOEXEC);
	EXPECT_AFTER(file->header.e_phentsize--, -ENOEXEC);
	EXPECT_AFTER(file->header.e_phoff = -8, -ENOEXEC);
	EXPECT_AFTER(file->load.p_flags = PF_R, -ENOEXEC);
	EXPECT_AFTER(file->load.p_filesz = file_size + 1, -ENOEXEC);
	EXPECT_AFTER(file->load.p_vaddr = -0x1000, -ENOEXEC);
	EXPECT_AFTER(file->eh_frame_hdr = file->load, -ENOEXEC);
}

TEST(user_file_needs_one_way_to_its_cfi)
{
	EXPECT_AFTER(file->header.e_shnum = 0, 0);
	EXPECT_AFTER(file->header.e_shoff = -1, 0);
	EXPECT_AFTER(file->header.e_shstrndx = NR_PARTS, 0);
	EXPECT_AFTER(file->sections[PART_EH_FRAME].sh_type = SHT_NOBITS, 0);
	EXPECT_AFTER(file->header.e_phnum = 1, 0);
	EXPECT_AFTER((file->header.e_shnum = 0, file->header.e_phnum = 1), -ENODATA);
	EXPECT_AFTER((file->header.e_shnum = 0, file->index.eh_frame = -0x1000), -ENODATA);
	EXPECT_AFTER(file->load.p_filesz = TEXT, -ENODATA);
}

/* The limits refuse before anything so large is read. */
TEST(user_file_past_a_limit)
{
	EXPECT_AFTER(file->header.e_phnum = USTACK_MAX_HEADERS + 1, -EFBIG);
	EXPECT_AFTER((file_size = 1UL << 40, file->load.p_filesz = USTACK_MAX_CODE), 0);
	EXPECT_AFTER((file_size = 1UL << 40, file->load.p_filesz = USTACK_MAX_CODE + 1), -EFBIG);
	EXPECT_AFTER((file_size = 1UL << 40,
		      file->sections[PART_EH_FRAME].sh_size = UNWIND_MAX_SECTION + 1), -EFBIG);
}

static void link_with_all_parts(u16 machine)
{
	static const u32 record[8] = { TEXT + 0x100 }, stubs[8];

	link_one_function(machine);
	link_part(file, PART_PDR, record, sizeof(record));
	link_part(file, PART_PLT, stubs, sizeof(stubs));
}

/* LeakSanitizer checks that each failure frees all. */
TEST(user_file_when_any_allocation_or_read_fails)
{
	static const u16 machines[] = { EM_X86_64, EM_AARCH64, EM_MIPS };

	for (int i = 0; i < ARRAY_SIZE(machines); i++) {
		struct user_file whole = {};

		link_with_all_parts(machines[i]);
		EXPECT_EQ(user_file_load(&whole, file, file_size), 0);
		free((void *)whole.table.table);
		EXPECT(whole.nr_reads >= 5 && whole.nr_spends >= 20);

		for (unsigned int nth = 1; nth <= whole.nr_reads; nth++)
			EXPECT_EQ(load_with((struct user_file){ .failing_read = nth }), -EIO);
		for (unsigned int nth = 1; nth <= whole.nr_spends; nth++)
			EXPECT_EQ(load_with((struct user_file){ .failing_spend = nth }), -ENOMEM);
	}
}
