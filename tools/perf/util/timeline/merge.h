/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_MERGE_H
#define __PERF_TIMELINE_MERGE_H

#include "util/timeline/entry.h"

/*
 * Merges streams while holding one entry of each. Entries of equal time come
 * in the order of their sources. All zeroes is a merge of nothing.
 */
struct timeline_merge {
	struct timeline_stream	**heap;
	size_t			nr;
	size_t			alloc;
	bool			started;
};

/* Reads the first entry of @stream, which stays the caller's. */
int timeline_merge__add(struct timeline_merge *merge, struct timeline_stream *stream);

/* Returns 1 and the next entry, 0 at the end, or a negative errno. */
int timeline_merge__next(struct timeline_merge *merge, struct timeline_entry **entry);

void timeline_merge__exit(struct timeline_merge *merge);

#endif /* __PERF_TIMELINE_MERGE_H */
