/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_LOSS_H
#define __PERF_SPAN_LOSS_H

/*
 * Works out when records went missing, and which threads that can have touched.
 *
 * The kernel reports a loss only with the next record that fits into the same
 * buffer, and by then a thread may have ended a span on another CPU. So this
 * takes a look at a run ahead of the matcher, and a second if anything is missing:
 *
 *	span_losses__survey()	each record, in the order of the file
 *	span_losses__settle()
 *	span_losses__follow()	each again, in order of time, if @nr_lossy
 *	span_losses__finish()	which completes @edges
 *
 * Functions that return an int return 0 or -ENOMEM.
 */

#include <stdbool.h>
#include <stddef.h>

#include "util/span/gap.h"
#include "util/text/intern.h"

#define LOSS_NO_END	(~0ULL)

/* What a source's windows may have held */
enum {
	HIDES_SAMPLES	= 1 << 0,
	HIDES_SWITCHES	= 1 << 1,
	HIDES_MARKERS	= 1 << 2,
	HIDES_ALL	= HIDES_SAMPLES | HIDES_SWITCHES | HIDES_MARKERS,
};

/* Records are missing after @from_ns and before @until_ns: @nr, or 0 if that is not known. */
struct loss_window {
	u64	from_ns;
	u64	until_ns;
	u64	nr;
};

struct loss_windows {
	struct loss_window	*windows;
	size_t			nr;
	size_t			alloc;
};

/**
 * struct loss_source - a ring buffer, or something that takes records from all of them
 * @missing:	 its windows
 * @cause:	 why they are missing
 * @hides:	 HIDES_*
 * @is_buffer:	 the rest is of a buffer
 * @place:	 its CPU, or the negative of its tid if it is one thread's
 * @unsampled:	 nothing but side band is recorded in that place
 * @first_ns:	 its earliest record, or 0
 * @last_ns:	 its latest
 * @last_round:	 the round of that
 * @nr_reported: the records that it has reported lost
 * @nr_total:	 those that its events counted as lost
 * @nr_markers:	 the markers among the latter
 * @nr_bytes:	 the size of its records
 */
struct loss_source {
	struct loss_windows	missing;
	unsigned int		cause;
	unsigned int		hides;
	bool			is_buffer;
	int			place;
	bool			unsampled;
	u64			first_ns;
	u64			last_ns;
	size_t			last_round;
	u64			nr_reported;
	u64			nr_total;
	u64			nr_markers;
	u64			nr_bytes;
};

enum loss_record_kind {
	LOSS_RUNS,
	LOSS_SWITCH_IN,
	LOSS_BLOCKS,
	LOSS_PREEMPTED,
	LOSS_BORN,
	LOSS_EXECS,
	LOSS_EXITS,
};

/* A record of a thread. A marker that came through none of the kernel's has no @buffer. */
struct loss_record {
	u64			time_ns;
	pid_t			pid;
	pid_t			tid;
	enum loss_record_kind	kind;
	struct loss_source	*buffer;
	bool			is_marker;
};

/**
 * struct span_losses - what is missing from one run
 * @has_switches: the run records context switches
 * @start_ns:	  when its threads were first covered; the caller may lower it
 * @end_ns:	  when they last were; the caller may raise it
 * @edges:	  for span_matcher__foresee()
 * @nr_edges:	  how many
 * @nr_lossy:	  the sources that lack anything, which come first in @sources
 * @sources:	  of struct loss_source
 * @alloc_edges:  the rest is private
 * @threads:	  what is known of each
 * @recent:	  the thread of the last record
 * @all:	  the windows of all sources
 * @round_ns:	  the time of the first record of each round
 * @nr_rounds:	  how many
 * @alloc_rounds: room for them
 */
struct span_losses {
	bool			has_switches;
	u64			start_ns;
	u64			end_ns;
	struct gap_edge		*edges;
	size_t			nr_edges;
	size_t			nr_lossy;
	struct intern_table	sources;
	size_t			alloc_edges;
	struct intern_table	threads;
	struct loss_thread	*recent;
	struct loss_windows	all;
	u64			*round_ns;
	size_t			nr_rounds;
	size_t			alloc_rounds;
};

int loss_windows__add(struct loss_windows *set, u64 from_ns, u64 until_ns, u64 nr);
/* Sorts the windows, and joins those that overlap. */
void loss_windows__merge(struct loss_windows *set);

void span_losses__init(struct span_losses *losses);
void span_losses__exit(struct span_losses *losses);

/* These find or make a source, and return NULL when out of memory. */
struct loss_source *span_losses__buffer(struct span_losses *losses, unsigned int index,
					enum gap_cause cause);
struct loss_source *span_losses__everywhere(struct span_losses *losses, enum gap_cause cause,
					    unsigned int hides);

/* @round counts the PERF_RECORD_FINISHED_ROUND so far. */
int span_losses__survey(struct span_losses *losses, const struct loss_record *record, size_t round);

/* In a run that lacks nothing: true if the survey needs no more of a record than this. */
bool span_losses__skim(struct span_losses *losses, pid_t tid, u64 time_ns);

/* @nr records are missing before @at: in its buffer or, if it has none, of its thread's markers. */
int span_losses__lost(struct span_losses *losses, const struct loss_record *at, u64 nr);

/* The same, in a recording that does not tell which buffer a record came through */
int span_losses__lost_anywhere(struct span_losses *losses, u64 time_ns, u64 nr);

int span_losses__settle(struct span_losses *losses);
int span_losses__follow(struct span_losses *losses, const struct loss_record *record);
int span_losses__finish(struct span_losses *losses);

/* After span_losses__settle(): how much of an interval lies in any window, and the causes */
u64 span_losses__overlap(const struct span_losses *losses, u64 begin_ns, u64 end_ns,
			 unsigned int *causes);

#endif /* __PERF_SPAN_LOSS_H */
