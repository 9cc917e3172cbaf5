// SPDX-License-Identifier: GPL-2.0
#include "util/record/tod.h"

#include <errno.h>
#include <internal/evlist.h>
#include <linux/bitops.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>
#include <unistd.h>

#include "perf-sys.h"
#include "util/clockid.h"
#include "util/clocks/anchor.h"
#include "util/clocks/live-clock.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/off_cpu.h"
#include "util/record.h"
#include "util/session.h"

#define MIN_INTERVAL_NS		NSEC_PER_MSEC
#define MAX_INTERVAL_NS		(3600ULL * NSEC_PER_SEC)
/*
 * A pipe's reader cannot look ahead, so a large batch of samples is followed by
 * a pair at once. That leaves the reader little to extrapolate.
 */
#define PIPE_PAIR_BYTES		(64 * 1024)

static const u64 sample_clock_selectors[] = {
	[MAP_CLOCK_REALTIME]	  = PERF_SAMPLE_CLOCK_REALTIME,
	[MAP_CLOCK_MONOTONIC]	  = PERF_SAMPLE_CLOCK_MONOTONIC,
	[MAP_CLOCK_BOOTTIME]	  = PERF_SAMPLE_CLOCK_BOOTTIME,
	[MAP_CLOCK_TAI]		  = PERF_SAMPLE_CLOCK_TAI,
	[MAP_CLOCK_MONOTONIC_RAW] = PERF_SAMPLE_CLOCK_MONOTONIC_RAW,
};

/* -k, with one more name: "perf" keeps the default clock, which --tod would replace. */
int clock_record__parse_clockid(const struct option *opt, const char *str, int unset)
{
	struct clock_record *cr = opt->value;
	struct option plain = *opt;

	cr->perf_clock = unset || map_clock__parse(str) == MAP_CLOCK_PERF;
	plain.value = cr->opts;
	return parse_clockid(&plain, str, cr->perf_clock);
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

static void forget_clocks(struct clock_record *cr)
{
	for (int i = 0; i < CLOCK_RECORDER_MAX_DEVICES; i++)
		zfree(&cr->wanted.devices[i]);
	cr->wanted.clocks = 0;
	cr->default_set = false;
}

int clock_record__parse_clocks(const struct option *opt, const char *str, int unset)
{
	struct clock_record *cr = opt->value;
	char *list, *rest;
	int err = 0;

	if (unset) {
		forget_clocks(cr);
		return 0;
	}

	cr->enabled = true;
	if (!str || !*str) {
		cr->default_set = true;
		return 0;
	}

	list = strdup(str);
	if (!list)
		return -ENOMEM;
	for (char *name = strtok_r(list, ", ", &rest); name && !err;
	     name = strtok_r(NULL, ", ", &rest))
		err = add_clock(&cr->wanted, name);
	free(list);
	return err;
}

int clock_record__parse_interval(const struct option *opt, const char *str, int unset)
{
	static const struct {
		const char	*name;
		u64		ns;
	} units[] = {
		{ "", NSEC_PER_MSEC },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "m", 60ULL * NSEC_PER_SEC },
	};
	struct clock_record *cr = opt->value;
	double number;
	char *unit;

	cr->wanted.interval_ns = 0;
	if (unset)
		return 0;

	number = strtod(str, &unit);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double ns = number * units[i].ns;

		if (!strcmp(unit, units[i].name) &&
		    ns >= MIN_INTERVAL_NS && ns <= MAX_INTERVAL_NS) {
			cr->wanted.interval_ns = ns;
			return 0;
		}
	}

	pr_err("Bad clock interval '%s'. Give a time from 1ms to 60m, such as 50ms or 2s.\n", str);
	return -1;
}

int clock_record__parse_sample_clock(const struct option *opt, const char *str, int unset)
{
	struct clock_record *cr = opt->value;
	int clock = str ? map_clock__parse(str) : MAP_CLOCK_MONOTONIC_RAW;

	cr->sample_bits = 0;
	if (unset)
		return 0;

	if (clock < 0 || clock >= (int)ARRAY_SIZE(sample_clock_selectors)) {
		pr_err("A sample cannot carry the clock '%s'. Use monotonic_raw, monotonic, realtime, boottime or tai; --clock-correlate takes others.\n",
		       str);
		return -1;
	}

	cr->sample_clock = clock;
	cr->sample_bits = PERF_SAMPLE_CLOCK_RAW | sample_clock_selectors[clock];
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
static int choose_sample_clock(struct clock_record *cr)
{
	struct record_opts *opts = cr->opts;
	struct option plain = { .value = opts };
	int clock;

	/* Intel PT is decoded on the default clock, and refuses any other. */
	if (!opts->use_clockid && (cr->perf_clock || opts->full_auxtrace))
		return MAP_CLOCK_PERF;
	if (!opts->use_clockid)
		parse_clockid(&plain, "monotonic", 0);

	clock = map_clock__from_clockid(opts->clockid);
	if (clock < 0)
		pr_err("--tod cannot translate clockid %d. Leave -k out, or use monotonic_raw, realtime, boottime, tai or perf.\n",
		       opts->clockid);
	return clock;
}

static void add_default_set(struct clock_recorder_opts *wanted)
{
	wanted->clocks |= BIT(MAP_CLOCK_MONOTONIC_RAW);
	if (!access(PERF_CLOCK_DEVICE, R_OK))
		wanted->clocks |= BIT(MAP_CLOCK_PERF);
	else if (!(wanted->clocks & BIT(MAP_CLOCK_PERF)))
		pr_warning("Leaving out the clock 'perf': it needs %s, from a kernel with the perf-time patches.\n",
			   PERF_CLOCK_DEVICE);
}

int clock_record__init(struct clock_record *cr)
{
	struct record_opts *opts = cr->opts;

	if (cr->wanted.interval_ns && !cr->enabled) {
		pr_err("--clock-interval needs --clock-correlate or --tod.\n");
		return -EINVAL;
	}
	if (!cr->enabled && !cr->sample_bits)
		return 0;

	if (!opts->sample_time) {
		pr_err("Clocks cannot be translated without timestamps. Leave --no-timestamp out.\n");
		return -EINVAL;
	}
	opts->sample_time_set = true;

	if (cr->sample_bits && kernel_rejects(cr->sample_bits)) {
		pr_err("--sample-clock needs PERF_SAMPLE_CLOCK_RAW, which this kernel lacks.\n"
		       "Boot a kernel with the perf-time patches (CONFIG_PERF_SAMPLE_CLOCK), or use --clock-correlate.\n");
		return -EOPNOTSUPP;
	}
	if (!cr->enabled)
		return 0;

	cr->wanted.sample_clock = choose_sample_clock(cr);
	if (cr->wanted.sample_clock < 0)
		return -EINVAL;
	if (cr->default_set)
		add_default_set(&cr->wanted);
	if (cr->sample_bits)
		cr->wanted.clocks |= BIT(cr->sample_clock);

	opts->sample_identifier = true;
	cr->recorder = clock_recorder__new(&cr->wanted);
	return cr->recorder ? 0 : -EINVAL;
}

int clock_record__config(struct clock_record *cr, struct perf_session *session,
			 struct evlist *evlist)
{
	struct evsel *evsel;

	if (!cr->recorder && !cr->sample_bits)
		return 0;

	evlist__for_each_entry(evlist, evsel) {
		/* The kernel writes no samples for these. */
		if (evsel__is_dummy_event(evsel) || evsel__name_is(evsel, OFFCPU_EVENT))
			continue;

		if (!(evsel->core.attr.sample_type & PERF_SAMPLE_TIME)) {
			pr_err("Clocks cannot be translated without timestamps. Leave time=0 out of %s.\n",
			       evsel__name(evsel));
			return -EINVAL;
		}
		evsel->core.attr.sample_type |= cr->sample_bits;
	}
	if (!cr->recorder)
		return 0;

	if (perf_data__is_pipe(session->data) && cr->opts->tail_synthesize) {
		pr_err("With --overwrite or --tail-synthesize, --tod cannot write to a pipe. Give a file with -o.\n");
		return -EINVAL;
	}

	cr->session = session;
	clock_recorder__fill_env(cr->recorder, &session->header.env);
	return min(0, perf_evlist__add_pollfd(&evlist->core, clock_recorder__fd(cr->recorder), NULL,
					      POLLIN, fdarray_flag__nonfilterable |
					      fdarray_flag__non_perf_event));
}

int clock_record__add_event(struct clock_record *cr)
{
	return cr->recorder ? evlist__add_clock_anchor(cr->session->evlist) : 0;
}

int clock_record__begin(struct clock_record *cr)
{
	int err;

	if (!cr->recorder)
		return 0;

	err = clock_recorder__begin(cr->recorder);
	clock_recorder__fill_env(cr->recorder, &cr->session->header.env);
	return err;
}

int clock_record__poll(struct clock_record *cr, u64 bytes_written)
{
	if (!cr->recorder)
		return 0;

	if (!perf_data__is_pipe(cr->session->data) ||
	    bytes_written - cr->paired_bytes < PIPE_PAIR_BYTES)
		return clock_recorder__poll(cr->recorder);

	cr->paired_bytes = bytes_written;
	return clock_recorder__poll_now(cr->recorder);
}

int clock_record__end(struct clock_record *cr)
{
	return cr->recorder ? clock_recorder__end(cr->recorder) : 0;
}

void clock_record__exit(struct clock_record *cr)
{
	if (cr->recorder)
		clock_recorder__warn(cr->recorder);
	clock_recorder__delete(cr->recorder);
	cr->recorder = NULL;
	forget_clocks(cr);
}
