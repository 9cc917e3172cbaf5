/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SCRIPT_VIEW_H
#define __PERF_REPORT_SCRIPT_VIEW_H

/*
 * What perf script hangs on the read seam: --time, spans, clocks, and where
 * markers and clock steps go among the samples.
 */

#include <stdbool.h>
#include <stdio.h>

#include "util/recording/recording.h"
#include "util/recording/time-select.h"
#include "util/report/script-tod.h"
#include "util/report/span-view.h"

/**
 * struct script_fields - the fields that are printed
 * @tod:	  for some type of event
 * @clock_raw:	  likewise
 * @event:	  for software events, as are the following
 * @ip:		  and so call chains
 * @marker:	  a marker's text
 * @named_ip:	  -F names it
 * @named_marker: likewise
 */
struct script_fields {
	bool	tod;
	bool	clock_raw;
	bool	event;
	bool	ip;
	bool	marker;
	bool	named_ip;
	bool	named_marker;
};

/**
 * struct script_view_args - what perf script tells the view
 * @session:   the recording, with the command set up for its first run
 * @time:      --time
 * @fields:    as the user wants them, whatever a run lacks
 * @deltatime: --deltatime
 * @scripted:  samples go to a script, not to standard output
 * @apart:     each event has a file of its own
 * @setup_run: fits the command to a run, and may be tried ahead
 * @next_run:  takes the command on to a later run, which includes that
 */
struct script_view_args {
	struct perf_session	*session;
	struct time_option	time;
	struct script_fields	fields;
	bool			deltatime;
	bool			scripted;
	bool			apart;
	int			(*setup_run)(struct perf_session *run);
	int			(*next_run)(struct perf_session *run);
};

/**
 * struct script_view - zeroed, but for the options
 * @clock:    the options and fields about clocks
 * @opts:     the options about spans
 * @args:     the rest of what the command knows
 * @spans:    follows the spans
 * @observer: moves the command from run to run, and shows the clock steps
 * @steps_fp: where this run's steps go, or NULL for nowhere
 * @stacks:   its samples are printed with call chains, as flame graphs take them
 * @begun:    something has been printed
 */
struct script_view {
	struct script_clock	clock;
	struct span_options	opts;
	struct script_view_args	args;
	struct span_view	spans;
	struct run_observer	observer;
	FILE			*steps_fp;
	bool			stacks;
	bool			begun;
};

#define OPTS_SCRIPT_VIEW(view)								\
	OPT_STRING_OPTARG_SET(0, "tod", &(view)->clock.tod_spec, &(view)->clock.tod,	\
			      "strftime", "Add the wall-clock time, in this format", NULL), \
	OPT_STRING(0, "clock", &(view)->clock.name, "clock",				\
		   "Show the time field on this clock"),				\
	OPTS_SPAN_FILTER(&(view)->opts)

/* These return 0, or a negative errno after printing the cause. */
int script_view__open(struct script_view *view, const struct script_view_args *args);
int script_view__finish(struct script_view *view);

void script_view__close(struct script_view *view);

/*
 * Before the first field of a sample; @only_marker if it has none but the
 * marker field. Returns false if the sample is to be left out.
 */
bool script_view__begin_sample(struct script_view *view, struct evsel *evsel, bool only_marker,
			       FILE *fp);

/* The marker field. Returns true if that has ended the sample's line. */
bool script_view__fprintf_marker(const struct script_view *view, struct evsel *evsel,
				 const struct perf_sample *sample, FILE *fp);

/* Like a tracepoint, a marker shows its address only in a call chain or on request. */
bool script_view__hides_ip(const struct script_view *view, const struct evsel *evsel,
			   const struct perf_sample *sample);

#endif /* __PERF_REPORT_SCRIPT_VIEW_H */
