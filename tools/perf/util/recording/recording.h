/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_RECORDING_H
#define __PERF_RECORDING_RECORDING_H

/*
 * The one way through a recording:
 *
 *	session = recording__open(&data, NULL);
 *	recording__observe(session, &observer);
 *	err = recording__read(session);
 *	perf_session__delete(session);
 *
 * Each run has a session of its own. The first stands for the recording and
 * owns the others.
 */

#include <stdbool.h>
#include <stdio.h>
#include <linux/list.h>
#include <linux/types.h>

struct evsel;
struct machine;
struct perf_data;
struct perf_sample;
struct perf_session;
struct perf_tool;
union perf_event;

/* The arguments of a tool's sample handler. An observer may put another @evsel in. */
struct run_sample {
	struct perf_session	*run;
	union perf_event	*event;
	struct perf_sample	*sample;
	struct evsel		*evsel;
	struct machine		*machine;
};

#define RUN_SKIP	1

/**
 * struct run_observer - follows the reading of a recording
 * @begin_run:	   before a run's records, which RUN_SKIP leaves unread
 * @record:	   each of the kernel's records, samples too, before the tool has it
 * @sample:	   then each sample, once for each event of a group that it reads;
 *		   RUN_SKIP hides it from later observers and from the tool
 * @end_run:	   after a run, unless there was an error
 * @keeps_symbols: the threads and symbols of a run are needed after its end
 * @file_order:	   for recording__read_ahead(): records need not be sorted by time
 * @node:	   in the recording's list
 *
 * Embed it in the state that it needs. Any callback may be NULL. A negative
 * errno from one ends the reading; it has printed the cause, but for -ENOMEM.
 */
struct run_observer {
	int (*begin_run)(struct run_observer *observer, struct perf_session *run);
	int (*record)(struct run_observer *observer, struct perf_session *run,
		      const union perf_event *event, const struct perf_sample *sample);
	int (*sample)(struct run_observer *observer, struct run_sample *s);
	int (*end_run)(struct run_observer *observer, struct perf_session *run);
	bool			keeps_symbols;
	bool			file_order;
	struct list_head	node;
};

/*
 * perf_session__new() for any number of runs. Returns the session of the first
 * that can be read, which uses @data. Without a @tool, records are sorted by
 * time, and threads and their maps are followed.
 */
struct perf_session *recording__open(struct perf_data *data, struct perf_tool *tool);

/*
 * The same for a look ahead: opening and reading print nothing, since the
 * command's own pass will, and threads and maps are not followed. @path may
 * name one run. Returns NULL if it cannot be opened, or not twice, like a pipe.
 */
struct perf_session *recording__peek(const char *path);

/* For perf_tool::feature */
int recording__process_feature(struct perf_session *session, union perf_event *event);

/* Observers are called in the order in which they were added. */
void recording__observe(struct perf_session *session, struct run_observer *observer);

/* Reads each run in turn, once. Returns an observer's error, or else the session's. */
int recording__read(struct perf_session *session);

/* Shows @observer the run at @path in a quiet pass. -ESPIPE if it cannot be peeked at. */
int recording__read_ahead(const char *path, struct run_observer *observer);

/* These take the session of any run, or one that was opened alone. */
struct perf_session *recording__first(struct perf_session *session);
struct perf_session *recording__next(const struct perf_session *session);
/* Whether its file holds several, if only one of them can be read */
bool recording__has_runs(const struct perf_session *session);

/* For what the headers tell. Records are read by recording__read(). */
#define recording__for_each_run(session, run) \
	for (run = recording__first(session); run; run = recording__next(run))

/* The PERF_SAMPLE_* that any event of any run has */
u64 recording__sample_type(struct perf_session *session);

/* Names @run in a comment line, unless it is the only one. */
void recording__fprintf_run(const struct perf_session *run, FILE *fp);

/* perf_session__fprintf_info() for each run */
void recording__fprintf_info(struct perf_session *session, FILE *fp, bool full);

#endif /* __PERF_RECORDING_RECORDING_H */
