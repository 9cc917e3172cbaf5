/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_APPEND_H
#define __PERF_RECORD_APPEND_H

#include <linux/types.h>
#include <stdbool.h>

/**
 * struct run_append - a run that is being added to a file
 * @created:	 there was no such file
 * @linked:	 readers can find the new run
 * @path:	 the file
 * @fd:		 holds the lock on it
 * @nr_runs:	 how many runs it had; if none, the rest is zero
 * @last_offset: where the header of the last of those is
 * @old_size:	 how long it was
 * @old_magic:	 what its first header said
 * @old_count:	 likewise
 * @old_link:	 what its last header said
 */
struct run_append {
	bool		created;
	bool		linked;
	const char	*path;
	int		fd;
	unsigned int	nr_runs;
	u64		last_offset;
	u64		old_size;
	u64		old_magic;
	u64		old_count;
	u64		old_link;
};

/* Locks the file, which it creates if need be. Returns 0, or a negative errno after a message. */
int run_append__open(struct run_append *append, const char *path, bool tod);
void run_append__close(struct run_append *append);

/* Where the new run goes */
u64 run_append__offset(const struct run_append *append);
/* Lets readers find it, once its header is written. These two return false with errno set. */
bool run_append__link(struct run_append *append);
bool run_append__take_back(struct run_append *append);
/* The run that ends at @end is there to stay. It may have taken the last one's header. */
void run_append__advance(struct run_append *append, u64 header_offset, u64 end);

#endif /* __PERF_RECORD_APPEND_H */
