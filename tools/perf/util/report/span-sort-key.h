/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_SORT_KEY_H
#define __PERF_REPORT_SPAN_SORT_KEY_H

#include <stdbool.h>

struct hist_keys;
struct span;

/* Is the key among those sorted by or shown? Ask after setup_sorting(). */
bool sort_span__in_use(void);

/*
 * For a sample in @span, or in none if that is NULL. The key is kept in
 * @span->priv. With @fold, ids in the name become stars. Returns 0 or -ENOMEM.
 */
int sort_span__set_key(struct hist_keys *keys, struct span *span, bool fold);

#endif /* __PERF_REPORT_SPAN_SORT_KEY_H */
