/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_TIMELINE_H
#define __PERF_TIMELINE_TIMELINE_H

#include "util/logs/source.h"
#include "util/recording/span-events.h"
#include "util/span/log-match.h"
#include "util/span/name.h"
#include "util/timeline/printer.h"

struct timeline_format {
	const char		*name;
	const char		*suffix;
	struct timeline_printer	*(*new_printer)(const struct timeline_view *view);
	bool			shows_callers;
};

/* The command line. An option that was not given is zero, except @output and @format. */
struct timeline_opts {
	const char			**inputs;
	size_t				nr_inputs;
	size_t				alloc_inputs;
	struct source_list		files;
	const char			*time;
	const char			*tids;
	const char			*pids;
	struct span_globs		spans;
	struct span_pairs		pairs;
	struct log_match_opts		match;
	const struct timeline_format	*format;
	const char			*output;
	bool				all_samples;
	bool				force;
};

/* Returns 0, or a negative errno after saying why. */
int timeline__run(const struct timeline_opts *opts);

#endif /* __PERF_TIMELINE_TIMELINE_H */
