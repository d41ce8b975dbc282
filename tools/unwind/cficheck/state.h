/* SPDX-License-Identifier: GPL-2.0 */
/* What is known at an instruction about the registers and the frame. */
#ifndef _CFICHECK_STATE_H
#define _CFICHECK_STATE_H

#include "cficheck.h"
#include "value.h"

/* The column of SP, FP or LR. */
#define REG(name)	(isa->columns[UNWIND_REG_##name])

/* A tracer's trampoline makes seven copies of its caller's registers. */
#define MAX_SLOTS	10

struct state {
	struct value regs[NR_REGS];
	/* The words of memory that hold a register of the caller's. */
	struct {
		struct value addr, value;
	} slots[MAX_SLOTS];
	unsigned int nr_slots;
	bool is_editable;	/* the slots are a pt_regs, or the like */
	bool may_save_sp;	/* and the CFA is the caller's SP, so a slot may hold that */
};

/* What an instruction's stores did, that the state does not show. */
struct stores {
	bool near_slot;		/* one may or may not have hit a slot */
	bool by_callers_fp;	/* one went through the frame pointer of the caller */
	int above_cfa;		/* how far into the caller's frame they reached */
};

void state_on_entry(struct state *state);
void state_from_row(struct state *state, const struct function *function,
		    const struct checked_row *row);
struct stores state_execute(struct state *state, const struct image *image,
			    const struct insn *insn);
bool state_join(struct state *state, const struct state *other, bool may_loop);

bool state_is_return_address(const struct state *state, unsigned int reg);
enum callee_kind state_callee_kind(const struct state *state, unsigned int reg);
int state_first_slot(const struct state *state, const struct checked_row *row);
bool state_stays_in_frame(const struct state *state, const struct insn *insn);
bool state_can_leave(const struct state *state);
const char *state_check(const struct state *state, const struct function *function,
			const struct claim *claim, bool only_pc_and_sp);

#endif /* _CFICHECK_STATE_H */
