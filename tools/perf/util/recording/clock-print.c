// SPDX-License-Identifier: GPL-2.0
#include "util/recording/clock-print.h"

#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/recording/session-clocks.h"
#include "util/walltime/duration.h"
#include "util/walltime/format.h"

#define MAX_LISTED	100
#define APPROXIMATE	"# wall time is approximate : "

struct text {
	char	str[48];
};

static struct text seconds(u64 ns)
{
	struct text text;

	scnprintf(text.str, sizeof(text.str), "%" PRIu64 ".%09u",
		  (u64)(ns / NSEC_PER_SEC), (u32)(ns % NSEC_PER_SEC));
	return text;
}

static struct text change(s64 ns)
{
	struct text text;

	scnprintf(text.str, sizeof(text.str), "%c%s s", ns < 0 ? '-' : '+',
		  seconds(ns < 0 ? -(u64)ns : (u64)ns).str);
	return text;
}

static struct text format_wall(u64 wall_ns, const char *spec)
{
	struct wall_format format;
	struct text text;

	wall_format__init(&format, spec, 9, /*utc=*/false);
	scnprintf(text.str, sizeof(text.str), "%s", wall_format__text(&format, wall_ns, NULL));
	return text;
}

static struct text wall(u64 wall_ns)
{
	return format_wall(wall_ns, NULL);
}

static struct text sample_time(const struct clock_map *map, u64 ref_ns)
{
	return seconds(clock_map__time(map, ref_ns));
}

static u64 steps_lost_before(const struct clock_step *step)
{
	return step->seq - step[-1].seq - 1;
}

static void fprintf_lost(const struct clock_map *map, const struct clock_step *step, FILE *fp)
{
	u64 before_ns = (u64)step->real_offset_ns - step->real_step_ns;

	fprintf(fp, "# clock steps lost : %" PRIu64 " overran the log, realtime %s in all; ",
		steps_lost_before(step), change(before_ns - step[-1].real_offset_ns).str);
	fprintf(fp, "wall time is unsure from %s to %s (%s to %s)\n",
		sample_time(map, step->unsure_from_ns).str, sample_time(map, step->ref_ns).str,
		wall(step->unsure_from_ns + step[-1].real_offset_ns).str,
		wall(step->ref_ns + before_ns).str);
}

void clock_map__fprintf_step(const struct clock_map *map, size_t index, FILE *fp)
{
	const struct clock_step *step = &map->steps[index], *prev = step - 1;
	u64 wall_ns = step->ref_ns + step->real_offset_ns;
	s64 real_ns = step->real_step_ns;
	s64 boot_ns = (u64)step->boot_offset_ns - prev->boot_offset_ns;
	/* Against REALTIME, so that steps lost in between do not show here. */
	s64 leap_ns = (u64)step->tai_offset_ns - step->real_offset_ns -
		      ((u64)prev->tai_offset_ns - prev->real_offset_ns);

	if (steps_lost_before(step))
		fprintf_lost(map, step, fp);
	if (!real_ns && !boot_ns && !leap_ns)
		return;

	fprintf(fp, "# clock step : realtime %s", change(real_ns).str);
	if (boot_ns)
		fprintf(fp, ", boottime %s (suspend)", change(boot_ns).str);
	if (leap_ns && (u64)leap_ns == -(u64)real_ns)
		fprintf(fp, " (leap second)");
	else if (leap_ns)
		fprintf(fp, ", tai %s", change((u64)real_ns + leap_ns).str);

	fprintf(fp, " at %s, from %s to %s", sample_time(map, step->ref_ns).str,
		wall(wall_ns - real_ns).str, wall(wall_ns).str);
	if (map->approximate)
		fprintf(fp, "; noticed late, so unsure from %s",
			sample_time(map, step->unsure_from_ns).str);
	fputc('\n', fp);
}

void perf_session__fprintf_clock_steps(struct perf_session *session, bool full, FILE *fp)
{
	const struct clock_map *map = perf_session__clocks(session);
	size_t first, nr = clock_map__steps(map, &first), left_out = 0;

	if (map->approximate && nr)
		fprintf(fp, APPROXIMATE "the kernel gave no log; steps seen up to %s late\n",
			duration__text(map->interval_ns).s);
	if (map->clocks[MAP_CLOCK_REALTIME].source == CLOCK_SOURCE_HEADER)
		fprintf(fp, APPROXIMATE "recorded without --tod, so clock steps are missed\n");

	for (size_t i = 0; i < nr; i++) {
		if (full || i < MAX_LISTED || steps_lost_before(&map->steps[first + i]))
			clock_map__fprintf_step(map, first + i, fp);
		else
			left_out++;
	}
	if (left_out)
		fprintf(fp, "# %zu more clock steps, use --header -I to display\n", left_out);
}

void clock_map__fprintf_faults(const struct clock_map *map, int clock, bool full, FILE *fp)
{
	const struct clock_curve *curve = &map->clocks[clock].curve;
	const char *name = clock_map__name(map, clock);
	struct clock_curve_stats stats;
	struct clock_jump jump;
	size_t pos = 0, nr = 0;

	if (!curve->nr)
		return;

	while (clock_curve__next_jump(curve, &pos, &jump)) {
		if (++nr > MAX_LISTED && !full)
			continue;

		fprintf(fp, "# clock jump : %s ", name);
		if (curve->cycles)
			fprintf(fp, "%+" PRId64 " cycles", jump.size);
		else
			fputs(change(jump.size).str, fp);
		fprintf(fp, " between %s and %s, where it is unsure\n",
			sample_time(map, jump.from_ns).str, sample_time(map, jump.to_ns).str);
	}
	if (nr > MAX_LISTED && !full)
		fprintf(fp, "# %zu more clock jumps, use --header -I to display\n",
			nr - MAX_LISTED);

	clock_curve__stats(curve, &stats);
	if (stats.stopped_ns)
		fprintf(fp, "# clock stopped : %s stood still for %s s\n", name,
			seconds(stats.stopped_ns).str);
}

static void fprintf_curve(const struct clock_map *map, int clock, FILE *fp)
{
	const struct map_clock *c = &map->clocks[clock];
	struct clock_curve_stats stats;

	clock_curve__stats(&c->curve, &stats);
	if (c->curve.cycles)
		fprintf(fp, "%.6f MHz", stats.rate * 1e3);
	else
		fprintf(fp, "drift %+.3f ppm", (stats.rate - 1) * 1e6);

	if (c->source == CLOCK_SOURCE_PAIRS)
		fprintf(fp, ", error bound %" PRIu64 " ns, %zu pairs", stats.error_ns, c->curve.nr);
	else
		fprintf(fp, ", not correlated (read at the start and end only)");
}

static void fprintf_clock(const struct clock_map *map, int clock, FILE *fp)
{
	const struct map_clock *c = &map->clocks[clock];

	fprintf(fp, "# clock %s : ", clock_map__name(map, clock));

	if (c->source == CLOCK_SOURCE_SAMPLES)
		fprintf(fp, "read by the kernel for each sample");
	else if (c->curve.nr)
		fprintf_curve(map, clock, fp);
	else if (c->source == CLOCK_SOURCE_REFERENCE)
		fprintf(fp, "the reference for drift and error");
	else if (c->source == CLOCK_SOURCE_HEADER)
		fprintf(fp, "one reading, at the start");
	else if (!map->approximate)
		fprintf(fp, "exact, drift 0 ppm, error bound 0 ns");
	else
		fprintf(fp, "drift 0 ppm, error bound %u ns except just before a step",
			clock == MAP_CLOCK_BOOTTIME ? map->steps[0].error_ns : 0);

	if (map->anchored ? clock == map->sample_clock : c->source == CLOCK_SOURCE_REFERENCE)
		fprintf(fp, "; samples are on this clock");
	if (c->namespace_ns)
		fprintf(fp, "; time namespace %s", change(c->namespace_ns).str);
	fputc('\n', fp);
}

void perf_session__fprintf_wall_range(struct perf_session *session, FILE *fp)
{
	struct clock_range range;

	if (perf_session__clock_range(session, &range))
		fprintf(fp, "# wall time : %s to %s\n", wall(range.start_wall_ns).str,
			format_wall(range.end_wall_ns, "%F %T %Z").str);
}

static bool has_own_clocks(const struct clock_map *map)
{
	for (int clock = 0; clock < MAP_CLOCK_MAX; clock++) {
		if (map->clocks[clock].source == CLOCK_SOURCE_SAMPLES)
			return true;
	}
	return map->anchored;
}

void perf_session__fprintf_clocks(struct perf_session *session, bool full, FILE *fp)
{
	const struct clock_map *map = perf_session__clocks(session);

	if (!has_own_clocks(map))
		return;

	if (map->boot_id[0])
		fprintf(fp, "# boot id : %s\n", map->boot_id);
	perf_session__fprintf_wall_range(session, fp);

	for (int clock = 0; clock < MAP_CLOCK_MAX; clock++) {
		if (!clock_map__has(map, clock))
			continue;
		fprintf_clock(map, clock, fp);
		clock_map__fprintf_faults(map, clock, full, fp);
	}
	perf_session__fprintf_clock_steps(session, full, fp);
}
