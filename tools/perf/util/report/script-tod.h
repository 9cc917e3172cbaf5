/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SCRIPT_TOD_H
#define __PERF_REPORT_SCRIPT_TOD_H

/* The clock options and fields of perf script. Nothing here is tied to one session. */

#include <stdbool.h>
#include <stdio.h>

#include "util/walltime/format.h"

struct evsel;
struct perf_sample;
struct perf_session;
struct perf_time_interval;

/**
 * struct clock_script - the options, and what printing needs to remember
 * @tod:	 --tod was given
 * @tod_spec:	 its format, or NULL
 * @clock_name:	 --clock, or NULL
 * @clock:	 its MAP_CLOCK_*, or negative for a device
 * @format:	 for the tod field
 * @tod_field:	 some event prints the tod field
 * @steps_fp:	 where steps are shown, or NULL for nowhere
 * @ranges:	 --time; steps outside it are left out
 * @nr_ranges:	 the number of @ranges
 * @have_origin: @origin is set
 * @origin:	 what --reltime or --deltatime subtracts
 */
struct clock_script {
	bool				tod;
	const char			*tod_spec;
	const char			*clock_name;
	int				clock;
	struct wall_format		format;
	bool				tod_field;
	FILE				*steps_fp;
	struct perf_time_interval	*ranges;
	int				nr_ranges;
	bool				have_origin;
	u64				origin;
};

/* These return 0, or a negative number after saying why. */
int clock_script__init(struct clock_script *cs);
/* Whether @session has the clocks that are asked for, as far as can be told yet. */
int clock_script__check(const struct clock_script *cs, struct perf_session *session);
/* Before each sample is printed: shows the steps that precede it. */
int clock_script__sample(struct clock_script *cs, struct perf_session *session,
			 const struct evsel *evsel, const struct perf_sample *sample);

/*
 * Around the processing of a session. Steps become comment lines among the
 * samples if @comments, and otherwise go to stderr if they affect a field.
 */
void clock_script__begin(struct clock_script *cs, struct perf_session *session, bool comments,
			 struct perf_time_interval *ranges, int nr_ranges);
void clock_script__end(struct clock_script *cs, struct perf_session *session);

/* The fields. @evsel is NULL for a record that is not a sample. */
int clock_script__fprintf_tod(struct clock_script *cs, struct perf_session *session,
			      const struct evsel *evsel, const struct perf_sample *sample,
			      FILE *fp);
int clock_script__fprintf_time(struct clock_script *cs, struct perf_session *session,
			       const struct evsel *evsel, const struct perf_sample *sample,
			       bool reltime, bool deltatime, FILE *fp);
int clock_script__fprintf_clock_raw(const struct evsel *evsel, const struct perf_sample *sample,
				    FILE *fp);

#endif /* __PERF_REPORT_SCRIPT_TOD_H */
