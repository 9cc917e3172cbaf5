/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_COVERAGE_H
#define __PERF_RECORDING_COVERAGE_H

/*
 * What a run covers, for each thread and CPU. It does not cover pauses, lost or
 * overwritten records, damage, CPUs and threads that were not recorded, or the
 * time before and after it. See SPANS in perf-report(1).
 */

#include "util/span/loss.h"

struct evsel;
struct marker;
struct perf_sample;
struct perf_session;
union perf_event;

/*
 * perf record tells of pauses in PERF_RECORD_THROTTLE and _UNTHROTTLE, with one
 * of these in place of a stream ID. Their sample_id has no time, so they are not
 * sorted.
 */
#define COVERAGE_PAUSE_ID	0x5041555345000000ULL
#define COVERAGE_START_ID	0x5354415254000000ULL
/* Up to this time there are only the begins of spans that end later. */
#define COVERAGE_CUT_ID		0x4355540000000000ULL

/* The event that a record belongs to, and the ring buffer that it came through or NULL */
struct record_origin {
	struct evsel		*evsel;
	struct loss_source	*buffer;
};

/**
 * struct coverage - of one run
 * @losses:	 its edges are for span_matcher__foresee()
 * @foreseen:	 the run has been read ahead. If not, nothing is known until its end.
 * @nr_lost:	 the records that were lost
 * @nr_unread:	 those of them that are markers which the recorder could not keep up with
 * @childless:	 new threads and processes are not recorded, although their forks are
 * @entered:	 the rest is private
 * @paused_ns:	 by event: when its present pause began, or 0
 * @alloc_paused: room in @paused_ns
 * @has_notes:	 the recorder has told of its pauses
 * @has_totals:	 the recorder has told how many records each event lost
 * @sampled:	 the times in which samples followed each other closely
 * @max_size:	 of a record
 * @by_id:	 the buffer of each ID
 * @lacked_index: records came before that was known
 * @last_id:	 of the last record
 * @last_origin: and where that came from
 */
struct coverage {
	struct span_losses	losses;
	bool			foreseen;
	u64			nr_lost;
	u64			nr_unread;
	bool			childless;
	struct intern_table	entered;
	u64			*paused_ns;
	size_t			alloc_paused;
	bool			has_notes;
	bool			has_totals;
	struct loss_windows	sampled;
	u64			max_size;
	struct intern_table	by_id;
	bool			lacked_index;
	u64			last_id;
	struct record_origin	last_origin;
};

/*
 * A quick look at the records' headers. If true, no marker of @run is missing
 * and no thread enters a span, so only the times of spans need coverage__init().
 */
bool coverage__is_plain(struct perf_session *run);

/* These return 0 or -ENOMEM. Before @run is read; call coverage__exit() either way. */
int coverage__init(struct coverage *coverage, struct perf_session *run);

/* If the run is not foreseen, each of the kernel's records. Then, in any case, the end. */
int coverage__survey(struct coverage *coverage, struct perf_session *run,
		     const union perf_event *event, const struct perf_sample *sample);
int coverage__finish(struct coverage *coverage, struct perf_session *run);

/* After that: adds to @set the times that are missing for @cause from any buffer, in order. */
int coverage__gaps(const struct coverage *coverage, enum gap_cause cause, struct loss_windows *set);

void coverage__exit(struct coverage *coverage);

/* Do threads enter spans like the one that this async begin of process @pid opens? */
bool coverage__is_entered(const struct coverage *coverage, pid_t pid, const struct marker *begin);

#endif /* __PERF_RECORDING_COVERAGE_H */
