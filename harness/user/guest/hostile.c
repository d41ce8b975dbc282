// SPDX-License-Identifier: GPL-2.0
/*
 * hostile NAME: what a user without privilege can do with files, on a 64-bit machine.
 * Root sets the scene and samples, and prints what came of it.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "files.h"
#include "hanging_fs.h"

#define STATS		"/sys/kernel/debug/unwind_user_stats"
#define NR_DAMAGED	600
#define NR_HANGING	12

static struct library library;

/* Sample from a timer. A ring that is mapped read-only is overwritten, and never fills. */
static int sample_often(pid_t pid, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 2000000,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_kernel = getuid() != 0,
		.exclude_callchain_kernel = getuid() != 0,
	};
	int fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);

	if (fd < 0 || mmap(NULL, 9 * getpagesize(), PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		err(1, "sampling");
	return fd;
}

static void sample_all_cpus(void)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		sample_often(-1, cpu);
}

static void become_sampled_user(char **argv)
{
	sampler_open(argv);
	sample_all_cpus();
	if (setuid(NOBODY))
		err(1, "setuid");
}

static Elf64_Shdr *section(char *file, const char *name)
{
	Elf64_Ehdr *header = (void *)file;
	Elf64_Shdr *sections = (void *)file + header->e_shoff, *found = sections;

	while (strcmp(file + sections[header->e_shstrndx].sh_offset + found->sh_name, name))
		found++;
	return found;
}

static Elf64_Phdr *code_segment(char *file)
{
	Elf64_Phdr *found = (void *)file + ((Elf64_Ehdr *)file)->e_phoff;

	while (found->p_type != PT_LOAD || !(found->p_flags & PF_X))
		found++;
	return found;
}

static char *copy_of_library(void)
{
	return memcpy(malloc(library.size), library.data, library.size);
}

/* Damage the headers and the CFI, but not the code, which is to run. */
static void map_damaged_files(void)
{
	const Elf64_Ehdr *header = (void *)library.data;
	const Elf64_Shdr *eh_frame = section(library.data, ".eh_frame");
	const size_t parts[][2] = {
		{ 0, header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) },
		{ header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr) },
		{ eh_frame->sh_offset, eh_frame->sh_size },
	};
	int nr_complete = 0;
	struct chain chain;

	for (int i = 0; i < NR_DAMAGED; i++) {
		char *file = copy_of_library(), *code;

		for (int left = 1 + random() % 6; left--;)
			file[parts[i % 3][0] + random() % parts[i % 3][1]] = random();
		write_file("/tmp/damaged", file, library.size);
		code = map_code("/tmp/damaged", library.size);
		sample_through((library_function *)(code + library.function), &chain);
		nr_complete += !strcmp(chain.verdict, "complete");
		munmap(code, library.size);
		free(file);
		if (i % 2)
			unlink("/tmp/damaged");
	}
	printf("damaged: %d of %d complete\n", nr_complete, NR_DAMAGED);
}

static void show_sparse(const char *title, char *file)
{
	unlink("/tmp/sparse");
	write_file("/tmp/sparse", file, library.size);
	if (truncate("/tmp/sparse", 1L << 40))
		err(1, "truncate");
	show_through(title, map_code("/tmp/sparse", 1L << 32) + library.function);
	free(file);
}

/* The FDE of in_library() begins with its own place in the file. */
static __s32 *address_in_fde(char *file)
{
	__s32 *field = (void *)file + section(file, ".eh_frame")->sh_offset;

	while ((char *)field - file + *field != library.function)
		field++;
	return field;
}

static void huge_files(char **argv)
{
	char *file;

	become_sampled_user(argv);
	show_sparse("sparse", copy_of_library());

	file = copy_of_library();
	code_segment(file)->p_filesz = 1L << 32;
	show_sparse("huge code", file);

	file = copy_of_library();
	section(file, ".eh_frame")->sh_size = 1L << 32;
	show_sparse("huge .eh_frame", file);

	file = copy_of_library();
	section(file, ".eh_frame")->sh_size = 60 << 20;
	show_sparse("long .eh_frame", file);

	file = copy_of_library();
	code_segment(file)->p_filesz = 100 << 20;
	address_in_fde(file)[1] = 99 << 20;
	show_sparse("huge function", file);
}

static void *rewrite_often(void *stop)
{
	while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED)) {
		if (truncate("/tmp/racing", random() % library.size))
			err(1, "truncate");
		write_file("/tmp/racing", library.data, library.size);
		usleep(random() % 20000);
	}
	return NULL;
}

static sigjmp_buf before_call;

static void give_up(int signal)
{
	siglongjmp(before_call, 1);
}

static void spin(void)
{
	for (int i = 0; i < 100000; i++)
		KEEP(i);
}

/* Run the code of a file that another thread keeps truncating and writing again. */
static void race_with_writer(void)
{
	static bool stop;
	pthread_t writer;
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
	signal(SIGBUS, give_up);
	signal(SIGSEGV, give_up);
	signal(SIGILL, give_up);
	write_file("/tmp/racing", library.data, library.size);
	pthread_create(&writer, NULL, rewrite_often, &stop);
	for (int i = 0; i < 1000; i++) {
		char *code = map_code("/tmp/racing", library.size);

		if (!sigsetjmp(before_call, true))
			((library_function *)(code + library.function))(spin);
		munmap(code, library.size);
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	pthread_join(writer, NULL);
}

static void bad_files(char **argv)
{
	become_sampled_user(argv);
	map_damaged_files();
	finish(start_as(NOBODY, race_with_writer));
}

static int ready[2];

static void say_ready_and_sleep(void)
{
	if (write(ready[1], "", 1) != 1)
		err(1, "pipe");
	pause();
}

static pid_t start_sleeper(uid_t uid, void (*fn)(void))
{
	pid_t child;
	char byte;

	if (pipe(ready))
		err(1, "pipe");
	child = start_as(uid, fn);
	if (close(ready[1]) || read(ready[0], &byte, 1) != 1 || close(ready[0]))
		errx(1, "a sleeper has failed");
	return child;
}

static void end(pid_t child)
{
	if (kill(child, SIGKILL) || waitpid(child, NULL, 0) != child)
		err(1, "ending a child");
}

static void map_hanging_files(void)
{
	char path[32];

	for (int i = 0; i < NR_HANGING; i++) {
		sprintf(path, "/hanging/%d", i);
		map_code(path, 4096);
	}
	say_ready_and_sleep();
}

static void map_one_more_hanging_file(void)
{
	map_code("/hanging/99", 4096);
}

/* Mapped before any consumer came, so it is the fault that hangs. */
static void run_hanging_code(void)
{
	((void (*)(void))map_code("/hanging/97", 4096))();
}

/* Run something that nobody has a table for, and wait in it. */
static void map_own_file(void)
{
	library_function *function;
	char path[32];

	sprintf(path, "/tmp/own-%d", getpid());
	write_file(path, library.data, library.size);
	function = (void *)map_code(path, library.size) + library.function;
	function(say_ready_and_sleep);
}

static void show_verdict(const char *title, pid_t pid)
{
	char path[32], line[256] = "";
	FILE *file;

	sprintf(path, "/proc/%d/backtrace", pid);
	do {
		file = fopen(path, "r");
		while (file && fgets(line, sizeof(line), file))
			;
	} while (file && !fclose(file) && strstr(line, "running"));
	printf("%s, %s", title, line);
}

/* This way of reading keeps mmap_lock while it waits. */
static void *read_own_memory(void *addr)
{
	char byte;

	KEEP(pread(open("/proc/self/mem", O_RDONLY), &byte, 1, (long)addr));
	return NULL;
}

static void wait_for_own_lock(void)
{
	void *addr = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open("/hanging/98", O_RDONLY), 0);
	pthread_t reader;

	pthread_create(&reader, NULL, read_own_memory, addr);
	while (!usleep(100000))
		munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

static void hanging_reads(void)
{
	pid_t server = mount_hanging_fs("/hanging");
	pid_t holder = start_sleeper(NOBODY, map_hanging_files);
	pid_t earlier = start_sleeper(NOBODY + 1, map_own_file), stuck, later;
	pid_t locked = start_as(0, wait_for_own_lock);
	pid_t faulting = start_as(NOBODY, run_hanging_code);

	/* The workers hang on the holder's files, and the next task on its own. */
	sleep(1);
	sample_all_cpus();
	stuck = start_as(NOBODY, map_one_more_hanging_file);
	later = start_sleeper(NOBODY + 1, map_own_file);
	sleep(2);
	printf("stuck: %s\n", waitpid(stuck, NULL, WNOHANG) ? "no" : "yes");
	show_verdict("another user, from before", earlier);
	show_verdict("another user, since", later);
	show_verdict("with its memory locked", locked);
	show_verdict("with its code hanging", faulting);

	end(stuck);
	end(holder);
	end(earlier);
	end(later);
	end(server);
	/* FUSE does not let these two die while their server lives. */
	end(faulting);
	end(locked);
	for (int tries = 0; umount("/hanging"); tries++) {
		if (tries == 100)
			err(1, "umount");
		usleep(100000);
	}
	printf("unmounted\n");
}

#define GROUP	"/cgroup/user/"

/* This has a table of 4 to 5 MB. */
static void map_large_file(void)
{
	char *file = copy_of_library();

	sample_often(0, -1);
	code_segment(file)->p_filesz = 100 << 20;
	address_in_fde(file)[1] = 99 << 20;
	write_file("/tmp/large", file, library.size);
	if (truncate("/tmp/large", 1L << 30))
		err(1, "truncate");
	map_code("/tmp/large", library.size);
	say_ready_and_sleep();
}

static void join_group_and_map(void)
{
	write_text(GROUP "cgroup.procs", "0");
	if (setuid(NOBODY))
		err(1, "setuid");
	map_large_file();
}

static void show_memory(const char *title)
{
	/* Tables are freed after a grace period, and the statistics lag. */
	sleep(3);
	printf("%s: %ld in tables, %ld in the cgroup\n", title, number_in(STATS, "bytes: "),
	       number_in(GROUP "memory.stat", "\nkernel "));
}

static void charges(void)
{
	pid_t child;

	if (mkdir("/cgroup", 0755) || mount("none", "/cgroup", "cgroup2", 0, NULL))
		err(1, "cgroups");
	write_text("/cgroup/cgroup.subtree_control", "+memory");
	mkdir(GROUP, 0755);
	sample_often(0, -1);

	show_memory("at first");
	child = start_sleeper(0, join_group_and_map);
	show_memory("mapped");
	end(child);
	show_memory("unused");
	/* This fails when there is no more to reclaim. */
	KEEP(write(open(GROUP "memory.reclaim", O_WRONLY), "100M", 4));
	show_memory("reclaimed");

	write_text(GROUP "memory.max", "4M");
	child = start_sleeper(0, join_group_and_map);
	show_memory("in a small cgroup");
	printf("killed for memory: %ld\n", number_in(GROUP "memory.events", "oom_kill "));
	end(child);
}

static void sample_self_and_sleep(void)
{
	sample_often(0, -1);
	say_ready_and_sleep();
}

/* The one process has a file that no other maps. */
static void own_tasks(void)
{
	pid_t other = start_sleeper(NOBODY + 1, map_own_file);
	pid_t watcher = start_sleeper(NOBODY, sample_self_and_sleep);

	sleep(2);
	printf("files of one user's event: %ld\n", number_in(STATS, "files: "));
	sample_all_cpus();
	sleep(2);
	printf("files of root's: %ld\n", number_in(STATS, "files: "));
	end(other);
	end(watcher);
}

int main(int argc, char **argv)
{
	const char *name = argc == 2 ? argv[1] : "";

	setlinebuf(stdout);
	write_text("/proc/sys/kernel/perf_event_paranoid", "2");
	library = read_library("libfirst.so");
	if (!strcmp(name, "bad-files"))
		bad_files(argv);
	else if (!strcmp(name, "huge-files"))
		huge_files(argv);
	else if (!strcmp(name, "hanging-reads"))
		hanging_reads();
	else if (!strcmp(name, "memory"))
		charges();
	else if (!strcmp(name, "own-tasks"))
		own_tasks();
	else
		errx(2, "no such test");
	return 0;
}
