/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_INJECT_H
#define __PERF_RECORDING_INJECT_H

/* What perf inject must do so that its output keeps a recording's runs, clocks and damage. */

#include <stdbool.h>

#include "util/recording/compat-copy.h"

struct perf_data;
struct perf_session;
struct perf_tool;
union perf_event;

/**
 * struct run_copies - perf inject on a file with several runs
 * @command:	copies one run; it is given @options, and then -i and -o
 * @options:	as the user gave them
 * @nr_options:	how many
 */
struct run_copies {
	int		(*command)(int argc, const char **argv);
	const char	**options;
	int		nr_options;
};

/*
 * Copies the runs of @input to @output or, if @apart, to OUTPUT.1, OUTPUT.2 and
 * so on. Returns 1 when that is done, 0 if this is no such job, or a negative
 * errno after saying why.
 */
int run_copies__make(const struct run_copies *copies, const char *input, const char *output,
		     bool apart);

/*
 * Readies a session to be copied to @output by @write. With @expand, compressed
 * records are copied by their contents. Returns 0, or a negative errno.
 */
int inject__prepare(struct perf_session *session, struct perf_tool *tool, struct perf_data *output,
		    int (*write)(struct perf_session *session, union perf_event *event),
		    bool expand);

#endif /* __PERF_RECORDING_INJECT_H */
