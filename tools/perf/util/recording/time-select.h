/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_TIME_SELECT_H
#define __PERF_RECORDING_TIME_SELECT_H

/* The forms of --time that need a session's clocks, or all runs of its recording. */

#include <stdbool.h>
#include <linux/types.h>

struct perf_session;
struct perf_time_interval;

/* Whether @str is such a form */
bool time_select__takes(const char *str, const struct perf_session *session);

/*
 * Stores the ranges of sample time that @str selects in @session, for the
 * caller to free. Returns how many, or a negative errno after saying why.
 */
int time_select__ranges(const char *str, struct perf_session *session, bool reltime,
			struct perf_time_interval **ranges);

/*
 * A pipe's clocks arrive with its samples, so no ranges can be worked out
 * ahead. While this is set, time_select__skip() decides for each sample.
 */
extern bool time_select__streaming;
bool time_select__skip(u64 time);

/* For perf_session__delete(): says what could not be said before the pipe ended. */
void time_select__end(struct perf_session *session);

#endif /* __PERF_RECORDING_TIME_SELECT_H */
