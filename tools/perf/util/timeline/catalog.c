// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include "util/logs/table.h"
#include "util/timeline/catalog.h"

void timeline_catalog__init(struct timeline_catalog *catalog)
{
	intern__init(&catalog->strings, 0);
	intern__init(&catalog->sources, sizeof(struct timeline_source));
	intern__init(&catalog->threads, sizeof(struct timeline_thread));
	intern__init(&catalog->functions, sizeof(struct timeline_function));
	intern__init(&catalog->frames, sizeof(struct timeline_frame));
	intern__init(&catalog->series, sizeof(struct table_series));
}

void timeline_catalog__exit(struct timeline_catalog *catalog)
{
	intern__clear(&catalog->strings);
	intern__clear(&catalog->sources);
	intern__clear(&catalog->threads);
	intern__clear(&catalog->functions);
	intern__clear(&catalog->frames);
	intern__clear(&catalog->series);
}

const char *timeline_catalog__string(struct timeline_catalog *catalog, const char *str)
{
	return intern__string(&catalog->strings, str);
}

struct timeline_source *timeline_catalog__add_source(struct timeline_catalog *catalog,
						     const char *name)
{
	const char *unique = timeline_catalog__string(catalog, name);
	struct timeline_source *source;
	char numbered[PATH_MAX];

	for (int n = 2; unique && intern__find_pair(&catalog->sources, unique, 0); n++) {
		snprintf(numbered, sizeof(numbered), "%.*s#%d", PATH_MAX - 16, name, n);
		unique = timeline_catalog__string(catalog, numbered);
	}

	source = unique ? intern__findnew_pair(&catalog->sources, unique, 0) : NULL;
	if (source) {
		source->name = unique;
		source->index = catalog->sources.nr - 1;
	}
	return source;
}

struct timeline_thread *timeline_catalog__thread(struct timeline_catalog *catalog,
						 const struct timeline_source *source,
						 pid_t pid, pid_t tid)
{
	/* A tid names one thread. Without it, the key is the process, below -1. */
	long id = tid >= 0 ? tid : -2L - pid;
	struct timeline_thread *thread = intern__findnew_pair(&catalog->threads, source, id);

	if (thread && !thread->source) {
		thread->source = source;
		thread->pid = pid;
		thread->tid = tid;
	}
	return thread;
}

const struct timeline_frame *timeline_catalog__frame(struct timeline_catalog *catalog,
						     const struct timeline_frame *caller,
						     const char *name, const char *dso)
{
	struct timeline_function *function;
	struct timeline_frame *frame;

	name = timeline_catalog__string(catalog, name);
	dso = timeline_catalog__string(catalog, dso);
	function = name && dso ? intern__findnew_pair(&catalog->functions, name, dso) : NULL;
	if (!function)
		return NULL;
	function->name = name;
	function->dso = dso;

	frame = intern__findnew_pair(&catalog->frames, caller, function);
	if (frame) {
		frame->caller = caller;
		frame->function = function;
		frame->depth = caller ? caller->depth + 1 : 1;
	}
	return frame;
}

const struct table_series *timeline_catalog__series(struct timeline_catalog *catalog,
						    const struct timeline_source *source,
						    const char *name, const char *unit)
{
	struct table_series *series;

	name = timeline_catalog__string(catalog, name);
	unit = timeline_catalog__string(catalog, unit);
	if (!name || !unit)
		return NULL;

	/* The name's own series, or if that has another unit, one that hangs off it. */
	series = intern__findnew_pair(&catalog->series, source, name);
	if (series && series->unit && series->unit != unit)
		series = intern__findnew_pair(&catalog->series, series, unit);
	if (series) {
		series->name = name;
		series->label = name;
		series->key = "";
		series->unit = unit;
	}
	return series;
}
