// SPDX-License-Identifier: GPL-2.0
/*
 * perf latency: find the time that hardware, firmware or a hypervisor takes
 * from a CPU behind the kernel's back, and on request the kernel's own.
 */
#include "builtin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/latency/command.h"

static bool parsing_options;

/* parse_options() exits with 129, which is not among the statuses that we promise. */
static void exit_as_error(void)
{
	if (parsing_options) {
		fflush(NULL);
		_exit(LATENCY_EXIT_ERROR);
	}
}

struct subcommand {
	const char		*name;
	const struct option	*options;
	int			(*run)(const struct latency_options *opts, const char **files);
	const char		*data_path;
	int			min_files;
	int			max_files;
};

static const char * const usage_lines[] = {
	"perf latency [<options>]",
	"perf latency record [<options>] [-o <file>]",
	"perf latency report [<options>] [-i <file>]",
	"perf latency diff [<options>] <before> <after>",
	NULL
};

/* @subs starts with the one that has no name. */
static int dispatch(struct latency_options *opts, const struct subcommand *subs, size_t nr,
		    int argc, const char **argv)
{
	const struct subcommand *sub = subs;

	for (size_t i = 1; i < nr && argc > 1; i++) {
		if (!strcmp(argv[1], subs[i].name))
			sub = &subs[i];
	}
	if (sub->name) {
		argc--;
		argv++;
	}
	opts->data_path = sub->data_path;

	atexit(exit_as_error);
	parsing_options = true;
	argc = parse_options(argc, argv, sub->options, usage_lines, 0);
	parsing_options = false;

	if (argc > sub->max_files && !sub->name)
		pr_err("perf latency: unexpected '%s'. The subcommands are record, report and diff, and come first.\n",
		       argv[0]);
	else if (argc > sub->max_files)
		pr_err("perf latency %s: unexpected '%s'. See 'perf latency %s -h'.\n", sub->name,
		       argv[sub->max_files], sub->name);
	else if (argc < sub->min_files)
		pr_err("perf latency %s needs two recordings: before and after.\n", sub->name);
	else if (opts->data_path && !strcmp(opts->data_path, "-"))
		pr_err("perf latency %s needs a file, not a pipe.\n", sub->name);
	else
		return sub->run(opts, argv);
	return LATENCY_EXIT_ERROR;
}

int cmd_latency(int argc, const char **argv)
{
	struct latency_options opts = {};
	const struct option common_options[] = {
	OPT_BOOLEAN(0, "json", &opts.json, "print the report as JSON"),
	OPT_BOOLEAN('q', "quiet", &opts.quiet, "print only errors and what other options ask for"),
	OPT_INCR('v', "verbose", &verbose, "be more verbose"),
	OPT_INCR(0, "debug", &verbose, "the same as --verbose"),
	OPT_END()
	};
	const struct option result_options[] = {
	OPT_STRING(0, "hardlimit", &opts.args.hardlimit, "time",
		   "a longer gap fails the run (us; default: the threshold)"),
	OPT_STRING(0, "report", &opts.samples_path, "file", "write a line for each gap"),
	OPT_STRING(0, "svg", &opts.svg_path, "file",
		   "draw the gaps over time, and their histogram"),
	OPT_PARENT(common_options)
	};
	const struct option run_options[] = {
	OPT_STRING(0, "duration", &opts.args.duration, "time",
		   "length of the run (s; default: 5s)"),
	OPT_STRING(0, "threshold", &opts.args.threshold, "time",
		   "a longer interval is a gap (us; default: 10us)"),
	OPT_STRING(0, "width", &opts.args.width, "time",
		   "watch each CPU for this much of each window (us; default: half)"),
	OPT_STRING(0, "window", &opts.args.window, "time",
		   "the period that --width is part of (us)"),
	OPT_STRING('C', "cpu-list", &opts.args.cpu_list, "cpus",
		   "the CPUs to measure (default: all that may be used)"),
	OPT_BOOLEAN(0, "simultaneous", &opts.args.simultaneous,
		    "measure the CPUs at the same instant, which stops them all"),
	OPT_BOOLEAN(0, "os", &opts.args.os, "count the kernel's own interruptions too, by source"),
	OPT_BOOLEAN(0, "stop", &opts.args.stop, "end the run at the first breach"),
	OPT_BOOLEAN(0, "watch", &opts.watch, "print each gap when it is found"),
	OPT_PARENT(result_options)
	};
	const struct option record_options[] = {
	OPT_STRING('o', "output", &opts.data_path, "file", "the recording (default: perf.data)"),
	OPT_PARENT(run_options)
	};
	const struct option report_options[] = {
	OPT_STRING('i', "input", &opts.data_path, "file", "the recording (default: perf.data)"),
	OPT_BOOLEAN('f', "force", &opts.force, "read a file that belongs to someone else"),
	OPT_PARENT(result_options)
	};
	const struct option diff_options[] = {
	OPT_BOOLEAN('f', "force", &opts.force, "read files that belong to someone else"),
	OPT_PARENT(common_options)
	};
	const struct subcommand subcommands[] = {
		{ NULL,		run_options,	latency__run,	 NULL,		0, 0 },
		{ "record",	record_options,	latency__run,	 "perf.data",	0, 0 },
		{ "report",	report_options,	latency__report, "perf.data",	0, 1 },
		{ "diff",	diff_options,	latency__diff,	 NULL,		2, 2 },
	};

	return dispatch(&opts, subcommands, ARRAY_SIZE(subcommands), argc, argv);
}
