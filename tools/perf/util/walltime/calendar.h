/* SPDX-License-Identifier: GPL-2.0 */
/* Dates as days since 1970-01-01. */
#ifndef __PERF_WALLTIME_CALENDAR_H
#define __PERF_WALLTIME_CALENDAR_H

#include <stdbool.h>
#include <time.h>
#include <linux/time64.h>
#include <linux/types.h>
#include "util/text/decimal.h"

#define SEC_PER_HOUR	3600
#define SEC_PER_DAY	86400
#define NSEC_PER_MIN	(60LL * NSEC_PER_SEC)
#define NSEC_PER_HOUR	(60 * NSEC_PER_MIN)
#define NSEC_PER_DAY	(24 * NSEC_PER_HOUR)

/* Every time in these years is below TIME_LIMIT_NS, so two of them add up without overflow. */
#define YEAR_MIN	1969
#define YEAR_MAX	2110
#define TIME_LIMIT_NS	DECIMAL_LIMIT_NS

/* Spreadsheets count days from 1899-12-30. */
#define SERIAL_1970	25569

struct date {
	int year, month, day;
};

static inline s64 div_floor(s64 a, s64 b)
{
	return a / b - (a % b < 0);
}

static inline bool year__is_leap(int year)
{
	return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* A year of two digits is from 1969 to 2068. */
static inline int year__full(int year)
{
	return year >= 100 ? year : year + (year < 69 ? 2000 : 1900);
}

/* With no year, 29 February is valid. */
static inline bool date__valid(struct date date)
{
	static const u8 lengths[] = { 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

	if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > lengths[date.month - 1])
		return false;
	if (!date.year)
		return true;
	return date.year >= YEAR_MIN && date.year <= YEAR_MAX &&
	       (date.month != 2 || date.day < 29 || year__is_leap(date.year));
}

static inline int date__to_day(struct date date)
{
	static const u16 before[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334 };
	int y = date.year - (date.month <= 2);
	int leap_days = y / 4 - y / 100 + y / 400 - (1969 / 4 - 1969 / 100 + 1969 / 400);

	return (date.year - 1970) * 365 + leap_days + before[date.month - 1] + date.day - 1;
}

static inline struct date date__from_day(int day)
{
	time_t t = (time_t)day * SEC_PER_DAY;
	struct tm tm = {};

	gmtime_r(&t, &tm);
	return (struct date){ tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday };
}

#endif /* __PERF_WALLTIME_CALENDAR_H */
