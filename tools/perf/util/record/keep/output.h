/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_KEEP_OUTPUT_H
#define __PERF_RECORD_KEEP_OUTPUT_H

/*
 * Makes a run of each catch, in a thread of its own, so that the disk never
 * holds up the ring buffers. A run is whole and on disk before any header leads
 * to it.
 */

#include <linux/list.h>

#include "util/header.h"
#include "util/mutex.h"
#include "util/record/append.h"

/**
 * struct keep_job - a run to be written
 * @node:     private
 * @records:  to be freed
 * @size:     their bytes
 * @from_ns:  when they start
 * @until_ns: and end
 * @number:   of the catch; it replaces the last run if that is of this catch, or of none (0)
 * @nr_slow:  the slow spans in it
 * @text:     what to tell the user, or ""
 */
struct keep_job {
	struct list_head	node;
	char			*records;
	size_t			size;
	u64			from_ns;
	u64			until_ns;
	u64			number;
	u64			nr_slow;
	char			text[512];
};

/**
 * struct keep_totals - what has been written
 * @size:	of the file, and of the jobs that wait
 * @nr_runs:	in the file
 * @nr_catches:	those that this recorder has added
 * @nr_slow:	the slow spans in those
 * @nr_failed:	jobs that could not be written
 */
struct keep_totals {
	u64		size;
	unsigned int	nr_runs;
	unsigned int	nr_catches;
	u64		nr_slow;
	unsigned int	nr_failed;
};

/**
 * struct keep_output - all private, but that they may be read while no job waits
 * @file:	  the output
 * @max_size:	  what it may grow to
 * @session:	  perf record's own, which it has no use for until the end
 * @features:	  those that it was going to write
 * @has_last:	  the last run is this recorder's
 * @last_number:  and of this catch
 * @last_nr_slow: with this many slow spans
 * @thread:	  writes
 * @running:	  whether it exists
 * @lock:	  for the members below
 * @changed:	  signals any change of them
 * @jobs:	  oldest first
 * @queued:	  their bytes
 * @closing:	  no more will come
 * @totals:	  so far
 */
struct keep_output {
	struct run_append	file;
	u64			max_size;
	struct perf_session	*session;
	DECLARE_BITMAP(features, HEADER_FEAT_BITS);
	bool			has_last;
	u64			last_number;
	u64			last_nr_slow;
	pthread_t		thread;
	bool			running;
	struct mutex		lock;	/* see above */
	struct cond		changed;
	struct list_head	jobs;
	size_t			queued;
	bool			closing;
	struct keep_totals	totals;
};

/* These return 0, or a negative errno after a message. Call keep_output__exit() either way. */
int keep_output__open(struct keep_output *out, struct perf_session *session, const char *path,
		      bool append, u64 max_size);
void keep_output__exit(struct keep_output *out);

/* Takes @job, once at most @max_queued bytes are waiting. */
void keep_output__submit(struct keep_output *out, struct keep_job *job, size_t max_queued);
/* Waits until every job is done. */
void keep_output__drain(struct keep_output *out);
struct keep_totals keep_output__totals(struct keep_output *out);

#endif /* __PERF_RECORD_KEEP_OUTPUT_H */
