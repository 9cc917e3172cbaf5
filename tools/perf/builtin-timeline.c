// SPDX-License-Identifier: GPL-2.0
/* perf timeline: recordings, logs and tables on one time axis. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>
#include "builtin.h"
#include "util/debug.h"
#include "util/symbol.h"
#include "util/text/array.h"
#include "util/timeline/timeline.h"

#define DEFAULT_INPUT	"perf.data"

static const struct timeline_format formats[] = {
	{ "text",	".txt",		timeline_text__new,		false },
	{ "trace-json",	".json",	timeline_trace_json__new,	true },
	{ "firefox",	"",		timeline_firefox__new,		true },
	{ "svg",	".svg",		timeline_svg__new,		false },
};

static int add_input(struct timeline_opts *opts, const char *path)
{
	return array__append(opts->inputs, opts->nr_inputs, opts->alloc_inputs, path);
}

static int parse_input(const struct option *opt, const char *arg, int unset)
{
	return unset ? -EINVAL : add_input(opt->value, arg);
}

static int parse_format(const struct option *opt, const char *arg, int unset)
{
	const struct timeline_format **format = opt->value;

	for (size_t i = 0; !unset && i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(arg, formats[i].name)) {
			*format = &formats[i];
			return 0;
		}
	}
	pr_err("The formats are text, trace-json, firefox and svg.\n");
	return -EINVAL;
}

static const struct timeline_format *format_of_file(const char *path)
{
	const char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(suffix, formats[i].suffix))
			return &formats[i];
	}
	return &formats[0];
}

static int count_stdin(const struct timeline_opts *opts)
{
	const struct source_spec *spec;
	int nr = 0;

	for (size_t i = 0; i < opts->nr_inputs; i++)
		nr += !strcmp(opts->inputs[i], "-");
	source_list__for_each(&opts->files, spec)
		nr += !strcmp(spec->path, "-");
	return nr;
}

static const char *find_conflict(const struct timeline_opts *opts)
{
	const struct log_match_opts *match = &opts->match;

	if (match->regexes[0] && !source_list__count(&opts->files, SOURCE_LOG))
		return "--match needs a log to look in: give one with --log.";
	if (!match->regexes[0] && (match->before || match->after || match->around))
		return "--before, --after and --around set the window of --match: give it too.";
	if (count_stdin(opts) > 1)
		return "Only one input can be '-', the standard input.";
	if (!opts->output[0])
		return "-o needs the name of a file.";
	return NULL;
}

static int complete_opts(struct timeline_opts *opts)
{
	const char *conflict;

	if (!opts->output)
		opts->output = "-";
	if (!opts->format)
		opts->format = format_of_file(opts->output);

	conflict = find_conflict(opts);
	if (conflict) {
		pr_err("%s\n", conflict);
		return -EINVAL;
	}

	if (opts->nr_inputs)
		return 0;
	if (!opts->files.nr)
		return add_input(opts, DEFAULT_INPUT);
	if (!access(DEFAULT_INPUT, F_OK))
		pr_warning("%s is not included: add -i %s to see it too.\n", DEFAULT_INPUT,
			   DEFAULT_INPUT);
	return 0;
}

int cmd_timeline(int argc, const char **argv)
{
	struct timeline_opts opts = {};
	const struct option options[] = {
		OPT_CALLBACK('i', "input", &opts, "file", "read a recording; may be repeated",
			     parse_input),
		OPT_SOURCE_LOG(&opts.files),
		OPT_SOURCE_CSV(&opts.files),
		OPT_STRING(0, "time", &opts.time, "start,end", "show only this range of wall time"),
		OPT_SPAN_GLOBS(&opts.spans, "show only what is inside spans of this name"),
		OPT_SPAN_EVENTS(&opts.pairs),
		OPTS_LOG_MATCH(&opts.match),
		OPT_STRING(0, "tid", &opts.tids, "tid[,tid...]", "leave out other threads"),
		OPT_STRING(0, "pid", &opts.pids, "pid[,pid...]", "leave out other processes"),
		OPT_BOOLEAN(0, "samples", &opts.all_samples,
			    "in text, show every sample with its stack"),
		OPT_CALLBACK(0, "format", &opts.format, "format",
			     "text, trace-json, firefox or svg (default: by the suffix of -o)",
			     parse_format),
		OPT_STRING('o', "output", &opts.output, "file", "write to this file"),
		OPT_STRING('k', "vmlinux", &symbol_conf.vmlinux_name, "file", "vmlinux pathname"),
		OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
		OPT_CALLBACK(0, "symfs", NULL, "directory",
			     "look for files with symbols relative to this directory",
			     symbol__config_symfs),
		OPT_BOOLEAN('f', "force", &opts.force, "read recordings that others own"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf timeline [-i <file>]... [--log <file>]... [--csv <file>]... [<options>]",
		NULL
	};
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc)
		usage_with_options_msg(usage, options, "Say what '%s' is: -i, --log or --csv.\n",
				       argv[0]);

	symbol_conf.force = opts.force;
	err = complete_opts(&opts) ?: timeline__run(&opts);

	free(opts.inputs);
	source_list__exit(&opts.files);
	span_globs__exit(&opts.spans);
	span_pairs__exit(&opts.pairs);
	return err ? 1 : 0;
}
