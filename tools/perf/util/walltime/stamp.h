/* SPDX-License-Identifier: GPL-2.0 */
/* Timestamps as they are written, in a log or on the command line. */
#ifndef __PERF_WALLTIME_STAMP_H
#define __PERF_WALLTIME_STAMP_H

#include "util/walltime/calendar.h"
#include "util/text/scan.h"
#include "util/walltime/zone.h"

/* The clock that a file's stamps are on */
enum source_clock {
	SOURCE_CLOCK_AUTO,
	SOURCE_CLOCK_REALTIME,
	SOURCE_CLOCK_MONOTONIC,
	SOURCE_CLOCK_MONOTONIC_RAW,
	SOURCE_CLOCK_BOOTTIME,
	SOURCE_CLOCK_TAI,
	SOURCE_CLOCK_PERF,
	SOURCE_CLOCK_PROCESS,	/* since a process started */
	SOURCE_CLOCK_OWN,	/* a meter's, unrelated to any other */
};

/* Where a form is looked for, when the user has not named it. */
enum {
	FORM_WEAK	= 1 << 0,	/* much else looks like it: not inside other numbers */
	FORM_LEADING	= 1 << 1,	/* only at the start of a log's line */
	FORM_LOG	= 1 << 2,	/* not in tables */
	FORM_NAMED	= 1 << 3,	/* nowhere */
	FORM_TYPED	= 1 << 4,	/* but a person may give it as a wall time */
};

struct stamp_form {
	const char *name;
	const char *pattern;
	unsigned int flags;
	enum source_clock clock;	/* of stamps that are STAMP_ELAPSED or STAMP_DELTA */
	const char *comm;		/* the process that writes it */
	const char *other_pattern;	/* for lines that the first does not match */
};

enum stamp_kind {
	STAMP_CIVIL,	/* @ns is the time of day */
	STAMP_EPOCH,
	STAMP_ELAPSED,	/* since some zero */
	STAMP_DELTA,	/* since the stamp before */
};

enum {
	STAMP_UNORDERED	= 1 << 0,	/* 03/04/26: @date has the three numbers as written */
	STAMP_OFFSET	= 1 << 1,
	STAMP_ABBR	= 1 << 2,
	STAMP_APART	= 1 << 3,	/* a blank comes before the zone */
	STAMP_NO_UNIT	= 1 << 4,	/* a bare number, taken for seconds */
};

struct stamp {
	s64 ns;
	s64 resolution_ns;
	struct date date;		/* 0 for what is not written */
	int offset_s;
	char abbr[ZONE_ABBR_SIZE];
	u8 kind;
	u8 flags;
};

#define STAMP_PREFIX_MAX	40

struct stamp_parser {
	const struct stamp_form *form;
	s64 unit_ns;		/* of a bare number, if known */
	char point;		/* its decimal mark, or 0 for either */
	bool no_zone_apart;	/* in this log, a word such as WET after the time is no zone */
	bool unpadded;		/* in this log, 53.7 is 53 s and 7 ms */
	bool typed;		/* by a person, who may leave out seconds or write 24:00 */

	/* Most stamps are the same as the one before as far as the seconds. */
	char prefix[STAMP_PREFIX_MAX];
	size_t prefix_len;
	const char *rest;	/* of the pattern */
	struct stamp partial;
};

extern const struct stamp_form stamp_forms[];

#define stamp_forms__for_each(form) for ((form) = stamp_forms; (form)->name; (form)++)

/* The first form of that name. */
const struct stamp_form *stamp_form__find(const char *name);
/* Returns NULL, or the first conversion in a user's pattern that is not known. */
const char *stamp_pattern__check(const char *pattern);

/* Whether the stamp at @s is in the same minute as the last. */
static inline bool stamp__continues(const struct stamp_parser *parser, const char *s,
				    const char *end)
{
	size_t len = parser->prefix_len;

	return len && (size_t)(end - s) > len && !memcmp(s, parser->prefix, len) && isdigit(s[len]);
}

/* Parses a stamp that starts at @s. Returns what follows it, or NULL. */
const char *stamp__parse(struct stamp_parser *parser, const char *s, const char *end,
			 struct stamp *stamp);

/* What a file's fractions show of whether 53.7 is 700 ms past the second, or 7 */
struct stamp_padding {
	bool has_short, has_full;	/* one or two digits; three */
	bool ends_in_zero, is_padded;
};

void stamp_padding__note(struct stamp_padding *padding, const struct stamp *stamp);

/* A fraction that is trimmed never ends in 0, and a count of milliseconds never starts with it. */
static inline bool stamp_padding__lacking(const struct stamp_padding *padding)
{
	return padding->has_short && padding->has_full && padding->ends_in_zero &&
	       !padding->is_padded;
}

/* The forms that the user's format= allows. */
struct stamp_choice {
	const char *name;
	struct stamp_form custom;
	s64 unit_ns;
};

void stamp_choice__init(struct stamp_choice *choice, const char *format, s64 unit_ns);

/*
 * Tries each form in @choice (NULL for all) that has none of the flags in
 * @without, and sets up @parser for the first that matches at @s.
 */
const char *stamp__detect(const struct stamp_choice *choice, unsigned int without, const char *s,
			  const char *end, struct stamp_parser *parser, struct stamp *stamp);

#endif /* __PERF_WALLTIME_STAMP_H */
