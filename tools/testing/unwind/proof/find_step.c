// SPDX-License-Identifier: GPL-2.0
/*
 * For any contents of the tables, the fast stepper's lookups read only those, also as it goes
 * from one table to another. The whole of each step that they find can be read.
 */
#include "model/prover.h"

#include "model/walk.h"

#include <kernel/unwind/cfi/walk/fast.c>

static bool is_mapped(const struct mapped_text *text)
{
	struct mapped_text afresh;

	return is_region(text->region) && map_text(&afresh, text->region) && same(*text, afresh);
}

void prove(void)
{
	unsigned long offset = any(unsigned long);
	struct unwind_frame_info frame;
	const struct unwind_step *step;
	struct mapped_text text;

	make_machine();
	make_tables();
	frame = any_frame();

	if (any_bool()) {
		step = first_step(&frame, &text);
		if (!step)
			return;
	} else {
		map_text(&text, any_table().region);
		if (offset < text.size) {
			step = find_step(&text, offset);
			check(step);
		} else {
			step = step_elsewhere(&text, any(unsigned long), any(unsigned long));
		}
	}
	check(!step || readable(step, sizeof(*step)));
	check(is_mapped(&text));
}
