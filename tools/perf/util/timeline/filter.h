/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_FILTER_H
#define __PERF_TIMELINE_FILTER_H

#include "util/walltime/range.h"
#include "util/timeline/entry.h"
#include "util/text/intern.h"

struct intlist;

struct timeline_windows {
	struct wall_interval	*intervals;
	size_t			nr;
	size_t			alloc;
};

/**
 * struct timeline_filter - which entries the user wants
 * @range:       --time
 * @tids:        --tid, or NULL
 * @pids:        --pid, or NULL
 * @by_span:     only what is inside the chosen spans
 * @earliest_ns: what began before this and is still under way is moved here
 * @chosen:      when any of the chosen spans is open
 * @logged:      the same for the spans from logs, by the thread or process named
 *
 * Which threads a recording's own span covers is known as that is read, and
 * told by TIMELINE_SELECTED.
 */
struct timeline_filter {
	struct wall_interval	range;
	struct intlist		*tids;
	struct intlist		*pids;
	bool			by_span;
	s64			earliest_ns;
	struct timeline_windows	chosen;
	struct intern_table		logged;
};

/* At first it keeps everything. */
void timeline_filter__init(struct timeline_filter *filter);
void timeline_filter__exit(struct timeline_filter *filter);

/* An id of -1 is not known, and rules nothing out. */
bool timeline_filter__wants_thread(const struct timeline_filter *filter, pid_t pid, pid_t tid);

/* Chooses the span of a TIMELINE_BEGIN or TIMELINE_END. Returns 0 or -ENOMEM. */
int timeline_filter__choose(struct timeline_filter *filter, const struct timeline_entry *span);

/* Does a chosen span from a log name this thread, or its process? */
bool timeline_filter__is_named(const struct timeline_filter *filter,
			       const struct timeline_thread *thread);

/* Ends the choosing, and gives the time outside which nothing is wanted. */
struct wall_interval timeline_filter__seal(struct timeline_filter *filter);

/* Is @range too short to be sure of holding a stamp that is cut to @resolution_ns? */
bool timeline_filter__finer_than(const struct timeline_filter *filter, u64 resolution_ns);

/* May set TIMELINE_UNDER_WAY, and move @entry to @earliest_ns. */
bool timeline_filter__keep(const struct timeline_filter *filter, struct timeline_entry *entry);

#endif /* __PERF_TIMELINE_FILTER_H */
