// SPDX-License-Identifier: GPL-2.0
/* Errors and notes about the input. */
#include <stdarg.h>

#include "stackfold.h"

[[gnu::format(printf, 3, 0)]]
static void keep_first(struct message *message, unsigned long long line, const char *fmt,
		       va_list args)
{
	if (message->line)
		return;
	vsnprintf(message->text, sizeof(message->text), fmt, args);
	message->line = line;
}

/* The first failure is kept, and ends the input. Callers need not unwind. */
void fail_at(struct fold *fold, unsigned long long line, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	keep_first(&fold->error, line, fmt, args);
	va_end(args);
}

void fail(struct fold *fold, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	keep_first(&fold->error, fold->line, fmt, args);
	va_end(args);
}

/* For what the user should know, but does not spoil the result. */
void remark(struct fold *fold, const char *fmt, ...)
{
	va_list args;

	if (fold->nr_notes++ >= MAX_NOTES)
		return;
	va_start(args, fmt);
	keep_first(&fold->notes[fold->nr_notes - 1], fold->line, fmt, args);
	va_end(args);
}

/* @digits must be digits of @base. */
unsigned long long parse_number(struct fold *fold, struct text digits, unsigned int base)
{
	unsigned long long value = 0;

	for (const char *at = digits.start; at < digits.end; at++) {
		unsigned int digit = *at <= '9' ? *at - '0' : tolower(*at) - 'a' + 10;

		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			fail(fold, "the number does not fit into 64 bits");
	}
	return value;
}
