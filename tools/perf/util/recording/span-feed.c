// SPDX-License-Identifier: GPL-2.0
#include "util/recording/span-feed.h"

#include <linux/kernel.h>

#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/marker/grammar.h"
#include "util/marker/event.h"
#include "util/sample.h"

/* Where a record came from */
struct origin {
	const struct evsel	*evsel;
	size_t			buffer;
};

static struct origin span_feed__origin(struct span_feed *feed, struct evlist *evlist,
				       const struct perf_sample *sample)
{
	struct perf_sample_id *sid = feed->last_sid;

	if (!sid || sid->id != sample->id) {
		sid = sample->id ? evlist__id2sid(evlist, sample->id) : NULL;
		feed->last_sid = sid;
	}
	if (sid)
		return (struct origin){ container_of(sid->evsel, struct evsel, core), sid->idx };
	return (struct origin){
		evlist__id2evsel(evlist, sample->id), max_t(int, sample->cpu, 0)
	};
}

static bool is_dummy(const struct evsel *evsel)
{
	return evsel->core.attr.type == PERF_TYPE_SOFTWARE &&
	       evsel->core.attr.config == PERF_COUNT_SW_DUMMY;
}

static int span_feed__marker(struct span_feed *feed, const struct span_stamp *at,
			     const struct perf_sample *sample)
{
	struct span_matcher *m = feed->matcher;
	struct marker marker;
	struct span_key key;
	const char *text;
	size_t len;

	text = marker__text(sample, &len);
	marker__parse(&marker, text, len);
	feed->nr_markers++;

	if (marker.kind == MARKER_COUNTER)
		return feed->counter ? feed->counter(feed->ctx, at->time_ns, &marker) : 0;
	if (marker.kind == MARKER_INSTANT || feed->skip_spans)
		return 0;
	if (marker.kind == MARKER_BEGIN)
		return span_matcher__begin(m, at, marker.name, marker.name_len);
	if (marker.kind == MARKER_END)
		return min(span_matcher__end(m, at), 0);

	if (marker.kind > MARKER_ASYNC_END)
		return 0;

	key = (struct span_key){ marker.name, marker.name_len, marker.cookie, marker.pid };
	if (marker.kind == MARKER_ASYNC_BEGIN)
		return span_matcher__async_begin(m, at, &key);
	return min(span_matcher__async_end(m, at, &key), 0);
}

static enum span_task_state state_after_switch(const union perf_event *event)
{
	if (!(event->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
		return SPAN_TASK_RUNNING;
	if (event->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		return SPAN_TASK_PREEMPTED;
	return SPAN_TASK_BLOCKED;
}

static int span_feed__side_band(struct span_feed *feed, struct span_stamp *at,
				const union perf_event *event, size_t buffer)
{
	struct span_matcher *m = feed->matcher;
	u64 until_ns;

	switch (event->header.type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return span_matcher__switch(m, at, state_after_switch(event));
	case PERF_RECORD_FORK:
		at->pid = event->fork.pid;
		at->tid = event->fork.tid;
		return span_matcher__fork(m, at, event->fork.ppid, event->fork.ptid);
	case PERF_RECORD_EXIT:
		at->pid = event->fork.pid;
		at->tid = event->fork.tid;
		return span_matcher__exit(m, at);
	case PERF_RECORD_COMM:
		if (!(event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
			return 0;
		return span_matcher__exec(m, at);
	case PERF_RECORD_LOST:
		return span_losses__lost(&feed->losses, buffer, at->time_ns, event->lost.lost,
					 &until_ns) ?: span_matcher__lost(m, until_ns);
	default:
		return 0;
	}
}

int span_feed__record(struct span_feed *feed, struct evlist *evlist,
		      const union perf_event *event, const struct perf_sample *sample)
{
	struct span_stamp at = { sample->time, sample->pid, sample->tid };
	struct origin from = span_feed__origin(feed, evlist, sample);
	int err = 0;

	if (!from.evsel)
		return 0;

	if (event->header.type == PERF_RECORD_LOST_SAMPLES) {
		if (event->header.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF)
			return 0;
		return span_losses__total(&feed->losses, from.buffer, event->lost_samples.lost,
					  evsel__is_marker(from.evsel));
	}

	/* What perf record makes up for the tasks that it finds has no time. */
	if (!at.time_ns || at.time_ns == (u64)-1)
		return 0;

	if (event->header.type != PERF_RECORD_SAMPLE) {
		err = span_feed__side_band(feed, &at, event, from.buffer);
	} else {
		if (evsel__is_marker(from.evsel))
			err = span_feed__marker(feed, &at, sample);
		/* The recorder's own samples came through no buffer. */
		if (is_dummy(from.evsel))
			return err;
	}

	return err ?: span_losses__record(&feed->losses, from.buffer, at.time_ns,
					  evlist->stats.nr_events[PERF_RECORD_FINISHED_ROUND]);
}

int span_feed__finish(struct span_feed *feed)
{
	u64 until_ns;
	int err = span_losses__finish(&feed->losses, &until_ns);

	if (!err && until_ns)
		err = span_matcher__lost(feed->matcher, until_ns);
	return err ?: span_matcher__finish(feed->matcher, feed->losses.now_ns);
}

void span_feed__exit(struct span_feed *feed)
{
	span_losses__exit(&feed->losses);
}
