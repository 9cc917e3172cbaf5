/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_VIEW_H
#define __PERF_REPORT_SPAN_VIEW_H

/*
 * Spans in perf report and perf script. There is one view, and it does nothing
 * unless an option or the sort key asks for spans. Functions that can fail
 * return a negative errno after printing the cause.
 */

#include <stdbool.h>

struct evsel;
struct machine;
struct perf_sample;
struct perf_session;
struct perf_time_interval;
struct span_options;
union perf_event;

/**
 * struct span_view_args - what the command tells the view
 * @opts:         the user's options
 * @session:      the recording; sessions with its tool are followed
 * @is_report:    false for perf script
 * @show_markers: keep marker samples even though there is a profile
 * @max_stack:    as --max-stack
 * @ranges:       where the command keeps the --time ranges of the run being read
 * @nr_ranges:    and their number
 */
struct span_view_args {
	const struct span_options		*opts;
	struct perf_session			*session;
	bool					is_report;
	bool					show_markers;
	int					max_stack;
	struct perf_time_interval * const	*ranges;
	const int				*nr_ranges;
};

/* Reads the logs and tables. Call it before the TUI takes over the terminal. */
int span_view__open(const struct span_view_args *args);

/*
 * From the tool's sample handler, ahead of its filters. Returns 0 to keep the
 * sample, 1 to leave it out, or an error.
 */
int span_view__sample(struct evsel *evsel, struct perf_sample *sample, struct machine *machine);

/* For addr_location.span */
const char *span_view__sort_key(const struct perf_sample *sample);

/* After the last run: prints the notes, and the reports that were asked for. */
int span_view__finish(void);

/* Returns the first error that the view met, for the exit status. */
int span_view__close(void);

/* For session.c. */
int span_view__begin_run(struct perf_session *session);
int span_view__record(struct perf_session *session, const union perf_event *event,
		      const struct perf_sample *sample);

#endif /* __PERF_REPORT_SPAN_VIEW_H */
