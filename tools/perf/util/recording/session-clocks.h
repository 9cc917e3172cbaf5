/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_SESSION_CLOCKS_H
#define __PERF_RECORDING_SESSION_CLOCKS_H

/*
 * The clock map of a session that is being read. Anchors end here: no tool's
 * sample handler sees one.
 */

#include "util/clocks/anchor.h"
#include "util/clocks/clock-map.h"

struct evsel;
struct perf_sample;
struct perf_session;
union perf_event;

#define NO_WALL_TIME_MSG \
	"This recording has no wall-clock time. Record with 'perf record --tod'.\n"

/*
 * Never NULL, and valid until the session is deleted; see clock_map__has() for
 * what is in it. The first call reads ahead through a file, so its map is
 * complete before any sample is processed. A pipe's map starts empty and grows
 * ahead of the samples: call this at each use, which is cheap.
 */
const struct clock_map *perf_session__clocks(struct perf_session *session);

/*
 * clock_map__range(), but where the recording does not state its extent this
 * takes that of its samples. In a pipe it is known only after processing.
 */
bool perf_session__clock_range(struct perf_session *session, struct clock_range *range);

/*
 * What @clock read at @sample, which may be any kind of record; false if that
 * is unknown. Unlike clock_map__to_clock(), this can use the sample's own
 * PERF_SAMPLE_CLOCK_RAW. Pass a NULL @evsel for anything but a real sample.
 */
bool perf_session__sample_clock(struct perf_session *session, const struct evsel *evsel,
				const struct perf_sample *sample, int clock, u64 *value);

static inline bool perf_session__sample_wall(struct perf_session *session,
					     const struct evsel *evsel,
					     const struct perf_sample *sample, u64 *wall_ns)
{
	return perf_session__sample_clock(session, evsel, sample, MAP_CLOCK_REALTIME, wall_ns);
}

/* Whether the map is still growing, because the input cannot be read ahead. */
bool perf_session__clocks_streamed(struct perf_session *session);

/*
 * The index in steps[] of the next step up to @time that this has not returned
 * before, or 0. For showing steps among samples.
 */
size_t perf_session__next_clock_step(struct perf_session *session, u64 time);

/* The MAP_CLOCK_* of an event's PERF_SAMPLE_CLOCK_RAW, or -ENOENT. */
int evsel__sample_clock(const struct evsel *evsel);

/* Hands each anchor to @fn, for a tool that copies a recording. */
int perf_session__forward_anchors(struct perf_session *session,
				  int (*fn)(struct perf_session *session, union perf_event *event));

/* For session.c. */
int perf_session__process_anchor(struct perf_session *session, union perf_event *event);
void perf_session__free_clocks(struct perf_session *session);

#endif /* __PERF_RECORDING_SESSION_CLOCKS_H */
