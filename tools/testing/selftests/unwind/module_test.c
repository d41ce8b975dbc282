// SPDX-License-Identifier: GPL-2.0
/*
 * What KUnit cannot do: oops in a module, and load one whose table is damaged. The expected
 * frames are the calls in test_modules/unwind_demo.c. This taints the kernel, and
 * leaves the module loaded.
 */
#include <ctype.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "../kselftest_harness.h"

#define MODULE		"test_modules/unwind_demo.ko"
#define ACTION		"/sys/kernel/debug/unwind_demo"
#define NR_DAMAGES	40

FIXTURE(demo) {
	char *file;		/* a private copy of the module */
	size_t size;
	int kmsg;
	bool oopsed;
	char log[64 << 10];	/* what the last load or action has logged */
};

static void read_log(FIXTURE_DATA(demo) * self)
{
	char record[2048];
	size_t used = 0;
	ssize_t size;

	self->log[0] = '\0';
	while ((size = read(self->kmsg, record, sizeof(record) - 1)) > 0) {
		record[size] = '\0';
		if (used + size < sizeof(self->log))
			used += sprintf(self->log + used, "%s", strchr(record, ';') + 1);
	}
}

static int load(FIXTURE_DATA(demo) * self)
{
	int err = syscall(SYS_init_module, self->file, self->size, "busy=1");

	read_log(self);
	return err;
}

static int unload(void)
{
	return syscall(SYS_delete_module, "unwind_demo", O_NONBLOCK);
}

/* An oops kills the process that has caused it. Return whether that has happened. */
static bool act(FIXTURE_DATA(demo) * self, const char *action)
{
	int status = 0;

	if (!fork())
		_exit(write(open(ACTION, O_WRONLY), action, strlen(action)) < 0);
	wait(&status);
	read_log(self);
	return WIFSIGNALED(status);
}

/* Does the first trace in @log have these frames in a row? Guesses do not count. */
static bool has_frames(const char *log, const char *wanted)
{
	const char *trace = strstr(log, "Call Trace:") ?: strstr(log, "Call trace:");
	char frames[4096] = " ";

	for (const char *end = trace; end && (end = strstr(end + 1, "+0x"));) {
		const char *start = end;
		size_t used = strlen(frames);

		while (isalnum(start[-1]) || strchr("_.", start[-1]))
			start--;
		if (start[-2] != '?')
			snprintf(frames + used, sizeof(frames) - used, "%.*s ",
				 (int)strcspn(start, ".+"), start);
	}
	return strstr(frames, wanted);
}

static ElfW(Shdr) * find_section(char *file, const char *name)
{
	ElfW(Ehdr) * header = (void *)file;
	ElfW(Shdr) * sections = (void *)(file + header->e_shoff);
	const char *names = file + sections[header->e_shstrndx].sh_offset;

	for (int i = 0; i < header->e_shnum; i++) {
		if (!strcmp(names + sections[i].sh_name, name))
			return &sections[i];
	}
	return NULL;
}

static bool panics_on_oops(void)
{
	char value = '1';
	int fd = open("/proc/sys/kernel/panic_on_oops", O_RDONLY);
	bool panics = read(fd, &value, 1) != 1 || value != '0';

	close(fd);
	return panics;
}

FIXTURE_SETUP(demo)
{
	int fd = open(MODULE, O_RDONLY);
	struct stat status;

	if (getuid() || access("/sys/kernel/debug/unwind_stats", R_OK))
		SKIP(return, "this needs root, debugfs and CONFIG_STACK_UNWIND");
	if (fd < 0)
		SKIP(return, MODULE " was not built");
	if (!access(ACTION, F_OK))
		SKIP(return, "an earlier run has left the module loaded");

	ASSERT_EQ(0, fstat(fd, &status));
	self->size = status.st_size;
	self->file = mmap(NULL, self->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	ASSERT_NE(MAP_FAILED, self->file);

	self->kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	ASSERT_EQ(0, lseek(self->kmsg, 0, SEEK_END));
}

FIXTURE_TEARDOWN(demo)
{
	/* debugfs would wait for ever for the write that has oopsed. */
	if (!self->oopsed)
		unload();
}

TEST_F(demo, dump_stack)
{
	ASSERT_EQ(0, load(self));
	act(self, "dump");
	EXPECT_TRUE(has_frames(self->log, " demo_dump demo_action "));
	EXPECT_EQ(NULL, strstr(self->log, "unwind: unreliable"));
}

TEST_F(demo, damaged_table)
{
	ElfW(Shdr) * table = find_section(self->file, ".unwind_table");

	ASSERT_NE(NULL, table);
	for (int i = 0; i < NR_DAMAGES; i++) {
		char *byte = self->file + table->sh_offset + i * table->sh_size / NR_DAMAGES;

		*byte ^= 1 << i % 8;
		ASSERT_EQ(0, load(self));
		EXPECT_NE(NULL, strstr(self->log, "no trace through this module is reliable"));
		act(self, "walk");
		EXPECT_NE(NULL, strstr(self->log, "verdict no-cfi"));
		ASSERT_EQ(0, unload());
		*byte ^= 1 << i % 8;
	}

	ASSERT_EQ(0, load(self));
	act(self, "walk");
	EXPECT_NE(NULL, strstr(self->log, "verdict reliable"));
}

TEST_F(demo, oops_in_a_leaf)
{
	if (panics_on_oops())
		SKIP(return, "panic_on_oops is set");

	ASSERT_EQ(0, load(self));
	self->oopsed = act(self, "oops");
	ASSERT_TRUE(self->oopsed);
	EXPECT_TRUE(has_frames(self->log, " demo_oops demo_action "));
	EXPECT_EQ(NULL, strstr(self->log, "unwind: unreliable"));
}

TEST_HARNESS_MAIN
