// SPDX-License-Identifier: GPL-2.0
#include "util/recording/span-feed.h"

#include <linux/kernel.h>

#include "util/data.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/marker/event.h"
#include "util/marker/grammar.h"
#include "util/sample.h"
#include "util/session.h"

static int span_feed__apply_pairs(struct span_feed *feed)
{
	const struct span_pairs *pairs = feed->pairs;

	feed->pairs = NULL;
	return pairs ? span_pairs__apply(pairs, feed->run->evlist) : 0;
}

int span_feed__begin(struct span_feed *feed, struct perf_session *run)
{
	const struct span_losses *losses = &feed->coverage.losses;
	int err;

	/* A pipe has told of its events by its first sample. */
	feed->run = run;
	err = perf_data__is_pipe(run->data) ? 0 : span_feed__apply_pairs(feed);
	if (!err && feed->skip_times && coverage__is_plain(run))
		return span_feed__begin_live(feed, run);
	if (!err)
		err = coverage__init(&feed->coverage, run);
	if (!err && losses->nr_edges)
		span_matcher__foresee(feed->matcher, losses->edges, losses->nr_edges);
	return err;
}

int span_feed__begin_live(struct span_feed *feed, struct perf_session *run)
{
	feed->run = run;
	feed->coverage.foreseen = true;
	return 0;
}

static int span_feed__sample(struct span_feed *feed, const struct span_stamp *at,
			     const struct perf_sample *sample)
{
	struct marker marker;
	const char *text;
	size_t len;

	if (feed->pairs && span_feed__apply_pairs(feed))
		return -EINVAL;
	if (!feed->last_evsel || sample->id != feed->last_id) {
		feed->last_evsel = evlist__id2evsel(feed->run->evlist, sample->id);
		feed->last_id = sample->id;
	}
	if (feed->last_evsel && evsel__bounds_spans(feed->last_evsel) && !feed->skip_spans)
		return span_event__feed(feed->matcher, feed->last_evsel, sample);
	if (!feed->last_evsel || !evsel__is_marker(feed->last_evsel))
		return 0;

	text = marker__text(sample, &len);
	marker__parse(&marker, text, len);
	feed->nr_markers++;

	if (marker.kind == MARKER_COUNTER)
		return feed->counter ? feed->counter(feed->ctx, at->time_ns, &marker) : 0;
	if (feed->skip_spans)
		return 0;
	return span_matcher__marker(feed->matcher, at, &marker,
				    marker.kind == MARKER_ASYNC_BEGIN &&
				    coverage__is_entered(&feed->coverage, at->pid, &marker));
}

static enum span_task_state state_after_switch(const union perf_event *event)
{
	if (!(event->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
		return SPAN_TASK_RUNNING;
	if (event->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		return SPAN_TASK_PREEMPTED;
	return SPAN_TASK_BLOCKED;
}

int span_feed__record(struct span_feed *feed, const union perf_event *event,
		      const struct perf_sample *sample)
{
	struct span_stamp at = { sample->time, sample->pid, sample->tid };
	struct span_matcher *m = feed->matcher;
	int err = 0;

	if (!feed->coverage.foreseen)
		err = coverage__survey(&feed->coverage, feed->run, event, sample);

	/* What perf record makes up for the tasks that it finds has no time. */
	if (err || !at.time_ns || at.time_ns == (u64)-1)
		return err;
	feed->now_ns = at.time_ns;
	err = feed->coverage.losses.nr_edges ? span_matcher__advance(m, at.time_ns) : 0;
	if (err)
		return err;

	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		return span_feed__sample(feed, &at, sample);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return span_matcher__switch(m, &at, state_after_switch(event));
	case PERF_RECORD_FORK:
		if (feed->coverage.childless)
			return 0;
		at.pid = event->fork.pid;
		at.tid = event->fork.tid;
		return span_matcher__fork(m, &at, event->fork.ppid, event->fork.ptid);
	case PERF_RECORD_EXIT:
		at.pid = event->fork.pid;
		at.tid = event->fork.tid;
		return span_matcher__exit(m, &at);
	case PERF_RECORD_COMM:
		if (!(event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
			return 0;
		return span_matcher__exec(m, &at);
	case PERF_RECORD_LOST:
		return feed->coverage.foreseen ? 0 : span_matcher__lost(m, at.time_ns);
	default:
		return 0;
	}
}

int span_feed__finish(struct span_feed *feed)
{
	return coverage__finish(&feed->coverage, feed->run) ?:
	       span_matcher__finish(feed->matcher, feed->now_ns);
}

u64 span_feed__unforeseen_ns(const struct span_feed *feed, u64 begin_ns, u64 end_ns,
			     unsigned int *causes)
{
	if (feed->coverage.foreseen)
		return 0;
	return span_losses__overlap(&feed->coverage.losses, begin_ns, end_ns, causes);
}

void span_feed__exit(struct span_feed *feed)
{
	coverage__exit(&feed->coverage);
}
