/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_STATES_H
#define __PERF_TIMELINE_STATES_H

#include "util/timeline/collector.h"

struct clock_map;
struct history;

/* Adds a TIMELINE_STATE for each stretch of each recorded thread. Returns 0 or a negative errno. */
int timeline__collect_states(struct timeline_collector *collector,
			     const struct timeline_source *source, const struct history *history,
			     const struct clock_map *map);

#endif /* __PERF_TIMELINE_STATES_H */
