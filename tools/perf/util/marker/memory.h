/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MARKER_MEMORY_H
#define __PERF_MARKER_MEMORY_H

/* Reads the memory that a writer of markers shares. <perf/perf_marker.h> has its layout. */

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

#define PERF_MARKER__LAYOUT_ONLY
#include "include/perf/perf_marker.h"

/* As /proc shows the memfd */
#define MARKER_MEMORY_PATH	"/memfd:" PERF_MARKER__NAME " (deleted)"

struct ring_cursor;

/**
 * struct marker_memory - one memfd
 * @inode:	tells it from others
 * @uid:	who made it
 * @pid:	what the writer calls itself
 * @unheard:	nobody was listening until it was opened
 * @malformed:	it has held what no writer would put there
 * @fd:		the rest is private
 * @control:	shared with the writer
 * @dropped:	what has been reported of the writer's count
 * @next_ring:	where the next reading starts
 * @cursors:	one for each ring
 * @alloc:	how many
 */
struct marker_memory {
	u64				inode;
	uid_t				uid;
	u32				pid;
	bool				unheard;
	bool				malformed;

	int				fd;
	struct perf_marker__control	*control;
	u32				dropped;
	u32				next_ring;
	struct ring_cursor		*cursors;
	size_t				alloc;
};

/**
 * struct marker_sink - where a reading goes
 * @entry:  takes a private copy, whose text follows it and whose length is checked.
 *	    Nothing else in it can be trusted.
 * @lost:   @nr markers are missing before @next. They were all of @next's thread if
 *	    @same_thread. If @next is NULL, they were recent and never had a ring.
 * @budget: bytes to copy. Then all but a ring's last two segments is passed over as lost;
 *	    and once it is overdrawn by a ring's size, other rings are left for next time.
 */
struct marker_sink {
	int	(*entry)(struct marker_sink *sink, const struct perf_marker__entry *entry);
	int	(*lost)(struct marker_sink *sink, u64 nr, const struct perf_marker__entry *next,
			bool same_thread);
	s64	budget;
};

/* @fd may be anything, or O_PATH, and stays the caller's. -EPROTO if it is not such a memfd. */
int marker_memory__open(struct marker_memory *memory, int fd);
/* Has the writer write, until marker_memory__close(). @pid is what we call it. */
void marker_memory__listen(struct marker_memory *memory, pid_t pid);
/* The writer had offered it. After marker_memory__listen(), if that is wanted. */
void marker_memory__answer(struct marker_memory *memory);
void marker_memory__close(struct marker_memory *memory);

/* What is new. Returns 0, 1 if rings were left for next time, or the sink's error. */
int marker_memory__read(struct marker_memory *memory, struct marker_sink *sink);
/* Has the writer exited, or called exec()? */
bool marker_memory__abandoned(const struct marker_memory *memory);
/* What its time namespace adds to CLOCK_MONOTONIC; by its own word, or else by /proc. */
s64 marker_memory__time_offset(const struct marker_memory *memory, pid_t pid);

#endif /* __PERF_MARKER_MEMORY_H */
