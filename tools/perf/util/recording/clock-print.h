/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_CLOCK_PRINT_H
#define __PERF_RECORDING_CLOCK_PRINT_H

/* A clock map in words. Every line starts with "# ". */

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct clock_map;
struct perf_session;

/* steps[@index], and what it leaves unsure. Nothing for a step that moved no clock. */
void clock_map__fprintf_step(const struct clock_map *map, size_t index, FILE *fp);
/* Where a drifting clock jumped or stood still. */
void clock_map__fprintf_faults(const struct clock_map *map, int clock, bool full, FILE *fp);

void perf_session__fprintf_wall_range(struct perf_session *session, FILE *fp);
/* Unless @full, a long list is cut short. */
void perf_session__fprintf_clock_steps(struct perf_session *session, bool full, FILE *fp);
/* All of the above, for the header. Nothing for a recording without clock options. */
void perf_session__fprintf_clocks(struct perf_session *session, bool full, FILE *fp);

#endif /* __PERF_RECORDING_CLOCK_PRINT_H */
