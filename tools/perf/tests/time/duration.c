// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "tests/tests.h"
#include "util/walltime/duration.h"

#define US	1000LL
#define MS	(1000 * US)
#define SEC	(1000 * MS)

struct parse_case {
	const char	*text;
	s64		want;	/* nanoseconds, or an error */
};

static const struct parse_case everywhere[] = {
	{ "7.0ms", 7 * MS }, { "12,5 MS", 12500 * US }, { "3 millis", 3 * MS },
	{ "200 us", 200 * US }, { "1.5\u00b5s", 1500 }, { "1.5\u202f\u03bcs", 1500 },
	{ "17ns", 17 }, { ".5s", 500 * MS }, { "1.2e-05s", 12 * US }, { "0.29s", 290 * MS },
	{ "1m3.5s", 63500 * MS }, { "1h 1min", 3660 * SEC }, { "2 days", 172800 * SEC },
	{ "1w", 604800 * SEC }, { "PT1M3.5S", 63500 * MS }, { "0:01:03,500", 63500 * MS },
	{ "100d1ns", 8640000 * SEC + 1 }, { "0ms", 0 }, { "0", 0 },
	{ "0,170s", 170 * MS }, { "1234,567ms", 1234567 * US }, { "1,170.5ms", 1170500 * US },
	{ "1,170,000us", 1170 * MS }, { "1,170ms", -EDOM }, { "1,170,00us", -EDOM },
	{ "1.001", -ENODATA }, { "", -EINVAL }, { "-", -EINVAL }, { "-3ms", -EINVAL },
	{ "ms", -EINVAL }, { "3 rows", -EINVAL }, { "1m3", -EINVAL }, { "PT3", -EINVAL },
	{ "1:2:3:4", -EINVAL }, { "inf", -EINVAL }, { "0x10s", -EINVAL }, { "1.2.3s", -EINVAL },
	{ "1e999s", -ERANGE }, { "99999999999s", -ERANGE }, { "50000d50000d", -ERANGE },
};

static s64 parse(const char *text, enum duration_comma comma, bool field)
{
	u64 ns;
	int err = (field ? duration__parse_field : duration__parse)(text, strlen(text), 0, comma,
								    &ns);

	return err ? err : (s64)ns;
}

static int test__parse(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const enum duration_comma unknown = DURATION_COMMA_UNKNOWN;

	for (size_t i = 0; i < ARRAY_SIZE(everywhere); i++) {
		const struct parse_case *c = &everywhere[i];

		TEST_ASSERT_VAL(c->text, parse(c->text, unknown, false) == c->want);
		TEST_ASSERT_VAL(c->text, parse(c->text, unknown, true) == c->want);
	}

	TEST_ASSERT_VAL("field", parse("2 seconds.", unknown, true) == 2 * SEC);
	TEST_ASSERT_VAL("M:S", parse("01:03", unknown, true) == 63 * SEC);
	TEST_ASSERT_VAL("H:M or M:S", parse("01:03", unknown, false) == -EINVAL);
	TEST_ASSERT_VAL("a year", parse("400d", unknown, true) == -ERANGE);
	TEST_ASSERT_VAL("thousands", parse("1,170ms", DURATION_COMMA_THOUSANDS, true) == 1170 * MS);
	TEST_ASSERT_VAL("decimal", parse("1,170ms", DURATION_COMMA_DECIMAL, true) == 1170 * US);
	TEST_ASSERT_VAL("shown", parse("1,5ms", DURATION_COMMA_THOUSANDS, true) == 1500 * US);
	return TEST_OK;
}

static int test__format(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		double		ns;
		const char	*text[3];	/* by style */
	} cases[] = {
		{ 0,		{ "0 ns", "0", "0 ns" } },
		{ 500,		{ "500 ns", "500 ns", "500 ns" } },
		{ MS,		{ "1 ms", "1.000 ms", "1.000 ms" } },
		{ -742 * US,	{ "-742 us", "-742.0 us", "-742.000 us" } },
		{ 242853123,	{ "242.9 ms", "242.9 ms", "242.853 ms" } },
		{ 999960,	{ "1 ms", "1.000 ms", "999.960 us" } },
		{ 64 * SEC,	{ "64 s", "64.00 s", "64.000 s" } },
		{ 3600 * SEC,	{ "1 h", "3600 s", "3600.000 s" } },
		{ 216000 * SEC,	{ "2.5 days", "216000 s", "216000.000 s" } },
		{ NAN,		{ "n/a", "n/a", "n/a" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (int style = DURATION_BRIEF; style <= DURATION_FINE; style++) {
			const char *want = cases[i].text[style];

			TEST_ASSERT_VAL(want,
					!strcmp(duration__format(cases[i].ns, style).s, want));
		}
	}
	return TEST_OK;
}

static struct test_case tests__duration[] = {
	TEST_CASE("Durations: parsing", parse),
	TEST_CASE("Durations: printing", format),
	{ .name = NULL, }
};

struct test_suite suite__duration = {
	.desc = "Durations",
	.test_cases = tests__duration,
};
