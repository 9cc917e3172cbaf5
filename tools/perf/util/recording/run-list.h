/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_RUN_LIST_H
#define __PERF_RECORDING_RUN_LIST_H

/**
 * struct run_list - the runs of a recording, oldest first
 * @names: for each run, a path that perf_data__open() takes
 * @nr:	   how many; at least one
 *
 * Each run is read in a session of its own. The runs that 'perf record -A' has
 * put into one file are named FILE@1, FILE@2 and so on. Any other input, be it
 * a pipe, a directory, a missing file or one such name, is its own only run.
 */
struct run_list {
	char		**names;
	unsigned int	nr;
};

/* What a tool reads if it is given no path */
const char *run_list__default_path(void);

/* @path may be NULL. Returns 0, or a negative errno after printing the cause. */
int run_list__init(struct run_list *runs, const char *path);
void run_list__exit(struct run_list *runs);

#endif /* __PERF_RECORDING_RUN_LIST_H */
