// SPDX-License-Identifier: GPL-2.0
/* A frame in each of bpftrace's stack modes. */
#include "bpftrace_frame.h"

#define BUILD_ID_DIGITS	40

static enum side side_of_name(struct text name)
{
	static const char * const kernel[] = { "do_syscall_64", "ksys_", "__schedule" };
	static const char * const user[] = { "__libc_", "start_thread" };

	if (is_kernel_root(name) || is_kernel_entry(name) ||
	    starts_any(name, kernel, ARRAY_SIZE(kernel)))
		return KERNEL;
	return is(name, "main") || starts_any(name, user, ARRAY_SIZE(user)) ? USER : UNKNOWN;
}

static enum side side_of_address(struct text digits)
{
	return is_upper_half(digits) ? KERNEL : USER;
}

/* "name+12" or "0x7f12", then perhaps "@file.c:3" or " (file)" */
static bool parse_symbol(struct text text, struct bpftrace_frame *frame)
{
	const char *file = last_group(text);
	struct text rest;

	eat(&text, "[inlined] ");
	if (file && file > text.start && is_space(file[-1]))
		text = trim(span(text.start, file));
	rest = text;
	if (chop_digits(&rest) && chop(&rest, ":") && find(rest, "@"))
		text.end = memrchr(rest.start, '@', length(rest));

	frame->name = text;
	if (is_address(text)) {
		frame->side = side_of_address(span(text.start + strlen("0x"), text.end));
		return true;
	}
	if (!chop_digits(&frame->name) || !chop(&frame->name, "+") || empty(frame->name))
		return false;
	chop_parameters(&frame->name);
	frame->side = side_of_name(frame->name);
	return true;
}

/* The modes: "7f12" is raw, "7f12 symbol" perf, "<build ID> 0x12" build_id, and a symbol alone. */
bool bpftrace_parse_frame(struct text text, struct bpftrace_frame *frame)
{
	struct text rest = text, first = eat_word(&rest);

	*frame = (struct bpftrace_frame){ first, text_of(""), .side = USER };
	if (!is_hex(first))
		return parse_symbol(text, frame);
	if (length(first) == BUILD_ID_DIGITS) {
		frame->offset = rest;
		return is_address(rest);
	}
	frame->is_raw = empty(rest);
	if (!frame->is_raw && !parse_symbol(rest, frame))
		return false;
	frame->side = side_of_address(first);
	return true;
}
