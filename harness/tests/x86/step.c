// SPDX-License-Identifier: GPL-2.0
/*
 * Run each of the functions that this is linked with, one instruction at a time, on a
 * stack of its own. Before each instruction, write a struct sample to standard output.
 * A function is left when it faults, or when SP leaves that stack.
 */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define STACK_WORDS	128
#define CFA_WORD	120
#define MAX_STEPS	200
#define CALLERS_FP	0x5ca1ab1e0000
#define TRAP_FLAG	0x100

struct sample {
	long function;		/* its index */
	long stack_address, cfa, return_address, callers_fp;
	long regs[17];		/* in the order of DWARF's columns */
	long stack[STACK_WORDS];
};

extern const long functions[], nr_functions;

/* The rest of this is for stores that go astray. */
static long room[3][STACK_WORDS] __attribute__((__aligned__(64)));
static char handler_stack[1 << 16];
static sigjmp_buf next_function;
static long function, steps;

/* Make the interrupted code call the function, with the trap flag set. */
static void start(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	memset(room, 0, sizeof(room));
	memset(regs, 0, REG_RIP * sizeof(*regs));
	room[1][CFA_WORD - 1] = (long)&next_function;
	regs[REG_RSP] = (long)&room[1][CFA_WORD - 1];
	regs[REG_RBP] = CALLERS_FP;
	regs[REG_RSI] = 16;			/* a size */
	regs[REG_RDI] = (long)&room[1][32];	/* the top of another stack */
	regs[REG_RIP] = functions[function];
	regs[REG_EFL] |= TRAP_FLAG;
	steps = 0;
}

static void stop(int signal, siginfo_t *info, void *context)
{
	siglongjmp(next_function, 1);
}

static void step(int signal, siginfo_t *info, void *context)
{
	static const int order[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	struct sample sample = {
		function, (long)room[1], (long)&room[1][CFA_WORD], (long)&next_function, CALLERS_FP
	};
	unsigned long depth = regs[REG_RSP] - (long)room[1];

	if (++steps > MAX_STEPS || depth >= sizeof(room[1]))
		stop(signal, info, context);

	/* In the kernel, an interrupt could overwrite all that is below SP. */
	if (regs[REG_RSP] > (long)&room[1][64])
		memset(&room[1][64], 0, regs[REG_RSP] - (long)&room[1][64]);

	for (int i = 0; i < 17; i++)
		sample.regs[i] = regs[order[i]];
	memcpy(sample.stack, room[1], sizeof(sample.stack));
	fwrite(&sample, sizeof(sample), 1, stdout);
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	sigaction(signal, &action, NULL);
}

int main(void)
{
	stack_t stack = { .ss_sp = handler_stack, .ss_size = sizeof(handler_stack) };

	sigaltstack(&stack, NULL);
	handle(SIGUSR1, start);
	handle(SIGTRAP, step);
	handle(SIGSEGV, stop);
	handle(SIGBUS, stop);
	handle(SIGILL, stop);

	for (function = 0; function < nr_functions; function++) {
		if (!sigsetjmp(next_function, 1))
			raise(SIGUSR1);
	}
	return 0;
}
