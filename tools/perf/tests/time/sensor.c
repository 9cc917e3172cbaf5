// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "debug.h"
#include "util/record/sensor-file.h"
#include "tests/tests.h"

static int test__units(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *file;
		s64 value;
		const char *want;
	} cases[] = {
		{ "energy_uj", 1000001, "1.000001 J" },
		{ "energy12_input", 0, "0.000000 J" },
		{ "power1_average", 12500000, "12.500000 W" },
		{ "power1_average_interval", 300, "300" },
		{ "temp1_input", -500, "-0.500 °C" },
		{ "in0_input", 3300, "3.300 V" },
		{ "curr2_input", 25, "0.025 A" },
		{ "fan1_input", 0, "0 RPM" },
		{ "power_now", INT64_MIN, "-9223372036854.775808 W" },
		{ "intrusion0_alarm", 1, "1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char got[SENSOR_VALUE_SIZE];

		sensor__format(sensor_kind__find(cases[i].file), cases[i].value, got);
		if (strcmp(got, cases[i].want)) {
			pr_debug("%s: got '%s', want '%s'\n", cases[i].file, got, cases[i].want);
			return TEST_FAIL;
		}
	}
	return TEST_OK;
}

static int test__wrap(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const u64 range = 1000003, start = 999999;
	struct sensor_total total = { .range = range };
	unsigned int seed = 1;
	u64 used = 0;

	for (int i = 0; i < 10000; i++) {
		TEST_ASSERT_VAL("wrong total",
				sensor_total__add(&total, (start + used) % range, 0) == used);
		used += rand_r(&seed) % range;
	}
	TEST_ASSERT_VAL("a wrap counted as a reset", !total.resets);
	return TEST_OK;
}

static int test__reset(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct sensor_total total = {};

	sensor_total__add(&total, 500, 0);
	sensor_total__add(&total, 700, 0);
	TEST_ASSERT_VAL("energy invented", sensor_total__add(&total, 10, 0) == 200);
	TEST_ASSERT_VAL("stopped counting", sensor_total__add(&total, 40, 0) == 230);
	TEST_ASSERT_VAL("reset not counted", total.resets == 1);
	return TEST_OK;
}

static int test__reset_or_wrap(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const u64 joule = 1000000, second = 1000000000;
	struct sensor_total total = { .range = 262143 * joule };

	sensor_total__add(&total, 5000 * joule, 0);
	TEST_ASSERT_VAL("energy invented", !sensor_total__add(&total, 1000, second / 100));

	/* The same fall is a wrap at 300 W, if a quarter of an hour has passed. */
	total = (struct sensor_total){ .range = total.range };
	sensor_total__add(&total, 5000 * joule, 0);
	TEST_ASSERT_VAL("wrap missed",
			sensor_total__add(&total, 0, 857 * second) == 257143 * joule);
	return TEST_OK;
}

static struct test_case tests__sensor[] = {
	TEST_CASE("Sensor: units", units),
	TEST_CASE("Sensor: a counter that wraps", wrap),
	TEST_CASE("Sensor: a counter of unknown range", reset),
	TEST_CASE("Sensor: a reset is no wrap", reset_or_wrap),
	{ .name = NULL, }
};

struct test_suite suite__sensor = {
	.desc = "Sensor readings",
	.test_cases = tests__sensor,
};
