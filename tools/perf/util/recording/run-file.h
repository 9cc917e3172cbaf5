/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_RUN_FILE_H
#define __PERF_RECORDING_RUN_FILE_H

/* A file with several runs. See Documentation/perf.data-runs-format.txt. */

#include <stdbool.h>
#include <linux/types.h>

#include "util/data.h"

#define RUN_FILE_MAGIC		0x314e555246524550ULL	/* "PERFRUN1" */
#define RUN_FILE_ALIGN		4096
#define RUN_FILE_MAX_RUNS	1000

/**
 * struct run_table - where the runs of a file are
 * @nr:	     how many were found; at least one
 * @missing: how many more the file says that it has
 * @runs:    their places, oldest first
 */
struct run_table {
	unsigned int		nr;
	unsigned int		missing;
	struct perf_data_run	runs[RUN_FILE_MAX_RUNS];
};

/*
 * Finds the runs of the file @path, open as @fd. Any other kind of file is one
 * run. Returns 0, or a negative errno after printing the cause.
 */
int run_table__read(struct run_table *table, int fd, const char *path);

/* open(), which also takes FILE@N for FILE */
int run_file__open(const char *path, int flags);

/* Opens the file that @data is to write: a new one, unless a run is being appended. */
int run_file__create(const struct perf_data *data);

/* Points @data at the run that its path names. Fails if the path leaves a choice. */
int run_file__select(struct perf_data *data, int fd);

/* The magic that a run's header would have in a file of its own */
u64 run_file__plain_magic(u64 magic);

/* Where a session that uses @data puts the header that it writes */
static inline u64 run_file__write_offset(struct perf_data *data)
{
	return data && perf_data__is_write(data) ? data->run.offset : 0;
}

#endif /* __PERF_RECORDING_RUN_FILE_H */
