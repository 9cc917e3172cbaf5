/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_LOG_SCAN_H
#define __PERF_REPORT_LOG_SCAN_H

#include "util/logs/log.h"
#include "util/span/log-match.h"

/* @span and @entry last only for the call. */
typedef int (*log_scan_fn)(void *ctx, const struct log_entry *entry, const struct log_span *span);

/*
 * Calls @fn for each span that @match makes of a log, tells on stderr what was
 * assumed, and goes back to the log's start. Returns 0, @fn's error, or another
 * negative errno after printing the cause.
 */
int log_scan__read(struct log_reader *reader, const struct source_spec *spec,
		   struct log_match *match, log_scan_fn fn, void *ctx);

#endif /* __PERF_REPORT_LOG_SCAN_H */
