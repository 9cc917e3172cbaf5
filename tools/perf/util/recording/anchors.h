/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_ANCHORS_H
#define __PERF_RECORDING_ANCHORS_H

#include <linux/types.h>
#include <stdbool.h>

struct evlist;
struct perf_event_header;

/*
 * Adds the anchors' event, which is never opened: call this after opening the
 * others, and before writing the header. They all need PERF_SAMPLE_IDENTIFIER.
 */
int evlist__add_clock_anchor(struct evlist *evlist);
/* From the attributes alone, so this works on a file that lost its features. */
bool evlist__has_clock_anchor(struct evlist *evlist);

/*
 * Calls @fn, until it fails, for each anchor among the records from @offset up
 * to @end or the end of the file. Leaves the file position alone. Quietly skips
 * damage, which the session's own pass reports.
 */
int clock_anchors__scan(int fd, u64 offset, u64 end, bool needs_swap,
			int (*fn)(void *ctx, const struct perf_event_header *anchor), void *ctx);

#endif /* __PERF_RECORDING_ANCHORS_H */
