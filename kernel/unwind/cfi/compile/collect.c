// SPDX-License-Identifier: GPL-2.0
/* The first pass: give every instruction the number of its rule, and cut the code into texts. */
#include <linux/hash.h>
#include <linux/kernel.h>

#include "draft.h"

/* A gap without CFI that is this long, such as x86's padding to 2 MiB, is left out. */
#define MIN_GAP		SZ_64K

#define MAX_LOCS	SZ_64K

/* Lowering a row and finding its rule is most of the work, and most rows are like a recent one. */
#define MEMO_BITS	10

struct memo {
	struct unwind_row row;
	u32 context;		/* all else that the rule depends on; never 0 */
	int number;
};

/* How far the rows of one code have got. */
struct collector {
	struct draft *draft;
	struct memo *memos;
	const struct unwind_code *code;
	size_t first_row;
	unsigned long covered;	/* every instruction that starts before this has a row */
	size_t verified;	/* no range before this one reaches past covered */
	size_t mend, aside;	/* the same for those */
};

/*
 * Put the numbers of the locations of @rule into @numbers, which has room for every
 * register and the CFA. Return how many there are, or -1 if the table has too many.
 */
int unwind_draft_locs(struct draft *draft, const struct unwind_rule *rule, u16 *numbers)
{
	int nr = 0;

	for (int reg = -1; reg < UNWIND_NR_REGS; reg++) {
		struct unwind_loc loc = reg < 0 ? rule->cfa : rule->regs[reg];
		struct unwind_packed_loc packed = {
			loc.offset, loc.how, loc.base, reg < 0 ? UNWIND_BASE_CFA : reg,
		};
		int number;

		if (loc.how == UNWIND_SAME)
			continue;
		number = unwind_set_add(&draft->locs, &packed);
		if (number < 0)
			return -1;
		numbers[nr++] = number;
	}
	return nr;
}

/* Return the number of a rule, or -1 if the table has no room for it. */
static int add_rule(struct draft *draft, const struct unwind_lowered *lowered)
{
	u32 nr_before = draft->rules.nr;
	int number = unwind_set_add(&draft->rules, lowered);
	u16 locs[UNWIND_NR_REGS + 1];

	/* While there is room for all the locations of one more rule, none can fail. */
	if (draft->rules.nr != nr_before) {
		unwind_draft_locs(draft, &lowered->rule, locs);
		if (draft->locs.max - draft->locs.nr < ARRAY_SIZE(locs))
			draft->rules.max = draft->rules.nr;
	}
	return number;
}

/* Give @rule to the instructions that have none yet, and start before @end. */
static void cover(struct collector *c, unsigned long end, u32 rule)
{
	unsigned long insn_size = 1UL << c->draft->source->target->insn_shift;
	struct draft *draft = c->draft;

	if (end <= c->covered)
		return;
	if (draft->nr_rows == c->first_row || draft->rows[draft->nr_rows - 1].rule != rule)
		draft->rows[draft->nr_rows++] = (struct draft_row){ c->covered, rule };
	c->covered += min(round_up(end - c->covered, insn_size), c->code->range.end - c->covered);
}

/* As cover(), for code that has no FDE. */
static void cover_gap(struct collector *c, unsigned long end)
{
	const struct unwind_source *source = c->draft->source;

	for (; c->aside < source->nr_asides && source->asides[c->aside].start < end; c->aside++) {
		cover(c, source->asides[c->aside].start, UNWIND_NUMBER_NONE);
		cover(c, min(source->asides[c->aside].end, end), UNWIND_NUMBER_JUMP);
	}
	cover(c, end, UNWIND_NUMBER_NONE);
}

/* Is the code at @addr verified? Lower @until to where the answer changes. */
static bool is_verified(struct collector *c, unsigned long addr, unsigned long *until)
{
	const struct unwind_source *source = c->draft->source;
	const struct unwind_range *range;

	while (c->verified < source->nr_verified && source->verified[c->verified].end <= addr)
		c->verified++;
	if (c->verified == source->nr_verified)
		return false;

	range = &source->verified[c->verified];
	*until = min(*until, addr < range->start ? range->start : range->end);
	return addr >= range->start;
}

/* Return the mend for the code at @addr, or NULL. Lower @until to where the answer changes. */
static const struct unwind_mend *find_mend(struct collector *c, unsigned long addr,
					   unsigned long *until)
{
	const struct unwind_source *source = c->draft->source;
	const struct unwind_mend *mend;

	while (c->mend < source->nr_mends && source->mends[c->mend].range.end <= addr)
		c->mend++;
	if (c->mend == source->nr_mends)
		return NULL;

	mend = &source->mends[c->mend];
	*until = min(*until, addr < mend->range.start ? mend->range.start : mend->range.end);
	return addr >= mend->range.start ? mend : NULL;
}

static struct memo *find_memo(const struct collector *c, const struct unwind_row *row)
{
	u32 hash = row->cfa_offset;

	for (int reg = 0; reg < c->draft->source->target->columns.nr; reg++)
		hash = hash * 31 + row->regs[reg].value;
	return &c->memos[hash_32(hash, MEMO_BITS)];
}

/* Return the number of the current row's rule, or -1 if the table has no room for it. */
static int find_rule(struct collector *c, const struct unwind_rows *rows, bool verified)
{
	const struct unwind_target *target = c->draft->source->target;
	size_t size = offsetof(struct unwind_row, regs[target->columns.nr]);
	const struct unwind_cie *cie = &rows->fde->cie;
	u32 context = cie->return_column << 3 | cie->signal_frame << 2 | verified << 1 | 1;
	struct memo *memo = find_memo(c, &rows->row);
	struct unwind_lowered lowered;

	if (memo->context == context && !memcmp(&memo->row, &rows->row, size))
		return memo->number;

	target->lower(target, rows, &lowered);
	if (!verified && lowered.rule.kind != UNWIND_RULE_UNKNOWN)
		lowered.rule.flags |= UNWIND_RULE_UNVERIFIED;
	*memo = (struct memo){ rows->row, context, add_rule(c->draft, &lowered) };
	return memo->number;
}

/* The same, with the CFA of @mend. The row gets its own back, as the next row builds on it. */
static int find_mended_rule(struct collector *c, struct unwind_rows *rows, bool verified,
			    const struct unwind_mend *mend)
{
	const struct unwind_columns *columns = &c->draft->source->target->columns;
	struct unwind_column cfa = rows->row.cfa;
	s32 cfa_offset = rows->row.cfa_offset;
	int number;

	rows->row.cfa.rule = UNWIND_COL_REGISTER;
	rows->row.cfa.value = columns->numbers[UNWIND_REG_SP];
	rows->row.cfa_offset = mend->cfa_offset;
	number = find_rule(c, rows, verified);
	rows->row.cfa = cfa;
	rows->row.cfa_offset = cfa_offset;
	return number;
}

/* A row becomes several if only part of it is verified, or mended. */
static bool add_row(struct collector *c, struct unwind_rows *rows, unsigned long start)
{
	unsigned long end = start + rows->to;

	for (unsigned long addr = start + rows->from; addr < end;) {
		unsigned long until = end;
		bool verified = is_verified(c, addr, &until);
		const struct unwind_mend *mend = find_mend(c, addr, &until);
		int number = mend ? find_mended_rule(c, rows, verified, mend) :
				    find_rule(c, rows, verified);

		if (number < 0)
			return false;
		cover(c, until, number);
		addr = until;
	}
	return true;
}

/* An error anywhere in an FDE casts doubt on all of it, so it then adds no row. */
static enum unwind_error add_rows(struct collector *c, const struct unwind_fde *fde,
				  unsigned long start)
{
	unsigned long covered = c->covered;
	size_t nr_rows = c->draft->nr_rows;
	struct unwind_rows rows;

	unwind_cfi_init_rows(&rows, fde);
	while (unwind_cfi_next_row(&rows)) {
		cond_resched();
		if (!add_row(c, &rows, start))
			rows.error = UNWIND_ERR_TOO_MANY_RULES;
	}
	if (rows.error) {
		c->covered = covered;
		c->draft->nr_rows = nr_rows;
	}
	return rows.error;
}

static bool is_in_code(const struct unwind_code *code, const struct unwind_function *function)
{
	return function->start >= code->range.start &&
	       function->size <= code->range.end - function->start;
}

/* Of two FDEs for one address there is no telling which is right, so both are bad. */
static void find_overlaps(const struct unwind_code *code, struct unwind_function *functions,
			  size_t nr)
{
	struct unwind_function *furthest = NULL;

	for (struct unwind_function *f = functions; f < functions + nr; f++) {
		if (!is_in_code(code, f))
			continue;
		if (furthest && f->start < furthest->start + furthest->size) {
			furthest->error = UNWIND_ERR_OVERLAP;
			f->error = UNWIND_ERR_OVERLAP;
		}
		if (!furthest || f->start + f->size > furthest->start + furthest->size)
			furthest = f;
	}
}

/*
 * Make room for the rows of an FDE whose program has @size bytes. Each row takes at
 * least one of those, unless it is there for a gap or a range.
 */
static bool make_room(struct draft *draft, size_t size)
{
	const struct unwind_source *source = draft->source;
	size_t ranges = source->nr_verified + source->nr_mends + source->nr_asides;
	size_t others = 2 * ranges + source->nr_codes + 3;

	draft->rows = unwind_grow(source->budget, draft->rows, &draft->max_rows,
				  draft->nr_rows + size + others, sizeof(*draft->rows));
	return draft->rows && unwind_spend(source->budget, 0);
}

/* @functions are all those that start before the end of c->code, and after the one before. */
static bool add_functions(struct collector *c, struct unwind_function *functions, size_t nr)
{
	find_overlaps(c->code, functions, nr);
	for (struct unwind_function *f = functions; f < functions + nr; f++) {
		struct unwind_fde fde = { c->draft->source->eh_frame, .next = f->offset };
		unsigned long start = f->start;

		if (!is_in_code(c->code, f))
			continue;
		if (start > c->covered && start - c->covered >= f->lead_in)
			start -= f->lead_in;

		if (!f->error)
			unwind_cfi_next_fde(&fde);
		if (!make_room(c->draft, reader_left(&fde.program)))
			return false;

		cover_gap(c, start);
		if (!f->error)
			f->error = add_rows(c, &fde, f->start);
		if (f->error)
			cover(c, f->start + f->size, UNWIND_NUMBER_UNKNOWN);
	}
	if (!make_room(c->draft, 0))
		return false;
	cover_gap(c, c->code->range.end);
	return true;
}

/* Make a text of each stretch of the rows of c->code between long gaps. */
static void add_texts(struct collector *c)
{
	struct draft *draft = c->draft;
	struct draft_text *text = NULL;

	for (size_t i = c->first_row; i < draft->nr_rows; i++) {
		const struct draft_row *row = &draft->rows[i];
		unsigned long end = i + 1 < draft->nr_rows ? row[1].start : c->code->range.end;

		cond_resched();
		if (row->rule == UNWIND_NUMBER_NONE && end - row->start >= MIN_GAP) {
			text = NULL;
			continue;
		}
		if (!text) {
			text = &draft->texts[draft->nr_texts++];
			*text = (struct draft_text){ c->code, { row->start }, i };
		}
		text->range.end = end;
		text->nr_rows++;
	}
}

static bool allocate(struct draft *draft)
{
	const struct unwind_source *source = draft->source;
	/* A row or a mend makes at most two rules: a verified one, and one that is not. */
	size_t max_rules = min_t(size_t, 2 * (source->eh_frame->size + source->nr_mends) + 3,
				 UNWIND_MAX_RULES);
	size_t max_locs = min_t(size_t, (max_rules + 1) * (UNWIND_NR_REGS + 1), MAX_LOCS);
	size_t max_texts = 0;

	for (size_t i = 0; i < source->nr_codes; i++) {
		const struct unwind_range *range = &source->codes[i].range;

		max_texts += (range->end - range->start) / MIN_GAP + 1;
	}

	draft->texts = draft_alloc(draft, max_texts, sizeof(*draft->texts));
	return draft->texts &&
	       unwind_set_init(&draft->rules, sizeof(struct unwind_lowered), max_rules,
			       source->budget) &&
	       unwind_set_init(&draft->locs, sizeof(struct unwind_packed_loc), max_locs,
			       source->budget);
}

static bool add_codes(struct collector *c)
{
	const struct unwind_source *source = c->draft->source;
	size_t next = 0;

	for (size_t i = 0; i < source->nr_codes; i++) {
		size_t first = next;

		c->code = &source->codes[i];
		c->first_row = c->draft->nr_rows;
		c->covered = c->code->range.start;
		while (next < source->nr_functions &&
		       source->functions[next].start < c->code->range.end)
			next++;

		while (c->aside < source->nr_asides && source->asides[c->aside].end <= c->covered)
			c->aside++;

		if (next > first || (c->aside < source->nr_asides &&
				     source->asides[c->aside].start < c->code->range.end)) {
			if (!add_functions(c, &source->functions[first], next - first))
				return false;
			add_texts(c);
		}
	}
	return true;
}

bool unwind_draft_collect(struct draft *draft)
{
	static const struct unwind_lowered none = { .rule.kind = UNWIND_RULE_NONE };
	static const struct unwind_lowered unknown = { .rule.kind = UNWIND_RULE_UNKNOWN };
	static const struct unwind_lowered jump = { .rule.kind = UNWIND_RULE_JUMP };
	struct collector c = { draft, draft_alloc(draft, BIT(MEMO_BITS), sizeof(*c.memos)) };
	bool ok = c.memos && allocate(draft);

	if (ok) {
		add_rule(draft, &none);
		add_rule(draft, &unknown);
		add_rule(draft, &jump);
		ok = add_codes(&c);
	}
	kvfree(c.memos);

	/* The rows have stopped moving. */
	for (size_t i = 0; ok && i < draft->nr_texts; i++)
		draft->texts[i].rows = &draft->rows[draft->texts[i].first_row];
	return ok;
}
