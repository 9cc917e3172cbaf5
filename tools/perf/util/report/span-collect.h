/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_COLLECT_H
#define __PERF_REPORT_SPAN_COLLECT_H

#include "util/recording/sample-time.h"
#include "util/recording/span-feed.h"
#include "util/report/span-results.h"

struct evsel;
struct machine;
struct perf_session;
struct perf_time_interval;
struct span_run;
struct span_stacks;
struct wait_feed;

#define SPAN_NR_EXAMPLES	6

/**
 * struct span_collector - follows the spans of a recording, run after run
 * @opts:         what the user asked for
 * @keep:         keep the complete spans, with their time and samples
 * @stacks:       not NULL to keep the samples' call stacks too
 * @ahead:        it is a look ahead, which has no symbols
 * @results:      the outcome
 * @nr_markers:   markers seen in the runs that have ended
 * @has_span_events: one of those runs has events that bound spans
 * @nr_spans:     spans that have ended, in any way
 * @nr_matching:  those among them that --span matches
 * @examples:     some of the names that it does not
 * @ended_chosen: the last record ended a span that --span matches
 *
 * Set the first four, and @results' logs and meters, and leave the rest zero.
 */
struct span_collector {
	const struct span_options	*opts;
	bool				keep;
	struct span_stacks		*stacks;
	bool				ahead;
	struct span_results		results;
	u64				nr_markers;
	bool				has_span_events;
	u64				nr_spans;
	u64				nr_matching;
	const char			*examples[SPAN_NR_EXAMPLES];
	bool				ended_chosen;

	/* Kept spans point into their run's matcher and history, and those into stacks. */
	struct span_run			*runs;
	size_t				alloc_runs;
	struct span_stacks		*wait_stacks;

	/* The run being read; @session is NULL between runs. */
	struct perf_session		*session;
	struct span_feed		feed;
	bool				started;
	struct history			*history;
	struct wait_feed		*waits;
	struct sample_timer		timer;
	struct intern_table		crowds;
	size_t				first_instance;
	struct perf_time_interval	*ranges;
	int				nr_ranges;
	const struct evsel		*profile;
	const struct evsel		*kept;
};

/* These return 0 or a negative errno, whose cause has been printed unless it is -ENOMEM. */

/* Ends any earlier run. Only spans that begin in @ranges, if there are any, are chosen. */
int span_collector__begin_run(struct span_collector *c, struct perf_session *session,
			      struct perf_time_interval *ranges, int nr_ranges);
int span_collector__end_run(struct span_collector *c);

/* Every record in time order, and then each sample again as the tool gets it. */
int span_collector__record(struct span_collector *c, const union perf_event *event,
			   const struct perf_sample *sample);
int span_collector__sample(struct span_collector *c, struct evsel *evsel,
			   struct perf_sample *sample, struct machine *machine);

/* Also frees @stacks and @results. */
void span_collector__exit(struct span_collector *c);

#endif /* __PERF_REPORT_SPAN_COLLECT_H */
