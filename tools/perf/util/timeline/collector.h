/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_COLLECTOR_H
#define __PERF_TIMELINE_COLLECTOR_H

#include "util/span/name.h"
#include "util/timeline/catalog.h"
#include "util/timeline/filter.h"
#include "util/timeline/spool.h"

/**
 * struct timeline_collector - takes what has to be read before the merge can start
 * @catalog:       what the entries point to
 * @spool:         the entries
 * @filter:        is told of the chosen spans
 * @globs:         which spans those are
 * @pairs:         events that bound spans
 * @nr_spans:      how many there were to choose from
 * @nr_recordings: how many runs have been read
 * @with_callers:  the output needs whole stacks
 */
struct timeline_collector {
	struct timeline_catalog	catalog;
	struct timeline_spool	spool;
	struct timeline_filter	filter;
	const struct span_globs	*globs;
	const struct span_pairs	*pairs;
	u64			nr_spans;
	unsigned int		nr_recordings;
	bool			with_callers;
};

#endif /* __PERF_TIMELINE_COLLECTOR_H */
