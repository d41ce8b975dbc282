// SPDX-License-Identifier: GPL-2.0
/* The truth according to plugin/shadow.c. */
#include <err.h>

#include "compare.h"
#include "marker.h"

static __attribute__((noipa)) unsigned long next_word(void)
{
	register unsigned long word asm("$2") = -1;

	/* The jump makes the marker the first instruction of a translated block. */
	asm volatile("b 1f; nop; 1: .word %1" : "+r" (word) : "i" (MARKER));
	if (word == -1)
		errx(1, "the emulator has no record of a walk");
	return word;
}

void oracle_find_truth(const struct sample *sample, struct truth *truth)
{
	truth->nr_frames = next_word();
	truth->is_whole = truth->nr_frames;
	for (size_t i = 0; i < truth->nr_frames; i++) {
		unsigned long word = next_word(), pc = word & ~MAY_GO_ON;
		bool went_on = (word & MAY_GO_ON) && i < sample->nr_frames &&
			       sample->frames[i] == pc + 4;

		truth->frames[i] = went_on ? pc + 4 : pc;
	}
}

void oracle_forget(struct process *process)
{
}
