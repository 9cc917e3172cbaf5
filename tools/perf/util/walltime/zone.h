/* SPDX-License-Identifier: GPL-2.0 */
/* Offsets from UTC, in seconds east, without a call into libc for each line. */
#ifndef __PERF_WALLTIME_ZONE_H
#define __PERF_WALLTIME_ZONE_H

#include <stdbool.h>
#include <stddef.h>
#include "util/walltime/calendar.h"

#define ZONE_ABBR_SIZE	8

struct zone {
	const char *tz;		/* NULL for the reader's own */
	/* For local times in [lo_s, hi_s), the offset changes at most once, at UTC change_s. */
	s64 lo_s, hi_s, change_s;
	int before_s, after_s;
	bool fixed;
};

/* @name is Area/City, an offset, an abbreviation, a POSIX rule, or NULL. Returns 0 or -EINVAL. */
int zone__init(struct zone *zone, const char *name);
int zone__offset_at(const struct zone *zone, s64 utc_s);

/* libc knows one zone at a time. Returns what zone__leave() needs to put the reader's back. */
char *zone__enter(const struct zone *zone);
void zone__leave(const struct zone *zone, char *saved);

/*
 * The offset at a local time. The two results differ in the hour that repeats
 * when summer time ends.
 */
void zone__local_offsets(struct zone *zone, s64 local_s, int *first_s, int *second_s);

bool zone__is_abbr(const char *abbr);
/*
 * What @abbr means in @zone around @utc_s, or else everywhere. Returns -ENOENT
 * if it is not known or has several meanings.
 */
int zone__abbr_offset(const struct zone *zone, const char *abbr, s64 utc_s, int *offset_s);

/* Parses +HH, +HHMM or +HH:MM. Returns what follows it, or NULL. */
const char *zone__parse_offset(const char *s, const char *end, int *offset_s);
/* All of @name is an offset, as a person writes it: +2, -03:30, UTC, GMT+1. */
bool zone__parse_fixed(const char *name, int *offset_s);

#endif /* __PERF_WALLTIME_ZONE_H */
