/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALLTIME_FORMAT_H
#define __PERF_WALLTIME_FORMAT_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

/* Room for any formatted time, with its NUL. */
#define WALL_FORMAT_SIZE	256
#define WALL_FORMAT_MAX_SPEC	96

/*
 * Prints wall times. The calendar is consulted once for each second, and within
 * that second only the fraction is rewritten. All fields are private.
 */
struct wall_format {
	char	before[WALL_FORMAT_MAX_SPEC + 2];
	char	after[WALL_FORMAT_MAX_SPEC + 2];
	int	digits;
	bool	utc;
	bool	cached;
	s64	second;
	size_t	fraction_at;
	size_t	len;
	char	text[WALL_FORMAT_SIZE];
};

/*
 * @spec is for strftime(), or NULL for "2026-12-25 11:15:18". A point and
 * @digits (0 to 9) digits follow the seconds, unless @spec places the fraction
 * itself with %N, or with %3N for three digits. Times are local unless @utc.
 *
 * Returns 0, -E2BIG if @spec or its result is too long, or -EINVAL for a second
 * %N. It cannot fail when @spec is NULL.
 */
int wall_format__init(struct wall_format *format, const char *spec, int digits, bool utc);

/* The text is valid until the next call. Its length goes to @len, if not NULL. */
const char *wall_format__text(struct wall_format *format, s64 wall_ns, size_t *len);

#endif /* __PERF_WALLTIME_FORMAT_H */
