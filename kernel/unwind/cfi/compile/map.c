// SPDX-License-Identifier: GPL-2.0
/*
 * The third pass: for each granule, choose the run of units that the most traces will
 * need. The calls that this leaves out become strays.
 */
#include <linux/kernel.h>

#include "../table/lookup.h"
#include "draft.h"

struct unit {
	u8 step;		/* that of every byte of it, or 0 */
	u8 nr_returns;		/* that are looked up in it */
};

/* The pass goes through a text, and through the return addresses, in order of address. */
struct mapper {
	struct draft *draft;
	const struct draft_text *text;
	size_t next_return;
};

/* The step at @pc. *@row does not start after that, and is moved up to it. */
static u8 step_at(const struct mapper *m, unsigned long pc, size_t *row)
{
	while (draft_row_end(m->text, *row) <= pc)
		++*row;
	return m->draft->rule_steps[m->text->rows[*row].rule];
}

/* Describe the units from @start to @end. A return address is looked up one byte back. */
static void find_units(const struct mapper *m, unsigned long start, unsigned long end, size_t row,
		       struct unit *units)
{
	const struct unwind_source *source = m->draft->source;

	for (unsigned long offset = 0; offset < end - start;) {
		u8 step = step_at(m, start + offset, &row);
		unsigned long until = min(draft_row_end(m->text, row), end) - start;
		struct unit *unit = &units[offset / UNWIND_UNIT_SIZE];

		/* The row may begin within a unit. */
		if (offset % UNWIND_UNIT_SIZE) {
			if (unit->step != step)
				unit->step = 0;
			unit++;
		}
		while (unit < &units[DIV_ROUND_UP(until, UNWIND_UNIT_SIZE)])
			unit++->step = step;
		offset = until;
	}
	for (size_t i = m->next_return; i < source->nr_returns && source->returns[i] <= end; i++) {
		if (source->returns[i] > start)
			units[(source->returns[i] - 1 - start) / UNWIND_UNIT_SIZE].nr_returns++;
	}
}

static u16 make_entry(unsigned int step, unsigned int last, unsigned int length)
{
	return (length - 1) << UNWIND_MAP_LENGTH_SHIFT | step << UNWIND_MAP_STEP_SHIFT | last;
}

/* The run with the most return addresses wins, and of those the longest. */
static u16 choose_run(const struct unit *units)
{
	unsigned int best = 0;
	u16 entry = 0;

	for (unsigned int last = 0; last < UNWIND_NR_UNITS; last++) {
		unsigned int step = units[last].step, length, score = 0;

		/* A run ends where the step changes. One that fills the granule ends at unit 0. */
		if (!step || (last && units[(last + 1) % UNWIND_NR_UNITS].step == step))
			continue;

		for (length = 0; length < UNWIND_NR_UNITS; length++) {
			const struct unit *unit = &units[(last - length) % UNWIND_NR_UNITS];

			if (unit->step != step)
				break;
			score += 1 + unit->nr_returns * UNWIND_NR_UNITS;
		}
		if (score > best) {
			best = score;
			entry = make_entry(step, last, length);
		}
	}
	return entry;
}

/* The map of the text is complete from @start up to @end. */
static void add_strays(struct mapper *m, unsigned long start, unsigned long end, size_t row)
{
	const struct unwind_source *source = m->draft->source;
	struct draft *draft = m->draft;

	for (; m->next_return < source->nr_returns; m->next_return++) {
		unsigned long pc = source->returns[m->next_return] - 1, number;

		if (pc + 1 > end)
			break;
		if (pc + 1 > start && step_at(m, pc, &row) &&
		    !unwind_map_step(m->text->map, pc - m->text->range.start, &number))
			draft->strays[draft->nr_strays++] =
				(struct draft_stray){ pc, step_at(m, pc, &row) };
	}
}

static u16 map_granule(const struct mapper *m, unsigned long start, unsigned long end, size_t *row)
{
	struct unit units[UNWIND_NR_UNITS] = {};
	u8 step = step_at(m, start, row);

	/* Most granules are within one row. */
	if (step && draft_row_end(m->text, *row) - start >= UNWIND_GRANULE_SIZE)
		return make_entry(step, 0, UNWIND_NR_UNITS);

	find_units(m, start, end, *row, units);
	return choose_run(units);
}

static void map_text(struct mapper *m, u16 *map)
{
	const struct unwind_range *range = &m->text->range;
	size_t row = 0;

	for (unsigned long start = range->start, end; start < range->end; start = end) {
		end = start + min(range->end - start, (unsigned long)UNWIND_GRANULE_SIZE);
		*map++ = map_granule(m, start, end, &row);
		add_strays(m, start, end, row);
		cond_resched();
	}
}

bool unwind_draft_map(struct draft *draft)
{
	struct mapper m = { draft };
	size_t nr_granules = 0;
	u16 *map;

	for (size_t i = 0; i < draft->nr_texts; i++)
		nr_granules += draft_nr_granules(&draft->texts[i]);
	draft->maps = draft_alloc(draft, nr_granules + 1, sizeof(*draft->maps));
	draft->strays = draft_alloc(draft, draft->source->nr_returns + 1, sizeof(*draft->strays));
	if (!draft->maps || !draft->strays)
		return false;

	map = draft->maps;
	for (size_t i = 0; i < draft->nr_texts; i++) {
		draft->texts[i].map = map;
		m.text = &draft->texts[i];
		map_text(&m, map);
		map += draft_nr_granules(m.text);
	}
	return true;
}
