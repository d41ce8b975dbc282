// SPDX-License-Identifier: GPL-2.0
/* stackfold: fold the stacks of profiles, traces and kernel logs for flame graphs. */
#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stackfold.h"

#define EXIT_USAGE	2
#define FORMATS		"perf, ftrace, hist, bpftrace, bcc, log or dtrace"

static const char help[] =
	"Usage: stackfold [options] [FILE...]\n"
	"Print one sorted \"root;...;leaf count\" line for each distinct stack.\n"
	"A FILE holds the output of perf script, ftrace, trace-cmd report, bpftrace, bcc\n"
	"or DTrace, a kernel log, or /proc/PID/stack or backtrace. Without one, or for -,\n"
	"read standard input.\n"
	"\n"
	"  -k, --mark-kernel       add _[k] to kernel frames\n"
	"  -m, --modules           name the frames of modules module`function\n"
	"      --comm, --no-comm   begin each stack with the task's name, or do not\n"
	"                          (by default all do but those of kernel logs)\n"
	"  -e, --event=NAME        count this perf event, bpftrace map or histogram,\n"
	"                          not the first in the input\n"
	"      --off-cpu           weigh each stack of a sched_switch event by the\n"
	"                          microseconds until its task ran again\n"
	"      --value=NAME        weigh the stacks of a histogram by this value\n"
	"  -f, --format=NAME       " FORMATS "\n"
	"                          (by default detected)\n"
	"      --palette-map=FILE  write colours for flamegraph.pl --cp; implies -k -m\n"
	"      --palette=FILE      take them from these \"regex -> colour\" rules\n"
	"      --show-palette      print the default rules\n"
	"  -h, --help              print this\n"
	"\n"
	"A line may have %d bytes, and a stack %d frames.\n"
	"The exit status is 1 for bad input or a failed write, and 2 for bad usage.\n";

enum {
	OPT_COMM = 256, OPT_NO_COMM, OPT_OFF_CPU, OPT_VALUE, OPT_MAP, OPT_PALETTE, OPT_SHOW_PALETTE,
};

static const struct option options[] = {
	{ "mark-kernel",	no_argument,		NULL, 'k' },
	{ "modules",		no_argument,		NULL, 'm' },
	{ "comm",		no_argument,		NULL, OPT_COMM },
	{ "no-comm",		no_argument,		NULL, OPT_NO_COMM },
	{ "event",		required_argument,	NULL, 'e' },
	{ "off-cpu",		no_argument,		NULL, OPT_OFF_CPU },
	{ "value",		required_argument,	NULL, OPT_VALUE },
	{ "format",		required_argument,	NULL, 'f' },
	{ "palette-map",	required_argument,	NULL, OPT_MAP },
	{ "palette",		required_argument,	NULL, OPT_PALETTE },
	{ "show-palette",	no_argument,		NULL, OPT_SHOW_PALETTE },
	{ "help",		no_argument,		NULL, 'h' },
	{}
};

static const char *map_name, *palette_name;

static void close_output(FILE *file, const char *name)
{
	if (ferror(file) | fclose(file))
		err(EXIT_FAILURE, "cannot write %s", name);
}

static void exit_printed(void)
{
	close_output(stdout, "standard output");
	exit(EXIT_SUCCESS);
}

static void take_option(struct fold *fold, int option)
{
	switch (option) {
	case 'k':
		fold->mark_kernel = true;
		break;
	case 'm':
		fold->modules = true;
		break;
	case OPT_COMM:
	case OPT_NO_COMM:
		fold->comm = option == OPT_COMM ? COMM_ALWAYS : COMM_NEVER;
		break;
	case 'e':
		fold->event = optarg;
		break;
	case OPT_OFF_CPU:
		fold->off_cpu = true;
		break;
	case OPT_VALUE:
		fold->value = optarg;
		break;
	case 'f':
		fold->forced_format = format_named(optarg);
		if (!fold->forced_format)
			errx(EXIT_USAGE, "the format must be " FORMATS);
		break;
	case OPT_MAP:
		map_name = optarg;
		fold->mark_kernel = true;
		fold->modules = true;
		break;
	case OPT_PALETTE:
		palette_name = optarg;
		break;
	case OPT_SHOW_PALETTE:
		fputs(default_palette, stdout);
		exit_printed();
		break;
	case 'h':
		printf(help, MAX_LINE, MAX_DEPTH);
		exit_printed();
		break;
	default:
		errx(EXIT_USAGE, "--help lists the options");
	}
}

static FILE *opened(FILE *file, const char *name)
{
	if (!file)
		err(EXIT_FAILURE, "cannot open %s", name);
	return file;
}

static void close_input(const struct fold *fold, FILE *file, const char *name)
{
	if (fold->error.line) {
		fprintf(stderr, "%s:%llu: %s\n", name, fold->error.line, fold->error.text);
		exit(EXIT_FAILURE);
	}
	for (size_t i = 0; i < fold->nr_notes && i < MAX_NOTES; i++)
		fprintf(stderr, "%s:%llu: note: %s\n", name, fold->notes[i].line,
			fold->notes[i].text);
	if (fold->nr_notes > MAX_NOTES)
		warnx("%s: %llu more notes", name, fold->nr_notes - MAX_NOTES);
	if (file != stdin)
		fclose(file);
}

static struct rule *load_palette(struct fold *fold)
{
	const char *name = palette_name ?: "the default palette";
	FILE *file = palette_name ? fopen(name, "r") :
		     fmemopen((void *)default_palette, strlen(default_palette), "r");
	struct rule *rules = palette_read(fold, opened(file, name));

	close_input(fold, file, name);
	return rules;
}

static void read_file(struct fold *fold, const char *name)
{
	FILE *file = strcmp(name, "-") ? opened(fopen(name, "r"), name) : stdin;

	fold_file(fold, file);
	close_input(fold, file, file == stdin ? "<stdin>" : name);
}

static void report_events(const struct fold *fold)
{
	static const char * const others[] = {
		[PERF_EVENT] = "samples of other events",
		[BPF_MAP] = "stacks of other maps",
		[HISTOGRAM] = "stacks of other histograms",
	};

	if (!fold->counts.used)
		errx(EXIT_FAILURE, "no sample is of the event %s", fold->event);
	for (int i = 0; i < NR_EVENT_KINDS; i++)
		if (fold->events[i].left_out)
			warnx("counted %s, and left out %llu %s: see --event",
			      fold->events[i].counted, fold->events[i].left_out, others[i]);
}

static void write_map(const struct fold *fold, const struct rule *rules)
{
	FILE *file = opened(fopen(map_name, "w"), map_name);

	palette_write_map(rules, &fold->counts, file);
	close_output(file, map_name);
}

/* Writing to a terminal or a pipe destroys nothing that was read from it. */
static bool holds_data(const struct stat *file)
{
	return S_ISREG(file->st_mode) || S_ISBLK(file->st_mode);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static void protect_input(const struct stat *output, const char *output_name, const char *name)
{
	bool is_stdin = !strcmp(name, "-");
	struct stat input;

	if (!(is_stdin ? fstat(STDIN_FILENO, &input) : stat(name, &input)) &&
	    same_file(&input, output))
		errx(EXIT_USAGE, "will not write to %s: it is the input %s", output_name,
		     is_stdin ? "<stdin>" : name);
}

/* @names ends with NULL. */
static void protect_inputs(const struct stat *output, const char *output_name, char **names)
{
	struct stat palette;

	if (palette_name && !stat(palette_name, &palette) && same_file(&palette, output))
		errx(EXIT_USAGE, "will not write to %s: it is the input %s", output_name,
		     palette_name);
	if (!*names)
		protect_input(output, output_name, "-");
	for (; *names; names++)
		protect_input(output, output_name, *names);
}

/* Exit if an output would destroy anything but an earlier map. */
static void check_outputs(char **inputs)
{
	struct stat out, map;
	bool out_is_file = !fstat(STDOUT_FILENO, &out) && holds_data(&out);
	FILE *file;

	if (out_is_file)
		protect_inputs(&out, "standard output", inputs);
	if (!map_name || stat(map_name, &map) || !holds_data(&map))
		return;

	protect_inputs(&map, map_name, inputs);
	if (out_is_file && same_file(&map, &out))
		errx(EXIT_USAGE, "will not write to %s: it is standard output too", map_name);

	/* It may be an input that comes through a pipe, or one taken for the option's value. */
	file = opened(fopen(map_name, "r"), map_name);
	if (!palette_is_map(file))
		errx(EXIT_USAGE, "will not write to %s: it exists, and is not a palette map",
		     map_name);
	fclose(file);
}

int main(int argc, char **argv)
{
	static struct fold fold;
	static struct rule *rules;
	int option;

	while ((option = getopt_long(argc, argv, "kme:f:h", options, NULL)) != -1)
		take_option(&fold, option);
	if (palette_name && !map_name)
		errx(EXIT_USAGE, "--palette needs --palette-map");
	check_outputs(argv + optind);
	if (map_name)
		rules = load_palette(&fold);

	if (optind == argc)
		read_file(&fold, "-");
	for (int i = optind; i < argc; i++)
		read_file(&fold, argv[i]);
	report_events(&fold);

	counts_sort(&fold.counts);
	if (map_name)
		write_map(&fold, rules);
	counts_print(&fold.counts, stdout);
	close_output(stdout, "standard output");
	palette_free(rules);
	fold_free(&fold);
	return EXIT_SUCCESS;
}
