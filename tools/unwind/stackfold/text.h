/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A piece of a line, not terminated. The eat_*() functions take something off
 * its start and the chop_*() functions off its end, if it is there.
 */
#ifndef _STACKFOLD_TEXT_H
#define _STACKFOLD_TEXT_H

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

struct text {
	const char *start, *end;
};

static inline struct text span(const char *start, const char *end)
{
	return (struct text){ start, end };
}

static inline struct text text_of(const char *string)
{
	return span(string, string + strlen(string));
}

static inline size_t length(struct text text)
{
	return text.end - text.start;
}

static inline bool empty(struct text text)
{
	return text.start == text.end;
}

static inline bool same(struct text a, struct text b)
{
	return length(a) == length(b) && !memcmp(a.start, b.start, length(a));
}

static inline bool is(struct text text, const char *string)
{
	return same(text, text_of(string));
}

static inline bool starts(struct text text, const char *string)
{
	return length(text) >= strlen(string) && !memcmp(text.start, string, strlen(string));
}

static inline bool ends(struct text text, const char *string)
{
	return length(text) >= strlen(string) &&
	       !memcmp(text.end - strlen(string), string, strlen(string));
}

static inline bool starts_any(struct text text, const char * const *strings, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (!empty(text) && *text.start == *strings[i] && starts(text, strings[i]))
			return true;
	return false;
}

/* Lines are short, and memmem() takes longer to set up than this takes to finish. */
static inline const char *find(struct text text, const char *string)
{
	while ((text.start = memchr(text.start, *string, length(text))) && !starts(text, string))
		text.start++;
	return text.start;
}

/* Serial consoles and crashed syslogs leave all sorts of control characters. */
static inline bool is_space(char c)
{
	return (unsigned char)c <= ' ';
}

static inline bool is_name_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$';
}

static inline struct text trim(struct text text)
{
	while (!empty(text) && is_space(*text.start))
		text.start++;
	while (!empty(text) && is_space(text.end[-1]))
		text.end--;
	return text;
}

static inline bool eat(struct text *text, const char *string)
{
	if (!starts(*text, string))
		return false;
	text->start += strlen(string);
	return true;
}

static inline bool chop(struct text *text, const char *string)
{
	if (!ends(*text, string))
		return false;
	text->end -= strlen(string);
	return true;
}

/* Take all up to the first @string, and that too. */
static inline bool eat_through(struct text *text, const char *string)
{
	const char *at = find(*text, string);

	if (at)
		text->start = at + strlen(string);
	return at;
}

static inline size_t eat_digits(struct text *text)
{
	const char *start = text->start;

	while (!empty(*text) && isdigit((unsigned char)*text->start))
		text->start++;
	return text->start - start;
}

static inline struct text eat_number(struct text *text)
{
	const char *start = text->start;

	return span(start, start + eat_digits(text));
}

static inline size_t chop_digits(struct text *text)
{
	const char *end = text->end;

	while (!empty(*text) && isdigit((unsigned char)text->end[-1]))
		text->end--;
	return end - text->end;
}

static inline size_t eat_hex(struct text *text)
{
	const char *start = text->start;

	while (!empty(*text) && isxdigit((unsigned char)*text->start))
		text->start++;
	return text->start - start;
}

/* @text must be trimmed, and stays so. */
static inline struct text eat_word(struct text *text)
{
	struct text word = span(text->start, text->start);

	while (word.end < text->end && !is_space(*word.end))
		word.end++;
	*text = trim(span(word.end, text->end));
	return word;
}

static inline struct text first_word(struct text text)
{
	return eat_word(&text);
}

static inline struct text chop_word(struct text *text)
{
	struct text word = span(text->end, text->end);

	while (word.start > text->start && !is_space(word.start[-1]))
		word.start--;
	*text = trim(span(text->start, word.start));
	return word;
}

/* "+0x1f" */
static inline void chop_offset(struct text *text)
{
	struct text rest = *text;

	while (!empty(rest) && isxdigit((unsigned char)rest.end[-1]))
		rest.end--;
	if (chop(&rest, "+0x") && !empty(rest))
		*text = rest;
}

static inline bool is_number(struct text text)
{
	return eat_digits(&text) && empty(text);
}

static inline bool is_hex(struct text text)
{
	return eat_hex(&text) && empty(text);
}

/* "0x1f" */
static inline bool is_address(struct text text)
{
	return eat(&text, "0x") && is_hex(text);
}

/* Hexadecimal digits that lie in the upper half of a 64-bit address space. */
static inline bool is_upper_half(struct text digits)
{
	return length(digits) == 16 && *digits.start >= '8' && !is(digits, "ffffffffffffffff");
}

static inline struct text base_name(struct text path)
{
	const char *slash = memrchr(path.start, '/', length(path));

	return slash ? span(slash + 1, path.end) : path;
}

/* Return the parenthesis that matches the one at the end of @text, or NULL. */
static inline const char *last_group(struct text text)
{
	unsigned int depth = 0;
	const char *open;

	if (!ends(text, ")"))
		return NULL;
	open = memrchr(text.start, '(', length(text));
	if (!open || find(span(open, text.end), ")") == text.end - 1)
		return open;

	for (const char *at = text.end; at > text.start; ) {
		depth += *--at == ')';
		if (*at == '(' && !--depth)
			return at;
	}
	return NULL;
}

/* Those of a C++ function */
static inline void chop_parameters(struct text *name)
{
	struct text rest = *name;

	chop(&rest, " const");
	rest.end = last_group(rest);
	if (rest.end && !empty(rest) && !ends(rest, "operator"))
		*name = trim(rest);
}

/* Without the marks of a quoted mail, and the one space after each */
static inline struct text without_quotes(struct text text)
{
	while (eat(&text, ">"))
		eat(&text, " ");
	return text;
}

/* The kernel puts "[module]" or "[module build-id]" after a symbol. */
static inline struct text module_in(struct text rest)
{
	struct text name;

	if (!eat(&rest, "[") || starts(rest, "inline]"))
		return text_of("");
	name = eat_word(&rest);
	chop(&name, "]");
	return name;
}

#endif /* _STACKFOLD_TEXT_H */
