/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALLTIME_RANGE_H
#define __PERF_WALLTIME_RANGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <linux/types.h>

/* The ends of a range that was left open */
#define WALL_OPEN_START	INT64_MIN
#define WALL_OPEN_END	INT64_MAX

/* Nanoseconds since the epoch. Both ends belong to the interval. */
struct wall_interval {
	s64 start_ns;
	s64 end_ns;
};

/**
 * struct wall_coverage - the wall times at which an input has something to show
 * @what:      what messages call the input, such as "the recording"
 * @stretches: the intervals through which the clock ran without a step, in any
 *	       order. A time that lies in two of them occurred twice.
 * @nr:	       how many. With none, a time needs a date, and none is outside.
 */
struct wall_coverage {
	const char			*what;
	const struct wall_interval	*stretches;
	size_t				nr;
};

/**
 * struct wall_range - what a --time argument means
 * @interval: the times selected
 * @message:  whole lines for the user, or "". After a failure they give the
 *	      cause; after a success they are a warning.
 */
struct wall_range {
	struct wall_interval	interval;
	char			message[1024];
};

/* Tells wall times from the seconds and percentages that --time also takes. */
bool wall_range__is_wall(const char *str);

/*
 * Parses "START,END". A time without a zone is in TZ. Returns 0, -EINVAL when
 * @str is malformed or ambiguous, or -ERANGE when it selects nothing of @input.
 */
int wall_range__parse(struct wall_range *range, const char *str,
		      const struct wall_coverage *input);

/* The part of wall_range__parse() that needs no input. Only the message is set. */
int wall_range__check_syntax(struct wall_range *range, const char *str);

static inline bool wall_interval__contains(const struct wall_interval *interval, s64 wall_ns)
{
	return interval->start_ns <= wall_ns && wall_ns <= interval->end_ns;
}

#endif /* __PERF_WALLTIME_RANGE_H */
