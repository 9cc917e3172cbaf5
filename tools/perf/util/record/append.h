/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_APPEND_H
#define __PERF_RECORD_APPEND_H

/* perf record --append. Each function does nothing unless there is a file to append to. */

#include <stdbool.h>
#include <linux/types.h>

struct perf_data;

/**
 * struct run_append - a run that is being added to a file
 * @enabled:	 --append was given
 * @active:	 the file exists, and the members below are set
 * @linked:	 readers can find the new run
 * @started:	 for the recorder to set: sampling has begun
 * @path:	 the file
 * @fd:		 holds the lock on it
 * @nr_runs:	 how many runs it had
 * @last_offset: where the header of the last of those is
 * @old_size:	 how long it was
 * @old_magic:	 what its first header said
 * @old_count:	 likewise
 * @old_link:	 what its last header said
 */
struct run_append {
	bool		enabled;
	bool		active;
	bool		linked;
	bool		started;
	const char	*path;
	int		fd;
	unsigned int	nr_runs;
	u64		last_offset;
	u64		old_size;
	u64		old_magic;
	u64		old_count;
	u64		old_link;
};

/*
 * Refuses what cannot be appended, or else points @data past the earlier runs.
 * The file is not changed. @renames is whether the output would be renamed.
 * These two return 0, or a negative errno after saying why.
 */
int run_append__prepare(struct run_append *append, struct perf_data *data, bool tod, bool renames);

/* Once the run's header is written: lets readers find the run, should the recorder die. */
int run_append__link(struct run_append *append);

/*
 * Ends the run, or takes it back if sampling or the workload never started.
 * Returns @status, or a negative errno if that was 0 and the run is incomplete.
 */
int run_append__finish(struct run_append *append, bool exec_failed, int status);

#endif /* __PERF_RECORD_APPEND_H */
