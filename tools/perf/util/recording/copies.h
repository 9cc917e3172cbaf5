/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_COPIES_H
#define __PERF_RECORDING_COPIES_H

#include <stdbool.h>

/**
 * struct run_copies - perf inject on a file with several runs
 * @input:   the file
 * @output:  where the copy goes
 * @apart:   leave the runs in OUTPUT.1, OUTPUT.2 and so on
 * @command: copies one run; it is given @options, and then -i and -o
 * @options: as the user gave them
 * @nr_options: how many
 */
struct run_copies {
	const char	*input;
	const char	*output;
	bool		apart;
	int		(*command)(int argc, const char **argv);
	const char	**options;
	int		nr_options;
};

/*
 * Returns 1 when all runs are copied, 0 if this is no such job, or a negative
 * errno after saying why.
 */
int run_copies__make(const struct run_copies *copies);

#endif /* __PERF_RECORDING_COPIES_H */
