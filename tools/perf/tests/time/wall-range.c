// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "debug.h"
#include "tests/tests.h"
#include "util/walltime/range.h"

#define MS(n)		((s64)(n) * NSEC_PER_MSEC)
#define S(n)		((s64)(n) * NSEC_PER_SEC)
#define H(n)		S((n) * 3600)

#define XMAS		S(1798156800)			/* 2026-12-25 00:00 UTC */
#define T		(XMAS + H(11) + S(15 * 60 + 18))	/* 11:15:18 UTC */
#define FALL		S(1792890000)			/* 2026-10-25 01:00 UTC */
#define SPRING		S(1774746000)			/* 2026-03-29 01:00 UTC */

#define UTC		"UTC0"
#define BERLIN		"CET-1CEST,M3.5.0,M10.5.0/3"

#define COVERAGE(name, ...)							\
	static const struct wall_interval name##_stretches[] = { __VA_ARGS__ };	\
	static const struct wall_coverage name = {				\
		"the recording", name##_stretches, ARRAY_SIZE(name##_stretches)	\
	}

COVERAGE(minute, { T - S(30), T + S(30) });
COVERAGE(midnight, { XMAS - S(30), XMAS + S(30) });
COVERAGE(new_year, { XMAS + H(168) - S(30), XMAS + H(168) + S(30) });
COVERAGE(two_days, { T - H(24) - S(30), T - H(24) + S(30) }, { T - S(30), T + S(30) });
COVERAGE(two_runs, { T - H(30), T - H(29) }, { T - S(30), T + S(30) });
COVERAGE(stepped_back, { T - S(30), T + S(5) }, { T - S(5), T + S(30) });
COVERAGE(all_autumn, { FALL - H(2), FALL + H(2) });
COVERAGE(late_autumn, { FALL + S(60), FALL + H(2) });
COVERAGE(spring, { SPRING - H(2), SPRING + H(2) });
static const struct wall_coverage nothing = { "the input", NULL, 0 };

static const struct range_case {
	const char			*tz;
	const struct wall_coverage	*input;
	const char			*str;
	int				err;
	s64				start_ns;
	s64				end_ns;
	const char			*says;
} spellings[] = {
	{ UTC, &minute, "2026-12-25 11:15:18,2026-12-25 11:15:20", 0, T, T + S(2), NULL },
	{ UTC, &minute, "2026-12-25T11:15:18Z,2026-12-25t11:15:20z", 0, T, T + S(2), NULL },
	{ UTC, &minute, " 2026/12/25  11:15:18 , 2026.12.25 11:15:20 ", 0, T, T + S(2), NULL },
	{ UTC, &minute, "20261225T111518Z,20261225T111520,5", 0, T, T + MS(2500), NULL },
	{ UTC, &minute, "2026-12-25 12:15:18+01:00,2026-12-25 06:15:20 -0500",
	  0, T, T + S(2), NULL },
	{ UTC, &minute, "16:45:18+05:30,12:15:20+01", 0, T, T + S(2), NULL },
	{ UTC, &minute, "2026-12-25 12:15:18 +0100 CET,13:15:20 UTC+2", 0, T, T + S(2), NULL },
	{ UTC, &minute, "11:15:18.25,11:15:18.500000001", 0, T + MS(250), T + MS(500) + 1, NULL },
	{ UTC, &minute, "11:15:18,25,11:15:18,5", 0, T + MS(250), T + MS(500), NULL },
	{ UTC, &minute, "11:15:18,11:15:18,5", 0, T, T + MS(500), NULL },
	{ UTC, &minute, "06:15:18,2026-05:00,2026-12-25 11:15:19",
	  0, T + 202600000, T + S(1), NULL },
	{ UTC, &minute, "11:15:18,11:15:18.000001", 0, T, T + 1999, NULL },
	{ UTC, &minute, "11:15,11:15:18 am", 0, T - S(18), T, NULL },
	{ UTC, &minute, "11:15:18,", 0, T, WALL_OPEN_END, NULL },
	{ UTC, &minute, "11:15:18,5", 0, T + MS(500), WALL_OPEN_END, NULL },
	{ UTC, &minute, ",11:15:18", 0, WALL_OPEN_START, T, NULL },
	{ UTC, &minute, "11:15:18,+200ms", 0, T, T + MS(200), NULL },
	{ UTC, &minute, "11:15:18+200ms", 0, T, T + MS(200), NULL },
	{ UTC, &minute, "11:15:18,5,+1,5s", 0, T + MS(500), T + S(2), NULL },
	{ UTC, &minute, "11:15:18,+0.25m1500us", 0, T, T + S(15) + 1500000, NULL },
	{ UTC, &minute, "-2s,11:15:18", 0, T - S(2), T, NULL },
	{ UTC, &minute, "@1798197318.5,+1s", 0, T + MS(500), T + MS(1500), NULL },
	{ UTC, &minute, "2026-12-25,2026-12-25", 0, XMAS, XMAS + H(24) - 1, NULL },
	{ UTC, &minute, "11:15:18,2026-12-25 11:15:20", 0, T, T + S(2), NULL },
	{ UTC, &midnight, "23:59:58,00:00:02", 0, XMAS - S(2), XMAS + S(2), NULL },
	{ UTC, &midnight, "23:59:60,24:00", 0, XMAS - S(1), XMAS, NULL },
	{ UTC, &midnight, "11:59:58 PM,12:00:02 AM", 0, XMAS - S(2), XMAS + S(2), NULL },
	{ UTC, &midnight, "00:00:02,", 0, XMAS + S(2), WALL_OPEN_END, NULL },
	{ UTC, &two_runs, "11:15:18,", 0, T, WALL_OPEN_END, NULL },
	{ UTC, &nothing, "2026-12-25 11:15:18,11:15:20", 0, T, T + S(2), NULL },
	{ BERLIN, &minute, "12:15:18,12:15:20 cet", 0, T, T + S(2), NULL },
	{ BERLIN, &minute, "11:15:18Z,12:15:20", 0, T, T + S(2), NULL },
	{ BERLIN, &all_autumn, "02:30 CEST,02:30+01:00", 0, FALL - S(1800), FALL + S(1800), NULL },
	{ UTC, &minute, "11:15:18,+1d", 0, T, T + H(24), "part of the range" },
	{ UTC, &minute, "-2d,11:15:18", 0, T - H(48), T, "part of the range" },
	{ UTC, &minute, "11:15,+1w", 0, T - S(18), T - S(18) + H(168), "part of the range" },
	{ UTC, &minute, "11:00,+2d", 0, T - S(918), T - S(918) + H(48), "part of the range" },
	{ BERLIN, &minute, "2026-12-25 11:15:18+00", 0, T, WALL_OPEN_END, NULL },
	{ BERLIN, &minute, "11:15:18+00,11:15:20 utc", 0, T, T + S(2), NULL },
	{ BERLIN, &minute, "03:15:18 PST,12:15:20+1", 0, T, T + S(2), NULL },
	{ UTC, &minute, "20261225T1115Z,T11:15:20", 0, T - S(18), T + S(2), NULL },
	{ UTC, &minute, "25 Dec 2026,12/25/2026", 0, XMAS, XMAS + H(24) - 1, NULL },
	{ UTC, &minute, "Dec 25, 2026 11:15:18 AM,Fri, 25 Dec 2026 11:15:20 GMT",
	  0, T, T + S(2), NULL },
	{ UTC, &minute, "[25/Dec/2026:12:15:18 +0100],Dec 25 11:15:20", 0, T, T + S(2), NULL },
	{ UTC, &minute, "25.12.2026 11:15:18,12/25/26 11:15:20", 0, T, T + S(2), NULL },
	{ UTC, &minute, "1798197318000,1798197320000000000", 0, T, T + S(2), NULL },
	{ UTC, &minute, "261225 111518,20261225-11:15:18:7", 0, T, T + MS(7), NULL },
	{ UTC, &new_year, "Dec 31 23:59:58,Jan  1 00:00:02",
	  0, XMAS + H(168) - S(2), XMAS + H(168) + S(2), NULL },
	{ UTC, &new_year, "01/01/27 00:00:02,", 0, XMAS + H(168) + S(2), WALL_OPEN_END, NULL },
}, messages[] = {
	{ UTC, &minute, "11:00,11:15:18", 0, T - S(918), T, "11:00:00 +0000 lies outside" },
	{ UTC, &minute, "12:00,13:00", -ERANGE, 0, 0,
	  "is 2026-12-25 11:14:48 +0000 to 2026-12-25 11:15:48 +0000" },
	{ UTC, &minute, "12:00,", -ERANGE, 0, 0, "from 2026-12-25 12:00:00 +0000 lies outside" },
	{ UTC, &minute, ",2026-12-24", -ERANGE, 0, 0, "outside the recording" },
	{ UTC, &two_runs, "2026-12-25 01:00,+1h", -ERANGE, 0, 0, "in a gap" },
	{ UTC, &two_days, "11:15:18,+1s", -EINVAL, 0, 0, "Add the date" },
	{ UTC, &nothing, "11:15:18,+1s", -EINVAL, 0, 0, "Add the date" },
	{ UTC, &stepped_back, "11:15:18,+10s", 0, T, T + S(10), "11:15:18 +0000 occurred twice" },
	{ UTC, &stepped_back, "11:15:00,11:15:30", 0, T - S(18), T + S(12), NULL },
	{ BERLIN, &all_autumn, "02:30,", -EINVAL, 0, 0, "occurred twice" },
	{ BERLIN, &all_autumn, "01:30,2026-10-25 02:30", -EINVAL, 0, 0, "02:30:00 +0200 and at" },
	{ BERLIN, &late_autumn, "02:30,02:40", 0, FALL + S(1800), FALL + S(2400), "the second" },
	{ BERLIN, &nothing, "2026-10-25 02:30,", -EINVAL, 0, 0, "occurred twice" },
	{ BERLIN, &spring, "2026-03-29 02:30,", -EINVAL, 0, 0, "never occurred" },
	{ BERLIN, &minute, "12:15:18 CST,", -EINVAL, 0, 0, "does not call that time CST" },
	{ UTC, &minute, "11:15:20,11:15:18", -EINVAL, 0, 0, "before its start" },
	{ UTC, &minute, "2026-02-30 11:15,", -EINVAL, 0, 0, "no such date" },
	{ UTC, &minute, "9999-01-01,", -EINVAL, 0, 0, "no such date" },
	{ UTC, &nothing, "03/04/2026 11:15,", -EINVAL, 0, 0, "which date" },
	{ UTC, &nothing, "Dec 25 11:15,", -EINVAL, 0, 0, "which date" },
	{ UTC, &minute, "13/13/2026 11:15,", -EINVAL, 0, 0, "no such date" },
	{ UTC, &minute, "24:01,", -EINVAL, 0, 0, "no such date or time" },
	{ UTC, &two_days, "11:00,+30m", -EINVAL, 0, 0, "Add the date" },
	{ UTC, &minute, "11:15:18,11:61", -EINVAL, 0, 0, "'11:61': there is no such date or time" },
	{ UTC, &minute, "11:15:18,+200", -EINVAL, 0, 0, "needs a number and a unit" },
	{ UTC, &minute, "11:15:18,+999999999999d", -EINVAL, 0, 0, "too long" },
	{ UTC, &minute, "+1s,11:15:18", -EINVAL, 0, 0, "goes with a time" },
	{ UTC, &minute, "11:15:18,11:15:19,11:15:20", -EINVAL, 0, 0, "Cannot read" },
};

static int check_case(const struct range_case *c)
{
	struct wall_range range;
	int err;

	setenv("TZ", c->tz, 1);
	err = wall_range__parse(&range, c->str, c->input);
	if (wall_range__is_wall(c->str) && err == c->err &&
	    (err || (range.interval.start_ns == c->start_ns &&
		     range.interval.end_ns == c->end_ns)) &&
	    (c->says ? !!strstr(range.message, c->says) : !range.message[0]))
		return TEST_OK;

	pr_debug("'%s' gave %d, %" PRId64 " to %" PRId64 ", and said: %s\n", c->str, err,
		 range.interval.start_ns, range.interval.end_ns, range.message);
	return TEST_FAIL;
}

static int check_cases(const struct range_case *cases, size_t nr)
{
	int result = TEST_OK;

	for (size_t i = 0; i < nr; i++) {
		if (check_case(&cases[i]))
			result = TEST_FAIL;
	}
	return result;
}

static int test__spellings(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_cases(spellings, ARRAY_SIZE(spellings));
}

static int test__messages(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_cases(messages, ARRAY_SIZE(messages));
}

static int test__other_forms(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const forms[] = {
		"1234.5,1236", "1234.5,", ",1236", "1.1,2.2 3.3,4.4", "20261225,20261226",
		"2026.12,2026.25", "1798197318.5,1798197320", "1234.5,+200ms",
		"1234.5,+0:01:30", "10%/2", "10%/1,10%/2", "0%-10%,30%-40%", "50%",
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		TEST_ASSERT_VAL(forms[i], !wall_range__is_wall(forms[i]));
	return TEST_OK;
}

/* Whatever the C library prints for an instant, with or without its zone, is read back. */
static int test__round_trip(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const formats[] = { "%F %T", "%FT%T%z", "%T", "%F %T %Z" };
	unsigned int seed = 1;

	setenv("TZ", BERLIN, 1);
	tzset();
	for (int i = 0; i < 2000; i++) {
		const time_t near = (i % 2 ? FALL : SPRING) / NSEC_PER_SEC;
		const time_t t = i % 3 ? near + rand_r(&seed) % 14400 - 7200 : rand_r(&seed);
		const struct wall_interval stretch = { S(t) - S(10), S(t) + S(10) };
		const struct wall_coverage input = { "the recording", &stretch, 1 };
		struct wall_range range;
		char str[64];
		struct tm tm;

		localtime_r(&t, &tm);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
		strftime(str, sizeof(str), formats[rand_r(&seed) % ARRAY_SIZE(formats)], &tm);
#pragma GCC diagnostic pop
		TEST_ASSERT_VAL(str, !wall_range__parse(&range, str, &input));
		TEST_ASSERT_VAL(str, range.interval.start_ns == S(t));
	}
	return TEST_OK;
}

/* A mistyped range is either a proper range or has a message. */
static int test__typos(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char keys[] = "0123456789:,.+-/@ TZms";
	unsigned int seed = 1;

	setenv("TZ", BERLIN, 1);
	for (int i = 0; i < 5000; i++) {
		struct wall_range range;
		char str[80];

		snprintf(str, sizeof(str), "%s", spellings[i % ARRAY_SIZE(spellings)].str);
		for (int typos = 1 + i % 3; typos; typos--)
			str[rand_r(&seed) % strlen(str)] = keys[rand_r(&seed) % strlen(keys)];
		if (wall_range__parse(&range, str, &two_runs))
			TEST_ASSERT_VAL(str, range.message[0]);
		else
			TEST_ASSERT_VAL(str, range.interval.start_ns <= range.interval.end_ns);
	}
	return TEST_OK;
}

static struct test_case tests__wall_range[] = {
	TEST_CASE("Wall range: spellings", spellings),
	TEST_CASE("Wall range: ambiguous, outside and malformed", messages),
	TEST_CASE("Wall range: seconds and percentages are left alone", other_forms),
	TEST_CASE("Wall range: round trip", round_trip),
	TEST_CASE("Wall range: typos", typos),
	{ .name = NULL, }
};

struct test_suite suite__wall_range = {
	.desc = "Wall-time ranges",
	.test_cases = tests__wall_range,
};
