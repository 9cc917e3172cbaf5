/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_KEEP_WINDOW_H
#define __PERF_RECORD_KEEP_WINDOW_H

/*
 * The recent records, in memory. They are stored as they come. Only those that
 * bound spans or tell of tasks are sorted; the rest are not looked at again
 * unless they are written out.
 */

#include <linux/list.h>

#include "util/ordered-events.h"
#include "util/record/keep/tasks.h"

#define WINDOW_NR_RECENT_IDS	1024

struct evsel;
struct window_chunk;
struct window_entry;

/**
 * struct keep_window - set the first two, and call keep_window__init()
 * @deliver:	 is given the sorted records, which last until they are forgotten
 * @ctx:	 for @deliver
 * @from_ns:	 it has every record from this time on
 * @size:	 the bytes that it holds
 * @tasks:	 as they were at @from_ns
 * @evlist:	 the rest is private
 * @sorter:	 holds records until no earlier one can come
 * @chunks:	 oldest first
 * @partial:	 a chunk that ends inside a record
 * @entries:	 sorted records that still matter, from @first_entry on
 * @first_entry: the oldest
 * @nr_entries:	 one past the newest
 * @alloc_entries: room in @entries
 * @preamble:	 what perf record says of its events at the start
 * @preamble_size: its bytes
 * @alloc_preamble: room in @preamble
 * @recent:	 whether the samples of an ID are sorted
 */
struct keep_window {
	int			(*deliver)(void *ctx, union perf_event *event, struct evsel *evsel);
	void			*ctx;
	u64			from_ns;
	size_t			size;
	struct kept_tasks	tasks;

	struct evlist		*evlist;
	struct ordered_events	sorter;
	struct list_head	chunks;
	struct window_chunk	*partial;
	struct window_entry	*entries;
	size_t			first_entry;
	size_t			nr_entries;
	size_t			alloc_entries;
	char			*preamble;
	size_t			preamble_size;
	size_t			alloc_preamble;
	struct {
		u64	id;
		bool	sorted;
	} recent[WINDOW_NR_RECENT_IDS];
};

/* All events need PERF_SAMPLE_IDENTIFIER. Functions that return an int return 0 or -ENOMEM. */
void keep_window__init(struct keep_window *window, struct evlist *evlist);
void keep_window__exit(struct keep_window *window);

/* Takes what perf record would have written, which may end inside a record. */
int keep_window__add(struct keep_window *window, const void *bytes, size_t size, u64 now_ns);
/* Delivers the records up to @time_ns. */
int keep_window__settle(struct keep_window *window, u64 time_ns);
/* While @end is delivered: it is left out once its span's begin has been forgotten. */
int keep_window__pair(struct keep_window *window, union perf_event *end, u64 begin_ns);
/* Leaves out a record that has been delivered. */
void keep_window__drop(union perf_event *event);

/* Forgets what is older than @time_ns, which has been settled. */
int keep_window__forget(struct keep_window *window, u64 time_ns);
/* The earliest time from which on the records take at most @size bytes */
u64 keep_window__fits_from(const struct keep_window *window, size_t size);

/* Writes the records from @window->from_ns to @until_ns, after what a reader needs for them. */
int keep_window__write(struct keep_window *window, u64 until_ns, FILE *fp);

#endif /* __PERF_RECORD_KEEP_WINDOW_H */
