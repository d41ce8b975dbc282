// SPDX-License-Identifier: GPL-2.0
/*
 * The second pass: cut each rule down to a step, if it has one, and choose the steps
 * that the table has room for. Frames with any other are left to the checked step.
 */
#include <linux/kernel.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "../table/step.h"
#include "draft.h"

/* A step at a call serves many traces, and one elsewhere only those of interrupts. */
#define WEIGHT_OF_ROW		1
#define WEIGHT_OF_RETURN	64
/* Those of entry code are at few calls, but nearly every trace has one. */
#define WEIGHT_OF_ENTRY_CODE	BIT_ULL(40)

struct candidate {
	u64 weight;
	u32 number;		/* in the set of all steps */
};

static bool to_words(const struct draft *draft, int bytes, int low, int high, int *words)
{
	return unwind_to_words(bytes, draft->source->target->word_size, low, high, words);
}

/* If @rule has every register in a slot near that of the PC, set @saved_at to where. */
static bool saves_all(const struct draft *draft, const struct unwind_rule *rule, s8 *saved_at)
{
	for (int reg = 0; reg < draft->source->target->columns.nr; reg++) {
		int bytes = rule->regs[reg].offset - rule->regs[UNWIND_REG_PC].offset, words;

		if (!unwind_is_slot(rule->regs[reg]) || !to_words(draft, bytes, -128, 127, &words))
			return false;
		saved_at[reg] = words;
	}
	return true;
}

/* The table has one layout of pt_regs. It is the first that turns up. */
static bool has_usual_layout(struct draft *draft, const struct unwind_rule *rule)
{
	s8 saved_at[UNWIND_MAX_REGS] = {};

	if (rule->flags != UNWIND_RULE_SIGNAL || !saves_all(draft, rule, saved_at) ||
	    !saved_at[UNWIND_REG_SP])
		return false;
	if (!draft->saved_at[UNWIND_REG_SP])
		memcpy(draft->saved_at, saved_at, sizeof(saved_at));
	return !memcmp(draft->saved_at, saved_at, sizeof(saved_at));
}

static struct unwind_step regs_step(struct draft *draft, const struct unwind_rule *rule)
{
	struct unwind_loc cfa = rule->cfa, pc = rule->regs[UNWIND_REG_PC];
	int pc_words;

	if (cfa.how != UNWIND_VALUE || (cfa.base != UNWIND_REG_SP && cfa.base != UNWIND_REG_FP) ||
	    !unwind_is_slot(pc) || !to_words(draft, cfa.offset + pc.offset, 0, 0xff, &pc_words))
		return UNWIND_NO_STEP;

	return (struct unwind_step) {
		.kind = cfa.base == UNWIND_REG_SP ? UNWIND_STEP_SP_REGS : UNWIND_STEP_FP_REGS,
		.pc = pc_words,
		.fp = has_usual_layout(draft, rule),
	};
}

static struct unwind_step call_step(const struct unwind_target *target,
				    const struct unwind_rule *rule)
{
	struct unwind_step step = unwind_call_step(rule, target->word_size);
	struct unwind_loc extra = rule->regs[target->extra_reg];
	int words;

	if (!step.kind || !target->extra_reg || extra.how == UNWIND_SAME)
		return step;
	if (!unwind_is_near_slot(extra, target->word_size, &words))
		return UNWIND_NO_STEP;
	step.extra = words;
	return step;
}

static struct unwind_step to_step(struct draft *draft, const struct unwind_rule *rule)
{
	if (rule->flags & UNWIND_RULE_UNVERIFIED)
		return UNWIND_NO_STEP;

	switch (rule->kind) {
	case UNWIND_RULE_CALL:
		return call_step(draft->source->target, rule);
	case UNWIND_RULE_REGS:
		return regs_step(draft, rule);
	case UNWIND_RULE_END:
		return (struct unwind_step){ .kind = UNWIND_STEP_END };
	default:
		return UNWIND_NO_STEP;
	}
}

/* @numbers has the number of each rule's step in @steps. */
static void weigh(const struct draft *draft, const struct unwind_set *steps, const u16 *numbers,
		  struct candidate *candidates)
{
	const unsigned long *returns = draft->source->returns;
	size_t next = 0, nr_returns = draft->source->nr_returns;

	for (u32 number = 0; number < steps->nr; number++) {
		const struct unwind_step *step = unwind_set_item(steps, number);

		candidates[number].number = number;
		if (step->kind == UNWIND_STEP_SAVED_SP || step->kind >= UNWIND_STEP_SP_REGS)
			candidates[number].weight = WEIGHT_OF_ENTRY_CODE;
	}

	for (size_t i = 0; i < draft->nr_texts; i++) {
		const struct draft_text *text = &draft->texts[i];

		for (size_t row = 0; row < text->nr_rows; row++) {
			u64 *weight = &candidates[numbers[text->rows[row].rule]].weight;
			unsigned long start = text->rows[row].start, end = draft_row_end(text, row);

			cond_resched();
			*weight += WEIGHT_OF_ROW;
			for (; next < nr_returns && returns[next] <= end; next++)
				*weight += returns[next] > start ? WEIGHT_OF_RETURN : 0;
		}
	}
}

static int heavier_first(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	if (x->weight != y->weight)
		return x->weight > y->weight ? -1 : 1;
	return x->number < y->number ? -1 : 1;
}

/* The commonest steps come first, so that they share a few cache lines. */
static void choose(struct draft *draft, struct unwind_set *steps, u16 *numbers,
		   struct candidate *candidates, u8 *chosen)
{
	/* Rule 0 has no step, so step 0 is none, and stays first. */
	for (u32 rule = 0; rule < draft->rules.nr; rule++) {
		const struct unwind_lowered *lowered = unwind_set_item(&draft->rules, rule);
		struct unwind_step step = to_step(draft, &lowered->rule);

		numbers[rule] = unwind_set_add(steps, &step);
	}
	weigh(draft, steps, numbers, candidates);
	sort(candidates + 1, steps->nr - 1, sizeof(*candidates), heavier_first, NULL);

	draft->nr_steps = min_t(u32, steps->nr, UNWIND_MAX_STEPS);
	for (u32 i = 0; i < draft->nr_steps; i++) {
		const struct unwind_step *step = unwind_set_item(steps, candidates[i].number);

		draft->steps[i] = *step;
		chosen[candidates[i].number] = i;
	}
	for (u32 rule = 0; rule < draft->rules.nr; rule++)
		draft->rule_steps[rule] = chosen[numbers[rule]];
}

bool unwind_draft_choose_steps(struct draft *draft)
{
	u32 nr = draft->rules.nr;
	struct candidate *candidates = draft_alloc(draft, nr, sizeof(*candidates));
	u16 *numbers = draft_alloc(draft, nr, sizeof(*numbers));
	u8 *chosen = draft_alloc(draft, nr, sizeof(*chosen));
	struct unwind_set steps;
	bool ok;

	draft->rule_steps = draft_alloc(draft, nr, sizeof(*draft->rule_steps));
	ok = unwind_set_init(&steps, sizeof(struct unwind_step), nr, draft->source->budget) &&
	     candidates && numbers && chosen && draft->rule_steps;
	if (ok)
		choose(draft, &steps, numbers, candidates, chosen);

	unwind_set_free(&steps);
	kvfree(chosen);
	kvfree(numbers);
	kvfree(candidates);
	return ok;
}
