/* SPDX-License-Identifier: GPL-2.0 */
/* A log or a table as a stream of entries. */
#ifndef __PERF_TIMELINE_FILE_H
#define __PERF_TIMELINE_FILE_H

#include "util/timeline/entry.h"

struct log_match;
struct log_reader;
struct source_context;
struct source_info;
struct source_spec;
struct table_reader;
struct timeline_collector;
struct timeline_filter;

struct timeline_file {
	struct timeline_stream		stream;
	const struct timeline_source	*source;
	const struct source_info	*info;
	const struct timeline_filter	*filter;
	struct log_reader		*log;
	struct table_reader		*table;
	const struct source_spec	*spec;
	struct source_context		*ctx;
	/* If set, only the entries of a log that it matches are given. */
	struct log_match		*only;
};

/* Returns 0, or a negative errno after saying why. */
int timeline_file__open(struct timeline_file *file, const struct source_spec *spec,
			struct source_context *ctx, const struct timeline_source *source,
			const struct timeline_filter *filter);
void timeline_file__close(struct timeline_file *file);

/* Reads a log through for the spans that @match makes of it, then goes back to its start. */
int timeline_file__collect_spans(struct timeline_file *file, struct log_match *match,
				 struct timeline_collector *collector);

#endif /* __PERF_TIMELINE_FILE_H */
