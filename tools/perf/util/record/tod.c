// SPDX-License-Identifier: GPL-2.0
/*
 * The clock options of perf record
 */
#include <errno.h>
#include <linux/bitops.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>
#include <unistd.h>

#include "perf-sys.h"
#include "util/clockid.h"
#include "util/clocks/live-clock.h"
#include "util/clocks/recorder.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/off_cpu.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/recording/anchors.h"
#include "util/session.h"
#include "util/walltime/duration.h"

/*
 * A pipe's reader cannot look ahead, so a large batch of samples is followed by
 * a pair at once. That leaves the reader little to extrapolate.
 */
#define PIPE_PAIR_BYTES		(64 * 1024)

/**
 * struct tod - the options, and the recorder that they ask for
 * @hooks:	  for the options' callbacks
 * @wanted:	  for @recorder
 * @default_set:  --clock-correlate without a list
 * @sample_bits:  what --sample-clock adds to sample_type
 * @sample_clock: the MAP_CLOCK_* that @sample_bits selects
 * @recorder:	  NULL without --tod
 * @paired_bytes: how much had been written at the last extra pair in a pipe
 */
struct tod {
	struct record_hooks		*hooks;
	struct clock_recorder_opts	wanted;
	bool				default_set;
	u64				sample_bits;
	int				sample_clock;
	struct clock_recorder		*recorder;
	u64				paired_bytes;
};

static const u64 sample_clock_selectors[] = {
	[MAP_CLOCK_REALTIME]	  = PERF_SAMPLE_CLOCK_REALTIME,
	[MAP_CLOCK_MONOTONIC]	  = PERF_SAMPLE_CLOCK_MONOTONIC,
	[MAP_CLOCK_BOOTTIME]	  = PERF_SAMPLE_CLOCK_BOOTTIME,
	[MAP_CLOCK_TAI]		  = PERF_SAMPLE_CLOCK_TAI,
	[MAP_CLOCK_MONOTONIC_RAW] = PERF_SAMPLE_CLOCK_MONOTONIC_RAW,
};

/* -k, with one more name: "perf" keeps the default clock, which --tod would replace. */
static int parse_clock(const struct option *opt, const char *str, int unset)
{
	struct tod *tod = opt->value;
	struct option plain = *opt;

	tod->hooks->perf_clock = unset || map_clock__parse(str) == MAP_CLOCK_PERF;
	plain.value = tod->hooks->opts;
	return parse_clockid(&plain, str, tod->hooks->perf_clock);
}

static int add_device(struct clock_recorder_opts *wanted, const char *path)
{
	int i;

	if (strlen(path) >= MAP_CLOCK_NAME_SIZE) {
		pr_err("The path of a clock can have at most %d characters.\n",
		       MAP_CLOCK_NAME_SIZE - 1);
		return -1;
	}

	for (i = 0; i < CLOCK_RECORDER_MAX_DEVICES && wanted->devices[i]; i++) {
		if (!strcmp(wanted->devices[i], path))
			return 0;
	}
	if (i == CLOCK_RECORDER_MAX_DEVICES) {
		pr_err("At most %d clock devices can be recorded.\n", CLOCK_RECORDER_MAX_DEVICES);
		return -1;
	}

	wanted->devices[i] = strdup(path);
	wanted->clocks |= BIT(MAP_CLOCK_FIRST_DEVICE + i);
	return wanted->devices[i] ? 0 : -ENOMEM;
}

static int add_clock(struct clock_recorder_opts *wanted, const char *name)
{
	int clock = map_clock__parse(name);

	if (clock >= 0) {
		wanted->clocks |= BIT(clock);
		return 0;
	}
	if (strchr(name, '/'))
		return add_device(wanted, name);

	pr_err("Unknown clock '%s'. Use realtime, monotonic, monotonic_raw, boottime, tai, perf, tsc, or a device such as /dev/ptp0.\n",
	       name);
	return -1;
}

static void forget_clocks(struct tod *tod)
{
	for (int i = 0; i < CLOCK_RECORDER_MAX_DEVICES; i++)
		zfree(&tod->wanted.devices[i]);
	tod->wanted.clocks = 0;
	tod->default_set = false;
}

static int parse_clocks(const struct option *opt, const char *str, int unset)
{
	struct tod *tod = opt->value;
	char *list, *rest;
	int err = 0;

	if (unset) {
		forget_clocks(tod);
		return 0;
	}

	tod->hooks->tod = true;
	if (!str || !*str) {
		tod->default_set = true;
		return 0;
	}

	list = strdup(str);
	if (!list)
		return -ENOMEM;
	for (char *name = strtok_r(list, ", ", &rest); name && !err;
	     name = strtok_r(NULL, ", ", &rest))
		err = add_clock(&tod->wanted, name);
	free(list);
	return err;
}

static int parse_interval(const struct option *opt, const char *str, int unset)
{
	static const struct duration_option interval = {
		.name		= "--clock-interval",
		.bare_unit_ns	= NSEC_PER_MSEC,
		.min_ns		= NSEC_PER_MSEC,
		.max_ns		= NSEC_PER_HOUR,
	};
	struct tod *tod = opt->value;

	tod->wanted.interval_ns = 0;
	return unset ? 0 : duration_option__parse(&interval, str, &tod->wanted.interval_ns);
}

static int parse_sample_clock(const struct option *opt, const char *str, int unset)
{
	struct tod *tod = opt->value;
	int clock = str ? map_clock__parse(str) : MAP_CLOCK_MONOTONIC_RAW;

	tod->sample_bits = 0;
	if (unset)
		return 0;

	if (clock < 0 || clock >= (int)ARRAY_SIZE(sample_clock_selectors)) {
		pr_err("A sample cannot carry the clock '%s'. Use monotonic_raw, monotonic, realtime, boottime or tai; --clock-correlate takes others.\n",
		       str);
		return -1;
	}

	tod->sample_clock = clock;
	tod->sample_bits = PERF_SAMPLE_CLOCK_RAW | sample_clock_selectors[clock];
	return 0;
}

/* Any other error will recur when the real events are opened, and is explained there. */
static bool kernel_rejects(u64 sample_bits)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.size		= sizeof(attr),
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_type	= sample_bits,
		.disabled	= 1,
		.exclude_kernel	= 1,
	};
	int fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno == EINVAL;
	close(fd);
	return false;
}

/* Steps are exact only against MONOTONIC, so use that unless there is a reason not to. */
static int choose_sample_clock(struct tod *tod)
{
	struct record_opts *opts = tod->hooks->opts;
	struct option plain = { .value = opts };
	int clock;

	/* Intel PT is decoded on the default clock, and refuses any other. */
	if (!opts->use_clockid && (tod->hooks->perf_clock || opts->full_auxtrace))
		return MAP_CLOCK_PERF;
	if (!opts->use_clockid)
		parse_clockid(&plain, "monotonic", 0);

	clock = map_clock__from_clockid(opts->clockid);
	if (clock < 0)
		pr_err("--tod cannot translate clockid %d. Leave -k out, or use monotonic_raw or perf.\n",
		       opts->clockid);
	return clock;
}

static void add_default_set(struct clock_recorder_opts *wanted)
{
	struct live_clock perf_clock;

	wanted->clocks |= BIT(MAP_CLOCK_MONOTONIC_RAW);
	if (!live_clock__open(&perf_clock, MAP_CLOCK_PERF, NULL))
		wanted->clocks |= BIT(MAP_CLOCK_PERF);
	else if (!(wanted->clocks & BIT(MAP_CLOCK_PERF)))
		pr_warning("Leaving out the clock 'perf': it needs %s, from a kernel with the perf-time patches.\n",
			   PERF_CLOCK_DEVICE);
	live_clock__close(&perf_clock);
}

static int write_anchor(void *hooks, struct perf_event_header *anchor)
{
	return record_hooks__write(hooks, anchor);
}

static int tod__init(struct record_hooks *hooks, void *priv)
{
	struct tod *tod = priv;
	const struct option options[] = {
		OPT_CALLBACK('k', "clockid", tod, "clockid",
			     "clockid to use for events, see clock_gettime()", parse_clock),
		OPT_BOOLEAN(0, "tod", &hooks->tod,
			    "Record what gives every sample its wall-clock time"),
		OPT_CALLBACK_OPTARG(0, "clock-correlate", tod, NULL, "clock[,clock...]",
				    "--tod, and translation to these clocks or clock devices",
				    parse_clocks),
		OPT_CALLBACK(0, "clock-interval", tod, "time",
			     "Time between readings of drifting clocks (default: 200ms)",
			     parse_interval),
		OPT_CALLBACK_OPTARG(0, "sample-clock", tod, NULL, "clock",
				    "Add a second clock to each sample (default: monotonic_raw)",
				    parse_sample_clock),
		OPT_END()
	};

	tod->hooks = hooks;
	tod->wanted.write = write_anchor;
	tod->wanted.ctx = hooks;
	return record_hooks__add_options(hooks, options);
}

static bool tod__wanted(struct record_hooks *hooks, void *priv)
{
	const struct tod *tod = priv;

	return hooks->tod || tod->sample_bits || tod->wanted.interval_ns;
}

static int tod__prepare(struct record_hooks *hooks, void *priv)
{
	struct record_opts *opts = hooks->opts;
	struct tod *tod = priv;

	if (tod->wanted.interval_ns && !hooks->tod) {
		pr_err("--clock-interval needs --clock-correlate or --tod.\n");
		return -EINVAL;
	}

	if (!opts->sample_time) {
		pr_err("Clocks cannot be translated without timestamps. Leave --no-timestamp out.\n");
		return -EINVAL;
	}
	opts->sample_time_set = true;

	if (tod->sample_bits && kernel_rejects(tod->sample_bits)) {
		pr_err("--sample-clock needs PERF_SAMPLE_CLOCK_RAW, which this kernel lacks.\n"
		       "Boot a kernel with the perf-time patches (CONFIG_PERF_SAMPLE_CLOCK), or use --clock-correlate.\n");
		return -EOPNOTSUPP;
	}
	if (!hooks->tod)
		return 0;

	tod->wanted.sample_clock = choose_sample_clock(tod);
	if (tod->wanted.sample_clock < 0)
		return -EINVAL;
	if (tod->default_set)
		add_default_set(&tod->wanted);
	if (tod->sample_bits)
		tod->wanted.clocks |= BIT(tod->sample_clock);

	opts->sample_identifier = true;
	tod->recorder = clock_recorder__new(&tod->wanted);
	return tod->recorder ? 0 : -EINVAL;
}

static int tod__config(struct record_hooks *hooks, void *priv)
{
	struct tod *tod = priv;
	struct evsel *evsel;

	evlist__for_each_entry(hooks->evlist, evsel) {
		/* The kernel writes no samples for these. */
		if (evsel__is_dummy_event(evsel) || evsel__name_is(evsel, OFFCPU_EVENT))
			continue;

		if (!(evsel->core.attr.sample_type & PERF_SAMPLE_TIME)) {
			pr_err("Clocks cannot be translated without timestamps. Leave time=0 out of %s.\n",
			       evsel__name(evsel));
			return -EINVAL;
		}
		evsel->core.attr.sample_type |= tod->sample_bits;
	}
	if (!tod->recorder)
		return 0;

	if (perf_data__is_pipe(hooks->data) && hooks->opts->tail_synthesize) {
		pr_err("With --overwrite or --tail-synthesize, --tod cannot write to a pipe. Give a file with -o.\n");
		return -EINVAL;
	}

	clock_recorder__fill_env(tod->recorder, &hooks->session->header.env);
	return record_hooks__wake_on(hooks, clock_recorder__fd(tod->recorder));
}

static int tod__opened(struct record_hooks *hooks, void *priv)
{
	const struct tod *tod = priv;

	return tod->recorder ? evlist__add_clock_anchor(hooks->evlist) : 0;
}

static int tod__begin_file(struct record_hooks *hooks, void *priv)
{
	struct tod *tod = priv;
	int err;

	if (!tod->recorder)
		return 0;

	err = clock_recorder__begin(tod->recorder);
	clock_recorder__fill_env(tod->recorder, &hooks->session->header.env);
	return err;
}

static u64 to_monotonic(const struct tod *tod, u64 time_ns)
{
	if (tod->wanted.sample_clock == MAP_CLOCK_MONOTONIC || !time_ns)
		return time_ns;
	return clock_recorder__now(tod->recorder) - (record_hooks__now(tod->hooks) - time_ns);
}

static int tod__round(struct record_hooks *hooks, void *priv)
{
	struct tod *tod = priv;

	if (!tod->recorder)
		return 0;

	if (hooks->divert)
		clock_recorder__keep_from(tod->recorder, to_monotonic(tod, hooks->oldest_ns));
	if (!perf_data__is_pipe(hooks->data) ||
	    *hooks->bytes_written - tod->paired_bytes < PIPE_PAIR_BYTES)
		return clock_recorder__poll(tod->recorder);

	tod->paired_bytes = *hooks->bytes_written;
	return clock_recorder__poll_now(tod->recorder);
}

static int tod__cut(struct record_hooks *hooks __maybe_unused, void *priv,
		    const struct record_cut *cut)
{
	struct tod *tod = priv;

	return clock_recorder__cut(tod->recorder, to_monotonic(tod, cut->first_ns),
				   to_monotonic(tod, cut->until_ns));
}

static int tod__end_file(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct tod *tod = priv;

	return tod->recorder ? clock_recorder__end(tod->recorder) : 0;
}

static void tod__exit(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct tod *tod = priv;

	if (tod->recorder)
		clock_recorder__warn(tod->recorder);
	clock_recorder__delete(tod->recorder);
	forget_clocks(tod);
}

const struct record_ops record_tod_ops = {
	.priv_size	= sizeof(struct tod),
	.init		= tod__init,
	.wanted		= tod__wanted,
	.prepare	= tod__prepare,
	.config		= tod__config,
	.opened		= tod__opened,
	.begin_file	= tod__begin_file,
	.round		= tod__round,
	.cut		= tod__cut,
	.end_file	= tod__end_file,
	.exit		= tod__exit,
};
