// SPDX-License-Identifier: GPL-2.0
/*
 * Chance never interrupts an instruction that runs once in a million. So when one of
 * hand-written assembly, of a tracer or of generated code is about to run, with interrupts
 * possible, and has not been sampled in this round, the CPU is held there until it has been.
 *
 * QEMU takes interrupts between blocks, so a block that has such an instruction is left
 * before it runs, and stepped through. A CPU is held by leaving the block again and again.
 * Each time costs an instruction's worth of emulated time, and so the timer comes due.
 */
#include <stdlib.h>

#include "judge.h"

/* Samples. A new round meets the instructions with other callers and other tracers. */
#define ROUND		20000
/* Another interrupt than the sampler's may end a wait. */
#define MAX_TRIES	50
/* Several times the longest interval of the sampler's, in instructions. */
#define MAX_STALLS	(slowdown * 400000)
/* The mean, in instructions. */
#define NMI_INTERVAL	(slowdown * 60000)

bool aiming = true;
/* How many times more instructions than usual run between two ticks of the sampler. */
unsigned int slowdown = 1;

static unsigned long nr_samples;

static unsigned short this_round(void)
{
	return 1 + nr_samples / ROUND;
}

static bool is_wanted(const struct spot *spot)
{
	return spot && spot->flags && spot->round != this_round();
}

static void done_for_round(struct spot *spot)
{
	spot->round = this_round();
	spot->tries = 0;
}

/* An NMI in an NMI's handler is put off until that ends, even once the CPU would take it. */
static bool can_be_sampled(struct cpu *cpu)
{
	if (!isa->takes_interrupts(cpu))
		return false;
	for (int i = 0; isa->raise_nmi && i < cpu->task->depth; i++) {
		if (cpu->task->frames[i].is_nmi)
			return false;
	}
	return true;
}

static void leave_block(struct cpu *cpu, u64 pc, uintptr_t host_pc)
{
	cpu->held_at = pc;
	cpu->stalls = 0;
	cpu_loop_exit_restore(cpu->state, host_pc);
}

/* Return only if no sample can be had. */
static void hold(struct cpu *cpu, u64 pc, struct spot *spot, uintptr_t host_pc)
{
	bool is_held = cpu->held_at == pc && cpu->aimed;

	spot->ran = true;
	if (!aiming || (is_held ? ++cpu->stalls > MAX_STALLS : ++spot->tries > MAX_TRIES)) {
		done_for_round(spot);
		return;
	}

	if (is_held)
		cpu_loop_exit(cpu->state);
	if (isa->raise_nmi)
		isa->raise_nmi(cpu);
	cpu->aimed = true;
	leave_block(cpu, pc, host_pc);
}

/* The block at @pc is about to run. It does if this returns. */
void aim(struct cpu *cpu, u64 pc, struct spot * const *spots, size_t nr_spots, size_t nr_insns,
	 uintptr_t host_pc)
{
	bool nmi_due = isa->raise_nmi && cpu->until_nmi < nr_insns;
	bool wanted = false;

	for (size_t i = 0; i < nr_spots; i++)
		wanted |= is_wanted(spots[i]);

	/* An instruction that lets interrupts in ends its block. */
	if ((wanted || nmi_due) && can_be_sampled(cpu)) {
		if (wanted && is_wanted(spots[0]))
			hold(cpu, pc, spots[0], host_pc);
		cpu->aimed = false;

		if (nmi_due && !cpu->until_nmi) {
			cpu->until_nmi = random() % (2 * NMI_INTERVAL);
			isa->raise_nmi(cpu);
			leave_block(cpu, pc, host_pc);
		}
		if (nr_insns > 1) {
			singlestep = true;
			leave_block(cpu, pc, host_pc);
		}
	} else if (nmi_due) {
		cpu->until_nmi = nr_insns + random() % (2 * NMI_INTERVAL);
	}

	singlestep = false;
	cpu->until_nmi -= nr_insns;
}

/* The interrupt that opened @frame has taken a sample. */
void aim_note_sample(struct cpu *cpu, const struct frame *frame)
{
	/* In a delay slot, the saved PC is that of the branch. */
	u64 pc = map_original(cpu, frame->held_at ?: frame->pc);
	struct spot *spot = map_spot(pc) ?: generated_spot(pc, NULL, 0);

	if (spot) {
		spot->judged = true;
		done_for_round(spot);
	}
	nr_samples++;
}

static void print_spot(u64 pc, const struct spot *spot)
{
	if ((spot->flags & AIMED_AT) && (spot->ran || spot->judged))
		fprintf(out, "%s %llx\n", spot->judged ? "judged" : "unjudged", pc);
}

void aim_print(void)
{
	unsigned long places = 0, generated = 0;

	for (u64 pc = map.start; pc < map.end; pc++) {
		places += map_spot(pc)->judged;
		print_spot(pc, map_spot(pc));
	}
	for (const struct generated *insn = all_generated; insn; insn = insn->older) {
		generated += insn->spot.judged;
		if (!insn->spot.judged)
			print_spot(insn->pc, &insn->spot);
	}
	fprintf(out, "count places %lu\ncount generated-places %lu\n", places, generated);
}
