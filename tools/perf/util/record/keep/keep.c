// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --keep-slow
 *
 * perf record writes to /dev/null, and its records are diverted into a window in
 * memory. The catcher finds the slow spans in that, and the output makes a run of
 * what surrounds each.
 */
#include <errno.h>
#include <limits.h>
#include <linux/time64.h>
#include <signal.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "util/data.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/perf_api_probe.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/record/keep/catcher.h"
#include "util/record/keep/output.h"
#include "util/record/keep/window.h"
#include "util/recording/span-events.h"
#include "util/recording/kept.h"
#include "util/sample.h"
#include "util/span/name.h"
#include "util/symbol_conf.h"
#include "util/units.h"
#include "util/walltime/duration.h"

#define DEFAULT_FREQUENCY	499
#define DEFAULT_MAX_SIZE	(1024 << 20)
#define DEFAULT_MAX_MEMORY	(64 << 20)
#define MIN_SIZE		(256 << 10)
/* From taking a record's time to storing it */
#define LATE_NS			(5 * NSEC_PER_MSEC)

/**
 * struct keep - the row's state
 * @hooks:    for the options' callbacks
 * @opts:     the options
 * @globs:    for @opts
 * @path:     the output that the user named
 * @notes:    the event of each catch's note
 * @output:   valid once it has a session
 * @catcher:  from the opened stage on
 * @round_ns: when the last two rounds began, the earlier first
 */
struct keep {
	struct record_hooks	*hooks;
	struct catcher_opts	opts;
	struct span_globs	globs;
	const char		*path;
	struct evsel		*notes;
	struct keep_output	output;
	struct catcher		*catcher;
	u64			round_ns[2];
};

static volatile sig_atomic_t asked;

static void ask_to_keep(int sig __maybe_unused)
{
	asked = 1;
}

static int no_memory(int err)
{
	if (err == -ENOMEM)
		pr_err("--keep-slow is out of memory.  Lower --keep-memory.\n");
	return err;
}

static int divert(void *priv, const void *bytes, size_t size)
{
	return no_memory(catcher__add(((struct keep *)priv)->catcher, bytes, size));
}

static int parse_limit(const struct option *opt, const char *str, int unset)
{
	static const struct duration_option limit = { .name = "--keep-slow", .min_ns = 1 };
	struct keep *keep = opt->value;
	struct record_hooks *hooks = keep->hooks;

	if (unset)
		return -1;

	hooks->tod = true;
	hooks->markers = true;
	hooks->waits = true;
	hooks->opts->freq = DEFAULT_FREQUENCY;
	hooks->divert = divert;
	hooks->divert_priv = keep;
	return duration_option__parse(&limit, str, &keep->opts.limit_ns);
}

static int parse_before(const struct option *opt, const char *str, int unset)
{
	static const struct duration_option before = { .name = "--keep-before" };
	u64 *ns = opt->value;
	const int err = unset ? -1 : duration_option__parse(&before, str, ns);

	*ns = *ns ?: 1;
	return err;
}

static int parse_size(const struct option *opt, const char *str, int unset)
{
	static struct parse_tag tags[] = {
		{ 'B', 1 }, { 'K', 1 << 10 }, { 'M', 1 << 20 }, { 'G', 1 << 30 }, {}
	};
	const unsigned long size = unset || *str == '-' ? 0 : parse_tag_value(str, tags);

	if (size >= MIN_SIZE && size != ULONG_MAX) {
		*(u64 *)opt->value = size;
		return 0;
	}
	pr_err("--%s takes a whole number of K, M or G, such as 500M, and at least 256K.\n",
	       opt->long_name);
	return -1;
}

static int keep__init(struct record_hooks *hooks, void *priv)
{
	struct keep *keep = priv;
	const struct option options[] = {
		OPT_CALLBACK(0, "keep-slow", keep, "time",
			     "keep only what surrounds spans that last longer", parse_limit),
		OPT_CALLBACK(0, "keep-span", &keep->globs, "glob",
			     "with --keep-slow, the spans that count (default: all)",
			     span_globs__parse),
		OPT_CALLBACK(0, "keep-before", &keep->opts.before_ns, "time",
			     "with --keep-slow, how much to keep ahead of a span", parse_before),
		OPT_CALLBACK(0, "keep-max", &keep->opts.max_size, "size",
			     "with --keep-slow, the largest output (default: 1G)", parse_size),
		OPT_CALLBACK(0, "keep-memory", &keep->opts.max_memory, "size",
			     "with --keep-slow, memory for recent records (default: 64M)",
			     parse_size),
		OPT_END()
	};

	keep->hooks = hooks;
	keep->opts.globs = &keep->globs;
	return record_hooks__add_options(hooks, options);
}

static bool keep__wanted(struct record_hooks *hooks __maybe_unused, void *priv)
{
	const struct keep *keep = priv;
	const struct catcher_opts *opts = &keep->opts;

	return opts->limit_ns || opts->before_ns || opts->max_size || opts->max_memory ||
	       keep->globs.nr;
}

static int check_options(const struct record_hooks *hooks, const char *path)
{
	const struct record_opts *opts = hooks->opts;
	const struct {
		bool		given;
		const char	*what;
	} conflicts[] = {
		{ !hooks->tod || !hooks->markers, "--no-tod or --no-markers" },
		{ !strcmp(path, "-"), "a pipe" },
		{ hooks->data->is_dir, "--threads or --kcore" },
		{ *hooks->renames, "--switch-output or --timestamp-filename" },
		{ opts->overwrite || opts->tail_synthesize, "--overwrite or --tail-synthesize" },
		{ opts->comp_level || opts->nr_cblocks, "-z or --aio" },
		{ opts->mmap_flush > 1, "--mmap-flush" },
		{ opts->full_auxtrace, "AUX area tracing" },
		{ opts->ctl_fd >= 0 || opts->target.initial_delay, "--control or --delay" },
		{ opts->use_clockid &&
		  (opts->clockid == CLOCK_REALTIME || opts->clockid == CLOCK_TAI),
		  "a clock that can be set (-k)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
		if (conflicts[i].given) {
			pr_err("--keep-slow does not work with %s.  Leave that out.\n",
			       conflicts[i].what);
			return -EINVAL;
		}
	}
	return 0;
}

static int keep__prepare(struct record_hooks *hooks, void *priv)
{
	struct keep *keep = priv;
	int err;

	if (!keep->opts.limit_ns) {
		pr_err("The other --keep options need --keep-slow DURATION.\n");
		return -EINVAL;
	}
	keep->path = hooks->data->path ?: "perf.data";
	err = check_options(hooks, keep->path);
	if (err)
		return err;

	hooks->data->path = "/dev/null";
	keep->opts.max_size = keep->opts.max_size ?: DEFAULT_MAX_SIZE;
	keep->opts.max_memory = keep->opts.max_memory ?: DEFAULT_MAX_MEMORY;

	/* By the time of a catch, a file may have been replaced by its next version. */
	if (perf_can_record_build_id()) {
		hooks->opts->build_id = true;
		symbol_conf.buildid_mmap2 = true;
	}
	keep->notes = record_hooks__add_marker_event(hooks, KEPT_EVENT_NAME);
	return keep->notes ? 0 : -ENOMEM;
}

static int keep__config(struct record_hooks *hooks, void *priv __maybe_unused)
{
	struct evsel *evsel;

	evlist__for_each_entry(hooks->evlist, evsel) {
		if (evsel->core.attr.write_backward) {
			pr_err("--keep-slow does not work with overwritten buffers.  Leave that out of %s.\n",
			       evsel__name(evsel));
			return -EINVAL;
		}

		/* These samples are parsed as they come, and registers would be allocated. */
		if (evsel__marks_spans(evsel)) {
			evsel__reset_sample_bit(evsel, REGS_INTR);
			evsel__reset_sample_bit(evsel, REGS_USER);
			evsel__reset_sample_bit(evsel, STACK_USER);
		}
	}
	return 0;
}

static int keep__opened(struct record_hooks *hooks, void *priv)
{
	struct keep *keep = priv;

	signal(SIGUSR2, ask_to_keep);
	keep->catcher = catcher__new(&keep->opts, hooks, &keep->output);
	return keep->catcher ? 0 : -ENOMEM;
}

static int keep__begin_file(struct record_hooks *hooks, void *priv)
{
	struct keep *keep = priv;
	int err = keep_output__open(&keep->output, hooks->session, keep->path, hooks->append,
				    keep->opts.max_size);

	if (err || keep_output__totals(&keep->output).nr_runs)
		return err;

	err = catcher__write_empty(keep->catcher);
	keep_output__drain(&keep->output);
	return !err && keep_output__totals(&keep->output).nr_failed ? -EIO : err;
}

/* This row runs after the others and before the ring buffers are read, so it looks two back. */
static int keep__round(struct record_hooks *hooks, void *priv)
{
	struct keep *keep = priv;
	const u64 settled_ns = keep->round_ns[0];

	keep->round_ns[0] = keep->round_ns[1];
	keep->round_ns[1] = record_hooks__now(hooks);
	if (asked) {
		asked = 0;
		catcher__keep_now(keep->catcher, keep->round_ns[1]);
	}
	if (settled_ns <= LATE_NS)
		return 0;
	return no_memory(catcher__advance(keep->catcher, settled_ns - LATE_NS));
}

static int keep__cut(struct record_hooks *hooks, void *priv, const struct record_cut *cut)
{
	const struct perf_sample from = { .time = cut->until_ns };
	struct keep *keep = priv;
	char text[256];

	catcher__describe(keep->catcher, text, sizeof(text));
	return record_hooks__write_marker(hooks, keep->notes, &from, text);
}

static int keep__stop(struct record_hooks *hooks, void *priv)
{
	((struct keep *)priv)->round_ns[1] = record_hooks__now(hooks);
	return 0;
}

static int keep__drained(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct keep *keep = priv;
	struct keep_totals totals;
	char text[256];
	u64 nr_slow;
	int err;

	if (!keep->output.running)
		return 0;

	err = no_memory(catcher__finish(keep->catcher, keep->round_ns[1]));
	keep_output__drain(&keep->output);
	if (!err && keep->output.has_last && !keep->output.last_number) {
		err = no_memory(catcher__write_empty(keep->catcher));
		keep_output__drain(&keep->output);
	}
	if (quiet || !hooks->started)
		return err;

	totals = keep_output__totals(&keep->output);
	nr_slow = catcher__describe(keep->catcher, text, sizeof(text));
	fprintf(stderr, "[ perf record: Saw %s ]\n", text);
	fprintf(stderr,
		"[ perf record: Kept %llu slow in %u catch%s, passed over %llu; %s has %.3f MB ]\n",
		(unsigned long long)totals.nr_slow, totals.nr_catches,
		totals.nr_catches == 1 ? "" : "es", (unsigned long long)(nr_slow - totals.nr_slow),
		keep->path, totals.size / 1024.0 / 1024.0);

	/* perf record would go on to tell what it wrote to /dev/null. */
	quiet = true;
	return err;
}

static int keep__finish(struct record_hooks *hooks __maybe_unused, void *priv, int status)
{
	struct keep *keep = priv;

	return !status && keep->output.running && keep->output.totals.nr_failed ? -EIO : status;
}

static void keep__exit(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct keep *keep = priv;

	if (keep->output.session)
		keep_output__exit(&keep->output);
	catcher__delete(keep->catcher);
	span_globs__exit(&keep->globs);
}

const struct record_ops record_keep_ops = {
	.priv_size	= sizeof(struct keep),
	.init		= keep__init,
	.wanted		= keep__wanted,
	.prepare	= keep__prepare,
	.config		= keep__config,
	.opened		= keep__opened,
	.begin_file	= keep__begin_file,
	.round		= keep__round,
	.cut		= keep__cut,
	.stop		= keep__stop,
	.drained	= keep__drained,
	.finish		= keep__finish,
	.exit		= keep__exit,
};
