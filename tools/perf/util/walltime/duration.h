/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lengths of time, as every option, setting and log gives them: "200 us",
 * "1.5ms", "12,5 ms", "1.2e-05s", "1m30s", "PT1M30S", "0:01:30".
 */
#ifndef __PERF_WALLTIME_DURATION_H
#define __PERF_WALLTIME_DURATION_H

#include <stddef.h>
#include <linux/types.h>
#include "util/text/figure.h"
#include "util/walltime/calendar.h"

/* What the comma means in a number like 1,170, which does not show it. */
enum duration_comma {
	DURATION_COMMA_UNKNOWN,
	DURATION_COMMA_DECIMAL,
	DURATION_COMMA_THOUSANDS,
};

/*
 * A bare number is in units of @bare_unit_ns. Returns 0, -EINVAL, -ERANGE from
 * TIME_LIMIT_NS on, -ENODATA for a bare number other than 0 if @bare_unit_ns is
 * 0, or -EDOM if the result depends on @comma and that is unknown.
 */
int duration__parse(const char *text, size_t len, u64 bare_unit_ns, enum duration_comma comma,
		    u64 *ns);

/* The same for a field of a log: punctuation may follow, "01:03" is M:S, a year is the limit. */
int duration__parse_field(const char *text, size_t len, u64 bare_unit_ns,
			  enum duration_comma comma, u64 *ns);

/* What the number that starts @text shows of its writer's comma: "12,5", "1,170,000", "7.5" */
enum duration_comma duration__comma_shown(const char *text, size_t len);

/* An error of duration__parse() in words, with the remedy */
const char *duration__strerror(int err);

struct duration_option {
	const char	*name;		/* as it is typed: "--window" */
	u64		bare_unit_ns;	/* 0 if a unit is needed */
	u64		min_ns;
	u64		max_ns;		/* 0 for no limit */
};

/* Leaves @ns alone if @text is NULL. Returns 0, or prints why not and returns -EINVAL. */
int duration_option__parse(const struct duration_option *option, const char *text, u64 *ns);

/* The nanoseconds in the unit of that name, or 0 */
u64 duration__unit(const char *name, size_t len);
/* The same where it may be any unit: "m" and "W" are not times, and "day" names a column. */
u64 duration__unit_strict(const char *name, size_t len);
/* The symbol of the unit that is so long, or NULL */
const char *duration__unit_name(u64 unit_ns);
/* The unit that @text starts with, after any space: " ms, 3 rows". 0 for none. */
u64 duration__unit_after(const char *text, size_t len);
/* The unit in the key that @text ends with: "elapsed_ms=", "\"timeUs\": ". 0 for none. */
u64 duration__unit_before(const char *text, size_t len);

enum duration_style {
	DURATION_BRIEF,		/* for sentences: "1 ms", "5.346 ms", "2 h" */
	DURATION_COLUMN,	/* always four digits: "1.000 ms", "742.0 us", "0" */
	DURATION_FINE,		/* always three decimals: "242.853 ms" */
};

/* NAN is "n/a". */
struct figure duration__format(double ns, enum duration_style style);

static inline struct figure duration__text(double ns)
{
	return duration__format(ns, DURATION_BRIEF);
}

#endif /* __PERF_WALLTIME_DURATION_H */
