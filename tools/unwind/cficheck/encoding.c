// SPDX-License-Identifier: GPL-2.0
/* Look an instruction up in a table of encodings. */
#include <ctype.h>
#include <string.h>

#include "encoding.h"

#define FIELD_BITS	5

/* A pattern, as masks. Those for fields have the lowest bit of each field. */
struct matcher {
	u32 mask, value;
	u32 written, read, never_zero;
	const struct encoding *encoding;	/* NULL ends a list */
};

static struct matcher compile(const struct encoding *encoding)
{
	struct matcher m = { .encoding = encoding };
	const char *c = encoding->pattern;
	int bit = 32;

	for (; *c; c += strspn(c, " ")) {
		int letter = tolower(*c), width = isalpha(*c) ? FIELD_BITS : 1;

		bit -= width;
		if (bit < 0 || strspn(c, (char []){ *c, 0 }) < width)
			break;
		m.mask |= (u32)!!isdigit(*c) << bit;
		m.value |= (u32)(*c == '1') << bit;
		m.written |= (u32)(letter == 'w' || letter == 'm') << bit;
		m.read |= (u32)(letter == 'r' || letter == 'm') << bit;
		m.never_zero |= (u32)!!isupper(*c) << bit;
		c += width;
	}
	if (bit || *c)
		errx(1, "bad pattern: %s", encoding->pattern);
	return m;
}

static void build_index(struct encodings *table)
{
	DECLARE_ARRAY(struct matcher, all) = {};

	for (size_t i = 0; i < table->nr; i++)
		array_push(all, compile(&table->at[i]));

	for (u32 top = 0; top < 256; top++) {
		DECLARE_ARRAY(struct matcher, list) = {};

		array_for_each(m, all) {
			if ((top & (m->mask >> 24)) == m->value >> 24)
				array_push(list, *m);
		}
		array_push(list, (struct matcher){});
		table->by_top_byte[top] = list.at;
	}
	free(all.at);
}

static u32 registers(const struct encodings *table, const struct matcher *m, u32 fields, u32 word)
{
	u32 set = 0;

	for (; fields; fields &= fields - 1) {
		int low = __builtin_ctz(fields);
		u32 number = word >> low & 31;

		if (number != table->zero_register || m->never_zero & BIT(low))
			set |= BIT(number);
	}
	return set;
}

/* Return false, and leave @insn alone, if no encoding matches. */
bool decode_by_table(struct encodings *table, u32 word, struct insn *insn)
{
	const struct matcher *m;

	if (!table->by_top_byte[0])
		build_index(table);

	for (m = table->by_top_byte[word >> 24]; (word & m->mask) != m->value; m++)
		;
	if (!m->encoding)
		return false;

	insn->writes = registers(table, m, m->written, word);
	insn->sources = registers(table, m, m->read, word);
	if (m->encoding->finish)
		m->encoding->finish(word, insn);
	return true;
}

void not_understood(u32 word, struct insn *insn)
{
	*insn = (struct insn){ .flow = FLOW_UNKNOWN };
}
