/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_COMMAND_H
#define __PERF_LATENCY_COMMAND_H

#include "util/latency/settings.h"

#define LATENCY_EXIT_ERROR	1

/* A path is NULL if there is no such file. */
struct latency_options {
	struct latency_args	args;
	const char		*data_path;
	const char		*samples_path;
	const char		*svg_path;
	bool			json;
	bool			quiet;
	bool			watch;
	bool			force;
};

/* These return the exit status. @files ends with NULL. */
int latency__run(const struct latency_options *opts, const char **files);
int latency__report(const struct latency_options *opts, const char **files);
int latency__diff(const struct latency_options *opts, const char **files);

#endif /* __PERF_LATENCY_COMMAND_H */
