// SPDX-License-Identifier: GPL-2.0
/*
 * Every translation goes through one reference clock. REALTIME, BOOTTIME and
 * TAI are CLOCK_MONOTONIC plus an offset that changes only at a step, so a log
 * of steps gives them exactly. Other clocks drift and have a curve each.
 */
#include "util/clocks/clock-map.h"

#include <errno.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "util/text/array.h"

#define NO_CLOCKID	-1

static const struct {
	const char	*name;
	const char	*alias;
	int		clockid;
} known_clocks[MAP_CLOCK_FIRST_DEVICE] = {
	[MAP_CLOCK_REALTIME]	  = { "realtime",      "real",  CLOCK_REALTIME },
	[MAP_CLOCK_MONOTONIC]	  = { "monotonic",     "mono",  CLOCK_MONOTONIC },
	[MAP_CLOCK_BOOTTIME]	  = { "boottime",      "boot",  CLOCK_BOOTTIME },
	[MAP_CLOCK_TAI]		  = { "tai",           NULL,    CLOCK_TAI },
	[MAP_CLOCK_MONOTONIC_RAW] = { "monotonic_raw", "raw",   CLOCK_MONOTONIC_RAW },
	[MAP_CLOCK_PERF]	  = { "perf",          NULL,    NO_CLOCKID },
	[MAP_CLOCK_TSC]		  = { "tsc",           NULL,    NO_CLOCKID },
};

int map_clock__parse(const char *name)
{
	if (!strncasecmp(name, "CLOCK_", 6))
		name += 6;

	for (int clock = 0; clock < MAP_CLOCK_FIRST_DEVICE; clock++) {
		const char *alias = known_clocks[clock].alias;

		if (!strcasecmp(name, known_clocks[clock].name) ||
		    (alias && !strcasecmp(name, alias)))
			return clock;
	}
	return -ENOENT;
}

const char *map_clock__name(int clock)
{
	return known_clocks[clock].name;
}

int map_clock__from_clockid(int clockid)
{
	for (int clock = 0; clockid != NO_CLOCKID && clock < MAP_CLOCK_FIRST_DEVICE; clock++) {
		if (known_clocks[clock].clockid == clockid)
			return clock;
	}
	return -ENOENT;
}

void clock_map__init(struct clock_map *map)
{
	memset(map, 0, sizeof(*map));
	map->sample_clock = MAP_CLOCK_MONOTONIC;
	map->clocks[MAP_CLOCK_MONOTONIC_RAW].curve.steady = true;
	map->clocks[MAP_CLOCK_PERF].curve.steady = true;
	map->clocks[MAP_CLOCK_TSC].curve.steady = true;
	map->clocks[MAP_CLOCK_TSC].curve.cycles = true;
}

void clock_map__exit(struct clock_map *map)
{
	for (int clock = 0; clock < MAP_CLOCK_MAX; clock++)
		clock_curve__exit(&map->clocks[clock].curve);
	free(map->steps);
	clock_map__init(map);
}

/* The index of the step in force at @ref_ns. */
static size_t step_at(const struct clock_map *map, u64 ref_ns)
{
	size_t low = 0, high = map->nr_steps;

	while (high - low > 1) {
		size_t mid = low + (high - low) / 2;

		if (map->steps[mid].ref_ns <= ref_ns)
			low = mid;
		else
			high = mid;
	}
	return low;
}

int clock_map__add_step(struct clock_map *map, const struct clock_step *step)
{
	size_t nr = map->nr_steps;

	if (nr && step->ref_ns < map->steps[nr - 1].ref_ns)
		return -EINVAL;
	return array__append(map->steps, map->nr_steps, map->alloc_steps, *step);
}

/* The last resume in (@from_ns, @to_ns], or 0. Only a suspend moves BOOTTIME. */
static u64 suspend_between(const struct clock_map *map, u64 from_ns, u64 to_ns)
{
	for (size_t i = step_at(map, to_ns); i > 0 && map->steps[i].ref_ns > from_ns; i--) {
		if (map->steps[i].boot_offset_ns != map->steps[i - 1].boot_offset_ns)
			return map->steps[i].ref_ns;
	}
	return 0;
}

int clock_map__add_pair(struct clock_map *map, int clock, const struct clock_pair *pair)
{
	struct clock_curve *curve = &map->clocks[clock].curve;
	struct clock_pair copy = *pair;

	copy.suspend_ns = curve->nr ?
		suspend_between(map, curve->pairs[curve->nr - 1].ref_ns, pair->ref_ns) : 0;
	return clock_curve__add(curve, &copy);
}

const char *clock_map__name(const struct clock_map *map, int clock)
{
	return clock < MAP_CLOCK_FIRST_DEVICE ? map_clock__name(clock) : map->clocks[clock].name;
}

int clock_map__find(const struct clock_map *map, const char *name)
{
	int clock = map_clock__parse(name);

	if (clock >= 0)
		return clock_map__has(map, clock) ? clock : -ENOENT;

	for (clock = MAP_CLOCK_FIRST_DEVICE; clock < MAP_CLOCK_MAX; clock++) {
		const char *path = map->clocks[clock].name;
		const char *slash = strrchr(path, '/');

		if (clock_map__has(map, clock) &&
		    (!strcmp(name, path) || (slash && !strcmp(name, slash + 1))))
			return clock;
	}
	return -ENOENT;
}

static bool uses_steps(const struct map_clock *clock)
{
	return clock->source == CLOCK_SOURCE_STEPS || clock->source == CLOCK_SOURCE_HEADER;
}

static bool is_tied(const struct clock_map *map, int clock)
{
	const struct map_clock *c = &map->clocks[clock];

	if (c->source == CLOCK_SOURCE_NONE)
		return false;
	if (c->source == CLOCK_SOURCE_REFERENCE)
		return true;
	return uses_steps(c) ? map->nr_steps : c->curve.nr;
}

static bool times_are_reference(const struct clock_map *map)
{
	return map->sample_clock == MAP_CLOCK_MONOTONIC;
}

bool clock_map__has(const struct clock_map *map, int clock)
{
	return is_tied(map, clock) && (times_are_reference(map) || is_tied(map, map->sample_clock));
}

static u64 step_offset(const struct clock_step *step, int clock)
{
	if (clock == MAP_CLOCK_BOOTTIME)
		return step->boot_offset_ns;
	return clock == MAP_CLOCK_TAI ? step->tai_offset_ns : step->real_offset_ns;
}

static u64 value_at(const struct clock_map *map, int clock, u64 ref_ns)
{
	const struct map_clock *c = &map->clocks[clock];

	if (uses_steps(c))
		return ref_ns + step_offset(&map->steps[step_at(map, ref_ns)], clock);
	if (c->source == CLOCK_SOURCE_REFERENCE)
		return ref_ns;
	return clock_curve__value(&c->curve, ref_ns);
}

static void solve_steps(const struct clock_map *map, int clock, u64 value,
			clock_match_fn fn, void *ctx)
{
	bool passed = false;

	for (size_t i = 0; i < map->nr_steps; i++) {
		const struct clock_step *step = &map->steps[i];
		s64 ref_ns = value - step_offset(step, clock);
		bool early = ref_ns < (i ? (s64)step->ref_ns : 0);

		if (early && passed)
			fn(ctx, step->ref_ns, false);
		passed = i + 1 < map->nr_steps && ref_ns >= (s64)step[1].ref_ns;
		if (!early && !passed)
			fn(ctx, ref_ns, true);
	}
}

static void solve(const struct clock_map *map, int clock, u64 value, clock_match_fn fn, void *ctx)
{
	const struct map_clock *c = &map->clocks[clock];

	if (uses_steps(c))
		solve_steps(map, clock, value, fn, ctx);
	else if (c->source != CLOCK_SOURCE_REFERENCE)
		clock_curve__solve(&c->curve, value, fn, ctx);
	else if ((s64)value >= 0)
		fn(ctx, value, true);
}

static u64 distance_outside(const struct clock_map *map, u64 ref_ns)
{
	if (map->started && ref_ns < map->start_ns)
		return map->start_ns - ref_ns;
	if (map->ended && ref_ns > map->end_ns)
		return ref_ns - map->end_ns;
	return 0;
}

struct best_match {
	const struct clock_map	*map;
	bool			found;
	bool			exact;
	u64			distance;
	u64			ref_ns;
};

static void keep_best(void *ctx, u64 ref_ns, bool exact)
{
	struct best_match *best = ctx;
	u64 distance = distance_outside(best->map, ref_ns);

	if (!best->found || distance < best->distance ||
	    (distance == best->distance && exact && !best->exact))
		*best = (struct best_match){ best->map, true, exact, distance, ref_ns };
}

u64 clock_map__time(const struct clock_map *map, u64 ref_ns)
{
	if (times_are_reference(map) || !is_tied(map, map->sample_clock))
		return ref_ns;
	return value_at(map, map->sample_clock, ref_ns);
}

u64 clock_map__ref(const struct clock_map *map, u64 time)
{
	struct best_match best = { .map = map };

	if (times_are_reference(map) || !is_tied(map, map->sample_clock))
		return time;

	solve(map, map->sample_clock, time, keep_best, &best);
	return best.ref_ns;
}

u64 clock_map__to_clock(const struct clock_map *map, int clock, u64 time)
{
	u64 value = time;

	if (times_are_reference(map))
		value = value_at(map, clock, time);
	else if (clock != map->sample_clock)
		value = value_at(map, clock, clock_map__ref(map, time));

	return value + map->clocks[clock].namespace_ns;
}

bool clock_map__from_clock(const struct clock_map *map, int clock, u64 value, u64 *time)
{
	struct best_match best = { .map = map };

	value -= map->clocks[clock].namespace_ns;
	solve(map, clock, value, keep_best, &best);
	if (best.found)
		*time = clock_map__time(map, best.ref_ns);
	return best.found;
}

struct all_matches {
	const struct clock_map	*map;
	u64			*times;
	size_t			max;
	size_t			nr;
	u64			last_ref_ns;
};

static void keep_all(void *ctx, u64 ref_ns, bool exact)
{
	struct all_matches *all = ctx;

	if (!exact || distance_outside(all->map, ref_ns) || (all->nr && ref_ns == all->last_ref_ns))
		return;

	if (all->nr < all->max)
		all->times[all->nr] = clock_map__time(all->map, ref_ns);
	all->nr++;
	all->last_ref_ns = ref_ns;
}

size_t clock_map__times(const struct clock_map *map, int clock, u64 value, u64 *times, size_t max)
{
	struct all_matches all = { .map = map, .times = times, .max = max };

	solve(map, clock, value - map->clocks[clock].namespace_ns, keep_all, &all);
	return all.nr;
}

size_t clock_map__steps(const struct clock_map *map, size_t *first)
{
	*first = map->nr_steps ? step_at(map, map->start_ns) + 1 : 0;
	return map->nr_steps - *first;
}

static void range__include(struct clock_range *range, u64 wall_ns)
{
	range->min_wall_ns = min(range->min_wall_ns, wall_ns);
	range->max_wall_ns = max(range->max_wall_ns, wall_ns);
}

bool clock_map__range(const struct clock_map *map, struct clock_range *range)
{
	const struct clock_curve *curve = &map->clocks[MAP_CLOCK_REALTIME].curve;
	size_t first, nr = clock_map__steps(map, &first);

	if (!map->started || !map->ended || !clock_map__has_wall(map))
		return false;

	range->start = clock_map__time(map, map->start_ns);
	range->end = clock_map__time(map, map->end_ns);
	range->start_wall_ns = value_at(map, MAP_CLOCK_REALTIME, map->start_ns);
	range->end_wall_ns = value_at(map, MAP_CLOCK_REALTIME, map->end_ns);
	range->min_wall_ns = range->start_wall_ns;
	range->max_wall_ns = range->start_wall_ns;
	range__include(range, range->end_wall_ns);

	for (size_t i = first; i < first + nr && map->steps[i].ref_ns <= map->end_ns; i++) {
		range__include(range, value_at(map, MAP_CLOCK_REALTIME, map->steps[i].ref_ns - 1));
		range__include(range, value_at(map, MAP_CLOCK_REALTIME, map->steps[i].ref_ns));
	}
	for (size_t i = 0; i < curve->nr; i++)
		range__include(range, curve->pairs[i].value);
	return true;
}
