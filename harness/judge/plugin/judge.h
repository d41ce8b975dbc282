/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A QEMU plugin that knows each task's stack of calls from the instructions that run,
 * and holds the unwinder's traces against it. It reads no CFI.
 *
 *	plugin.c	hooks every translated block, and takes the guest's messages
 *	machine.c	reads registers and memory, and has a map of the kernel's text
 *	calls.c		follows calls, returns, exceptions and task switches
 *	verdict.c	compares traces with those stacks, forged ones too
 *	aim.c		makes interrupts land on each instruction of assembly, tracers and JITs
 *	x86.c, ...	what differs between the architectures
 *
 * It needs -icount, under which all CPUs run on one thread.
 */
#ifndef JUDGE_H
#define JUDGE_H

#include <stdio.h>

#include "../guest/message.h"
#include "registers.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define MAX_DEPTH		256

/* An instruction that changes the stack of calls. */
struct transfer {
	enum {
		NO_TRANSFER,
		CALL,
		DOOMED_CALL,		/* its callee drops the return address */
		DETOUR,			/* an optimised kprobe's jump to its buffer */
		LEAP,			/* the jump by which a thunk or out-of-line code ends */
		RETURN,
		EXCEPTION_RETURN,
		/* These two take effect at once, in the middle of a block. */
		SKIP,			/* a BPF trampoline drops the traced function's frame */
		THROW,			/* a BPF exception adopts the main program's frame */
	} kind;
	bool has_slot;
	u64 addr;
	u64 link;			/* the PC of the frame that it opens */
};

/* Where a CPU is, or was when an exception came. */
struct place {
	u64 pc, sp;
	bool is_vector;			/* exceptions enter at this PC */
	bool after_int3;		/* which has just run, and lies before this PC */
};

struct frame {
	enum { CALLED, DOOMED, DETOURED, INTERRUPTED } kind;
	u64 pc, sp;			/* where it goes on */
	struct claim *claims;		/* see verdict.c */

	u64 link;			/* the link register, unless the frame was called */

	/* A detoured frame moves on from its kprobe as the copies of its instructions run. */
	u64 probe;
	u64 buffer, copies;		/* where the detour began, and the copies; or 0 */

	/* The rest is only for an interrupted frame. */
	bool is_nmi;
	u64 held_at;			/* the instruction at which aim.c had held the CPU, or 0 */
	bool aimed;			/* because that one needed a sample */
	u64 time;
};

struct task {
	u64 address;			/* of its task_struct */
	bool on_cpu;
	u64 left_cpu;			/* at this time */
	int depth;
	struct frame frames[MAX_DEPTH];	/* the outermost first */
};

struct cpu {
	void *state;			/* QEMU's */
	struct task *task;
	const struct transfer *transfer; /* it has run, and its target is yet to be seen */
	u64 last_pc;			/* of the last block */

	/* From the start of the context switch until SP moves to the other stack. */
	struct task *next_task;
	const struct frame *switch_frame;
	u64 switch_sp;

	u64 held_at;			/* the block here was entered, but left before it ran */
	bool aimed;
	unsigned int stalls;
	unsigned long until_nmi;	/* instructions */
};

struct isa {
	void (*init)(bool big_endian);
	bool (*is_kernel)(u64 pc);
	bool (*is_marker)(const u8 *code, size_t size);
	/* Fill in @transfer, whose address is set. */
	void (*decode)(struct cpu *cpu, const u8 *code, size_t size, struct transfer *transfer);
	bool (*is_vector)(struct cpu *cpu, u64 pc);
	/* Where did the exception come that is now at @vector? False if it is not a new one. */
	bool (*interrupted)(struct cpu *cpu, struct place vector, struct place *from, bool *is_nmi);
	/* An exception in ordinary code returns to generated code. Is that a kprobe's? */
	bool (*is_detour)(struct cpu *cpu, const struct frame *stopped, struct place at);
	/* At a THROW: the highest SP that a call by the main program can have had. */
	u64 (*adopted_sp)(struct cpu *cpu);
	u64 (*sp)(struct cpu *cpu);
	u64 (*argument)(struct cpu *cpu, int nr);
	/* The link register, or the word at @sp. */
	u64 (*link)(struct cpu *cpu, u64 sp);
	bool (*takes_interrupts)(struct cpu *cpu);
	void (*raise_nmi)(struct cpu *cpu);	/* if the machine has no source of them */
	bool (*is_plt)(struct cpu *cpu, u64 pc);	/* if modules have them */

	unsigned int pushed;		/* bytes, by a call */
	unsigned int call_size;		/* if there is a link register; with any delay slot */
	bool traces_after_prologue;	/* so a redirect drops the traced function's frame */
	bool never_yields;		/* cpu_relax() is no instruction */
	bool makes_up_links;		/* entry code loads the link register, and jumps */
};

extern const struct isa isa_x86, isa_arm64, isa_mips;

/* plugin.c */
extern const struct isa *isa;
extern FILE *out;
extern u64 now;				/* in blocks */

/* machine.c */
#define TEXT		0x01
#define ASSEMBLY	0x02		/* written by hand */
#define THUNK		0x04
#define HOOK		0x08		/* a tracer puts this in place of return addresses */
#define SWITCH		0x10		/* the context switch: (prev, next) */
#define FORK		0x20		/* a function that is passed each new task */
#define ESCAPE		0x40		/* a function may jump here, and abandon its callers */
#define SAFE_RET	0x80		/* the handler of an interrupt here finishes the return */
#define TRACER		0x100		/* the code of function_graph or of probes */
#define ASIDE		0x200		/* out-of-line code: MIPS's .fixup, arm64's veneers */
#define GENERATED	0x400

#define AIMED_AT	(ASSEMBLY | TRACER | ASIDE | GENERATED)

/* A byte of vmlinux's text, or an instruction of generated code. */
struct spot {
	u16 flags;
	bool ran, judged;		/* it ran while an interrupt could be taken */
	u8 tries;			/* aim.c's, in this round */
	unsigned short round;
};

struct map {
	u64 start, end;
	struct spot *spots;
	u64 vectors;			/* the table of them */
	u64 copied[2];			/* trampolines that ftrace copies */
};

extern struct map map;

void map_read(const char *path);
void map_module(u64 start, u64 end, bool coming);
struct spot *map_spot(u64 pc);
unsigned int map_flags(u64 pc);
bool map_is_plt(struct cpu *cpu, u64 pc);
u64 map_original(struct cpu *cpu, u64 pc);

struct generated {
	u64 pc;
	u8 code[16];
	struct spot spot;
	struct generated *older;	/* the list of all that there have been */
};

extern struct generated *all_generated;

struct spot *generated_spot(u64 pc, const u8 *code, size_t size);

bool peek(struct cpu *cpu, u64 addr, void *data, size_t size);
void poke(struct cpu *cpu, u64 addr, u64 word);
void *allocate(size_t size);

/* Element @index, if it is an array. */
static inline u64 read_reg(const struct cpu *cpu, struct reg reg, int index)
{
	const void *place = cpu->state + reg.offset + index * reg.size;

	return reg.size == 8 ? *(const u64 *)place : *(const u32 *)place;
}

/* task.c */
extern void *tasks;	/* a tree, for tsearch() */

struct task *task_at(u64 address);
struct frame *last_interrupted(struct task *task);

/* calls.c */
extern bool sampling;

void calls_follow(struct cpu *cpu, struct place at);
void calls_drop(struct cpu *cpu, const struct transfer *transfer);
void calls_switch(struct cpu *cpu);
void calls_fork(struct cpu *cpu);
void calls_finish(void);

/* verdict.c */
bool verdict_judge(struct cpu *cpu, const struct message *message);
void verdict_settle(struct claim *claims, struct task *task, u64 pc);
void verdict_defer(struct claim *claims, struct frame *frame);
void verdict_abandon(struct claim *claims);
void verdict_print(void);

/* aim.c */
extern bool aiming;
extern unsigned int slowdown;

void aim(struct cpu *cpu, u64 pc, struct spot * const *spots, size_t nr_spots, size_t nr_insns,
	 uintptr_t host_pc);
void aim_note_sample(struct cpu *cpu, const struct frame *frame);
void aim_print(void);

#endif
