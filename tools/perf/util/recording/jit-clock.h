/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_JIT_CLOCK_H
#define __PERF_RECORDING_JIT_CLOCK_H

/* A jitdump's timestamps are on CLOCK_MONOTONIC or, with @arch_timestamp, on the TSC. */

#include <stdbool.h>
#include <linux/types.h>

#include "util/recording/session-clocks.h"

static inline int jit_clock(bool arch_timestamp)
{
	return arch_timestamp ? MAP_CLOCK_TSC : MAP_CLOCK_MONOTONIC;
}

/* Whether the recording ties the jitdump's clock to that of its samples */
static inline bool jit_clock__is_mapped(struct perf_session *session, bool arch_timestamp)
{
	const struct clock_map *map = perf_session__clocks(session);

	return map->anchored && clock_map__has(map, jit_clock(arch_timestamp));
}

/* Code that is older than the samples' clock was there from the start. */
static inline u64 jit_clock__time(struct perf_session *session, bool arch_timestamp, u64 timestamp)
{
	u64 time = 1;

	clock_map__from_clock(perf_session__clocks(session), jit_clock(arch_timestamp), timestamp,
			      &time);
	return time;
}

#endif /* __PERF_RECORDING_JIT_CLOCK_H */
