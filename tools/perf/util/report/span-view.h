/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_VIEW_H
#define __PERF_REPORT_SPAN_VIEW_H

/*
 * Spans in perf report and perf script. The view does nothing unless an option
 * or the sort key asks for spans. Functions that can fail return a negative
 * errno after printing the cause.
 */

#include <stdbool.h>

#include "util/recording/recording.h"
#include "util/report/span-collect.h"
#include "util/report/span-options.h"
#include "util/report/wall-profile.h"

struct hist_keys;
struct time_option;

/**
 * struct span_view_args - what the command tells the view
 * @opts:         the user's options
 * @time:         --time, which must observe the recording already
 * @is_report:    false for perf script and perf diff
 * @show_markers: keep marker samples even though there is a profile
 * @max_stack:    as --max-stack
 */
struct span_view_args {
	const struct span_options	*opts;
	const struct time_option	*time;
	bool				is_report;
	bool				show_markers;
	int				max_stack;
};

/**
 * struct span_view - zeroed before its first use
 * @args:      from the command
 * @observer:  feeds @collector, and hides the samples that are not wanted
 * @collector: has the spans
 * @wall:      for --wall-time
 * @active:    something asks for spans
 * @filters:   samples outside the chosen spans are left out
 * @sorts:     the sort key is in use
 */
struct span_view {
	struct span_view_args	args;
	struct run_observer	observer;
	struct span_collector	collector;
	struct wall_profile	wall;
	bool			active;
	bool			filters;
	bool			sorts;
};

/* Reads the logs and tables, so call it before the TUI takes over the terminal. */
int span_view__open(struct span_view *view, struct perf_session *session,
		    const struct span_view_args *args);

/* For --sort span, before a sample is added to the histograms */
int span_view__set_key(struct span_view *view, const struct perf_sample *sample,
		       struct hist_keys *keys);

/* After reading: prints the notes, and the reports that were asked for. */
int span_view__finish(struct span_view *view);

void span_view__close(struct span_view *view);

#endif /* __PERF_REPORT_SPAN_VIEW_H */
