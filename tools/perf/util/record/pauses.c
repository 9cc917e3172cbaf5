// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the readers of spans when sampling began, and when --control or -D paused it.
 */
#include <unistd.h>

#include "util/clocks/clock-map.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/marker/event.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/recording/coverage.h"
#include "util/sample.h"

/* The fields that sample_id_all can add */
#define MAX_ID_WORDS	6

static bool pauses__wanted(struct record_hooks *hooks, void *priv __maybe_unused)
{
	struct evsel *evsel;

	evlist__for_each_entry(hooks->evlist, evsel) {
		if (evsel__is_marker(evsel))
			return true;
	}
	return hooks->markers || hooks->tod;
}

/* Only a pause is worth changing the samples' clock for, and only if nothing has chosen one. */
static int pauses__prepare(struct record_hooks *hooks, void *priv __maybe_unused)
{
	const struct record_opts *opts = hooks->opts;
	const bool may_pause = opts->ctl_fd >= 0 || opts->target.initial_delay;

	if (opts->use_clockid ? map_clock__from_clockid(opts->clockid) < 0 :
	    access(PERF_CLOCK_DEVICE, R_OK) && (!may_pause || hooks->tod || opts->full_auxtrace))
		return 0;
	return record_hooks__use_clock(hooks, "--markers");
}

static int write_note(struct record_hooks *hooks, struct evsel *evsel, u32 type, u64 what,
		      u64 time_ns)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	const struct perf_sample sample = { .id = evsel->core.ids ? evsel->core.id[0] : 0 };
	struct {
		struct perf_record_throttle	note;
		__u64				id_words[MAX_ID_WORDS];
	} record = {
		.note = { { .type = type }, .time = time_ns, .id = sample.id, .stream_id = what },
	};

	if (!time_ns || !attr->sample_id_all)
		return 0;
	record.note.header.size = sizeof(record.note) +
		perf_event__synthesize_id_sample(record.id_words, attr->sample_type, &sample);
	return record_hooks__write(hooks, &record.note.header);
}

static int pauses__begin_file(struct record_hooks *hooks __maybe_unused, void *priv)
{
	bool *told_start = priv;

	*told_start = false;
	return 0;
}

static int pauses__paused(struct record_hooks *hooks, void *priv __maybe_unused,
			  struct evsel *evsel, u64 time_ns)
{
	return write_note(hooks, evsel, PERF_RECORD_THROTTLE, COVERAGE_PAUSE_ID, time_ns);
}

static int pauses__resumed(struct record_hooks *hooks, void *priv __maybe_unused,
			   struct evsel *evsel, u64 time_ns)
{
	return write_note(hooks, evsel, PERF_RECORD_UNTHROTTLE, COVERAGE_PAUSE_ID, time_ns);
}

static int pauses__round(struct record_hooks *hooks, void *priv)
{
	bool *told_start = priv;

	if (*told_start)
		return 0;
	*told_start = true;
	return write_note(hooks, evlist__first(hooks->evlist), PERF_RECORD_UNTHROTTLE,
			  COVERAGE_START_ID, record_hooks__now(hooks));
}

static int pauses__cut(struct record_hooks *hooks, void *priv __maybe_unused,
		       const struct record_cut *cut)
{
	return write_note(hooks, evlist__first(hooks->evlist), PERF_RECORD_UNTHROTTLE,
			  cut->first_ns < cut->from_ns ? COVERAGE_CUT_ID : COVERAGE_START_ID,
			  cut->from_ns);
}

const struct record_ops record_pauses_ops = {
	.priv_size	= sizeof(bool),
	.wanted		= pauses__wanted,
	.prepare	= pauses__prepare,
	.begin_file	= pauses__begin_file,
	.paused		= pauses__paused,
	.resumed	= pauses__resumed,
	.round		= pauses__round,
	.cut		= pauses__cut,
};
