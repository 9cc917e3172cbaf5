// SPDX-License-Identifier: GPL-2.0
#include "util/report/script-tod.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/time64.h>
#include <string.h>

#include "util/recording/clock-print.h"
#include "util/recording/session-clocks.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/time-utils.h"

int clock_script__init(struct clock_script *cs)
{
	const char *spec = cs->tod_spec && *cs->tod_spec ? cs->tod_spec : NULL;
	int err = wall_format__init(&cs->format, spec, symbol_conf.nanosecs ? 9 : 6, /*utc=*/false);

	if (err)
		pr_err("Bad --tod format: %s.\n",
		       err == -E2BIG ? "it is too long" : "%N can appear only once");
	if (cs->clock_name)
		cs->clock = map_clock__parse(cs->clock_name);
	return err;
}

/* The --clock of this session, or -ENOENT. Devices are numbered per recording. */
static int chosen_clock(const struct clock_script *cs, const struct clock_map *map)
{
	return cs->clock >= 0 ? cs->clock : clock_map__find(map, cs->clock_name);
}

/* Pairs from the ends of a recording alone have no error bound, so they do not count. */
static bool is_recorded(struct perf_session *session, int clock)
{
	const struct clock_map *map = perf_session__clocks(session);
	struct evsel *evsel;

	if (clock < 0)
		return false;
	if (clock_map__has(map, clock) && map->clocks[clock].source != CLOCK_SOURCE_ENDS)
		return true;

	evlist__for_each_entry(session->evlist, evsel) {
		if (evsel__sample_clock(evsel) == clock)
			return true;
	}
	return false;
}

static void explain_missing(const struct clock_script *cs, struct perf_session *session)
{
	const struct clock_map *map = perf_session__clocks(session);
	const char *separator = "";

	pr_err("This recording has no clock '%s'. It has: ", cs->clock_name);
	for (int clock = 0; clock < MAP_CLOCK_MAX; clock++) {
		if (is_recorded(session, clock)) {
			pr_err("%s%s", separator, clock_map__name(map, clock));
			separator = ", ";
		}
	}

	if (cs->clock >= 0 || strchr(cs->clock_name, '/'))
		pr_err(".\nRecord with 'perf record --clock-correlate=%s'.\n", cs->clock_name);
	else
		pr_err(".\nSee --clock-correlate in 'perf help record' for the names of clocks.\n");
}

static int check_clocks(const struct clock_script *cs, struct perf_session *session)
{
	if (cs->tod_field && !is_recorded(session, MAP_CLOCK_REALTIME)) {
		pr_err(NO_WALL_TIME_MSG);
		return -EINVAL;
	}
	if (cs->clock_name &&
	    !is_recorded(session, chosen_clock(cs, perf_session__clocks(session)))) {
		explain_missing(cs, session);
		return -EINVAL;
	}
	return 0;
}

int clock_script__check(const struct clock_script *cs, struct perf_session *session)
{
	return perf_data__is_pipe(session->data) ? 0 : check_clocks(cs, session);
}

void clock_script__begin(struct clock_script *cs, struct perf_session *session, bool comments,
			 struct perf_time_interval *ranges, int nr_ranges)
{
	cs->ranges = ranges;
	cs->nr_ranges = nr_ranges;
	cs->steps_fp = NULL;

	if (!perf_data__is_pipe(session->data) && !evlist__has_clock_anchor(session->evlist))
		return;
	if (comments)
		cs->steps_fp = stdout;
	else if (cs->tod_field || cs->clock_name)
		cs->steps_fp = stderr;
}

static void show_steps(struct clock_script *cs, struct perf_session *session, u64 time)
{
	size_t index;

	while ((index = perf_session__next_clock_step(session, time))) {
		const struct clock_map *map = perf_session__clocks(session);
		const struct clock_step *step = &map->steps[index];

		/* A stretch left unsure may reach into the range from outside. */
		if (step->unsure_from_ns < step->ref_ns ||
		    !perf_time__ranges_skip_sample(cs->ranges, cs->nr_ranges,
						   clock_map__time(map, step->ref_ns)))
			clock_map__fprintf_step(map, index, cs->steps_fp);
	}
}

int clock_script__sample(struct clock_script *cs, struct perf_session *session,
			 const struct evsel *evsel, const struct perf_sample *sample)
{
	if (cs->steps_fp && evsel->core.attr.sample_type & PERF_SAMPLE_TIME)
		show_steps(cs, session, sample->time);
	return perf_data__is_pipe(session->data) ? check_clocks(cs, session) : 0;
}

void clock_script__end(struct clock_script *cs, struct perf_session *session)
{
	const struct clock_map *map;
	int clock;

	if (!cs->steps_fp)
		return;
	show_steps(cs, session, UINT64_MAX);

	map = perf_session__clocks(session);
	clock = cs->clock_name ? chosen_clock(cs, map) : -ENOENT;
	if (clock >= 0)
		clock_map__fprintf_faults(map, clock, /*full=*/false, stderr);
}

int clock_script__fprintf_tod(struct clock_script *cs, struct perf_session *session,
			      const struct evsel *evsel, const struct perf_sample *sample,
			      FILE *fp)
{
	const char *text;
	u64 wall_ns;
	size_t len;

	if (!session)
		return fprintf(fp, " ");
	if (!perf_session__sample_wall(session, evsel, sample, &wall_ns))
		return fprintf(fp, "disabled ");

	text = wall_format__text(&cs->format, wall_ns, &len);
	fwrite(text, 1, len, fp);
	fputc(' ', fp);
	return len + 1;
}

int clock_script__fprintf_time(struct clock_script *cs, struct perf_session *session,
			       const struct evsel *evsel, const struct perf_sample *sample,
			       bool reltime, bool deltatime, FILE *fp)
{
	int clock = session ? chosen_clock(cs, perf_session__clocks(session)) : -ENOENT;
	u64 value, size;
	char text[32];
	bool negative;

	/* What perf record synthesizes has a time of 0, which is on no clock. */
	if (clock < 0 || !sample->time ||
	    !perf_session__sample_clock(session, evsel, sample, clock, &value))
		return fprintf(fp, "%12s: ", "-");

	size = value;
	if (reltime || deltatime) {
		size = cs->have_origin ? value - cs->origin : 0;
		if (!cs->have_origin || deltatime)
			cs->origin = value;
		cs->have_origin = true;
	}

	/* Unlike the samples' own clock, this one may step back. */
	negative = (s64)size < 0;
	if (negative)
		size = -size;

	text[0] = '-';
	if (clock == MAP_CLOCK_TSC)
		scnprintf(text + 1, sizeof(text) - 1, "%" PRIu64, size);
	else if (symbol_conf.nanosecs)
		timestamp__scnprintf_nsec(size, text + 1, sizeof(text) - 1);
	else
		timestamp__scnprintf_usec(size, text + 1, sizeof(text) - 1);

	return fprintf(fp, "%*s: ", symbol_conf.nanosecs ? 15 : 12, text + !negative);
}

int clock_script__fprintf_clock_raw(const struct evsel *evsel, const struct perf_sample *sample,
				    FILE *fp)
{
	if (!evsel || evsel__sample_clock(evsel) < 0 || !sample->clock_raw)
		return fprintf(fp, "%15s ", "-");

	return fprintf(fp, "%5" PRIu64 ".%09u ", (u64)(sample->clock_raw / NSEC_PER_SEC),
		       (u32)(sample->clock_raw % NSEC_PER_SEC));
}
