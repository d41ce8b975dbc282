// SPDX-License-Identifier: GPL-2.0
/* One stack: collected from the leaf, and spelled from the root. */
#include <stdlib.h>

#include "stackfold.h"

static void push(struct fold *fold, struct stack *stack, struct text module, struct text name)
{
	if (stack->depth == MAX_DEPTH) {
		fail(fold, TOO_DEEP, MAX_DEPTH);
		return;
	}
	buffer_add(&stack->names, text_of("\n"));
	if (!empty(module)) {
		buffer_add(&stack->names, module);
		buffer_add(&stack->names, text_of("`"));
	}
	buffer_add(&stack->names, empty(name) ? text_of("[unknown]") : name);
	stack->depth++;
}

void stack_add(struct fold *fold, struct stack *stack, struct text name)
{
	push(fold, stack, text_of(""), name);
}

/* @digits are hexadecimal, with no "0x". */
void stack_add_address(struct fold *fold, struct stack *stack, struct text digits)
{
	stack_add(fold, stack, text_of("0x"));
	buffer_add(&stack->names, digits);
}

/* Whatever a kernel frame has called is kernel code too. */
void stack_add_kernel(struct fold *fold, struct stack *stack, struct text name,
		      struct text module)
{
	push(fold, stack, fold->modules ? module : text_of(""), name);
	stack->kernel_depth = stack->depth;
}

void stack_append(struct fold *fold, struct stack *stack, const struct stack *callers)
{
	if (stack->depth + callers->depth > MAX_DEPTH) {
		fail(fold, TOO_DEEP, MAX_DEPTH);
		return;
	}
	buffer_add(&stack->names, buffer_text(&callers->names));
	stack->depth += callers->depth;
}

void stack_drop_frames(struct stack *stack)
{
	stack->names.used = 0;
	stack->depth = 0;
	stack->kernel_depth = 0;
}

void stack_clear(struct stack *stack)
{
	stack_drop_frames(stack);
	stack->comm.used = 0;
	stack->verdict.used = 0;
}

/* The size of the UTF-8 character at @at, or 0 if XML would not take it. */
static size_t character_size(const char *at, const char *end)
{
	static const unsigned int least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	unsigned int code = (unsigned char)*at;
	size_t size = code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;

	if (code < 0xc0 || code > 0xf4 || size > (size_t)(end - at))
		return 0;
	code &= 0x7f >> size;
	for (size_t i = 1; i < size; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	if (code < least[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
	    (code & 0xfffe) == 0xfffe)
		return 0;
	return size;
}

/* flamegraph.pl quotes names for a script, and \' would end the quotes. */
static void make_harmless(char *at, const char *end)
{
	for (; at < end; at++) {
		unsigned char c = *at;
		size_t size;

		if (c == ';') {
			*at = ':';
		} else if (c == '\\' && starts(span(at, end), "\\'")) {
			*at = '?';
		} else if (c < ' ' || c > '~') {
			size = character_size(at, end);
			if (size)
				at += size - 1;
			else
				*at = '?';
		}
	}
}

static void spell(struct buffer *key, struct text name)
{
	size_t start = key->used;

	buffer_add(key, name);
	make_harmless(key->bytes + start, key->bytes + key->used);
}

static void spell_comm(struct buffer *key, struct text comm)
{
	spell(key, comm);
	for (size_t i = key->used - length(comm); i < key->used; i++)
		if (key->bytes[i] == ' ')
			key->bytes[i] = '_';
	buffer_add(key, text_of(";"));
}

static void spell_frames(struct fold *fold, const struct stack *stack)
{
	struct text names = buffer_text(&stack->names);

	for (unsigned int depth = stack->depth; depth; depth--) {
		const char *newline = memrchr(names.start, '\n', length(names));
		bool marked = fold->mark_kernel && depth <= stack->kernel_depth;

		spell(&fold->key, span(newline + 1, names.end));
		buffer_add(&fold->key, text_of(marked ? "_[k];" : ";"));
		names.end = newline;
	}
}

/* Renderers take "leaf 2 7" for the two counts of a differential graph. */
static void join_last_number(struct buffer *key)
{
	char *at = key->bytes + key->used - 1;

	while (at > key->bytes && (isdigit((unsigned char)*at) || *at == '.'))
		at--;
	if (*at == ' ')
		*at = '_';
}

static bool wants_comm(const struct fold *fold)
{
	return fold->comm == COMM_BY_FORMAT ? fold->format->wants_comm : fold->comm == COMM_ALWAYS;
}

/* This leaves @stack empty, for the next one. */
void stack_count(struct fold *fold, struct stack *stack, unsigned long long count)
{
	bool has_comm = stack->comm.used && wants_comm(fold);
	struct buffer *key = &fold->key;

	key->used = 0;
	if (stack->verdict.used) {
		buffer_add(key, text_of("[unreliable:"));
		spell(key, buffer_text(&stack->verdict));
		buffer_add(key, text_of("];"));
	}
	if (has_comm)
		spell_comm(key, buffer_text(&stack->comm));
	if (!has_comm && !stack->depth)
		buffer_add(key, text_of("[no frames];"));
	spell_frames(fold, stack);
	key->used--;
	join_last_number(key);

	if (!counts_add(&fold->counts, buffer_text(key), count))
		fail(fold, "the counts of a stack add up to more than 64 bits hold");
	fold->found_stack = true;
	stack_clear(stack);
}

void stack_free(struct stack *stack)
{
	free(stack->names.bytes);
	free(stack->comm.bytes);
	free(stack->verdict.bytes);
}
