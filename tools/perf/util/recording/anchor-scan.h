/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_ANCHOR_SCAN_H
#define __PERF_RECORDING_ANCHOR_SCAN_H

#include <linux/types.h>
#include <stdbool.h>

struct perf_event_header;

/*
 * Calls @fn, until it fails, for each anchor among the records from @offset up
 * to @end or the end of the file. Leaves the file position alone. Quietly skips
 * damage, which the session's own pass reports.
 */
int clock_anchors__scan(int fd, u64 offset, u64 end, bool needs_swap,
			int (*fn)(void *ctx, const struct perf_event_header *anchor), void *ctx);

#endif /* __PERF_RECORDING_ANCHOR_SCAN_H */
