/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_RECORDS_H
#define __PERF_TIMELINE_RECORDS_H

#include <stdbool.h>
#include <stddef.h>

struct timeline_collector;

/*
 * Reads each run of the recording at @path, as a source of its own. The name
 * of that source starts @name_at bytes into the path. Returns 0, -ENOMEM, or
 * another negative errno after saying why.
 */
int timeline__collect_recording(struct timeline_collector *collector, const char *path,
				size_t name_at, bool force);

#endif /* __PERF_TIMELINE_RECORDS_H */
