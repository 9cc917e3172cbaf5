/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LOGS_TIMEBASE_PRIVATE_H
#define __PERF_LOGS_TIMEBASE_PRIVATE_H

#include <linux/kernel.h>
#include "util/logs/timebase.h"

/*
 * How far a stamp may be behind the one before it and still be a late entry.
 * Beyond that it is in the next day, in the next year, or in the second run of
 * the hour that repeats.
 */
#define LATE_OF_DAY_NS		(6 * NSEC_PER_HOUR)
#define LATE_DAYS		90
#define LATE_REPEATED_NS	NSEC_PER_MIN

struct date timebase__reorder(struct date written, enum date_order order);

/* Moves @cursor to @stamp. Returns 1, 0 for an impossible stamp, or -ENOENT for its zone. */
int timebase__advance(struct timebase *tb, struct timebase_cursor *cursor,
		      const struct stamp *stamp);

static inline int local_day(const struct timebase *tb, s64 wall_ns)
{
	s64 utc_s = div_floor(wall_ns, NSEC_PER_SEC);

	return div_floor(utc_s + zone__offset_at(&tb->zone, utc_s), SEC_PER_DAY);
}

static inline bool same_date(struct date a, struct date b)
{
	return a.day == b.day && a.month == b.month && a.year == b.year;
}

/* Positive by as much as the recording and [@first_ns, @last_ns] overlap, negative by their gap. */
static inline s64 overlap(const struct timebase *tb, s64 first_ns, s64 last_ns)
{
	return min(last_ns, tb->last_wall_ns) - max(first_ns, tb->first_wall_ns);
}

#endif /* __PERF_LOGS_TIMEBASE_PRIVATE_H */
