// SPDX-License-Identifier: GPL-2.0
#include "util/recording/time-select.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/auxtrace.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/recording/run.h"
#include "util/recording/salvage.h"
#include "util/recording/session-clocks.h"
#include "util/session.h"
#include "util/text/array.h"
#include "util/time-utils.h"
#include "util/walltime/point.h"
#include "util/walltime/range.h"

/**
 * struct stretches - intervals in which the wall clock did not step
 * @walls: on the wall clock
 * @times: the same on the clock of their run's samples
 * @nr:	   how many
 * @walls_size: room in @walls
 * @times_size: room in @times
 */
struct stretches {
	struct wall_interval		*walls;
	struct perf_time_interval	*times;
	size_t				nr;
	size_t				walls_size;
	size_t				times_size;
};

/**
 * struct time_select - a range of wall time that is applied to a pipe
 * @str:      the range
 * @placed:   a sample has told the day, and @interval is set
 * @failed:   the range cannot be applied, and the user knows
 * @interval: what it selects
 * @times:    the same on the samples' clock, which the command owns
 */
struct time_select {
	const char			*str;
	bool				placed;
	bool				failed;
	struct wall_interval		interval;
	struct perf_time_interval	*times;
};

/* To have no ranges is to select everything, so selecting nothing takes one. */
static const struct perf_time_interval no_times = { UINT64_MAX, UINT64_MAX };

static void stretches__exit(struct stretches *s)
{
	free(s->walls);
	free(s->times);
}

static int stretches__add(struct stretches *s, const struct clock_map *map, u64 from_ns, u64 to_ns,
			  const struct clock_step *step)
{
	struct perf_time_interval times = {
		clock_map__time(map, from_ns), clock_map__time(map, to_ns)
	};

	if (to_ns < from_ns)
		return 0;
	if (array__make_room(s->walls, s->nr, s->walls_size) ||
	    array__make_room(s->times, s->nr, s->times_size))
		return -ENOMEM;

	/* By way of a drifting clock, an end could come back on the far side of its step. */
	s->walls[s->nr].start_ns = step ? from_ns + step->real_offset_ns :
					  clock_map__wall(map, times.start);
	s->walls[s->nr].end_ns = step ? to_ns + step->real_offset_ns :
					clock_map__wall(map, times.end);
	s->times[s->nr++] = times;
	return 0;
}

static int stretches__add_steps(struct stretches *s, const struct clock_map *map)
{
	u64 from_ns = map->start_ns;
	size_t i;

	clock_map__steps(map, &i);
	for (; i < map->nr_steps && map->steps[i].ref_ns <= map->end_ns; i++) {
		if (stretches__add(s, map, from_ns, map->steps[i].ref_ns - 1, &map->steps[i - 1]))
			return -ENOMEM;
		from_ns = map->steps[i].ref_ns;
	}
	return stretches__add(s, map, from_ns, map->end_ns, &map->steps[i - 1]);
}

static int stretches__add_jumps(struct stretches *s, const struct clock_map *map)
{
	const struct clock_curve *curve = &map->clocks[MAP_CLOCK_REALTIME].curve;
	u64 from_ns = map->start_ns;
	struct clock_jump jump;
	size_t pos = 0;

	while (curve->nr && clock_curve__next_jump(curve, &pos, &jump)) {
		if (stretches__add(s, map, from_ns, jump.from_ns, NULL))
			return -ENOMEM;
		from_ns = jump.to_ns;
	}
	return stretches__add(s, map, from_ns, map->end_ns, NULL);
}

/* A run that has no wall time, or no extent, adds nothing. */
static int stretches__add_run(struct stretches *s, struct perf_session *run)
{
	const struct clock_map *map = perf_session__clocks(run);
	const enum clock_source source = map->clocks[MAP_CLOCK_REALTIME].source;
	struct clock_range range;

	if (!perf_session__clock_range(run, &range))
		return 0;
	if (source == CLOCK_SOURCE_STEPS || source == CLOCK_SOURCE_HEADER)
		return stretches__add_steps(s, map);
	return stretches__add_jumps(s, map);
}

static int parse_range(struct wall_range *range, const char *str, const struct stretches *s,
		       bool warn)
{
	const struct wall_coverage input = { "the recording", s->walls, s->nr };
	int err = wall_range__parse(range, str, &input);

	if (err)
		ui__error("%s", range->message);
	else if (range->message[0] && warn)
		ui__warning("%s", range->message);
	return err;
}

static int place_in_recording(struct wall_range *range, const char *str,
			      struct perf_session *session)
{
	struct stretches all = {};
	struct perf_session *run;
	int err = 0;

	recording__for_each_run(session, run) {
		if (stretches__add_run(&all, run))
			err = -ENOMEM;
	}

	if (!err && !all.nr) {
		if (clock_map__has_wall(perf_session__clocks(session)))
			ui__error("The recording has no samples to select from.\n");
		else
			ui__error(NO_WALL_TIME_MSG);
		err = -EINVAL;
	}
	if (!err)
		err = parse_range(range, str, &all, session == recording__first(session));
	stretches__exit(&all);
	return err;
}

/* The first of @times at which the wall clock was past @wall_ns, or the one after them all */
static u64 first_time_after(const struct clock_map *map, const struct perf_time_interval *times,
			    s64 wall_ns)
{
	u64 low = times->start, high = times->end + 1;

	while (low < high) {
		const u64 middle = low + (high - low) / 2;

		if ((s64)clock_map__wall(map, middle) > wall_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Narrows each stretch to @interval, and keeps those that are left at the front of s->times. */
static int stretches__select(struct stretches *s, const struct clock_map *map,
			     const struct wall_interval *interval)
{
	int nr = 0;

	for (size_t i = 0; i < s->nr; i++) {
		struct perf_time_interval times = s->times[i];

		if (s->walls[i].end_ns < interval->start_ns ||
		    s->walls[i].start_ns > interval->end_ns)
			continue;
		if (s->walls[i].start_ns < interval->start_ns)
			times.start = first_time_after(map, &times, interval->start_ns - 1);
		if (s->walls[i].end_ns > interval->end_ns)
			times.end = first_time_after(map, &times, interval->end_ns) - 1;

		if (nr && s->times[nr - 1].end + 1 == times.start)
			s->times[nr - 1].end = times.end;
		else
			s->times[nr++] = times;
	}
	return nr;
}

static int hand_over(struct perf_time_interval *times, int nr, struct perf_time_interval **ranges)
{
	if (!nr) {
		free(times);
		times = malloc(sizeof(*times));
		if (!times)
			return -ENOMEM;
		times[nr++] = no_times;
	}
	*ranges = times;
	return nr;
}

static int start_streaming(const char *str, struct perf_session *session,
			   struct perf_time_interval **ranges)
{
	struct wall_range range;

	if (wall_range__check_syntax(&range, str)) {
		ui__error("%s", range.message);
		return -EINVAL;
	}
	*ranges = zalloc(sizeof(**ranges));
	session->run->time = zalloc(sizeof(*session->run->time));
	if (!*ranges || !session->run->time) {
		zfree(ranges);
		zfree(&session->run->time);
		return -ENOMEM;
	}
	*session->run->time = (struct time_select) { .str = str, .times = *ranges };
	return 1;
}

static int wall_ranges(const char *str, struct perf_session *session,
		       struct perf_time_interval **ranges)
{
	struct stretches own = {};
	struct clock_range extent;
	struct wall_range range;
	int err;

	if (perf_data__is_pipe(session->data) && !perf_session__clock_range(session, &extent))
		return start_streaming(str, session, ranges);

	err = place_in_recording(&range, str, session);
	if (!err)
		err = stretches__add_run(&own, session);
	if (err) {
		stretches__exit(&own);
		return err;
	}
	if (!clock_map__has_wall(perf_session__clocks(session)))
		damage__warn(session->data->path, "has no wall-clock time, and is left out.\n");

	err = stretches__select(&own, perf_session__clocks(session), &range.interval);
	free(own.walls);
	return hand_over(own.times, err, ranges);
}

static bool sampled_time(struct perf_session *run, struct perf_time_interval *times)
{
	struct clock_range range;

	*times = (struct perf_time_interval) {
		run->evlist->first_sample_time, run->evlist->last_sample_time
	};
	if (!times->end && perf_session__clock_range(run, &range))
		*times = (struct perf_time_interval) { range.start, range.end };
	return times->end;
}

/* Percentages are of the runs laid end to end, without the gaps between them. */
static int percent_ranges(const char *str, struct perf_session *session,
			  struct perf_time_interval **ranges)
{
	struct perf_time_interval *parts, times, own = {};
	u64 total_ns = 0, before_ns = 0;
	struct perf_session *run;
	int size, nr_parts, nr = 0;

	recording__for_each_run(session, run) {
		if (!sampled_time(run, &times)) {
			ui__error("Percentages need the times of the samples of %s.\n"
				  "Give times instead, or record with --timestamp-boundary.\n",
				  run->data->path);
			return -EINVAL;
		}
		if (run == session) {
			own = times;
			before_ns = total_ns;
		}
		total_ns += times.end - times.start + 1;
	}

	parts = perf_time__range_alloc(str, &size);
	if (!parts)
		return -ENOMEM;
	nr_parts = perf_time__percent_parse_str(parts, size, str, 0, total_ns - 1);
	if (nr_parts < 0) {
		ui__error("Invalid time string\n");
		free(parts);
		return -EINVAL;
	}

	for (int i = 0; i < nr_parts; i++) {
		if (parts[i].end < before_ns || parts[i].start > before_ns + own.end - own.start)
			continue;
		times.start = own.start + max(parts[i].start, before_ns) - before_ns;
		times.end = own.start + parts[i].end - before_ns;
		parts[nr++] = times;
	}
	return hand_over(parts, nr, ranges);
}

/* 1234.5,+200ms */
static const char *relative_end(const char *str)
{
	const char *end = strstr(str, ",+");

	return end && (isalpha(str[strlen(str) - 1]) || strchr(end, ':')) ? end + 1 : NULL;
}

static int relative_range(const char *str, struct perf_session *session, bool reltime,
			  struct perf_time_interval **ranges)
{
	const char *end = relative_end(str);
	struct wall_point length;
	const char *problem = wall_point__parse(&length, end, end + strlen(end));
	char start[64];
	int size, nr;

	if (problem) {
		ui__error("Cannot read the time '%s': %s.\n", end, problem);
		return -EINVAL;
	}
	snprintf(start, sizeof(start), "%.*s", (int)(end - str), str);
	if (perf_time__parse_for_ranges_reltime(start, session, ranges, &size, &nr, reltime))
		return -EINVAL;
	(*ranges)[nr - 1].end = (*ranges)[nr - 1].start + length.length_ns;
	return nr;
}

bool time_select__takes(const char *str, const struct perf_session *session)
{
	return wall_range__is_wall(str) || relative_end(str) ||
	       (strchr(str, '%') && recording__has_runs(session));
}

int time_select__parse(const char *str, struct perf_session *session, bool reltime,
		       struct perf_time_interval **ranges, int *size, int *nr)
{
	int ret;

	if (wall_range__is_wall(str))
		ret = wall_ranges(str, session, ranges);
	else if (relative_end(str))
		ret = relative_range(str, session, reltime, ranges);
	else
		ret = percent_ranges(str, session, ranges);
	if (ret < 0)
		return ret;

	*size = ret;
	*nr = ret;
	return 0;
}

static int time_option__begin_run(struct run_observer *observer, struct perf_session *run)
{
	struct time_option *option = container_of(observer, struct time_option, observer);
	struct perf_time_interval *ranges;
	int size, err;

	if (run == recording__first(run))
		return 0;
	err = perf_time__parse_for_ranges_reltime(option->str, run, &ranges, &size,
						  option->nr_ranges, option->reltime);
	if (err)
		return err;

	free(*option->ranges);
	*option->ranges = ranges;
	itrace_synth_opts__set_time_range(run->itrace_synth_opts, ranges, *option->nr_ranges);
	return 0;
}

void time_option__observe(struct time_option *option, struct perf_session *session)
{
	option->observer.begin_run = time_option__begin_run;
	if (option->str)
		recording__observe(session, &option->observer);
}

/* A time of day is taken to be the one nearest to the first sample. */
static void time_select__place(struct time_select *select, s64 now_ns)
{
	const struct wall_interval instant = { now_ns, now_ns };
	const struct wall_coverage input = { "the recording so far", &instant, 1 };
	struct wall_range range;

	select->placed = true;
	select->failed = !now_ns || wall_range__parse(&range, select->str, &input) == -EINVAL;
	if (select->failed) {
		ui__error("%s", now_ns ? range.message : NO_WALL_TIME_MSG);
		*select->times = no_times;
		session_done = 1;
		return;
	}
	select->interval = range.interval;
}

/* When the wall clock, which read @now_ns at @time, reads @wall_ns. Never 0, which is no limit. */
static u64 time_of(s64 wall_ns, s64 now_ns, u64 time)
{
	const u64 ahead_ns = (u64)wall_ns - now_ns;

	if (wall_ns < now_ns && -ahead_ns >= time)
		return 1;
	return time + ahead_ns;
}

void time_select__follow(struct perf_session *session, u64 time)
{
	const struct clock_map *map = perf_session__clocks(session);
	struct time_select *select = session->run->time;
	s64 now_ns;

	if (!time || time == UINT64_MAX)
		return;

	now_ns = clock_map__has_wall(map) ? clock_map__wall(map, time) : 0;
	if (!select->placed)
		time_select__place(select, now_ns);
	if (select->failed)
		return;
	select->times->start = time_of(select->interval.start_ns, now_ns, time);
	select->times->end = time_of(select->interval.end_ns, now_ns, time);
}

void time_select__end(struct perf_session *session)
{
	const struct time_select *select = session->run->time;
	struct stretches all = {};
	struct wall_range range;

	if (select && select->placed && !select->failed && !stretches__add_run(&all, session) &&
	    all.nr)
		parse_range(&range, select->str, &all, /*warn=*/true);

	stretches__exit(&all);
}
