// SPDX-License-Identifier: GPL-2.0
/*
 * A whole walk, for consumers that want only the PCs. Plain frames take a
 * short cut that tracks three registers; whatever is unusual or wrong is left
 * to unwind_cfi_step(), so the short cut has no verdicts of its own.
 */
#include "hooks.h"
#include "step.h"

#define TRACKED	(BIT(UNWIND_REG_PC) | BIT(UNWIND_REG_SP) | BIT(UNWIND_REG_FP))

/* A frame: the PC to look up, as an offset in the text; SP, as an index in the stack; and FP. */
struct place {
	unsigned long offset, sp, fp;
};

/* All that takes one of these is inlined, so that it lives in registers. */
struct short_cut {
	struct unwind_table_view view;
	struct unwind_stack stack;
	unsigned long after_start, size;	/* of the text, for return addresses */
};

static __always_inline bool has_record(const struct short_cut *s, unsigned long offset)
{
	return likely(!(s->view.index[offset / UNWIND_BLOCK_SIZE] & UNWIND_UNFRAMED));
}

static __always_inline bool read_word(const struct short_cut *s, unsigned long index,
				      unsigned long *value)
{
	return likely(unwind_stack_word(&s->stack, index, value));
}

static __always_inline bool read_pc(const struct short_cut *s, unsigned long index,
				    unsigned long *pc)
{
	if (!read_word(s, index, pc))
		return false;
	*pc = unwind_arch_strip_return(*pc);
	return likely(!unwind_is_graph_hook(*pc)) && likely(!unwind_is_probe_hook(*pc));
}

/*
 * Step without lookups, but only to a frame whose own record is verified and lies
 * further up: from there the table can take over. SP is then just a lower bound.
 */
static __always_inline unsigned long *follow_records(const struct short_cut *s, struct place *at,
						     unsigned long *pcs, const unsigned long *end)
{
	unsigned long record = unwind_stack_index(&s->stack, at->fp), last = 0, next, pc, fp;
	unsigned long *first = pcs;

	if (record < at->sp || record >= unwind_stack_words(&s->stack))
		return pcs;

	for (; likely(pcs < end); last = record, record = next) {
		if (!read_word(s, record, &fp) || !read_pc(s, record + 1, &pc) ||
		    unlikely(pc - s->after_start >= s->size) || !has_record(s, pc - s->after_start))
			break;
		next = unwind_stack_index(&s->stack, fp);
		if (unlikely(next >= unwind_stack_words(&s->stack)) || unlikely(next < record + 2))
			break;
		*pcs++ = pc;
	}

	if (pcs != first)
		*at = (struct place){ pcs[-1] - s->after_start, last + 2,
				      s->stack.low + record * sizeof(long) };
	return pcs;
}

/* A step that would leave the text is not taken, but put into @outside, with a whole PC. */
static __always_inline bool step_by_rule(const struct short_cut *s, struct place *at, bool sp_known,
					 const struct unwind_plain *plain, unsigned long *pc,
					 struct place *outside)
{
	unsigned long cfa = at->sp, words = unwind_stack_words(&s->stack);

	if (unlikely(plain->from_fp) || !sp_known) {
		cfa = unwind_stack_index(&s->stack, at->fp);
		if (cfa >= words || !(sp_known || plain->fp))
			return false;
	}
	cfa += sp_known ? plain->cfa : -plain->fp;

	if (unlikely(cfa <= at->sp) || unlikely(cfa > words) || !read_pc(s, cfa + plain->pc, pc))
		return false;

	if (unlikely(*pc - s->after_start >= s->size)) {
		*outside = (struct place){ *pc, cfa, at->fp };
		if (plain->fp && !read_word(s, cfa + plain->fp, &outside->fp))
			outside->sp = 0;
		return false;
	}
	if (plain->fp && !read_word(s, cfa + plain->fp, &at->fp))
		return false;

	at->offset = *pc - s->after_start;
	at->sp = cfa;
	return true;
}

static __always_inline void move_to(struct unwind_frame_info *frame, unsigned long pc,
				    struct place at, u32 known)
{
	UNW_PC(frame) = pc;
	UNW_SP(frame) = frame->stack.low + at.sp * sizeof(long);
	UNW_FP(frame) = at.fp;
	frame->known = known;
	frame->exact = false;
	frame->stayed = false;
	frame->at_record = false;
}

/* Step within the text of @table. This makes no call, which would take registers from the loop. */
static noinline unsigned long *walk_text(struct unwind_frame_info *frame,
					 const struct unwind_table *table, unsigned long *pcs,
					 unsigned long *end, struct place *outside)
{
	const struct unwind_plain *plain = (void *)table + table->plain_offset;
	struct short_cut s = {
		unwind_table_view(table), frame->stack, table->text.start + 1, table->text.size,
	};
	struct place at = {
		unwind_lookup_pc(frame) - table->text.start,
		unwind_stack_index(&s.stack, UNW_SP(frame)), UNW_FP(frame),
	};
	bool by_records = UNWIND_FRAME_RECORDS && frame->by_records, sp_known = true;
	unsigned long *first = pcs, number, pc;

	if (at.sp >= unwind_stack_words(&s.stack) || pcs == end)
		return pcs;
	OPTIMIZER_HIDE_VAR(plain);

	do {
		if (by_records && (pcs == first ? frame->at_record : has_record(&s, at.offset))) {
			unsigned long *from = pcs;

			/* The last one is left to the table, which finds SP again. */
			pcs = follow_records(&s, &at, pcs, end - 1);
			sp_known = pcs == from;
		}

		number = unwind_table_number(&s.view, at.offset);
		if (!step_by_rule(&s, &at, sp_known, &plain[number], &pc, outside)) {
			frame->rule = unwind_table_rule(table, number);
			break;
		}
		sp_known = true;
		*pcs++ = pc;
	} while (likely(pcs != end));

	if (pcs != first)
		move_to(frame, pcs[-1], at, sp_known ? TRACKED : TRACKED & ~BIT(UNWIND_REG_SP));
	return pcs;
}

/*
 * Step over plain frames on this stack, and store their callers from @pcs up to
 * @end. If that leaves room, unwind_cfi_step() must come next, or nothing.
 */
unsigned long *unwind_cfi_walk_plain(struct unwind_frame_info *frame, unsigned long *pcs,
				     unsigned long *end)
{
	const struct unwind_table *table = unwind_cfi_find_table(unwind_lookup_pc(frame));

	while (table && (frame->known & TRACKED) == TRACKED) {
		struct place outside = {};

		pcs = walk_text(frame, table, pcs, end, &outside);
		if (!outside.sp)
			break;

		/* To have a table is to be text. */
		table = unwind_cfi_find_table(outside.offset - 1);
		if (unlikely(!table))
			table = unwind_cfi_boot_table(outside.offset,
						      frame->stack.low + outside.sp * sizeof(long));
		if (table) {
			move_to(frame, outside.offset, outside, TRACKED);
			frame->rule = NULL;
			*pcs++ = outside.offset;
		}
	}
	frame->at_record = false;
	return pcs;
}

/* The same for a consumer. Return false if that says stop. */
noinline bool unwind_cfi_feed_plain(struct unwind_frame_info *frame,
				    bool (*consume)(void *cookie, unsigned long pc), void *cookie)
{
	unsigned long batch[16] __uninitialized, *end;

	do {
		end = unwind_cfi_walk_plain(frame, batch, batch + ARRAY_SIZE(batch));
		for (unsigned long *pc = batch; pc < end; pc++) {
			if (!consume(cookie, *pc))
				return false;
		}
	} while (end == batch + ARRAY_SIZE(batch));
	return true;
}
