/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_SPAN_FEED_H
#define __PERF_RECORDING_SPAN_FEED_H

#include "util/span/loss.h"
#include "util/span/matcher.h"

struct evlist;
struct marker;
struct perf_sample;
struct perf_sample_id;
union perf_event;

/**
 * struct span_feed - tells a matcher what the records of one run say
 * @matcher:      the caller's
 * @skip_spans:   take no spans from the markers
 * @counter:      if not NULL, receives each counter marker
 * @ctx:          for @counter
 * @losses:       a complete span that overlaps one of these may be wrong
 * @nr_markers:   markers of any kind so far
 * @last_sid:     private
 *
 * Set the first four, and leave the rest zero.
 */
struct span_feed {
	struct span_matcher	*matcher;
	bool			skip_spans;
	int			(*counter)(void *ctx, u64 time_ns, const struct marker *marker);
	void			*ctx;
	struct span_losses	losses;
	u64			nr_markers;
	struct perf_sample_id	*last_sid;
};

/*
 * Give it every record of the kernel's, samples of all events included, in time
 * order. Samples are not passed on to span_matcher__sample(). Returns 0 or a
 * negative errno.
 */
int span_feed__record(struct span_feed *feed, struct evlist *evlist,
		      const union perf_event *event, const struct perf_sample *sample);

/* The run is over. Calls span_matcher__finish(). */
int span_feed__finish(struct span_feed *feed);

void span_feed__exit(struct span_feed *feed);

#endif /* __PERF_RECORDING_SPAN_FEED_H */
