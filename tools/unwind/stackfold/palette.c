// SPDX-License-Identifier: GPL-2.0
/* Rules that colour frames by name, and the palette.map that flamegraph.pl --cp reads. */
#include <regex.h>
#include <stdlib.h>

#include "stackfold.h"

#define ARROW		"\xe2\x86\x92"
#define INTERRUPT	"_\\[k]$ -> #e57373\n"

struct rule {
	regex_t regex;
	char *colour;
	struct rule *next;
};

const char default_palette[] =
	"# Traces that are not whole\n"
	"^\\[(unreliable:.*|no frames)]$ -> #bdbdbd\n"
	"# Interrupts: the entry code of x86, arm64 and MIPS, and then the common code\n"
	"(^|`)(asm_|__)?(sysvec_.*|common_interrupt|exc_nmi)" INTERRUPT
	"(^|`)(end_repeat_nmi|default_do_nmi|nmi_handle)" INTERRUPT
	"(^|`)(__)?el[01][ht]?_(64_|32_)?(irq|fiq|interrupt).*" INTERRUPT
	"(^|`)(call_on_irq_stack|do_interrupt_handler|_*gic_handle_irq.*)" INTERRUPT
	"(^|`)(handle_int|except_vec_vi.*|do_IRQ|.*_irq_dispatch|c0_compare_interrupt)" INTERRUPT
	"(^|`)(_*handle_.*irq.*|generic_handle_.*irq.*|hrtimer_interrupt)" INTERRUPT
	"(^|`)(_*irq_(enter|exit).*|_*do_softirq.*)" INTERRUPT
	"# The kernel proper, as DTrace names it\n"
	"^(vmlinux|unix|genunix|mach_kernel|kernel[^`]*)`.*_\\[k]$ -> #ffb74d\n"
	"# Modules\n"
	"`.*_\\[k]$ -> #ce93d8\n"
	"# The rest of the kernel\n"
	"_\\[k]$ -> #ffb74d\n"
	"# User code, and the names of tasks\n"
	". -> #81c784\n"
	"# The bar under all stacks\n"
	"^$ -> #e0e0e0\n";

/* It goes into the SVG unquoted. */
static bool is_colour(struct text text)
{
	size_t digits;

	if (eat(&text, "#")) {
		digits = eat_hex(&text);
		return (digits == 3 || digits == 6) && empty(text);
	}
	if (eat(&text, "rgb(")) {
		for (int i = 0; i < 3; i++) {
			text = trim(text);
			if (!eat_digits(&text) || !eat(&text, i < 2 ? "," : ")"))
				return false;
		}
		return empty(text);
	}
	for (const char *at = text.start; at < text.end; at++)
		if (!isalpha((unsigned char)*at))
			return false;
	return !empty(text);
}

/* At the last arrow, as a regex may hold one. */
static bool split_rule(struct text text, struct text *regex, struct text *colour)
{
	for (*regex = text; !empty(*regex); regex->end--) {
		*colour = trim(span(regex->end, text.end));
		if (chop(regex, "->") || chop(regex, ARROW)) {
			*regex = trim(*regex);
			return !empty(*regex);
		}
	}
	return false;
}

static struct rule *parse_rule(struct fold *fold, struct text text)
{
	struct text regex, colour;
	char why[100], *pattern;
	struct rule *rule;
	int error;

	if (!split_rule(text, &regex, &colour)) {
		fail(fold, "expected \"regex -> colour\"");
		return NULL;
	}
	if (!is_colour(colour)) {
		fail(fold, "a colour is #rgb, #rrggbb, rgb(r,g,b) or a name");
		return NULL;
	}

	rule = allocated(calloc(1, sizeof(*rule)));
	pattern = allocated(strndup(regex.start, length(regex)));
	error = regcomp(&rule->regex, pattern, REG_EXTENDED | REG_NOSUB);
	free(pattern);
	if (error) {
		regerror(error, &rule->regex, why, sizeof(why));
		fail(fold, "bad regex: %s", why);
		free(rule);
		return NULL;
	}
	rule->colour = allocated(strndup(colour.start, length(colour)));
	return rule;
}

/* On failure, @fold has the cause and the line. */
struct rule *palette_read(struct fold *fold, FILE *file)
{
	struct input *input = input_open(fold, file);
	struct rule *rules = NULL, **last = &rules;
	struct line line;

	while (input_line(fold, input, &line)) {
		if (empty(line.text) || starts(line.text, "#"))
			continue;
		*last = parse_rule(fold, line.text);
		if (*last)
			last = &(*last)->next;
	}
	if (!rules)
		fail(fold, "the palette has no rules");
	free(input);
	return rules;
}

static void add_names(struct counts *names, struct text stack)
{
	for (const char *end; (end = find(stack, ";")); stack.start = end + 1)
		counts_add(names, span(stack.start, end), 0);
	counts_add(names, stack, 0);
}

static void write_entry(const char *name, const char *colour, FILE *out)
{
	/* Debian's flamegraph.pl looks a name up after it has made <> into (). */
	for (const char *at = name; *at; at++)
		putc(*at == '<' ? '(' : *at == '>' ? ')' : *at, out);
	fprintf(out, "->%s\n", colour);

	if (strpbrk(name, "<>") && !strstr(name, "->"))
		fprintf(out, "%s->%s\n", name, colour);
}

/* @stacks must be sorted. */
void palette_write_map(const struct rule *rules, const struct counts *stacks, FILE *out)
{
	struct counts names = {};

	add_names(&names, text_of(""));
	for (size_t i = 0; i < stacks->used; i++)
		add_names(&names, text_of(stacks->slots[i]->key));
	counts_sort(&names);

	for (size_t i = 0; i < names.used; i++) {
		const char *name = names.slots[i]->key;
		const struct rule *rule = rules;

		while (rule && regexec(&rule->regex, name, 0, NULL, 0))
			rule = rule->next;
		if (rule)
			write_entry(name, rule->colour, out);
	}
	counts_free(&names);
}

/* Unlike a rule, an entry has no space after its arrow. */
static bool is_entry(struct text line)
{
	const char *arrow_head = memrchr(line.start, '>', length(line));
	struct text name;

	if (!arrow_head)
		return false;
	name = span(line.start, arrow_head + 1);
	return chop(&name, "->") && is_colour(span(arrow_head + 1, line.end));
}

/* Does @file hold nothing but "name->colour" lines, as we and flamegraph.pl write them? */
bool palette_is_map(FILE *file)
{
	bool is_map = true;
	char *line = NULL;
	size_t size = 0;
	ssize_t used;

	/* An entry may be longer than MAX_LINE, which input_line() would refuse. */
	while (is_map && (used = getline(&line, &size, file)) > 0) {
		struct text text = span(line, line + used);

		chop(&text, "\n");
		chop(&text, "\r");
		is_map = empty(text) || is_entry(text);
	}
	free(line);
	return is_map && feof(file);
}

void palette_free(struct rule *rules)
{
	for (struct rule *next; rules; rules = next) {
		next = rules->next;
		regfree(&rules->regex);
		free(rules->colour);
		free(rules);
	}
}
