// SPDX-License-Identifier: GPL-2.0
#include "util/report/script-tod.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/time64.h>
#include <string.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/recording/clock-print.h"
#include "util/recording/recording.h"
#include "util/recording/session-clocks.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/time-utils.h"

int script_clock__init(struct script_clock *sc)
{
	const char *spec = sc->tod_spec && *sc->tod_spec ? sc->tod_spec : NULL;
	int err = wall_format__init(&sc->format, spec, symbol_conf.nanosecs ? 9 : 6, /*utc=*/false);

	if (err)
		pr_err("Bad --tod format: %s.\n",
		       err == -E2BIG ? "it is too long" : "%N can appear only once");
	if (sc->name)
		sc->clock = map_clock__parse(sc->name);
	return err;
}

/* The --clock of this session, or -ENOENT. Devices are numbered per recording. */
static int chosen_clock(const struct script_clock *sc, const struct clock_map *map)
{
	return sc->clock >= 0 ? sc->clock : clock_map__find(map, sc->name);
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

static void explain_missing(const struct script_clock *sc, struct perf_session *session)
{
	const struct clock_map *map = perf_session__clocks(session);
	const char *separator = "";

	pr_err("This recording has no clock '%s'. It has: ", sc->name);
	for (int clock = 0; clock < MAP_CLOCK_MAX; clock++) {
		if (is_recorded(session, clock)) {
			pr_err("%s%s", separator, clock_map__name(map, clock));
			separator = ", ";
		}
	}

	if (sc->clock >= 0 || strchr(sc->name, '/'))
		pr_err(".\nRecord with 'perf record --clock-correlate=%s'.\n", sc->name);
	else
		pr_err(".\nSee --clock-correlate in 'perf help record' for the names of clocks.\n");
}

int script_clock__check_wall(struct perf_session *run)
{
	if (perf_data__is_pipe(run->data) && !run->evlist->stats.nr_events[PERF_RECORD_SAMPLE])
		return 0;
	if (is_recorded(run, MAP_CLOCK_REALTIME))
		return 0;

	pr_err(NO_WALL_TIME_MSG);
	return -EINVAL;
}

int script_clock__check(const struct script_clock *sc, struct perf_session *run)
{
	if (sc->tod_field && script_clock__check_wall(run))
		return -EINVAL;

	if (sc->raw_field &&
	    !(__evlist__combined_sample_type(run->evlist) & PERF_SAMPLE_CLOCK_RAW)) {
		pr_err("This recording has no 'clock_raw' field. Record with 'perf record --sample-clock'.\n");
		return -EINVAL;
	}
	if (sc->name && !is_recorded(run, chosen_clock(sc, perf_session__clocks(run)))) {
		explain_missing(sc, run);
		return -EINVAL;
	}
	return 0;
}

/* Recorded with -k alone, so that the header tells all there is of wall time */
static bool has_one_reading(struct perf_session *run)
{
	const struct clock_map *map = perf_session__clocks(run);

	return map->clocks[MAP_CLOCK_REALTIME].source == CLOCK_SOURCE_HEADER &&
	       !perf_data__is_pipe(run->data);
}

void script_clock__begin_run(struct script_clock *sc, struct perf_session *run)
{
	sc->run = run;
	/* A relative time has one origin, so all events must take the same way. */
	sc->prints = sc->tod || sc->name || sc->raw_field || recording__has_runs(run) ||
		     (sc->tod_field && !has_one_reading(run));
	if (!sc->name)
		sc->have_origin = false;
}

void script_clock__fprintf_faults(const struct script_clock *sc, FILE *fp)
{
	const struct clock_map *map = perf_session__clocks(sc->run);
	int clock = sc->name ? chosen_clock(sc, map) : -ENOENT;

	if (clock >= 0)
		clock_map__fprintf_faults(map, clock, /*full=*/false, fp);
}

static int fprintf_tod(struct script_clock *sc, const struct evsel *evsel,
		       const struct perf_sample *sample, FILE *fp)
{
	const char *text;
	u64 wall_ns;
	size_t len;

	if (!perf_session__sample_wall(sc->run, evsel, sample, &wall_ns))
		return fprintf(fp, "disabled ");

	text = wall_format__text(&sc->format, wall_ns, &len);
	fwrite(text, 1, len, fp);
	fputc(' ', fp);
	return len + 1;
}

static int fprintf_time(struct script_clock *sc, const struct evsel *evsel,
			const struct perf_sample *sample, FILE *fp)
{
	int clock = sc->name ? chosen_clock(sc, perf_session__clocks(sc->run)) : -ENOENT;
	u64 value = sample->time, size;
	char text[32];
	bool negative;

	/* What perf record synthesizes has a time of 0, which is on no clock. */
	if (sc->name && (clock < 0 || !sample->time ||
			 !perf_session__sample_clock(sc->run, evsel, sample, clock, &value)))
		return fprintf(fp, "%12s: ", "-");

	size = value;
	if (sample->time && (sc->reltime || sc->deltatime)) {
		size = sc->have_origin ? value - sc->origin : 0;
		if (!sc->have_origin || sc->deltatime)
			sc->origin = value;
		sc->have_origin = true;
	}

	/* Unlike the samples' own clock, another may step back. */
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

static int fprintf_raw(const struct evsel *evsel, const struct perf_sample *sample, FILE *fp)
{
	char text[32] = "-";

	if (evsel && evsel__sample_clock(evsel) >= 0 && sample->clock_raw)
		timestamp__scnprintf_nsec(sample->clock_raw, text, sizeof(text));
	return fprintf(fp, "%15s ", text);
}

int script_clock__fprintf(struct script_clock *sc, struct time_fields fields,
			  const struct evsel *evsel, const struct perf_sample *sample, FILE *fp)
{
	int printed = 0;

	if (fields.tod || sc->tod)
		printed += fprintf_tod(sc, evsel, sample, fp);
	if (fields.time)
		printed += fprintf_time(sc, evsel, sample, fp);
	if (fields.clock_raw)
		printed += fprintf_raw(evsel, sample, fp);
	return printed;
}
