/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_RESULTS_H
#define __PERF_REPORT_SPAN_RESULTS_H

#include <stdio.h>

#include "util/report/span-meters.h"
#include "util/span/stats.h"

struct log_spans;
struct span_judge;
struct span_options;

/**
 * struct span_results - all that was learnt about spans, over all runs
 * @set:             the complete spans, if the report needs them
 * @meters:          power and energy
 * @logs:            where the spans came from, unless from markers
 * @counts:          what became of the markers
 * @nr_lost:         records that the kernel lost
 * @nr_unread:       markers that were written faster than they were read
 * @longest:         by fate, the longest chosen span that is not complete, or NULL
 * @longest_ns:      its length by then
 * @unended:         the names of some spans that were never ended
 * @nr_unended:      how many names
 * @kept:            if only slow spans were kept, what the recorder last said of all; else NULL
 * @nr_runs:         runs read
 * @basis:           what there is to split their time by
 * @event:           the name of the event that gives the profile, or NULL
 * @user_only:       it does not sample the kernel
 * @all_samples:     its samples, in spans or not; the times are unused
 */
struct span_results {
	struct span_set		set;
	struct span_meters	meters;
	struct log_spans	*logs;
	struct span_counts	counts;
	u64			nr_lost;
	u64			nr_unread;
	const char		*longest[SPAN_NR_FATES];
	u64			longest_ns[SPAN_NR_FATES];
	const char		*unended[3];
	size_t			nr_unended;
	const char		*kept;
	u32			nr_runs;
	struct span_basis	basis;
	const char		*event;
	bool			user_only;
	struct span_usage	all_samples;
};

/* Notes are plain lines. This one tells of the spans that are not in the figures. */
void span_results__fprintf_anomalies(const struct span_results *results, FILE *fp);

/* Where the time of the chosen spans went. Returns whether much of it is in no sample. */
bool span_results__fprintf_time(const struct span_results *results, FILE *fp);

/* For verdicts on the spans of @results; end it with span_judge__exit(). */
void span_results__init_judge(const struct span_results *results, struct span_judge *judge);

/*
 * The reports. Each is a file, an option in span-options.h and a row in
 * span-view.c. It prints to stdout, may add to @notes, and returns 0 or -ENOMEM.
 */
int span_results__print_table(const struct span_results *results, const struct span_options *opts,
			      FILE *notes);
int span_results__print_slowest(const struct span_results *results, const struct span_options *opts,
				FILE *notes);

/* perf diff --spans, likewise */
int span_results__print_changes(const struct span_results *old, const struct span_results *new,
				const struct span_options *opts, unsigned int margin_percent);

#endif /* __PERF_REPORT_SPAN_RESULTS_H */
