/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The formats of viewers have one space of pids and tids, and know no other
 * kind of row. A timeline has several machines, and rows that are no thread.
 * Here each row gets its numbers: the real ones if they are still free.
 */
#ifndef __PERF_TIMELINE_TRACE_TRACKS_H
#define __PERF_TIMELINE_TRACE_TRACKS_H

#include <limits.h>
#include "util/timeline/entry.h"
#include "util/text/intern.h"

/* Slices that overlap without nesting need a row each, up to this many. */
#define TRACE_MAX_LANES	64

struct trace_process {
	const struct timeline_source	*source;
	const struct timeline_thread	*thread;	/* one of its own, or NULL */
	int				pid;
};

struct trace_track {
	const struct trace_process	*process;
	const struct timeline_thread	*thread;	/* or NULL */
	const char			*role;		/* NULL for the thread itself */
	int				cpu;		/* or -1 */
	int				tid;

	/* The ends of the slices that may still be open, outermost first. */
	s64				*ends_ns;
	size_t				depth;
	size_t				alloc;

	/* The sampled stack that is open, the time of its last sample, and what that covers. */
	const struct timeline_frame	*stack;
	s64				sampled_ns;
	s64				until_ns;
};

struct trace_tracks {
	struct intern_table	processes;
	struct intern_table	tracks;
	struct intern_table	taken;
	int		last_made_up;
};

void trace_tracks__init(struct trace_tracks *tracks);
void trace_tracks__exit(struct trace_tracks *tracks);

/*
 * The row of @entry's thread, or else of its source; or with a @role, which is
 * compared by address, another row next to that. Both return NULL when
 * out of memory.
 */
struct trace_track *trace_tracks__find(struct trace_tracks *tracks,
				       const struct timeline_entry *entry, const char *role);

const struct trace_process *trace_tracks__process(struct trace_tracks *tracks,
						  const struct timeline_entry *entry);

struct trace_name {
	char text[PATH_MAX];
};

/* Both return @name->text. A number that had to be replaced is part of the name. */
const char *trace_process__name(const struct trace_process *process, unsigned int nr_recordings,
				struct trace_name *name);
const char *trace_track__name(const struct trace_track *track, struct trace_name *name);

/*
 * Puts a slice on @track, or on the first of its further lanes where it fits:
 * after the others or, if it may @nest, inside them. Slices must come in the
 * order of their starts. Sets @track to NULL when all lanes are busy.
 */
int trace_tracks__place(struct trace_tracks *tracks, struct trace_track **track,
			s64 start_ns, s64 *end_ns, bool nest);

#endif /* __PERF_TIMELINE_TRACE_TRACKS_H */
