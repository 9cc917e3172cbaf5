/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_SPAN_FEED_H
#define __PERF_RECORDING_SPAN_FEED_H

#include "util/recording/coverage.h"
#include "util/recording/span-events.h"
#include "util/span/matcher.h"

/**
 * struct span_feed - tells a matcher what the records of one run say
 * @matcher:      the caller's
 * @skip_spans:   take no spans from the markers
 * @skip_times:   no span's usage is needed
 * @pairs:        --span-events, or NULL
 * @counter:      if not NULL, receives each counter marker
 * @ctx:          for @counter
 * @coverage:     what the run lacks
 * @nr_markers:   markers of any kind so far
 * @run:          private
 * @now_ns:       private
 * @last_id:      private
 * @last_evsel:   private
 *
 * Set the first six, and leave the rest zero.
 */
struct span_feed {
	struct span_matcher	*matcher;
	bool			skip_spans;
	bool			skip_times;
	const struct span_pairs	*pairs;
	int			(*counter)(void *ctx, u64 time_ns, const struct marker *marker);
	void			*ctx;
	struct coverage		coverage;
	u64			nr_markers;
	struct perf_session	*run;
	u64			now_ns;
	u64			last_id;
	const struct evsel	*last_evsel;
};

/* These return 0 or a negative errno. First, before @run is read: */
int span_feed__begin(struct span_feed *feed, struct perf_session *run);

/* Or, while @run is being recorded: it then needs only markers and the lives of tasks. */
int span_feed__begin_live(struct span_feed *feed, struct perf_session *run);

/*
 * Give it every record of the kernel's, samples of all events included, in time
 * order. Samples are not passed on to span_matcher__sample().
 */
int span_feed__record(struct span_feed *feed, const union perf_event *event,
		      const struct perf_sample *sample);

/* The run is over. Calls span_matcher__finish(). */
int span_feed__finish(struct span_feed *feed);

/*
 * A pipe cannot be read ahead, so its spans are checked after span_feed__finish().
 * Returns how much of one may have been uncovered without the matcher's knowing,
 * and adds the reasons to *@causes. If any was, a marked span may be false.
 */
u64 span_feed__unforeseen_ns(const struct span_feed *feed, u64 begin_ns, u64 end_ns,
			     unsigned int *causes);

void span_feed__exit(struct span_feed *feed);

#endif /* __PERF_RECORDING_SPAN_FEED_H */
