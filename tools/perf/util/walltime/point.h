/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALLTIME_POINT_H
#define __PERF_WALLTIME_POINT_H

#include <stdbool.h>
#include <linux/types.h>
#include "util/walltime/calendar.h"

enum wall_point_kind {
	WALL_POINT_OPEN,	/* nothing was written */
	WALL_POINT_AFTER,	/* +200ms */
	WALL_POINT_BEFORE,	/* -200ms */
	WALL_POINT_TIME_OF_DAY,
	WALL_POINT_DATE,
	WALL_POINT_DATE_TIME,
};

/**
 * struct wall_point - one end of a range, as it was written
 * @kind:	  which of the other members are set
 * @day:	  the date, in days since 1970-01-01
 * @ns:		  the time since midnight, or the length of a relative time
 * @digits:	  how many digits followed the decimal sign
 * @has_offset:	  whether the zone is a fixed one
 * @utc_offset_s: that zone, in seconds east of Greenwich
 * @zone_name:	  an abbreviation such as CET, which TZ has to explain, or ""
 */
struct wall_point {
	enum wall_point_kind	kind;
	s64			day;
	s64			ns;
	int			digits;
	bool			has_offset;
	int			utc_offset_s;
	char			zone_name[8];
};

/* Parses the text from @str up to @end. Returns NULL, or what is wrong with it. */
const char *wall_point__parse(struct wall_point *point, const char *str, const char *end);

/* Whether @str starts with a date, in any of the spellings that the parser takes */
bool wall_point__starts_with_date(const char *str);

/* The day on which @wall_ns falls in the zone of @point */
s64 wall_point__day_of(const struct wall_point *point, s64 wall_ns);

/*
 * The instants at which clocks in the zone of @point showed its time on @day,
 * earliest first. Returns how many: none in the hour that summer time skips,
 * two in the hour that it repeats.
 */
int wall_point__instants(const struct wall_point *point, s64 day, s64 wall_ns[2]);

#endif /* __PERF_WALLTIME_POINT_H */
