/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Most lines of a large log have the stamp of the line before, in the same
 * column, but for the seconds. Such a line needs neither parsing nor placing.
 * For an epoch, the "minute" is the hundred seconds of its last two digits.
 */
#ifndef __PERF_LOGS_LOG_MINUTE_H
#define __PERF_LOGS_LOG_MINUTE_H

#include "util/logs/log/layout.h"

struct log_minute {
	/* The stamp, with its key before it and the byte after it. */
	char text[96];
	size_t len;		/* 0 if there is none */
	size_t stamp_at, seconds_at, fraction_at, suffix_at;
	char tens_max;		/* of the seconds */
	s64 resolution_ns;

	bool json;
	size_t at;		/* of @text in the last line */
	size_t from_end;	/* the same; for JSON only */
	s64 ns;			/* of the last stamp, within the minute */
};

static inline s64 log_minute__match_at(const struct log_minute *minute, const char *s)
{
	const char *seconds = s + minute->seconds_at;
	s64 value;

	if (memcmp(s, minute->text, minute->seconds_at) || seconds[0] < '0' ||
	    seconds[0] > minute->tens_max || !isdigit(seconds[1]))
		return -1;
	if (minute->fraction_at > minute->seconds_at + 2 &&
	    seconds[2] != minute->text[minute->seconds_at + 2])
		return -1;

	value = (seconds[0] - '0') * 10 + seconds[1] - '0';
	for (size_t i = minute->fraction_at; i < minute->suffix_at; i++) {
		if (!isdigit(s[i]))
			return -1;
		value = value * 10 + s[i] - '0';
	}
	for (size_t i = minute->suffix_at; i < minute->len; i++) {
		if (s[i] != minute->text[i])
			return -1;
	}
	return value * minute->resolution_ns;
}

/* The nanoseconds within the minute of the stamp in @line, or -1 if it differs otherwise. */
static inline s64 log_minute__match(struct log_minute *minute, struct text line)
{
	s64 ns = -1;

	if (!minute->len || line.len < minute->len || is_blank(*line.s))
		return -1;
	if (minute->at <= line.len - minute->len)
		ns = log_minute__match_at(minute, line.s + minute->at);
	if (!minute->json)
		return ns;

	if (ns < 0 && minute->from_end <= line.len) {
		minute->at = line.len - minute->from_end;
		ns = log_minute__match_at(minute, line.s + minute->at);
	}
	/* The member must not be that of an inner object. */
	return ns < 0 || *line.s != '{' || memchr(line.s + 1, '{', minute->at) ? -1 : ns;
}

/* Remembers the stamp that @layout has just found in @line, if it is of a kind for that. */
void log_minute__set(struct log_minute *minute, const struct log_layout *layout, struct text line,
		     const struct log_stamp *found);

#endif /* __PERF_LOGS_LOG_MINUTE_H */
