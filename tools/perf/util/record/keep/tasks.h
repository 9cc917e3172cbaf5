/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_KEEP_TASKS_H
#define __PERF_RECORD_KEEP_TASKS_H

/*
 * What is left of the records that have been forgotten: the names and maps of
 * the tasks that were alive after the last of them. A struct machine would never
 * let go of a name or a file, and cannot be written out again.
 */

#include <linux/types.h>
#include <stdio.h>

#include "util/hashmap.h"

struct evlist;
struct intern_table;
union perf_event;

/**
 * struct kept_tasks - all private
 * @evlist:    what the records are of
 * @threads:   by tid
 * @processes: by pid; the kernel's is -1
 */
struct kept_tasks {
	struct evlist	*evlist;
	struct hashmap	threads;
	struct hashmap	processes;
};

void kept_tasks__init(struct kept_tasks *tasks, struct evlist *evlist);
void kept_tasks__exit(struct kept_tasks *tasks);

bool kept_tasks__wants(const union perf_event *event);
/* Takes such records in time order. Returns 0 or -ENOMEM. */
int kept_tasks__update(struct kept_tasks *tasks, const union perf_event *event);
/* An exit can be lost, so look now and then. All records up to @updated_ns have been given. */
void kept_tasks__sweep(struct kept_tasks *tasks, u64 now_ns, u64 updated_ns);

/* Writes records without times: all names, and the maps of the processes in @pids. */
void kept_tasks__write(const struct kept_tasks *tasks, const struct intern_table *pids, FILE *fp);

#endif /* __PERF_RECORD_KEEP_TASKS_H */
