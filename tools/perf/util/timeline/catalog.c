// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include "util/logs/table.h"
#include "util/timeline/catalog.h"

static size_t string__hash(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool string__equal(long key1, long key2, void *ctx __maybe_unused)
{
	return !strcmp((const char *)key1, (const char *)key2);
}

void timeline_catalog__init(struct timeline_catalog *catalog)
{
	hashmap__init(&catalog->strings, string__hash, string__equal, NULL);
	pair_map__init(&catalog->sources, sizeof(struct timeline_source));
	pair_map__init(&catalog->threads, sizeof(struct timeline_thread));
	pair_map__init(&catalog->functions, sizeof(struct timeline_function));
	pair_map__init(&catalog->frames, sizeof(struct timeline_frame));
	pair_map__init(&catalog->series, sizeof(struct table_series));
}

void timeline_catalog__exit(struct timeline_catalog *catalog)
{
	struct hashmap *strings = &catalog->strings;
	struct hashmap_entry *cur;
	size_t bucket;

	hashmap__for_each_entry(strings, cur, bucket)
		free(cur->pvalue);
	hashmap__clear(strings);
	pair_map__clear(&catalog->sources);
	pair_map__clear(&catalog->threads);
	pair_map__clear(&catalog->functions);
	pair_map__clear(&catalog->frames);
	pair_map__clear(&catalog->series);
}

const char *timeline_catalog__string(struct timeline_catalog *catalog, const char *str)
{
	char *copy;

	if (hashmap__find(&catalog->strings, str, &copy))
		return copy;

	copy = strdup(str);
	if (copy && hashmap__add(&catalog->strings, copy, copy)) {
		free(copy);
		return NULL;
	}
	return copy;
}

struct timeline_source *timeline_catalog__add_source(struct timeline_catalog *catalog,
						     const char *name)
{
	const char *unique = timeline_catalog__string(catalog, name);
	struct timeline_source *source;
	char numbered[PATH_MAX];

	for (int n = 2; unique && pair_map__find(&catalog->sources, unique, 0); n++) {
		snprintf(numbered, sizeof(numbered), "%.*s#%d", PATH_MAX - 16, name, n);
		unique = timeline_catalog__string(catalog, numbered);
	}

	source = unique ? pair_map__findnew(&catalog->sources, unique, 0) : NULL;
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
	struct timeline_thread *thread = pair_map__findnew(&catalog->threads, source, id);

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
	function = name && dso ? pair_map__findnew(&catalog->functions, name, dso) : NULL;
	if (!function)
		return NULL;
	function->name = name;
	function->dso = dso;

	frame = pair_map__findnew(&catalog->frames, caller, function);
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
	series = pair_map__findnew(&catalog->series, source, name);
	if (series && series->unit && series->unit != unit)
		series = pair_map__findnew(&catalog->series, series, unit);
	if (series) {
		series->name = name;
		series->label = name;
		series->key = "";
		series->unit = unit;
	}
	return series;
}
