/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Most lines of a large log have the stamp of the line before, in the same
 * column, but for the seconds. Such a line needs neither parsing nor placing.
 */
#ifndef __PERF_SOURCE_LOG_MINUTE_H
#define __PERF_SOURCE_LOG_MINUTE_H

#include "log-layout.h"

struct log_minute {
	size_t at, len;		/* of the stamp in its line; @len is 0 if there is none */
	size_t seconds_at;	/* within the stamp */
	size_t suffix_at;	/* what follows the seconds and their fraction */
	char text[64];
	s64 resolution_ns;
	s64 ns;			/* of the last stamp, within the minute */
};

/* The nanoseconds within the minute of the stamp in @line, or -1 if it differs otherwise. */
static inline s64 log_minute__match(const struct log_minute *minute, struct text line)
{
	const char *s, *seconds;
	s64 value;

	if (!minute->len || line.len <= minute->at + minute->len || is_blank(*line.s))
		return -1;
	s = line.s + minute->at;
	seconds = s + minute->seconds_at;
	if (memcmp(s, minute->text, minute->seconds_at) || seconds[0] < '0' || seconds[0] > '5' ||
	    !isdigit(seconds[1]) || seconds[2] != minute->text[minute->seconds_at + 2])
		return -1;

	value = (seconds[0] - '0') * 10 + seconds[1] - '0';
	for (const char *p = seconds + 3; p < s + minute->suffix_at; p++) {
		if (!isdigit(*p))
			return -1;
		value = value * 10 + *p - '0';
	}
	/* With the byte after the stamp, which shows that it ends there. */
	for (size_t i = minute->suffix_at; i <= minute->len; i++) {
		if (s[i] != minute->text[i])
			return -1;
	}
	return value * minute->resolution_ns;
}

/* Remembers the stamp that @layout has just found in @line, if it is of a kind for that. */
static inline void log_minute__set(struct log_minute *minute, const struct log_layout *layout,
				   struct text line, const struct log_stamp *found)
{
	const struct stamp *stamp = &found->stamp;
	size_t len = found->end - found->s;

	minute->len = 0;
	if (layout->place != PLACE_WORD || stamp->kind != STAMP_CIVIL ||
	    len >= sizeof(minute->text) || found->end == line.s + line.len ||
	    !stamp__continues(&layout->parser, found->s, found->end) ||
	    (!layout->parser.no_zone_apart && !(stamp->flags & STAMP_APART)))
		return;

	minute->at = found->s - line.s;
	minute->seconds_at = layout->parser.prefix_len;
	minute->suffix_at = minute->seconds_at + 2 + (stamp->resolution_ns < NSEC_PER_SEC);
	for (s64 ns = stamp->resolution_ns; ns < NSEC_PER_SEC; ns *= 10)
		minute->suffix_at++;
	if (minute->suffix_at > len)
		return;

	memcpy(minute->text, found->s, len + 1);
	minute->len = len;
	minute->resolution_ns = stamp->resolution_ns;
	minute->ns = stamp->ns % NSEC_PER_MIN;
	if (log_minute__match(minute, line) != minute->ns)
		minute->len = 0;
}

#endif /* __PERF_SOURCE_LOG_MINUTE_H */
