// SPDX-License-Identifier: GPL-2.0
/* Simulates clocks whose true values are known, and checks the map against them. */
#include <errno.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <math.h>
#include <stdlib.h>

#include "debug.h"
#include "tests/tests.h"
#include "util/clocks/clock-map.h"

#define SEEDS		200
#define SECOND		((s64)NSEC_PER_SEC)
#define EPOCH		(1800000000 * SECOND)
#define START		(100 * SECOND)
#define INTERVAL	(SECOND / 5)
#define NR_PAIRS	40
#define DEVICE		MAP_CLOCK_FIRST_DEVICE

#define CHECK(cond)	TEST_ASSERT_VAL(#cond, cond)

static unsigned short state[3];

static s64 between(s64 low, s64 high)
{
	return low + erand48(state) * (high - low);
}

static int with_all_seeds(int (*property)(struct clock_map *map))
{
	for (int seed = 0; seed < SEEDS; seed++) {
		struct clock_map map;
		int ret;

		state[0] = 0x330e;
		state[1] = seed;
		state[2] = seed * 7919;
		clock_map__init(&map);
		map.clocks[MAP_CLOCK_MONOTONIC].source = CLOCK_SOURCE_REFERENCE;
		for (int clock = 0; clock <= MAP_CLOCK_TAI; clock++) {
			if (clock != MAP_CLOCK_MONOTONIC)
				map.clocks[clock].source = CLOCK_SOURCE_STEPS;
		}
		map.started = true;
		map.start_ns = START;

		ret = property(&map);
		clock_map__exit(&map);
		if (ret != TEST_OK) {
			pr_debug("with seed %d\n", seed);
			return ret;
		}
	}
	return TEST_OK;
}

static int add_random_steps(struct clock_map *map)
{
	struct clock_step step = { .ref_ns = 1, .real_offset_ns = EPOCH, .tai_offset_ns = EPOCH };
	int err = clock_map__add_step(map, &step);

	step.ref_ns = START;
	for (int nr = between(0, 12); nr && !err; nr--) {
		step.ref_ns += between(1, 3 * SECOND);
		step.real_step_ns = between(-4 * SECOND, 4 * SECOND);
		if (step.real_step_ns > 0 && between(0, 3) == 0)
			step.boot_offset_ns += step.real_step_ns;
		step.real_offset_ns += step.real_step_ns;
		step.tai_offset_ns = step.real_offset_ns + between(0, 38) * SECOND;
		err = clock_map__add_step(map, &step);
	}
	map->ended = true;
	map->end_ns = step.ref_ns + SECOND;
	return err;
}

static const struct clock_step *step_in_force(const struct clock_map *map, u64 ref_ns)
{
	size_t i = map->nr_steps - 1;

	while (i && map->steps[i].ref_ns > ref_ns)
		i--;
	return &map->steps[i];
}

/* Any time in the recording, but often a nanosecond before a step or right on it. */
static u64 some_time(const struct clock_map *map)
{
	if (map->nr_steps > 1 && between(0, 2))
		return map->steps[between(1, map->nr_steps)].ref_ns - between(0, 2);
	return between(START, map->end_ns);
}

static int steps_are_exact(struct clock_map *map)
{
	struct clock_range range;

	CHECK(!add_random_steps(map));
	CHECK(clock_map__range(map, &range));

	for (int i = 0; i < 100; i++) {
		u64 time = some_time(map), wall_ns = clock_map__wall(map, time);
		const struct clock_step *step = step_in_force(map, time);

		CHECK(wall_ns == time + step->real_offset_ns);
		CHECK(clock_map__to_clock(map, MAP_CLOCK_BOOTTIME, time) ==
		      time + step->boot_offset_ns);
		CHECK(clock_map__to_clock(map, MAP_CLOCK_TAI, time) == time + step->tai_offset_ns);
		CHECK(range.min_wall_ns <= wall_ns && wall_ns <= range.max_wall_ns);
	}
	return TEST_OK;
}

static int every_occurrence_is_found(struct clock_map *map)
{
	CHECK(!add_random_steps(map));

	for (int i = 0; i < 100; i++) {
		u64 wall_ns = clock_map__wall(map, some_time(map)) + (i % 2) * between(0, SECOND);
		size_t expected = 0, nr;
		u64 times[16], best;

		nr = clock_map__times(map, MAP_CLOCK_REALTIME, wall_ns, times, ARRAY_SIZE(times));
		for (size_t s = 0; s < map->nr_steps; s++) {
			u64 time = wall_ns - map->steps[s].real_offset_ns;

			if (time < map->start_ns || time > map->end_ns ||
			    step_in_force(map, time) != &map->steps[s])
				continue;
			CHECK(expected < nr && times[expected] == time);
			expected++;
		}
		CHECK(nr == expected);
		CHECK(clock_map__from_clock(map, MAP_CLOCK_REALTIME, wall_ns, &best));
		CHECK(!nr || best == times[0]);
	}
	return TEST_OK;
}

static int samples_on_boottime_are_exact(struct clock_map *map)
{
	CHECK(!add_random_steps(map));
	map->sample_clock = MAP_CLOCK_BOOTTIME;

	for (int i = 0; i < 100; i++) {
		u64 ref_ns = some_time(map);
		const struct clock_step *step = step_in_force(map, ref_ns);

		CHECK(clock_map__wall(map, ref_ns + step->boot_offset_ns) ==
		      ref_ns + step->real_offset_ns);
	}
	return TEST_OK;
}

/* A clock whose rate changes at one instant, and which jumps at another. */
struct truth {
	double	rate;
	double	later_rate;
	s64	change_ns;
	s64	jump_ns;
	s64	jump;
};

static u64 true_value(const struct truth *truth, s64 ref_ns)
{
	double run = truth->rate * min(ref_ns, truth->change_ns) +
		     truth->later_rate * max(ref_ns - truth->change_ns, (s64)0);

	return EPOCH + llrint(run) + (ref_ns >= truth->jump_ns ? truth->jump : 0);
}

/* Reads the clock as the recorder does: twice at each end, and never quite on time. */
static int add_readings(struct clock_map *map, int clock, const struct truth *truth)
{
	s64 ref_ns = START;
	int err = 0;

	map->clocks[clock].source = CLOCK_SOURCE_PAIRS;
	for (int i = 0; i < NR_PAIRS && !err; i++) {
		struct clock_pair pair = { .ref_ns = ref_ns, .error_ns = between(20, 500) };
		s64 error_ns = pair.error_ns - 2;

		pair.value = true_value(truth, ref_ns + between(-error_ns, error_ns));
		err = clock_map__add_pair(map, clock, &pair);
		map->end_ns = ref_ns;
		ref_ns += i == 0 || i == NR_PAIRS - 2 ? SECOND / 1000 :
			  INTERVAL + between(0, SECOND / 100);
	}
	map->ended = true;
	return err;
}

/* From the first full interval to the last. */
static s64 some_instant(void)
{
	return between(START + SECOND / 500, START + (NR_PAIRS - 3) * INTERVAL);
}

static double some_rate(double spread)
{
	return 1 + spread * (2 * erand48(state) - 1);
}

static int check_error_bound(struct clock_map *map, int clock, const struct truth *truth)
{
	const struct clock_curve *curve = &map->clocks[clock].curve;
	struct clock_curve_stats stats;
	struct clock_jump jump;
	size_t pos = 0;

	CHECK(!add_readings(map, clock, truth));
	CHECK(!clock_curve__next_jump(curve, &pos, &jump));
	clock_curve__stats(curve, &stats);

	for (int i = 0; i < 200; i++) {
		u64 time = i ? between(START, map->end_ns) : truth->change_ns, back;
		u64 value = clock_map__to_clock(map, clock, time);

		CHECK(llabs((s64)(value - true_value(truth, time))) <=
		      stats.error_ns * (curve->cycles ? truth->rate : 1) + 1);
		CHECK(clock_map__from_clock(map, clock, value, &back));
		CHECK(llabs((s64)(back - time)) <= 2);
	}

	/* The bound is no use if it is merely large. */
	CHECK(stats.error_ns <= 3000 + 1.1 * INTERVAL * fabs(truth->later_rate / truth->rate - 1));
	return TEST_OK;
}

static int drift_stays_in_bound(struct clock_map *map)
{
	struct truth even = { .rate = some_rate(0.001), .change_ns = START };
	struct truth slewed = { 1, some_rate(0.1), some_instant(), 0, 0 };
	struct truth steered = { some_rate(0.03), some_rate(0.03), some_instant(), 0, 0 };
	struct truth cycles = { .rate = 2.4 * some_rate(0.5), .change_ns = START };
	struct clock_curve_stats stats;

	even.later_rate = even.rate;
	cycles.later_rate = cycles.rate;
	CHECK(check_error_bound(map, MAP_CLOCK_TSC, &cycles) == TEST_OK);
	CHECK(check_error_bound(map, MAP_CLOCK_MONOTONIC_RAW, &slewed) == TEST_OK);
	CHECK(check_error_bound(map, DEVICE + 1, &steered) == TEST_OK);
	CHECK(check_error_bound(map, DEVICE, &even) == TEST_OK);

	clock_curve__stats(&map->clocks[DEVICE].curve, &stats);
	CHECK(fabs(stats.rate - even.rate) < 0.0000002);
	return TEST_OK;
}

static int jump_is_not_smeared(struct clock_map *map)
{
	const struct clock_curve *curve = &map->clocks[DEVICE].curve;
	struct truth truth = { .rate = some_rate(0.03), .jump_ns = some_instant() };
	const s64 slack_ns = 250 * NSEC_PER_USEC;
	struct clock_curve_stats stats;
	struct clock_jump jump;
	size_t pos = 0;

	truth.later_rate = truth.rate;
	truth.jump = pow(10, 6 + 7 * erand48(state)) * (between(0, 2) ? 1 : -1);
	CHECK(!add_readings(map, DEVICE, &truth));

	CHECK(clock_curve__next_jump(curve, &pos, &jump));
	CHECK((s64)jump.from_ns < truth.jump_ns && truth.jump_ns <= (s64)jump.to_ns);
	CHECK(llabs(jump.size - truth.jump) < slack_ns);
	CHECK(!clock_curve__next_jump(curve, &pos, &(struct clock_jump){}));

	clock_curve__stats(curve, &stats);
	CHECK(stats.error_ns < 3000 && fabs(stats.rate - truth.rate) < 0.000001);

	for (int i = 0; i < 200; i++) {
		u64 time = i % 2 ? between(START, map->end_ns) : between(jump.from_ns, jump.to_ns);
		s64 off = clock_map__to_clock(map, DEVICE, time) - true_value(&truth, time);

		/* Between the two pairs a value is on one side of the jump, never halfway. */
		if (time > jump.from_ns && time < jump.to_ns)
			CHECK(llabs(off) < slack_ns ||
			      llabs(llabs(off) - llabs(truth.jump)) < slack_ns);
		else
			CHECK(llabs(off) <= (s64)stats.error_ns);
	}
	return TEST_OK;
}

static int jump_is_placed_at_suspend(struct clock_map *map)
{
	struct truth truth = { 1, 1, 0, some_instant(), between(SECOND / 1000, 9 * SECOND) };
	struct clock_step step = { .ref_ns = 1, .real_offset_ns = EPOCH };

	CHECK(!clock_map__add_step(map, &step));
	step.ref_ns = truth.jump_ns;
	step.boot_offset_ns = 10 * SECOND;
	CHECK(!clock_map__add_step(map, &step));
	CHECK(!add_readings(map, MAP_CLOCK_PERF, &truth));

	for (s64 time = truth.jump_ns - 1; time <= truth.jump_ns; time++)
		CHECK(llabs((s64)(clock_map__to_clock(map, MAP_CLOCK_PERF, time) -
				  true_value(&truth, time))) < 250 * (s64)NSEC_PER_USEC);
	return TEST_OK;
}

static int edge_cases(struct clock_map *map)
{
	struct clock_step step = { .ref_ns = 1, .real_offset_ns = EPOCH };
	struct clock_curve_stats stats;
	u64 time;

	CHECK(!clock_map__has_wall(map));
	CHECK(!clock_map__add_step(map, &step));
	step.ref_ns = START + SECOND;
	step.real_offset_ns += 3600 * SECOND;
	CHECK(!clock_map__add_step(map, &step));
	step.ref_ns--;
	CHECK(clock_map__add_step(map, &step) == -EINVAL);

	/* The hour that was stepped over, and a time before the boot. */
	CHECK(!clock_map__times(map, MAP_CLOCK_REALTIME, EPOCH + START + 9 * SECOND, &time, 1));
	CHECK(clock_map__from_clock(map, MAP_CLOCK_REALTIME, EPOCH + START + 9 * SECOND, &time));
	CHECK(time == START + SECOND);
	CHECK(!clock_map__from_clock(map, MAP_CLOCK_REALTIME, EPOCH - 1, &time));

	map->clocks[MAP_CLOCK_BOOTTIME].namespace_ns = 5000 * SECOND;
	CHECK(clock_map__to_clock(map, MAP_CLOCK_BOOTTIME, START) == START + 5000 * SECOND);
	CHECK(clock_map__from_clock(map, MAP_CLOCK_BOOTTIME, START + 5000 * SECOND, &time));
	CHECK(time == START);

	CHECK(clock_map__find(map, "CLOCK_Boot") == MAP_CLOCK_BOOTTIME);
	CHECK(clock_map__find(map, "tsc") == -ENOENT);

	CHECK(!add_readings(map, DEVICE, &(struct truth){}));
	clock_curve__stats(&map->clocks[DEVICE].curve, &stats);
	CHECK(stats.stopped_ns == map->end_ns - START);
	CHECK(clock_map__to_clock(map, DEVICE, START + SECOND) == EPOCH);
	return TEST_OK;
}

#define PROPERTY(name)									\
static int test__##name(struct test_suite *test __maybe_unused, int subtest __maybe_unused)\
{											\
	return with_all_seeds(name);							\
}

PROPERTY(steps_are_exact)
PROPERTY(every_occurrence_is_found)
PROPERTY(samples_on_boottime_are_exact)
PROPERTY(drift_stays_in_bound)
PROPERTY(jump_is_not_smeared)
PROPERTY(jump_is_placed_at_suspend)
PROPERTY(edge_cases)

static struct test_case tests__clock_map[] = {
	TEST_CASE("Clock map: steps are exact", steps_are_exact),
	TEST_CASE("Clock map: every occurrence of a wall time is found", every_occurrence_is_found),
	TEST_CASE("Clock map: samples on BOOTTIME are exact", samples_on_boottime_are_exact),
	TEST_CASE("Clock map: drift stays within the error bound", drift_stays_in_bound),
	TEST_CASE("Clock map: a jump is not smeared", jump_is_not_smeared),
	TEST_CASE("Clock map: a jump is placed at a suspend", jump_is_placed_at_suspend),
	TEST_CASE("Clock map: edge cases", edge_cases),
	{ .name = NULL, }
};

struct test_suite suite__clock_map = {
	.desc = "Clock map",
	.test_cases = tests__clock_map,
};
