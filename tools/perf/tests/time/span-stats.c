// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "tests/tests.h"
#include "util/debug.h"
#include "util/span/energy.h"
#include "util/span/name.h"
#include "util/span/profile.h"
#include "util/span/stats.h"

/* The tables leave out what is zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static bool near(double got, double want)
{
	return fabs(got - want) <= (1 + fabs(want)) / 1e9;
}

static int test__groups(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct span_instance instances[200];
	const struct span_set set = { instances, ARRAY_SIZE(instances) };
	const char *name = span_name__intern("job 1");
	const struct span_group *group;
	struct span_groups groups;

	/* Every length from 1 to 200, shuffled; the even ones are "job 1". */
	for (size_t i = 0; i < set.nr; i++) {
		u64 length_ns = i * 77 % 200 + 1;

		instances[i] = (struct span_instance){
			.name		= length_ns % 2 ? span_name__intern("job 22") : name,
			.length_ns	= length_ns == 200 ? 5000 : length_ns,
			.chosen		= length_ns <= 6,
		};
	}

	TEST_ASSERT_VAL("init", !span_groups__init(&groups, &set, SPAN_BY_NAME, true));
	group = span_groups__find(&groups, name);
	TEST_ASSERT_VAL("chosen",
			groups.nr == 2 && group->sum.nr == 3 && group->sum.length_ns == 12);
	TEST_ASSERT_VAL("p50", span_group__percentile_ns(group, 50) == 4);
	TEST_ASSERT_VAL("p99", span_group__percentile_ns(group, 99) == 6);
	TEST_ASSERT_VAL("absent", !span_groups__find(&groups, span_name__intern("other")));
	span_groups__exit(&groups);

	TEST_ASSERT_VAL("init", !span_groups__init(&groups, &set, SPAN_BY_FOLDED_NAME, false));
	group = span_groups__find(&groups, name);
	TEST_ASSERT_VAL("folded", groups.nr == 1 && !strcmp(group->name, "job *"));
	TEST_ASSERT_VAL("p50", span_group__percentile_ns(group, 50) == 100);
	TEST_ASSERT_VAL("p99", span_group__percentile_ns(group, 99) == 198);
	TEST_ASSERT_VAL("max", span_group__percentile_ns(group, 100) == 5000);
	TEST_ASSERT_VAL("typical", span_group__nr_typical(group, 0) == 199);
	TEST_ASSERT_VAL("typical, or sampled", span_group__nr_typical(group, 4800) == 200);
	span_groups__exit(&groups);
	return TEST_OK;
}

static struct span_function serve = { "serve" }, parse = { "parse" }, rebuild = { "rebuild" };
static struct span_function copy = { "memcpy", .system = true };
static struct span_frame in_serve = { &serve };
static struct span_frame in_parse = { &parse, &in_serve };
static struct span_frame in_rebuild = { &rebuild, &in_serve };
static struct span_frame in_recursion = { &rebuild, &in_rebuild };
static struct span_frame in_copy = { &copy, &in_rebuild };
static struct span_frame only_copy = { &copy }, only_parse = { &parse };

/* Random slices of one track, which overlap as async spans do */
static int test__mean_profile(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct span_frame * const frames[] = { &in_parse, &in_recursion, &in_copy };
	struct span_sample samples[100];
	const struct span_track track = { samples, ARRAY_SIZE(samples) };

	for (unsigned int round = 0, seed = 1; round < 100; round++) {
		struct span_instance instances[8] = {};
		const struct span_instance *members[8];
		double all = 0, self = 0, total = 0;
		struct span_profile_row row;
		struct span_profile profile;

		for (size_t i = 0; i < track.nr; i++)
			samples[i] = (struct span_sample){ frames[rand_r(&seed) % 3], i };

		for (int i = 0; i < 8; i++) {
			size_t first = rand_r(&seed) % 50, end = first + rand_r(&seed) % 50;

			members[i] = &instances[i];
			*(i % 2 ? &instances[i].own : &instances[i].children) =
				(struct span_slice){ &track, first, end };
			for (; first < end; first++) {
				all += first;
				self += samples[first].what == &in_recursion ? first : 0;
				total += samples[first].what != &in_parse ? first : 0;
			}
		}

		TEST_ASSERT_VAL("init", !span_profile__init(&profile, members, 8));
		row = span_profile__row(&profile, &rebuild);
		TEST_ASSERT_VAL("weight", near(profile.weight, all / 8));
		TEST_ASSERT_VAL("row", near(row.self, self / 8) && near(row.total, total / 8));
		span_profile__exit(&profile);
	}
	return TEST_OK;
}

static int profile_of(struct span_profile *profile, struct span_sample samples[3])
{
	const struct span_track track = { samples };
	struct span_instance instance = { .own = { &track, 0, 0 } };
	const struct span_instance *member = &instance;

	while (instance.own.end < 3 && samples[instance.own.end].what)
		instance.own.end++;
	return span_profile__init(profile, &member, 1);
}

static int test__blame(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static struct {
		const char			*what;
		struct span_sample		slow[3], typical[3];
		const struct span_function	*want;
		double				extra;
	} cases[] = {
		{ "the heaviest function is as heavy as ever",
		  { { &in_parse, 100 }, { &in_rebuild, 30 } }, { { &in_parse, 100 } },
		  &rebuild, 30 },
		{ "the time is in the C library",
		  { { &in_copy, 90 }, { &in_rebuild, 5 } }, { { &in_parse, 1 } }, &rebuild, 95 },
		{ "no call chains",
		  { { &only_copy, 90 }, { &only_parse, 5 } }, { { &only_parse, 1 } }, &copy, 90 },
		{ "nothing to compare with", { { &in_parse, 7 } }, {}, &parse, 7 },
		{ "nothing extra", { { &in_parse, 5 } }, { { &in_parse, 9 } }, NULL, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct span_profile slow, typical;
		struct span_blame blame;

		TEST_ASSERT_VAL("init", !profile_of(&slow, cases[i].slow) &&
				!profile_of(&typical, cases[i].typical) &&
				!span_profile__blame(&slow, &typical, &blame));
		TEST_ASSERT_VAL(cases[i].what, blame.function == cases[i].want &&
				near(blame.extra, cases[i].extra));
		span_profile__exit(&slow);
		span_profile__exit(&typical);
	}
	return TEST_OK;
}

#define SEC	((s64)NSEC_PER_SEC)

static int test__energy(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct energy_curve power = {}, total = {}, intervals = {};
	unsigned int seed = 1;
	int err = 0;

	/* The power rises by 2 W a second, so the energy is the square of the time. */
	for (s64 t = 0; t <= 10; t++) {
		err |= energy_curve__add_power(&power, t * SEC, t == 9 ? NAN : 2 * t);
		err |= energy_curve__add_total(&total, t * SEC, t == 2 ? NAN : t * t % 50);
		if (t != 5)
			err |= energy_curve__add_interval(&intervals, t * SEC, (t + 1) * SEC,
							  2 * t + 1);
	}
	TEST_ASSERT_VAL("no memory", !err);

	for (int i = 0; i < 1000; i++) {
		s64 begin_ns = rand_r(&seed) % 4000 * (SEC / 1000);
		s64 end_ns = begin_ns + rand_r(&seed) % 4001 * (SEC / 1000);

		TEST_ASSERT_VAL("a ramp", near(energy_curve__joules(&power, begin_ns, end_ns),
					       pow(end_ns / 1e9, 2) - pow(begin_ns / 1e9, 2)));
	}
	TEST_ASSERT_VAL("too early", isnan(energy_curve__joules(&power, -1, SEC)));
	TEST_ASSERT_VAL("a missing reading", isnan(energy_curve__joules(&power, 0, 8 * SEC + 1)));

	TEST_ASSERT_VAL("a missing total", near(energy_curve__joules(&total, SEC, 7 * SEC), 48));
	TEST_ASSERT_VAL("a wrap", isnan(energy_curve__joules(&total, 6 * SEC, 9 * SEC)));
	TEST_ASSERT_VAL("after it", near(energy_curve__joules(&total, 8 * SEC, 9 * SEC), 17));

	TEST_ASSERT_VAL("rows", near(energy_curve__joules(&intervals, SEC / 2, 5 * SEC), 24.5));
	TEST_ASSERT_VAL("a missing row", isnan(energy_curve__joules(&intervals, 0, 6 * SEC)));
	TEST_ASSERT_VAL("too late", isnan(energy_curve__joules(&intervals, 7 * SEC, 12 * SEC)));

	energy_curve__exit(&power);
	energy_curve__exit(&total);
	energy_curve__exit(&intervals);
	return TEST_OK;
}

static struct test_case tests__span_stats[] = {
	TEST_CASE("Span statistics: groups and percentiles", groups),
	TEST_CASE("Span statistics: the mean profile", mean_profile),
	TEST_CASE("Span statistics: the function to blame", blame),
	TEST_CASE("Span statistics: energy", energy),
	{ .name = NULL, }
};

struct test_suite suite__span_stats = {
	.desc = "Span statistics",
	.test_cases = tests__span_stats,
};
