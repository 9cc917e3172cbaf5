/* SPDX-License-Identifier: GPL-2.0 */
/* One wall time that a person gives, in any form in which logs write theirs. */
#ifndef __PERF_WALLTIME_POINT_H
#define __PERF_WALLTIME_POINT_H

#include "util/walltime/stamp.h"

enum wall_point_kind {
	WALL_POINT_OPEN,	/* nothing was written */
	WALL_POINT_AFTER,	/* +200ms */
	WALL_POINT_BEFORE,	/* -200ms */
	WALL_POINT_TIME_OF_DAY,
	WALL_POINT_DATE,
	WALL_POINT_DATE_TIME,
};

/**
 * struct wall_point - a wall time, as it was written
 * @kind:      what was written
 * @length_ns: of a relative time
 * @stamp:     any other. It is STAMP_CIVIL: an epoch becomes a date in UTC.
 * @bare:      it was a number alone, which a caller may have another use for
 */
struct wall_point {
	enum wall_point_kind	kind;
	s64			length_ns;
	struct stamp		stamp;
	bool			bare;
};

/* Parses the text from @str up to @end. Returns NULL, or what is wrong with it. */
const char *wall_point__parse(struct wall_point *point, const char *str, const char *end);

#define WALL_POINT_MAX_DAYS	3

/*
 * The days that the date of @point may mean, and how many. A date without a
 * year is tried in the years around @near_ns, and 03/04/26 in each order.
 */
int wall_point__days(const struct wall_point *point, s64 near_ns, s64 days[WALL_POINT_MAX_DAYS]);

/* The day on which @wall_ns falls in the zone of @point */
s64 wall_point__day_of(const struct wall_point *point, s64 wall_ns);

/*
 * The instants at which clocks in the zone of @point showed its time on @day,
 * earliest first. Returns how many: none in the hour that summer time skips or
 * if the zone's name is not understood, and two in the hour that repeats.
 */
int wall_point__instants(const struct wall_point *point, s64 day, s64 wall_ns[2]);

#endif /* __PERF_WALLTIME_POINT_H */
