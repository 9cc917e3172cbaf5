/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where each entry of a log is, and its time. The first pass writes this down,
 * mostly in eight bytes an entry, so that later ones need not parse anything.
 */
#ifndef __PERF_LOGS_LOG_INDEX_H
#define __PERF_LOGS_LOG_INDEX_H

#include "util/logs/ordered.h"

struct log_index_entry {
	struct item item;	/* without its data */
	u64 start;
};

struct log_index {
	char *buf;
	size_t at, len;
	int fd;
	u64 file_at, file_len;
	bool written;
	bool broken;		/* for want of room; the log is then parsed again */
	struct log_index_entry last;
};

/* Empties it. All zeroes is a valid index to do that to, and to give to log_index__exit(). */
void log_index__reset(struct log_index *index);
void log_index__exit(struct log_index *index);
void log_index__add(struct log_index *index, const struct item *item, u64 start);

/* Ends the writing, and starts or restarts the reading. Returns whether it can be read. */
bool log_index__rewind(struct log_index *index);
/* Returns 1 with the next entry in @index->last, 0 at the end, or a negative errno. */
int log_index__next(struct log_index *index);

#endif /* __PERF_LOGS_LOG_INDEX_H */
