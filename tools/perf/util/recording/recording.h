/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_RECORDING_H
#define __PERF_RECORDING_RECORDING_H

/* A session for each run of a recording, for tools that read the runs as one. */

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

struct perf_data;
struct perf_session;
struct perf_time_interval;
struct perf_tool;

/*
 * perf_session__new() for a recording with any number of runs. Returns the
 * session of the first that can be read, which uses @data and owns the others.
 */
struct perf_session *recording__open(struct perf_data *data, struct perf_tool *tool);

/* For perf_session__delete(). */
void recording__close(struct perf_session *session);

/* These take the session of any run, or one that was opened alone. */
struct perf_session *recording__first(struct perf_session *session);
struct perf_session *recording__next(const struct perf_session *session);

#define recording__for_each_run(session, run) \
	for (run = recording__first(session); run; run = recording__next(run))

/* Sets the later runs up for reading in the way that @first has been. */
void recording__prepare_runs(struct perf_session *first);

/*
 * Where there are several runs, prepares them and calls @setup for each, and
 * for @first again, so that output does not stop half way over a bad option.
 */
int recording__try_runs(struct perf_session *first, int (*setup)(struct perf_session *run));

/* Calls @read_run for each run after @first, and releases it. */
int recording__read_later_runs(struct perf_session *first,
			       int (*read_run)(struct perf_session *run));

/* Replaces the @nr @ranges of the previous run by what --time, if given, selects in @run. */
int recording__select_time(struct perf_session *run, const char *time_str, bool reltime,
			   struct perf_time_interval **ranges, int *nr);

/* Frees the threads and symbols of a run that has been read. */
void recording__release_run(struct perf_session *run);

/* The PERF_SAMPLE_* that any event of any run has */
u64 recording__sample_type(struct perf_session *session);

/* Names @run in a comment line, unless it is the only one. */
void recording__fprintf_run(const struct perf_session *run, FILE *fp);

/* perf_session__fprintf_info() for each run */
void recording__fprintf_info(struct perf_session *session, FILE *fp, bool full);

#endif /* __PERF_RECORDING_RECORDING_H */
