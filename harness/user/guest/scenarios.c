// SPDX-License-Identifier: GPL-2.0
/* scenarios NAME...: take a sample on each kind of stack, and print the names of its frames. */
#include <alloca.h>
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sampler.h"

typedef void library_function(void (*callback)(void));

void bound_lazily(void);
void also_bound_lazily(void);

static char *page;
static const char *running;

FRAME void leaf(void)
{
	*page = 1;
}

FRAME void middle(void)
{
	leaf();
	KEEP(0);
}

FRAME void plain(void)
{
	middle();
	KEEP(0);
}

FRAME void with_alloca(void)
{
	KEEP(alloca(strlen(running) * 100));
	middle();
	KEEP(0);
}

/* This needs its frame pointer back from the callee, which has one too. */
FRAME void realigned(void)
{
	char room[64] __attribute__((aligned(128)));

	KEEP(room);
	KEEP(alloca(strlen(running)));
	with_alloca();
	KEEP(room);
}

FRAME void large_frame(void)
{
	char room[200000];

	KEEP(room);
	middle();
	KEEP(room);
}

FRAME void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf();
	KEEP(0);
}

FRAME void deep(void)
{
	recurse(99);
	KEEP(0);
}

FRAME void too_deep(void)
{
	recurse(200);
	KEEP(0);
}

FRAME void *thread_start(void *unused)
{
	middle();
	return NULL;
}

FRAME void thread(void)
{
	pthread_t id;

	if (pthread_create(&id, NULL, thread_start, NULL) || pthread_join(id, NULL))
		errx(1, "pthread_create() failed");
}

FRAME void child(void)
{
	if (!fork()) {
		middle();
		_exit(0);
	}
	wait(NULL);
}

/* A signal comes in a leaf, whose caller may be in no more than a register. */
static char *forbidden;

FRAME void faulting_leaf(void)
{
	*forbidden = 1;
}

FRAME void handler(int number, siginfo_t *info, void *context)
{
	/* To write the signal's frame may have faulted. That sample's verdict is not ours. */
	sampler_arm(page);
	middle();
	mprotect(forbidden, 1, PROT_WRITE);
}

static void set_handler(int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = flags };

	forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &action, NULL);
}

FRAME void old_signal(void)
{
	set_handler(0);
	faulting_leaf();
	KEEP(0);
}

FRAME void rt_signal(void)
{
	set_handler(SA_SIGINFO);
	faulting_leaf();
	KEEP(0);
}

/* The signal's stack lies above the interrupted frames. */
FRAME void signal_stack(void)
{
	char room[64 << 10];

	sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL);
	set_handler(SA_SIGINFO | SA_ONSTACK);
	faulting_leaf();
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

#ifndef __mips__
/* As musl and Go have it, with no CFI. */
asm(".text; nop; .globl restorer; .type restorer, %function; restorer:"
#ifdef __x86_64__
	"mov $15, %rax; syscall;"
#else
	"mov x8, #139; svc #0;"
#endif
	".size restorer, . - restorer");

void restorer(void);

FRAME void own_restorer(void)
{
	unsigned long action[] = { (long)handler, SA_SIGINFO | 0x04000000, (long)restorer, 0 };

	set_handler(0);
	syscall(SYS_rt_sigaction, SIGSEGV, action, NULL, 8);
	faulting_leaf();
	KEEP(0);
}

/* It makes a frame record, and calls its argument. */
static const unsigned char generated[] = {
#ifdef __x86_64__
	0x55, 0x48, 0x89, 0xe5, 0x50, 0x50, 0xff, 0xd7, 0xc9, 0xc3,
#else
	0xfd, 0x7b, 0xbe, 0xa9, 0xfd, 0x03, 0x00, 0x91, 0x00, 0x00, 0x3f, 0xd6,
	0xfd, 0x7b, 0xc2, 0xa8, 0xc0, 0x03, 0x5f, 0xd6,
#endif
};

/* On arm64 a frame record loses SP, and only one of the caller's own can restore that. */
#ifdef __aarch64__
__attribute__((optimize("no-omit-frame-pointer")))
#endif
FRAME void jit(void)
{
	char *code = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	memcpy(code, generated, sizeof(generated));
	__builtin___clear_cache(code, code + sizeof(generated));
	((library_function *)code)(middle);
	KEEP(0);
}
#endif

FRAME void vdso(void)
{
	void *handle = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	int (*get_time)(clockid_t clock, void *time) = dlsym(handle, "__vdso_clock_gettime") ?:
						       dlsym(handle, "__kernel_clock_gettime");

	get_time(CLOCK_MONOTONIC_COARSE, page);
	KEEP(0);
}

/* The sample comes in the kernel, where MIPS has saved few registers. */
FRAME void system_call(void)
{
	KEEP(alloca(strlen(running) * 100));
	KEEP(getcwd(page, 100));
}

static library_function *load(const char *path, void **handle)
{
	*handle = dlopen(path, RTLD_NOW);
	if (!*handle)
		errx(1, "%s", dlerror());
	return dlsym(*handle, "in_library");
}

FRAME void loaded(void)
{
	void *handle;

	load("libfirst.so", &handle)(middle);
	KEEP(0);
}

/* Another file has just been at the same address. */
FRAME void reused(void)
{
	library_function *first, *second;
	void *handle;

	first = load("libsecond.so", &handle);
	dlclose(handle);
	second = load("libthird.so", &handle);
	if (first != second)
		errx(1, "the second library has another address");
	second(middle);
	KEEP(0);
}

/* The linker is told to define this. The padding keeps all other code out of its page. */
extern char stubs_start[];
asm(".pushsection .text.padding, \"ax\"; .balign 0x10000; .space 0x10000; .popsection");

FRAME void stub(void)
{
	sampler_arm(stubs_start);
	bound_lazily();
	KEEP(0);
}

/* The lazy binder faults in the library's table of symbols. */
FRAME void binder(void)
{
	Dl_info library;

	dladdr(dlsym(RTLD_DEFAULT, "in_library"), &library);
	sampler_arm(library.dli_fbase);
	also_bound_lazily();
	KEEP(0);
}

static jmp_buf back;

FRAME void jumper(void)
{
	longjmp(back, 1);
}

FRAME void jumps_back(void)
{
	jumper();
	KEEP(0);
}

/* With uretprobes on the two above, the kernel has records of frames that are gone. */
FRAME void after_longjmp(void)
{
	if (!setjmp(back))
		jumps_back();
	leaf();
	KEEP(0);
}

/* With uretprobes on both, two records share one return address. */
FRAME void tail_caller(void)
{
	middle();
}

FRAME void tail_call(void)
{
	tail_caller();
	KEEP(0);
}

#ifdef __x86_64__
asm(".text; .globl long_nop; .type long_nop, %function; long_nop: .cfi_startproc;"
	".byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0; ret;"
	".cfi_endproc; .size long_nop, . - long_nop");

void long_nop(void);

/*
 * When a uprobe on the NOP is first hit, the kernel replaces it with code that lowers SP by 128
 * and makes a call. The second time, that call faults, since it pushes into the page below.
 */
FRAME void optimized_probe(void)
{
	char *here = __builtin_frame_address(0);
	char *boundary = here - (long)here % getpagesize() - 2 * getpagesize();

	long_nop();
	sampler_arm(boundary - getpagesize());
	KEEP(alloca(here - boundary - 128));
	long_nop();
	KEEP(0);
}
#endif

FRAME void many_samples(void)
{
	for (int i = 0; i < 1000; i++) {
		sampler_arm(page);
		leaf();
	}
}

/* The rest show stacks of their own. */
FRAME void sleeper(void)
{
	sleep(1000);
	KEEP(0);
}

FRAME void stuck(void)
{
	pid_t pid = fork();
	char text[4096] = "";

	if (!pid)
		sleeper();
	while (!strstr(text, "nanosleep") || strstr(text, "running")) {
		int fd;

		usleep(100000);
		sprintf(text, "/proc/%d/backtrace", pid);
		fd = open(text, O_RDONLY);
		memset(text, 0, sizeof(text));
		if (read(fd, text, sizeof(text) - 1) < 0 || close(fd))
			err(1, "reading the backtrace");
	}
	kill(pid, SIGKILL);
	printf("%s", text);

	/* As for /proc/PID/stack, to own the file is not enough. */
	if (setuid(1000) || prctl(PR_SET_DUMPABLE, 1))
		err(1, "setuid");
	if (read(open("/proc/self/backtrace", O_RDONLY), text, 1) < 0)
		printf("without privilege: %m\n");
	exit(0);
}

FRAME void crash(void)
{
	page = NULL;
	middle();
	KEEP(0);
}

FRAME void rename_at(int depth)
{
	if (depth)
		rename_at(depth - 1);
	else
		prctl(PR_SET_NAME, "renamed");
	KEEP(0);
}

/* ftrace can name the files of a process only while that is alive. */
static void show_trace(void)
{
	FILE *trace = fopen("/sys/kernel/tracing/trace", "r");

	for (int byte; trace && (byte = getc(trace)) != EOF;)
		putchar(byte);
}

FRAME void renames(void)
{
	rename_at(30);
	show_trace();
	exit(0);
}

FRAME void signalled(void)
{
	rt_signal();
	show_trace();
	exit(0);
}

FRAME void long_path(void)
{
	char *own = realpath("/proc/self/exe", NULL), path[202];

	sprintf(path, "/%0200d", 0);
	rename_at(100);
	if (rename(own, path))
		err(1, "rename");
	show_trace();
	exit(rename(path, own));
}

int main(int argc, char **argv)
{
	void (*scenario)(void);

	sampler_open(argv);
	page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 1; i < argc; i++) {
		struct chain chain;

		scenario = dlsym(RTLD_DEFAULT, argv[i]);
		if (!scenario)
			errx(1, "no scenario %s", argv[i]);
		running = argv[i];
		sampler_arm(page);
		scenario();
		sampler_take(&chain);
		sampler_print(running, &chain);
	}
	return 0;
}
