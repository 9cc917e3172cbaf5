/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_CATALOG_H
#define __PERF_TIMELINE_CATALOG_H

#include "util/timeline/entry.h"
#include "util/text/intern.h"

struct table_series;

/*
 * Owns what entries point to, so that they outlive the session that they came
 * from. Each function returns the one object for its arguments, or NULL when
 * out of memory.
 */
struct timeline_catalog {
	struct intern_table	strings;
	struct intern_table	sources;
	struct intern_table	threads;
	struct intern_table	functions;
	struct intern_table	frames;
	struct intern_table	series;
};

void timeline_catalog__init(struct timeline_catalog *catalog);
void timeline_catalog__exit(struct timeline_catalog *catalog);

const char *timeline_catalog__string(struct timeline_catalog *catalog, const char *str);

/* Always a new source. A name that is taken gets a number. */
struct timeline_source *timeline_catalog__add_source(struct timeline_catalog *catalog,
						     const char *name);

struct timeline_thread *timeline_catalog__thread(struct timeline_catalog *catalog,
						 const struct timeline_source *source,
						 pid_t pid, pid_t tid);

const struct timeline_frame *timeline_catalog__frame(struct timeline_catalog *catalog,
						     const struct timeline_frame *caller,
						     const char *name, const char *dso);

/* A counter that a recording holds. */
const struct table_series *timeline_catalog__series(struct timeline_catalog *catalog,
						    const struct timeline_source *source,
						    const char *name, const char *unit);

#endif /* __PERF_TIMELINE_CATALOG_H */
