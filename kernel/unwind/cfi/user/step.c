// SPDX-License-Identifier: GPL-2.0
/*
 * From a user frame to its caller. The table is the kernel's own work, so its form is trusted,
 * but what it says came from the user, as does the stack. Every address that they lead to is
 * read only as user memory.
 */
#include <linux/kernel.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "walk.h"

#define R_PC		UNWIND_REG_PC
#define R_SP		UNWIND_REG_SP
#define R_FP		UNWIND_REG_FP
#define R_EXTRA		USTACK_REG_EXTRA

/* A step returns 0, or a verdict that ends the walk, or this. */
#define AT_ROOT		USTACK_NR_VERDICTS

/* Signal stacks and coroutines may lie anywhere. A chain that goes down more often is a loop. */
#define MAX_FALLS	8

/*
 * A frame is the root if its PC is this near the ELF entry point, and its SP this near the first
 * SP. A constructor such as frame_dummy() passes the first test, but libc calls it with more
 * stack in use. glibc's entry code takes all of ENTRY_FRAME on i386 and MIPS.
 */
#define ENTRY_CODE	512
#define ENTRY_FRAME	32

static __always_inline unsigned long word_size(const struct ustack_walk *walk)
{
	return USTACK_HAS_NARROW_TASKS ? walk->abi.word_size : sizeof(long);
}

static noinline bool read_any_word(const struct ustack_walk *walk, unsigned long addr,
				   unsigned long *value)
{
	u32 narrow;

	if (word_size(walk) == sizeof(*value))
		return ustack_read(walk, value, addr, sizeof(*value));
	if (!ustack_read(walk, &narrow, addr, sizeof(narrow)))
		return false;
	*value = narrow;
	return true;
}

static __always_inline bool read_word(const struct ustack_walk *walk, unsigned long addr,
				      unsigned long *value)
{
	void __user *from = (void __user *)addr;
	unsigned long size = word_size(walk);

	/* Some machines would trap, and emulate the load. */
	if (unlikely(addr & (size - 1)))
		return false;

	if (unlikely(walk->may_sleep)) {
		unsigned long word;

		if (!read_any_word(walk, addr, &word))
			return false;
		*value = word;
		return true;
	}

	if (can_do_masked_user_access())
		from = masked_user_access_begin(from);
	else if (!user_read_access_begin(from, size))
		return false;
	if (size == sizeof(*value))
		unsafe_get_user(*value, (unsigned long __user *)from, failed);
	else
		unsafe_get_user(*value, (u32 __user *)from, failed);
	user_read_access_end();
	return true;
failed:
	user_read_access_end();
	return false;
}

/* Most saved registers are never needed, so each is read only when it is. */
static __always_inline enum ustack_verdict
get_tracked(const struct ustack_walk *walk, unsigned int reg, unsigned long *value)
{
	const struct ustack_frame *frame = &walk->frame;

	if (frame->slots[reg])
		return read_word(walk, frame->slots[reg], value) ? 0 : USTACK_BAD_READ;

	*value = frame->regs[reg];
	return frame->known & BIT(reg) ? 0 : USTACK_LOST_REG;
}

static enum ustack_verdict get_reg(const struct ustack_walk *walk, unsigned int reg,
				   unsigned long *value)
{
	const struct pt_regs *others = walk->frame.others;

	if (reg < USTACK_NR_REGS)
		return get_tracked(walk, array_index_nospec(reg, USTACK_NR_REGS), value);
	if (!others || !ustack_arch_other_reg(others, reg - USTACK_NR_REGS, value))
		return USTACK_LOST_REG;
	return 0;
}

static void set_reg(struct ustack_frame *frame, int reg, unsigned long value)
{
	frame->regs[reg] = value;
	frame->slots[reg] = 0;
	frame->known |= BIT(reg);
}

static __always_inline void lose_reg(struct ustack_frame *frame, int reg)
{
	frame->slots[reg] = 0;
	frame->known &= ~BIT(reg);
}

/* The caller's other registers are in place. Now move to it. */
static __always_inline enum ustack_verdict
enter_caller(struct ustack_walk *walk, unsigned long pc, unsigned long sp, bool exact)
{
	struct ustack_frame *frame = &walk->frame;

	/* Only an interrupted function can be without a frame. */
	if (unlikely(sp <= frame->regs[R_SP]) &&
	    (sp == frame->regs[R_SP] ? !frame->exact || exact : ++walk->nr_falls > MAX_FALLS))
		return USTACK_BAD_SP;
	if (unlikely(!pc) && !exact)
		return USTACK_BAD_RETURN;

	frame->regs[R_SP] = sp;
	frame->exact = exact;
	frame->others = NULL;
	if (exact)
		ustack_doubt_if_in_probe(walk, pc);
	else
		pc = ustack_arch_strip_return(pc);
	if (unlikely(pc == walk->trampoline))
		return ustack_undo_return_probe(walk, 0) ? 0 : USTACK_LOST_RETURN;
	frame->regs[R_PC] = pc;
	return 0;
}

static __always_inline bool is_call(const struct unwind_step *step)
{
	return step->kind >= UNWIND_STEP_SP && step->kind <= UNWIND_STEP_LEAF;
}

/* A step has most of what a rule has, for a common frame, and is quicker to take. */
static __always_inline enum ustack_verdict
take_step(struct ustack_walk *walk, const struct unwind_step *step)
{
	struct ustack_frame *frame = &walk->frame;
	/* A step counts in words, of 4 or 8 bytes. To multiply takes MIPS four instructions. */
	unsigned int shift = word_size(walk) / 4 + 1;
	unsigned long cfa = frame->regs[R_SP], pc;
	enum ustack_verdict err;

	if (step->kind == UNWIND_STEP_FP) {
		err = get_tracked(walk, R_FP, &cfa);
		if (err)
			return err;
	}
	cfa += (unsigned long)step->cfa << shift;

	if (unlikely(step->kind == UNWIND_STEP_LEAF)) {
		unsigned long link;

		err = get_reg(walk, step->pc, &link);
		if (err)
			return err;
		pc = link;
	} else if (!read_word(walk, cfa - ((unsigned long)step->pc << shift), &pc)) {
		return USTACK_BAD_READ;
	}

	if (step->fp)
		frame->slots[R_FP] = cfa - ((unsigned long)step->fp << shift);
	if (step->extra)
		frame->slots[R_EXTRA] = cfa - ((unsigned long)step->extra << shift);
	else if (walk->abi.has_link_register)
		frame->known &= ~BIT(R_EXTRA);
	return enter_caller(walk, pc, cfa, false);
}

static enum ustack_verdict evaluate(struct ustack_walk *walk, struct ustack_loc loc,
				    unsigned long cfa, unsigned long *value)
{
	enum ustack_verdict err = 0;

	*value = cfa;
	if (loc.how <= USTACK_LOST)
		return USTACK_LOST_REG;
	if (loc.base != UNWIND_BASE_CFA)
		err = get_reg(walk, loc.base, value);
	if (err)
		return err;

	*value += loc.offset;
	if (loc.how == USTACK_AT) {
		if (!read_word(walk, *value, value))
			return USTACK_BAD_READ;
		*value += loc.operand;
	} else if (loc.how == USTACK_PLT && (s16)(walk->frame.regs[R_PC] % 16) >= loc.operand) {
		*value += word_size(walk);
	}
	return 0;
}

static enum ustack_verdict find_cfa(struct ustack_walk *walk, const struct unwind_rule *rule,
				    unsigned long *cfa)
{
	struct ustack_loc loc = ustack_unpack(rule, rule->cfa);
	struct ustack_loc fp = ustack_unpack(rule, rule->regs[R_FP]);

	/* A frame record that lost SP has left FP at this frame's record, in the slot of FP. */
	if (loc.base == R_SP && !(walk->frame.known & BIT(R_SP)) && fp.how == USTACK_AT &&
	    fp.base == UNWIND_BASE_CFA)
		loc = (struct ustack_loc){ -(s64)fp.offset, .base = R_FP, .how = USTACK_VALUE };
	return evaluate(walk, loc, 0, cfa);
}

static enum ustack_verdict follow_rule(struct ustack_walk *walk, const struct unwind_rule *rule)
{
	struct ustack_frame *frame = &walk->frame;
	unsigned long cfa, values[USTACK_NR_REGS];
	enum ustack_verdict err;
	u8 changed = 0, lost = 0;

	if (rule->flags & UNWIND_RULE_GUESS)
		ustack_doubt(walk, USTACK_UNKNOWN);
	err = find_cfa(walk, rule, &cfa);
	if (err)
		return err;

	for (int reg = 0; reg < USTACK_NR_REGS; reg++) {
		struct ustack_loc loc = ustack_unpack(rule, rule->regs[reg]);

		values[reg] = cfa;
		if (loc.how == USTACK_SAME && reg != R_PC)
			continue;

		err = evaluate(walk, loc, cfa, &values[reg]);
		if (err && reg <= R_SP)
			return err;
		changed |= BIT(reg);
		lost |= err ? BIT(reg) : 0;
	}

	for (int reg = R_FP; reg < USTACK_NR_REGS; reg++) {
		if (lost & BIT(reg))
			lose_reg(frame, reg);
		else if (changed & BIT(reg))
			set_reg(frame, reg, values[reg]);
	}
	frame->known |= BIT(R_SP);
	return enter_caller(walk, values[R_PC], values[R_SP], rule->flags & UNWIND_RULE_SIGNAL);
}

/* If the frame is that of a signal's return, leave it, and set @err. */
static bool leave_signal_frame(struct ustack_walk *walk, enum ustack_verdict *err)
{
	struct ustack_frame *frame = &walk->frame;
	unsigned long values[USTACK_NR_REGS];
	unsigned int slots[USTACK_NR_REGS];

	if (!(frame->known & BIT(R_SP)) ||
	    !ustack_arch_signal_frame(walk, walk->task, walk->mm, frame->regs[R_PC], slots))
		return false;

	*err = USTACK_BAD_READ;
	for (int reg = 0; reg < USTACK_NR_REGS; reg++) {
		if (!ustack_read(walk, &values[reg], frame->regs[R_SP] + slots[reg], sizeof(long)))
			return true;
	}

	set_reg(frame, R_FP, values[R_FP]);
	set_reg(frame, R_EXTRA, values[R_EXTRA]);
	*err = enter_caller(walk, values[R_PC], values[R_SP], true);
	return true;
}

/* Take the step that the stock walker would. The verdict is already against the stack. */
static enum ustack_verdict follow_frame_record(struct ustack_walk *walk)
{
	struct ustack_frame *frame = &walk->frame;
	unsigned long word = word_size(walk), record, pc;

	if (frame->at_entry && frame->others) {
		if (!read_word(walk, frame->regs[R_SP], &pc))
			return USTACK_BAD_READ;
		return enter_caller(walk, pc, frame->regs[R_SP] + word, false);
	}

	if (!walk->abi.has_frame_records || get_reg(walk, R_FP, &record) ||
	    !read_word(walk, record + word, &pc))
		return USTACK_BAD_READ;

	/* Where a call pushes the return address, the record is at the top of the frame. */
	frame->known = walk->abi.has_link_register ? BIT(R_PC) : BIT(R_PC) | BIT(R_SP);
	frame->slots[R_FP] = record;
	frame->slots[R_EXTRA] = 0;
	return enter_caller(walk, pc, record + 2 * word, false);
}

/* A program's first code may have no CFI, or say only a little later that it has no caller. */
static bool is_first_frame(struct ustack_walk *walk)
{
	const struct ustack_frame *frame = &walk->frame;
	struct ustack_mapping mapping;

	return (frame->known & BIT(R_SP)) && walk->first_sp - frame->regs[R_SP] <= ENTRY_FRAME &&
	       !ustack_find_mapping(walk, frame->regs[R_PC], &mapping) && mapping.table.entry &&
	       frame->regs[R_PC] - mapping.origin - mapping.table.entry < ENTRY_CODE;
}

static noinline enum ustack_verdict step_without_rule(struct ustack_walk *walk,
						      enum ustack_verdict why)
{
	enum ustack_verdict err;

	if (leave_signal_frame(walk, &err))
		return err;
	if (is_first_frame(walk))
		return AT_ROOT;

	ustack_doubt(walk, why);
	return follow_frame_record(walk);
}

static noinline enum ustack_verdict step_by_rule(struct ustack_walk *walk, unsigned long pc)
{
	struct unwind_region region = walk->text.region;
	struct unwind_rule rule;

	unwind_rows_rule(region, unwind_region_start(region) + (pc - walk->text.start), &rule);
	switch (rule.kind) {
	case UNWIND_RULE_CALL:
		return follow_rule(walk, &rule);
	case UNWIND_RULE_END:
		return AT_ROOT;
	default:
		return step_without_rule(walk, rule.kind ? USTACK_UNKNOWN : USTACK_NO_CFI);
	}
}

/* Make the text at @pc the walk's, or return why there is none. */
static enum ustack_verdict enter_text(struct ustack_walk *walk, unsigned long pc, bool *is_vdso)
{
	struct ustack_text *text = &walk->text;
	const struct unwind_table *table;
	struct ustack_mapping mapping;
	struct unwind_region region;
	enum ustack_verdict why;

	why = ustack_find_mapping(walk, pc, &mapping);
	if (why)
		return why;

	table = mapping.table.table;
	region = unwind_table_region(table, (unsigned long)table + (pc - mapping.origin));
	if (!region.text || table->word_size != word_size(walk))
		return USTACK_NO_CFI;

	text->region = region;
	text->recent = mapping.recent;
	text->start = mapping.origin + region.text->start;
	text->low = pc - min(pc - text->start, pc - mapping.start);
	text->size = min(mapping.end - text->low, region.text->size - (text->low - text->start));
	text->map = unwind_table_at(table, region.text->map);
	text->steps = unwind_table_at(table, table->steps);
	*is_vdso = mapping.is_vdso;
	return 0;
}

/* Threads may race for an entry. Within one map, an address has only ever one step. */
static __always_inline unsigned int scan_for_step(struct ustack_walk *walk, unsigned long pc)
{
	unsigned long hash = (pc ^ pc / UNWIND_MAX_STEPS) % UNWIND_MAX_STEPS;
	unsigned long *pair = &walk->text.recent[2 * hash];
	unsigned long tag = pc - pc % UNWIND_MAX_STEPS, number;

	for (int i = 0; i < 2; i++) {
		unsigned long entry = READ_ONCE(pair[i]);

		if (likely((entry ^ tag) < UNWIND_MAX_STEPS))
			return entry % UNWIND_MAX_STEPS;
	}

	number = unwind_rows_step(walk->text.region, pc - walk->text.start);
	if (!walk->frame.exact) {
		WRITE_ONCE(pair[1], READ_ONCE(pair[0]));
		WRITE_ONCE(pair[0], tag | number);
	}
	return number;
}

static __always_inline enum ustack_verdict step_in_text(struct ustack_walk *walk, unsigned long pc)
{
	const struct ustack_text *text = &walk->text;
	const struct unwind_step *step;
	unsigned long number;

	if (!unwind_map_step(text->map, pc - text->start, &number))
		number = scan_for_step(walk, pc);
	step = &text->steps[number];

	if (unlikely(!is_call(step) || !(walk->frame.known & BIT(R_SP))))
		return step_by_rule(walk, pc);
	return take_step(walk, step);
}

static noinline enum ustack_verdict step_in_new_text(struct ustack_walk *walk, unsigned long pc)
{
	enum ustack_verdict err;
	bool is_vdso;

	err = enter_text(walk, pc, &is_vdso);
	if (err)
		return step_without_rule(walk, err);

	/* The user has chosen the PC, and it is about to index the table. */
	barrier_nospec();

	/* The address before a signal's trampoline is in another function of the vDSO. */
	if (is_vdso) {
		walk->text.size = 0;
		if (leave_signal_frame(walk, &err))
			return err;
	}
	return step_in_text(walk, pc);
}

void ustack_walk_frames(struct ustack_walk *walk)
{
	const struct ustack_frame *frame = &walk->frame;
	const struct ustack_text *text = &walk->text;
	unsigned long *next = walk->entries, *end = next + walk->size;
	enum ustack_verdict err = 0;

	while (!err) {
		/* A return address may lie beyond its function, after a noreturn call. */
		unsigned long pc = frame->regs[R_PC] - !frame->exact, offset;

		if (next == end) {
			err = USTACK_STOPPED;
			break;
		}

		*next++ = frame->regs[R_PC];
		offset = pc - text->low;
		if (likely(offset < text->size)) {
			offset = array_index_nospec(offset, text->size);
			err = step_in_text(walk, text->low + offset);
		} else {
			err = step_in_new_text(walk, pc);
		}
	}
	walk->nr_entries = next - walk->entries;
	if (err != AT_ROOT && !(err == USTACK_BAD_RETURN && is_first_frame(walk)))
		ustack_doubt(walk, err);
}
