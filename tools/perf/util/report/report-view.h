/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_REPORT_VIEW_H
#define __PERF_REPORT_REPORT_VIEW_H

/* What perf report hangs on the read seam: --time, spans, --tod and the merging of runs. */

#include <stdbool.h>

#include "util/recording/export-file.h"
#include "util/recording/recording.h"
#include "util/recording/time-select.h"
#include "util/report/merge.h"
#include "util/report/span-view.h"

/**
 * struct report_view_args - what perf report tells the view
 * @session:      the recording
 * @time:         --time
 * @evswitch:     --switch-on and --switch-off
 * @max_stack:    --max-stack
 * @header_shown: --header
 * @no_profile:   --stats or --tasks
 */
struct report_view_args {
	struct perf_session	*session;
	struct time_option	time;
	struct evswitch		*evswitch;
	int			max_stack;
	bool			header_shown;
	bool			no_profile;
};

/**
 * struct report_view - zeroed, but for the options
 * @tod:      --tod
 * @opts:     the options about spans
 * @args:     the rest of what the command knows
 * @spans:    follows the spans
 * @merge:    makes one profile of the runs
 * @observer: gives each sample its keys for --sort span and time
 * @passed:   the latest event that was found to only annotate
 * @page:     the file of -o, while it is open
 * @err:      the first error, for the exit status
 */
struct report_view {
	bool			tod;
	struct span_options	opts;
	struct report_view_args	args;
	struct span_view	spans;
	struct run_merge	merge;
	struct run_observer	observer;
	struct evsel		*passed;
	struct export_file	page;
	int			err;
};

#define OPTS_REPORT_VIEW(view)								\
	OPT_BOOLEAN(0, "tod", &(view)->tod,						\
		    "Show the wall-clock range, and the time sort key in wall-clock time"), \
	OPTS_SPAN_REPORT(&(view)->opts)

/* These return 0, or a negative errno after printing the cause. */

/* Before setup_browser() and setup_sorting(), for each recording that the TUI goes to */
int report_view__open(struct report_view *view, const struct report_view_args *args);
/* In place of perf_session__process_events(), whose errors it leaves unexplained */
int report_view__read(struct report_view *view);
/* Prints the notes on spans, and the reports on them that were asked for. */
int report_view__finish(struct report_view *view);
/* Returns the first error that the view met. */
int report_view__close(struct report_view *view);

/* Whether there is a report on spans in place of the histogram */
static inline bool report_view__replaces_profile(const struct report_view *view)
{
	return span_options__own_report(&view->opts);
}

#endif /* __PERF_REPORT_REPORT_VIEW_H */
