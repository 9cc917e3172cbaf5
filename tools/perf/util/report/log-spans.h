/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_LOG_SPANS_H
#define __PERF_REPORT_LOG_SPANS_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>
#include <linux/types.h>

struct log_match_opts;
struct perf_session;
struct source_context;
struct source_list;
struct span;
struct span_matcher;
struct perf_sample;
union perf_event;

/* The spans that --log makes, and their replay beside a run's records. */
struct log_spans;

/**
 * struct log_line - an entry that matched
 * @name:    the span's, from span_name__intern()
 * @log:     the log's name
 * @number:  its line number
 * @text:    the start of the entry, escaped; NULL unless it was asked for
 * @wall_ns: its stamp
 * @trace:   its trace ID, from span_name__intern(); or NULL
 * @all_threads: it is the work of all the threads that it covers
 *
 * The rest is as in struct log_span.
 */
struct log_line {
	const char	*name;
	const char	*log;
	u64		number;
	char		*text;
	s64		wall_ns;
	const char	*trace;
	s64		before_ns;
	s64		after_ns;
	u64		length_ns;
	u64		slack_ns;
	bool		all_threads;
};

/*
 * Reads the logs among @sources. Here and below, a failure is a negative errno
 * whose cause has been printed, unless it is -ENOMEM.
 */
int log_spans__new(struct log_spans **logs, const struct source_list *sources,
		   const struct log_match_opts *opts, struct source_context *ctx, bool keep_text);
void log_spans__delete(struct log_spans *logs);

int log_spans__begin_run(struct log_spans *logs, struct perf_session *session,
			 struct span_matcher *matcher);
/* Every record, before anything else is done with it */
int log_spans__record(struct log_spans *logs, const union perf_event *event,
		      const struct perf_sample *sample);
/* Opens and closes the spans that are due, before a record of this time is looked at. */
int log_spans__advance(struct log_spans *logs, u64 time_ns);
int log_spans__end_run(struct log_spans *logs);

/* For span_ops: the line of the span that is being opened or closed. */
const struct log_line *log_spans__current(const struct log_spans *logs);

/* After the last run: fails if no span lay within any, or if their unit is in doubt. */
int log_spans__check(const struct log_spans *logs);
void log_spans__fprintf_notes(const struct log_spans *logs, FILE *fp);

#endif /* __PERF_REPORT_LOG_SPANS_H */
