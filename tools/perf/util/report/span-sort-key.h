/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_SORT_KEY_H
#define __PERF_REPORT_SPAN_SORT_KEY_H

#include <stdbool.h>
#include <linux/types.h>

struct hist_entry;
struct span;

extern struct sort_entry sort_span;

/* Is the key among those sorted by or shown? Ask after setup_sorting(). */
bool sort_span__in_use(void);

/*
 * What addr_location.span must be for a sample in @span, or NULL when out of
 * memory. It is kept in @span->priv. With @fold, ids in the name become stars.
 */
const char *sort_span__key(struct span *span, bool fold);

u16 sort_span__width(const struct hist_entry *he);

#endif /* __PERF_REPORT_SPAN_SORT_KEY_H */
