/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_RUN_LIST_H
#define __PERF_RECORDING_RUN_LIST_H

#include <stdbool.h>

/**
 * struct run_list - the runs of a recording, oldest first
 * @names: for each run, a path that perf_data__open() takes
 * @nr:	   how many; at least one
 * @done:  how many run_list__next_input() has given
 *
 * Each run is read in a session of its own. The runs that 'perf record -A' has
 * put into one file are named FILE@1, FILE@2 and so on. Any other input, be it
 * a pipe, a directory, a missing file or one such name, is its own only run.
 */
struct run_list {
	char		**names;
	unsigned int	nr;
	unsigned int	done;
};

/* What a tool reads if it is given no path */
const char *run_list__default_path(void);

/* @path may be NULL. Returns 0, or a negative errno after printing the cause. */
int run_list__init(struct run_list *runs, const char *path);
void run_list__exit(struct run_list *runs);

/* Makes the next run perf's input_name. After the last or an error, ends @runs instead. */
bool run_list__next_input(struct run_list *runs, bool headings, int err);

/* For a command that reads input_name: evaluates @call for each run, until that is not 0. */
#define for_each_input_run(headings, call) ({				\
	struct run_list __runs;						\
	int __err = run_list__init(&__runs, input_name);		\
									\
	while (run_list__next_input(&__runs, headings, __err))		\
		__err = (call);						\
	__err;								\
})

#endif /* __PERF_RECORDING_RUN_LIST_H */
