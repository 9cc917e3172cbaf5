// SPDX-License-Identifier: GPL-2.0
/*
 * perf latency: find the time that hardware, firmware or a hypervisor takes
 * from a CPU behind the kernel's back.
 */
#include "builtin.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/latency/measure.h"
#include "util/latency/print.h"
#include "util/latency/perf-data.h"
#include "util/latency/words.h"

#define EXIT_ERROR	1

/* A file that the user named with an option. */
struct output {
	const char	*path;
	FILE		*file;
};

struct latency {
	struct latency_args	args;
	const char		*data_path;
	struct output		samples;
	struct output		svg;
	bool			json;
	bool			quiet;
	bool			watch;
	bool			force;

	struct latency_result	result;
	struct latency_recording *recording;
	bool			progress;
};

static volatile sig_atomic_t interrupted;
static bool parsing_options;

static void interrupt(int sig __maybe_unused)
{
	interrupted = 1;
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESTART }, hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGPIPE, &action, NULL);
	sigaction(SIGXFSZ, &action, NULL);
	/* Respect nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}

static int complain(const char *what, const char *path, int err)
{
	if (err)
		pr_err("Cannot %s%s: %s.\n", what, path, strerror(-err));
	return err;
}

static bool same_file(const char *a, const char *b)
{
	struct stat sa, sb;

	if (!a || !b)
		return false;
	if (stat(a, &sa) || stat(b, &sb))
		return !strcmp(a, b);
	return S_ISREG(sa.st_mode) && sa.st_dev == sb.st_dev && sa.st_ino == sb.st_ino;
}

static int open_output(struct output *out)
{
	if (!out->path)
		return 0;
	out->file = fopen(out->path, "w");
	return complain("write ", out->path, out->file ? 0 : -errno);
}

/* Done before a run, so that a wrong path does not cost its result. */
static int open_outputs(struct latency *lat)
{
	if (same_file(lat->svg.path, lat->data_path) ||
	    same_file(lat->samples.path, lat->data_path) ||
	    same_file(lat->svg.path, lat->samples.path)) {
		pr_err("The recording, --report and --svg each need a file of their own.\n");
		return -EINVAL;
	}
	return open_output(&lat->samples) ?: open_output(&lat->svg);
}

static int close_output(struct output *out)
{
	int err;

	if (!out->file)
		return 0;
	err = ferror(out->file) ? -EIO : 0;
	return complain("write ", out->path, fclose(out->file) ? -errno : err);
}

static bool wants_text(const struct latency *lat)
{
	return !lat->json && !lat->quiet;
}

static int print_result(struct latency *lat)
{
	int err = latency_result__finish(&lat->result);

	if (!err && lat->svg.file)
		latency_svg__print(lat->svg.file, &lat->result);
	if (!err && lat->json)
		err = latency_json__print(stdout, latency_json__result(&lat->result));
	if (!err && wants_text(lat))
		err = latency_text__report(stdout, &lat->result);
	return complain("print the report", "", err);
}

/* An error outranks the verdict: a script must not take half a report for a whole one. */
static int conclude(struct latency *lat, int err)
{
	int status = latency_result__verdict(&lat->result);

	err = close_output(&lat->samples) ?: err;
	err = close_output(&lat->svg) ?: err;
	if (!err && fflush(stdout))
		err = complain("print the report", "", -errno);
	latency_result__exit(&lat->result);
	return err ? EXIT_ERROR : status;
}

static void erase_progress(const struct latency *lat)
{
	if (lat->progress)
		fputs("\r\033[K", stderr);
}

static int on_window(void *data, const struct latency_window *window)
{
	struct latency *lat = data;
	FILE *watch = lat->json ? stderr : stdout;

	if (lat->watch && window->summary.nr_listed)
		erase_progress(lat);
	for (unsigned int i = 0; i < window->summary.nr_listed; i++) {
		struct latency_gap gap = latency_gap__classify(&window->gaps[i], &window->summary);

		if (lat->watch)
			latency_text__gap(watch, &gap);
		if (lat->samples.file)
			latency_text__sample(lat->samples.file, &gap);
	}
	fflush(watch);
	if (lat->samples.file)
		fflush(lat->samples.file);

	return lat->recording ? latency_recording__add(lat->recording, window) : 0;
}

static int on_tick(void *data, u64 elapsed_ns)
{
	struct latency *lat = data;
	u64 duration_ns = lat->result.settings.duration_ns;

	if (lat->progress) {
		struct latency_totals all = latency_result__totals(&lat->result);

		fprintf(stderr, "\r%3.0f%% of %s: %" PRIu64 " gaps, longest interval %s\033[K",
			100.0 * min(elapsed_ns, duration_ns) / duration_ns,
			latency_words__time(duration_ns).s, all.gaps,
			latency_words__time(all.max_ns).s);
	}
	return (lat->recording ? latency_recording__poll(lat->recording) : 0) ?: interrupted;
}

static bool supported(void)
{
	switch (latency__probe()) {
	case LATENCY_SUPPORTED:
		return true;
	case LATENCY_NO_PRIVILEGE:
		pr_err("perf latency turns interrupts off, which needs the privileges CAP_PERFMON (or CAP_SYS_ADMIN) and CAP_SYS_NICE.\n"
		       "Run it as root, for example with sudo.\n");
		break;
	case LATENCY_NO_PERF_ACCESS:
		pr_err("perf latency may not open a perf event. With kernel.perf_event_paranoid above 2, that needs CAP_SYS_ADMIN.\n"
		       "Run it as root and outside any container, or lower that setting.\n");
		break;
	case LATENCY_NO_REALTIME:
		pr_err("perf latency may not run at SCHED_FIFO:99.\n"
		       "Run it in a cgroup that has real-time runtime (cpu.rt_runtime_us), such as the root one.\n");
		break;
	case LATENCY_NO_KERNEL:
		pr_err("This kernel lacks PERF_EVENT_IOC_HWLAT, which perf latency measures with.\n"
		       "Boot a kernel with the perf-time patches and CONFIG_PERF_HWLAT. 'report' and 'diff' work on any kernel.\n");
		break;
	case LATENCY_BROKEN:
	default:
		complain("measure", "", -errno);
	}
	return false;
}

static int run(struct latency *lat)
{
	const struct latency_observer observer = { on_window, on_tick, lat };
	int err, write_err = 0;

	if (wants_text(lat)) {
		latency_text__intro(stdout, &lat->result);
		fflush(stdout);
	}

	lat->progress = !lat->quiet && isatty(STDERR_FILENO);
	err = latency__measure(&lat->result, &observer);
	erase_progress(lat);

	/* What was measured before a failure is still worth having. */
	lat->result.interrupted |= err;
	if (lat->recording)
		write_err = complain("write ", lat->data_path,
				     latency_recording__close(lat->recording));
	if (err != write_err)
		complain("go on measuring", "", err);
	if (lat->recording && !write_err && !lat->quiet)
		fprintf(stderr, "[ perf latency: recorded to %s ]\n", lat->data_path);
	return print_result(lat) ?: write_err ?: err;
}

static int latency__run(struct latency *lat, const char **files __maybe_unused)
{
	struct latency_settings settings;
	char message[512];

	if (latency_settings__parse(&settings, &lat->args, message, sizeof(message))) {
		pr_err("perf latency: %s\n", message);
		return EXIT_ERROR;
	}
	catch_signals();
	if (!supported() || complain("start", "", latency_result__init(&lat->result, &settings)))
		return EXIT_ERROR;

	latency_platform__read(&lat->result.platform);
	if (open_outputs(lat))
		return conclude(lat, -EINVAL);
	if (lat->data_path) {
		lat->recording = latency_recording__create(lat->data_path, &lat->result);
		if (!lat->recording)
			return conclude(lat, -EINVAL);
	}
	return conclude(lat, run(lat));
}

static int latency__report(struct latency *lat, const char **files)
{
	struct latency_result *result = &lat->result;
	u64 hardlimit_ns = 0;
	char message[512];
	int err;

	if (latency_settings__parse_hardlimit(lat->args.hardlimit, &hardlimit_ns, message,
					      sizeof(message))) {
		pr_err("perf latency: %s\n", message);
		return EXIT_ERROR;
	}

	lat->data_path = files[0] ?: lat->data_path;
	if (latency_recording__read(lat->data_path, lat->force, result))
		return EXIT_ERROR;
	if (lat->args.hardlimit)
		result->settings.hardlimit_ns = hardlimit_ns ?: result->settings.threshold_ns;

	err = open_outputs(lat);
	if (!err && wants_text(lat))
		latency_text__intro(stdout, result);
	err = err ?: print_result(lat);
	for (unsigned int i = 0; !err && lat->samples.file && i < result->nr_gaps; i++)
		latency_text__sample(lat->samples.file, &result->gaps[i]);
	return conclude(lat, err);
}

static int latency__diff(struct latency *lat, const char **files)
{
	struct latency_result before, *after = &lat->result;
	int err;

	if (latency_recording__read(files[0], lat->force, &before))
		return EXIT_ERROR;
	if (latency_recording__read(files[1], lat->force, after)) {
		latency_result__exit(&before);
		return EXIT_ERROR;
	}

	err = latency_result__finish(&before) ?: latency_result__finish(after);
	if (!err && lat->json)
		err = latency_json__print(stdout, latency_diff__json(&before, after));
	if (!err && wants_text(lat))
		latency_diff__print(stdout, &before, after);
	latency_result__exit(&before);
	return conclude(lat, complain("compare", "", err));
}

/* parse_options() exits with 129, which is not among the statuses that we promise. */
static void exit_as_error(void)
{
	if (parsing_options) {
		fflush(NULL);
		_exit(EXIT_ERROR);
	}
}

struct subcommand {
	const char		*name;
	const struct option	*options;
	int			(*run)(struct latency *lat, const char **files);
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
static int dispatch(struct latency *lat, const struct subcommand *subs, size_t nr, int argc,
		    const char **argv)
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
	lat->data_path = sub->data_path;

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
	else if (lat->data_path && !strcmp(lat->data_path, "-"))
		pr_err("perf latency %s needs a file, not a pipe.\n", sub->name);
	else
		return sub->run(lat, argv);
	return EXIT_ERROR;
}

int cmd_latency(int argc, const char **argv)
{
	struct latency lat = {};
	const struct option common_options[] = {
	OPT_BOOLEAN(0, "json", &lat.json, "print the report as JSON"),
	OPT_BOOLEAN('q', "quiet", &lat.quiet, "print only errors and what other options ask for"),
	OPT_INCR('v', "verbose", &verbose, "be more verbose"),
	OPT_INCR(0, "debug", &verbose, "the same as --verbose"),
	OPT_END()
	};
	const struct option result_options[] = {
	OPT_STRING(0, "hardlimit", &lat.args.hardlimit, "time",
		   "a longer gap fails the run (us; default: the threshold)"),
	OPT_STRING(0, "report", &lat.samples.path, "file", "write a line for each gap"),
	OPT_STRING(0, "svg", &lat.svg.path, "file", "draw the gaps over time, and their histogram"),
	OPT_PARENT(common_options)
	};
	const struct option run_options[] = {
	OPT_STRING(0, "duration", &lat.args.duration, "time", "length of the run (s; default: 5s)"),
	OPT_STRING(0, "threshold", &lat.args.threshold, "time",
		   "a longer interval is a gap (us; default: 10us)"),
	OPT_STRING(0, "width", &lat.args.width, "time",
		   "watch each CPU for this much of each window (us; default: half)"),
	OPT_STRING(0, "window", &lat.args.window, "time",
		   "the period that --width is part of (us)"),
	OPT_STRING('C', "cpu-list", &lat.args.cpu_list, "cpus",
		   "the CPUs to measure (default: all that are online)"),
	OPT_BOOLEAN(0, "simultaneous", &lat.args.simultaneous,
		    "measure the CPUs at the same instant, which stops them all"),
	OPT_BOOLEAN(0, "watch", &lat.watch, "print each gap when it is found"),
	OPT_PARENT(result_options)
	};
	const struct option record_options[] = {
	OPT_STRING('o', "output", &lat.data_path, "file", "the recording (default: perf.data)"),
	OPT_PARENT(run_options)
	};
	const struct option report_options[] = {
	OPT_STRING('i', "input", &lat.data_path, "file", "the recording (default: perf.data)"),
	OPT_BOOLEAN('f', "force", &lat.force, "read a file that belongs to someone else"),
	OPT_PARENT(result_options)
	};
	const struct option diff_options[] = {
	OPT_BOOLEAN('f', "force", &lat.force, "read files that belong to someone else"),
	OPT_PARENT(common_options)
	};
	const struct subcommand subcommands[] = {
		{ NULL,		run_options,	latency__run,	 NULL,		0, 0 },
		{ "record",	record_options,	latency__run,	 "perf.data",	0, 0 },
		{ "report",	report_options,	latency__report, "perf.data",	0, 1 },
		{ "diff",	diff_options,	latency__diff,	 NULL,		2, 2 },
	};

	return dispatch(&lat, subcommands, ARRAY_SIZE(subcommands), argc, argv);
}
