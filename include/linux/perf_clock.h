/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_CLOCK_H
#define _LINUX_PERF_CLOCK_H

#include <linux/types.h>
#include <uapi/linux/perf_clock.h>

struct timespec64;

/* Both return false, and do nothing, unless @id names one of perf's files. */
#ifdef CONFIG_PERF_CLOCK
bool perf_clock_gettime(clockid_t id, struct timespec64 *ts);
bool perf_clock_getres(clockid_t id, struct timespec64 *ts);
#else
static inline bool perf_clock_gettime(clockid_t id, struct timespec64 *ts)
{
	return false;
}

static inline bool perf_clock_getres(clockid_t id, struct timespec64 *ts)
{
	return false;
}
#endif

#endif /* _LINUX_PERF_CLOCK_H */
