/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts the items of a source (entries, rows) in time order. An item is late if
 * one before it in the file has a later time. A first pass sets the late ones
 * aside in a sorter. Reading then streams the others, which are in order, and
 * merges those in. Functions that fail have printed why.
 */
#ifndef __PERF_LOGS_ORDERED_H
#define __PERF_LOGS_ORDERED_H

#include "util/logs/say.h"

struct sorter;
struct timebase;

struct item {
	s64 time_ns;
	u64 line;
	union {
		struct {
			u32 first_len, stamp_at, stamp_len, pid;
		} entry;
		struct {
			s64 start_ns;
			bool since_boot;
		} row;
	};
	const void *data;
	size_t len;
};

struct ordered {
	/* For the reader to set: the items in the order of the file. */
	const struct source_spec *spec;
	int (*rewind)(struct ordered *ordered);
	int (*scan)(struct ordered *ordered, struct item *item);

	struct sorter *sorter;
	struct tally late;
	s64 latest_ns;
	/* The next of each kind, while merging. */
	struct item streamed, sorted;
	bool has_streamed, has_sorted, stream_ended;
};

/* Makes as many passes as @tb needs, and fills in @info. */
int ordered__survey(struct ordered *ordered, struct timebase *tb, struct source_info *info);
int ordered__rewind(struct ordered *ordered);
int ordered__merge(struct ordered *ordered, struct item *item);
void ordered__exit(struct ordered *ordered);

/* Returns 1 and an item that is valid until the next call, or 0 at the end. */
static inline int ordered__next(struct ordered *ordered, struct item *item)
{
	return ordered->sorter ? ordered__merge(ordered, item) : ordered->scan(ordered, item);
}

#endif /* __PERF_LOGS_ORDERED_H */
