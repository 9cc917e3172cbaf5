/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_OPTIONS_H
#define __PERF_REPORT_SPAN_OPTIONS_H

#include <stdbool.h>

#include "util/recording/span-events.h"
#include "util/span/log-match.h"
#include "util/span/name.h"
#include "util/logs/source.h"

struct span_options {
	struct span_globs	globs;
	struct span_pairs	pairs;
	struct source_list	sources;
	struct log_match_opts	match;
	bool			wall;
	bool			wall_set;
	/* perf report only */
	bool			table;
	unsigned int		slowest;
	const char		*page;
	bool			fold;
	bool			fold_set;
};

#define OPTS_SPAN_FILTER(opts)								\
	OPT_SPAN_GLOBS(&(opts)->globs, "only consider samples inside spans of this name"), \
	OPT_BOOLEAN_SET(0, "wall-time", &(opts)->wall, &(opts)->wall_set,		\
			"show the spans' waits as samples, weighted by their length"),	\
	OPT_SPAN_EVENTS(&(opts)->pairs),						\
	OPT_SOURCE_LOG(&(opts)->sources),						\
	OPTS_LOG_MATCH(&(opts)->match)

#define OPTS_SPAN_TABLE(opts)								\
	OPTS_SPAN_FILTER(opts),								\
	OPT_BOOLEAN(0, "spans", &(opts)->table, "Show how long spans took, by name"),	\
	OPT_BOOLEAN_SET(0, "span-fold", &(opts)->fold, &(opts)->fold_set,		\
			"Treat span names that differ only in numbers as one")

#define OPTS_SPAN_REPORT(opts)								\
	OPTS_SPAN_TABLE(opts),								\
	OPT_CALLBACK(0, "slowest", (opts), "n",						\
		     "Show the n longest spans, each beside a typical one",		\
		     span_options__parse_slowest),					\
	OPT_STRING_NOEMPTY('o', "output", &(opts)->page, "file",			\
			   "Write --slowest to this file, as an HTML page"),		\
	OPT_SOURCE_CSV(&(opts)->sources)

int span_options__parse_slowest(const struct option *opt, const char *arg, int unset);

/* Returns 0, or -EINVAL after saying which option lacks another. */
int span_options__check(const struct span_options *opts);
void span_options__exit(struct span_options *opts);

/* Is a report on spans wanted in place of the histogram? */
static inline bool span_options__own_report(const struct span_options *opts)
{
	return opts->table || opts->slowest;
}

#endif /* __PERF_REPORT_SPAN_OPTIONS_H */
