/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CLOCKS_CLOCK_MAP_H
#define __PERF_CLOCKS_CLOCK_MAP_H

/*
 * Translation between the times in a recording and other clocks.
 *
 * A "time" below is a value of sample->time, on whichever clock the recording
 * used. "Wall" is CLOCK_REALTIME. perf_session__clocks() gives a session's map.
 */

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#include "util/clocks/curve.h"

/* These numbers are part of the recording format. */
enum {
	MAP_CLOCK_REALTIME,
	MAP_CLOCK_MONOTONIC,
	MAP_CLOCK_BOOTTIME,
	MAP_CLOCK_TAI,
	MAP_CLOCK_MONOTONIC_RAW,
	MAP_CLOCK_PERF,
	MAP_CLOCK_TSC,
	MAP_CLOCK_FIRST_DEVICE,
	MAP_CLOCK_MAX = 16,
};

#define MAP_CLOCK_NAME_SIZE	128
#define BOOT_ID_SIZE		37

/* How a clock is tied to the map's reference clock. */
enum clock_source {
	CLOCK_SOURCE_NONE,
	CLOCK_SOURCE_REFERENCE,	/* it is the reference */
	CLOCK_SOURCE_STEPS,	/* an offset that changes at each logged step */
	CLOCK_SOURCE_HEADER,	/* the single pair of HEADER_CLOCK_DATA */
	CLOCK_SOURCE_PAIRS,	/* pairs read at an interval */
	CLOCK_SOURCE_ENDS,	/* pairs from the start and end only: no error bound */
	CLOCK_SOURCE_SAMPLES,	/* PERF_SAMPLE_CLOCK_RAW */
};

/**
 * struct clock_step - the offsets from the reference clock from one instant on
 * @ref_ns:	    the instant; clock_map__time() makes it a time
 * @unsure_from_ns: below @ref_ns if the offsets in between are not known,
 *		    because steps were lost or this one was noticed late
 * @seq:	    the kernel's count of steps
 * @real_offset_ns: CLOCK_REALTIME minus the reference
 * @boot_offset_ns: CLOCK_BOOTTIME minus the reference
 * @tai_offset_ns:  CLOCK_TAI minus the reference
 * @real_step_ns:   how far this step moved CLOCK_REALTIME
 * @error_ns:	    bound on the error of @boot_offset_ns
 */
struct clock_step {
	u64	ref_ns;
	u64	unsure_from_ns;
	u64	seq;
	s64	real_offset_ns;
	s64	boot_offset_ns;
	s64	tai_offset_ns;
	s64	real_step_ns;
	u32	error_ns;
};

/**
 * struct map_clock - one clock of a map
 * @source:	  how it is known
 * @name:	  a device's path; use clock_map__name()
 * @namespace_ns: what the recorder's time namespace added to its readings.
 *		  Translations to and from this clock include it.
 * @curve:	  its pairs, if @source has any
 */
struct map_clock {
	enum clock_source	source;
	char			name[MAP_CLOCK_NAME_SIZE];
	s64			namespace_ns;
	struct clock_curve	curve;
};

/**
 * struct clock_map - what is known about the clocks of one recording
 * @clocks:	  indexed by MAP_CLOCK_*
 * @sample_clock: the clock that times are on, or MAP_CLOCK_MONOTONIC if they
 *		  are on the reference clock, whichever that is
 * @steps:	  by rising ref_ns. steps[0] is the state at the start and holds
 *		  for all earlier times; only the others are changes.
 * @nr_steps:	  their number
 * @alloc_steps:  room in @steps
 * @anchored:	  recorded with --tod; the reference is CLOCK_MONOTONIC
 * @approximate:  the kernel had no log of steps
 * @started:	  @start_ns is known
 * @ended:	  @end_ns is known; not so in a pipe that is still being read
 * @start_ns:	  when recording began, on the reference clock
 * @end_ns:	  when it ended
 * @interval_ns:  the time between pairs
 * @utc_offset_s: that of the recorder's time zone, or 0 if it is not known
 * @boot_id:	  as in /proc/sys/kernel/random/boot_id, or empty
 */
struct clock_map {
	struct map_clock	clocks[MAP_CLOCK_MAX];
	int			sample_clock;
	struct clock_step	*steps;
	size_t			nr_steps;
	size_t			alloc_steps;
	bool			anchored;
	bool			approximate;
	bool			started;
	bool			ended;
	u64			start_ns;
	u64			end_ns;
	u64			interval_ns;
	s32			utc_offset_s;
	char			boot_id[BOOT_ID_SIZE];
};

/**
 * struct clock_range - the extent of a recording
 * @start:	   its first time
 * @end:	   its last time
 * @start_wall_ns: wall time at @start
 * @end_wall_ns:   wall time at @end; below @start_wall_ns after a long step back
 * @min_wall_ns:   the earliest wall time in it
 * @max_wall_ns:   the latest
 */
struct clock_range {
	u64	start;
	u64	end;
	u64	start_wall_ns;
	u64	end_wall_ns;
	u64	min_wall_ns;
	u64	max_wall_ns;
};

/* "monotonic", "CLOCK_BOOTTIME", "raw"... to MAP_CLOCK_*, or -ENOENT. No devices. */
int map_clock__parse(const char *name);
const char *map_clock__name(int clock);
/* A clockid_t to MAP_CLOCK_*, or -ENOENT. */
int map_clock__from_clockid(int clockid);

void clock_map__init(struct clock_map *map);
void clock_map__exit(struct clock_map *map);

/* These return 0, -ENOMEM, or -EINVAL for an entry out of order. */
int clock_map__add_step(struct clock_map *map, const struct clock_step *step);
int clock_map__add_pair(struct clock_map *map, int clock, const struct clock_pair *pair);

/* A clock of this map by name or device path, or -ENOENT. */
int clock_map__find(const struct clock_map *map, const char *name);
const char *clock_map__name(const struct clock_map *map, int clock);

/* The translations below need this to be true of their clock. */
bool clock_map__has(const struct clock_map *map, int clock);

/* What @clock read at @time. */
u64 clock_map__to_clock(const struct clock_map *map, int clock, u64 time);

/*
 * Every time inside the recording at which @clock read @value: none, one or
 * several. Stores the first @max, in rising order, and returns how many exist.
 */
size_t clock_map__times(const struct clock_map *map, int clock, u64 value, u64 *times, size_t max);

/*
 * The one best time for @value: the first inside the recording, else the
 * nearest outside. A value that was stepped over gives the time of the step.
 * Returns false if there is none, as for a value from before the boot.
 */
bool clock_map__from_clock(const struct clock_map *map, int clock, u64 value, u64 *time);

/* Between times and the reference clock, which steps and pairs are on. */
u64 clock_map__time(const struct clock_map *map, u64 ref_ns);
u64 clock_map__ref(const struct clock_map *map, u64 time);

/* The steps during the recording are steps[*@first] and those after; returns how many. */
size_t clock_map__steps(const struct clock_map *map, size_t *first);

/* False if the extent or the wall time is unknown. */
bool clock_map__range(const struct clock_map *map, struct clock_range *range);

static inline bool clock_map__has_wall(const struct clock_map *map)
{
	return clock_map__has(map, MAP_CLOCK_REALTIME);
}

static inline u64 clock_map__wall(const struct clock_map *map, u64 time)
{
	return clock_map__to_clock(map, MAP_CLOCK_REALTIME, time);
}

#endif /* __PERF_CLOCKS_CLOCK_MAP_H */
