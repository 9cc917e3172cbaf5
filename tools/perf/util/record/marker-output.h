/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_MARKER_OUTPUT_H
#define __PERF_RECORD_MARKER_OUTPUT_H

/*
 * Does for markers from shared memory what the kernel does for its own: leaves
 * out those of a pause or of other CPUs, puts them on the samples' clock, makes
 * records of them and counts the lost. Times are given on CLOCK_MONOTONIC.
 */

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/clocks/curve.h"
#include "util/clocks/live-clock.h"
#include "util/sample.h"

struct evsel;
struct marker_note;
struct perf_marker__entry;
struct record_hooks;

/* Why markers are missing */
enum marker_fault {
	MARKER_OVERRUN,
	MARKER_NO_RING,
	MARKER_NO_THREAD,
	MARKER_NO_PARENT,
	MARKER_BAD_TIME,
	MARKER_MALFORMED,
	MARKER_FOUND_LATE,
	MARKER_DENIED,
	MARKER_CLOSED,
	MARKER_NO_ROOM,
	MARKER_FAULTS
};

struct marker_source {
	pid_t	pid;
	char	comm[16];
};

/**
 * struct marker_output - all of it private
 * @hooks:	the seam
 * @evsel:	the event of the samples
 * @monotonic:	the writers' clock
 * @pairs:	of it and the samples' clock, at the last round and at this
 * @from_ns:	on the samples' clock, when recording last began
 * @until_ns:	and when it then paused, or U64_MAX
 * @round_ns:	when this round began
 * @floor_ns:	and the one before
 * @buf:	records that are yet to be written
 * @used:	how much of it they take
 * @size:	and how much they may
 * @older:	with --overwrite, the last that was full; all before it is forgotten
 * @older_used:	how much of that is records
 * @sample:	kept, as it is large and most of it stays zero
 * @nr_cpus:	readers index arrays by a sample's CPU
 * @base_size:	of a sample without its text
 * @loss:	markers that are yet to be reported, so that a run of them takes one record
 * @notes:	for the user, for each fault
 */
struct marker_output {
	struct record_hooks	*hooks;
	struct evsel		*evsel;
	struct live_clock	monotonic;
	struct clock_pair	pairs[2];
	u64			from_ns;
	u64			until_ns;
	u64			round_ns;
	u64			floor_ns;
	void			*buf;
	size_t			used;
	size_t			size;
	void			*older;
	size_t			older_used;
	struct perf_sample	sample;
	int			nr_cpus;
	size_t			base_size;
	struct {
		u64		nr;
		u64		time_ns;
		pid_t		pid;
		pid_t		tid;
	}			loss;
	struct marker_note	*notes;
};

/* At the prepare stage */
int marker_output__init(struct marker_output *out, struct record_hooks *hooks);
u64 marker_output__now(const struct marker_output *out);
/* These two return the time. Markers from before the first are left out. */
u64 marker_output__begin(struct marker_output *out);
u64 marker_output__begin_round(struct marker_output *out);
/* Some event has been paused or resumed. */
void marker_output__follow_pause(struct marker_output *out);

int marker_output__sample(struct marker_output *out, const struct marker_source *source, pid_t tid,
			  u64 time_ns, const struct perf_marker__entry *entry);
/* @nr markers from before @time_ns are missing. @tid is -1 for any of the process. */
int marker_output__lost(struct marker_output *out, const struct marker_source *source, pid_t tid,
			u64 time_ns, u64 nr, enum marker_fault fault);
/* An unknown number may be. */
void marker_output__note(struct marker_output *out, const struct marker_source *source,
			 enum marker_fault fault);

int marker_output__end_round(struct marker_output *out);
/* Tells the user who lost what. */
int marker_output__stop(struct marker_output *out);
/* Also of one that is all zeroes. */
void marker_output__exit(struct marker_output *out);

#endif /* __PERF_RECORD_MARKER_OUTPUT_H */
