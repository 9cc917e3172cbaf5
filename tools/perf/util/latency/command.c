// SPDX-License-Identifier: GPL-2.0
/*
 * The subcommands: from the options to a result, and from that to the outputs.
 */
#include "util/latency/command.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/debug.h"
#include "util/latency/measure.h"
#include "util/latency/patterns.h"
#include "util/latency/perf-data.h"
#include "util/latency/print.h"
#include "util/recording/export.h"
#include "util/walltime/duration.h"

struct command {
	const struct latency_options	*opts;
	struct latency_result		result;
	FILE				*samples;
	FILE				*svg;
	struct latency_recording	*recording;
	bool				progress;
};

static volatile sig_atomic_t interrupted;

static void note_signal(int sig __maybe_unused)
{
	interrupted = 1;
}

/* All that would end the run without its report, but for a crash's */
static void catch_signals(void)
{
	static const int signals[] = {
		SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
		SIGVTALRM, SIGPROF, SIGIO, SIGPWR,
	};
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART }, hangup;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
	for (int sig = SIGRTMIN; sig <= SIGRTMAX; sig++)
		sigaction(sig, &action, NULL);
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

static int open_output(FILE **file, const char *path)
{
	*file = path ? fopen(path, "w") : NULL;
	return complain("write ", path, *file || !path ? 0 : -errno);
}

/* Done before a run, so that a wrong path does not cost its result. */
static int open_outputs(struct command *cmd, const char *data_path)
{
	const struct latency_options *opts = cmd->opts;

	if (same_file(opts->svg_path, data_path) || same_file(opts->samples_path, data_path) ||
	    same_file(opts->svg_path, opts->samples_path)) {
		pr_err("The recording, --report and --svg each need a file of their own.\n");
		return -EINVAL;
	}
	if (open_output(&cmd->samples, opts->samples_path))
		return -EINVAL;
	return open_output(&cmd->svg, opts->svg_path);
}

static int close_output(FILE *file, const char *path)
{
	int err;

	if (!file)
		return 0;
	err = ferror(file) ? -EIO : 0;
	return complain("write ", path, fclose(file) ? -errno : err);
}

static bool wants_text(const struct latency_options *opts)
{
	return !opts->json && !opts->quiet;
}

static struct json_writer json_to_stdout(void)
{
	return (struct json_writer) { .fp = stdout, .line_depth = INT_MAX, .indent = " " };
}

static int print_result(struct command *cmd)
{
	struct json_writer json = json_to_stdout();
	int err = latency_result__analyze(&cmd->result);

	if (!err && cmd->svg)
		latency_svg__print(cmd->svg, &cmd->result);
	if (!err && cmd->opts->json)
		latency_json__result(&json, NULL, &cmd->result);
	if (!err && wants_text(cmd->opts))
		err = latency_text__report(stdout, &cmd->result);
	return complain("print the report", "", err);
}

/* An error outranks the verdict: a script must not take half a report for a whole one. */
static int conclude(struct command *cmd, bool failed)
{
	int status = latency_result__verdict(&cmd->result);

	failed |= !!close_output(cmd->samples, cmd->opts->samples_path);
	failed |= !!close_output(cmd->svg, cmd->opts->svg_path);
	if (!failed && (fflush(stdout) || ferror(stdout)))
		failed = complain("print the report", "", -errno ?: -EIO);
	latency_result__exit(&cmd->result);
	return failed ? LATENCY_EXIT_ERROR : status;
}

static void erase_progress(const struct command *cmd)
{
	if (cmd->progress)
		fputs("\r\033[K", stderr);
}

static int on_window(void *data, const struct latency_window *window)
{
	struct command *cmd = data;
	const struct latency_settings *settings = &cmd->result.settings;
	FILE *watch = cmd->opts->json ? stderr : stdout;
	int err;

	if (cmd->opts->watch && window->summary.nr_listed)
		erase_progress(cmd);
	for (unsigned int i = 0; i < window->summary.nr_listed; i++) {
		struct latency_gap gap = latency_window__gap(window, i);

		if (cmd->opts->watch)
			latency_text__gap(watch, &gap);
		if (cmd->samples)
			latency_text__sample(cmd->samples, &gap);
	}
	fflush(watch);
	if (cmd->samples)
		fflush(cmd->samples);

	err = cmd->recording ? latency_recording__add(cmd->recording, window) : 0;
	return err ?: settings->stop && window->summary.max_ns > settings->hardlimit_ns;
}

static int on_tick(void *data, u64 elapsed_ns)
{
	struct command *cmd = data;
	u64 duration_ns = cmd->result.settings.duration_ns;
	int err;

	if (cmd->progress) {
		struct latency_totals all = latency_result__totals(&cmd->result);

		fprintf(stderr, "\r%3.0f%% of %s: %" PRIu64 " gaps, longest interval %s\033[K",
			100.0 * min(elapsed_ns, duration_ns) / duration_ns,
			duration__text(duration_ns).s, all.gaps, duration__text(all.max_ns).s);
	}
	err = cmd->recording ? latency_recording__poll(cmd->recording) : 0;
	return err ?: interrupted;
}

/* Returns whether something failed. */
static bool measure(struct command *cmd)
{
	const struct latency_observer observer = { on_window, on_tick, cmd };
	const struct latency_options *opts = cmd->opts;
	struct latency_result *result = &cmd->result;
	int err, write_err = 0;

	if (wants_text(opts)) {
		latency_text__intro(stdout, result);
		fflush(stdout);
	}

	cmd->progress = !opts->quiet && isatty(STDERR_FILENO);
	err = latency__measure(result, &observer);
	erase_progress(cmd);

	/* What was measured before a failure is still worth having. */
	result->interrupted |= !!err;
	if (cmd->recording)
		write_err = complain("write ", opts->data_path,
				     latency_recording__close(cmd->recording));
	if (err != write_err)
		complain("go on measuring", "", err);
	if (cmd->recording && !write_err && !opts->quiet)
		fprintf(stderr, "[ perf latency: recorded to %s ]\n", opts->data_path);
	return print_result(cmd) || write_err || err;
}

/*
 * A CPU that wakes from a deep idle state can stall the others, as their package
 * changes its voltage or clock. The request lasts until the file is closed.
 */
static int hold_off_idle(void)
{
	int fd = open("/dev/cpu_dma_latency", O_WRONLY | O_CLOEXEC);
	const s32 latency_us = 0;

	if (fd >= 0 && write(fd, &latency_us, sizeof(latency_us)) != sizeof(latency_us)) {
		close(fd);
		return -1;
	}
	return fd;
}

int latency__run(const struct latency_options *opts, const char **files __maybe_unused)
{
	struct command cmd = { .opts = opts };
	struct latency_settings settings;
	bool failed;
	int idle_fd;

	if (latency_settings__parse(&settings, &opts->args))
		return LATENCY_EXIT_ERROR;
	catch_signals();
	if (latency__choose_method(&settings) ||
	    complain("start", "", latency_result__init(&cmd.result, &settings)))
		return LATENCY_EXIT_ERROR;

	idle_fd = hold_off_idle();
	latency_platform__read(&cmd.result.platform, settings.cpus, idle_fd >= 0);
	failed = open_outputs(&cmd, opts->data_path);
	if (!failed && opts->data_path) {
		cmd.recording = latency_recording__create(opts->data_path, &cmd.result);
		failed = !cmd.recording;
	}
	failed = failed || measure(&cmd);
	if (idle_fd >= 0)
		close(idle_fd);
	return conclude(&cmd, failed);
}

int latency__report(const struct latency_options *opts, const char **files)
{
	const char *path = files[0] ?: opts->data_path;
	struct command cmd = { .opts = opts };
	struct latency_result *result = &cmd.result;
	u64 hardlimit_ns = 0;

	if (latency_settings__parse_hardlimit(opts->args.hardlimit, &hardlimit_ns) ||
	    latency_recording__read(path, opts->force, result))
		return LATENCY_EXIT_ERROR;
	if (opts->args.hardlimit)
		result->settings.hardlimit_ns = hardlimit_ns ?: result->settings.threshold_ns;

	if (open_outputs(&cmd, path))
		return conclude(&cmd, true);
	if (cmd.samples)
		export__narrow(fileno(cmd.samples), path);
	if (cmd.svg)
		export__narrow(fileno(cmd.svg), path);
	if (wants_text(opts))
		latency_text__intro(stdout, result);
	if (print_result(&cmd))
		return conclude(&cmd, true);
	for (unsigned int i = 0; cmd.samples && i < result->nr_gaps; i++)
		latency_text__sample(cmd.samples, &result->gaps[i]);
	return conclude(&cmd, false);
}

int latency__diff(const struct latency_options *opts, const char **files)
{
	struct json_writer json = json_to_stdout();
	struct command cmd = { .opts = opts };
	struct latency_result before, *after = &cmd.result;
	int err;

	if (latency_recording__read(files[0], opts->force, &before))
		return LATENCY_EXIT_ERROR;
	if (latency_recording__read(files[1], opts->force, after)) {
		latency_result__exit(&before);
		return LATENCY_EXIT_ERROR;
	}

	err = latency_result__analyze(&before);
	if (!err)
		err = latency_result__analyze(after);
	if (!err && opts->json)
		latency_diff__json(&json, &before, after);
	if (!err && wants_text(opts))
		latency_diff__print(stdout, &before, after);
	latency_result__exit(&before);
	return conclude(&cmd, complain("compare", "", err));
}
