/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_TIME_SELECT_H
#define __PERF_RECORDING_TIME_SELECT_H

/* The forms of --time that need a session's clocks, or all runs of its recording. */

#include <stdbool.h>
#include <linux/types.h>

#include "util/recording/recording.h"

struct perf_session;
struct perf_time_interval;

/* Whether @str is such a form */
bool time_select__takes(const char *str, const struct perf_session *session);

/* perf_time__parse_for_ranges_reltime() for such a form */
int time_select__parse(const char *str, struct perf_session *session, bool reltime,
		       struct perf_time_interval **ranges, int *size, int *nr);

/**
 * struct time_option - a command's --time, which it has parsed for the first run
 * @str:       the option, or NULL
 * @reltime:   seconds count from the start of each run
 * @ranges:    where the command keeps the ranges of the run that is being read
 * @nr_ranges: and their number
 * @observer:  replaces them at the start of each later run
 */
struct time_option {
	const char			*str;
	bool				reltime;
	struct perf_time_interval	**ranges;
	int				*nr_ranges;
	struct run_observer		observer;
};

void time_option__observe(struct time_option *option, struct perf_session *session);

/*
 * A pipe's clocks arrive with its samples, so its one range of wall time cannot
 * be worked out ahead. This moves it to where it lies as of the sample at @time:
 * users of the range must not keep a copy.
 */
void time_select__follow(struct perf_session *session, u64 time);

/* After reading: says what could not be said before the pipe ended. */
void time_select__end(struct perf_session *session);

#endif /* __PERF_RECORDING_TIME_SELECT_H */
