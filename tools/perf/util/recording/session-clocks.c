// SPDX-License-Identifier: GPL-2.0
/*
 * A map is built from the anchors if there are any. Otherwise the reference is
 * the samples' own clock, and the map gets what HEADER_CLOCK_DATA and
 * PERF_SAMPLE_CLOCK_RAW can tell.
 */
#include "util/recording/session-clocks.h"

#include <errno.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/recording/anchors.h"
#include "util/recording/recording.h"
#include "util/recording/run.h"
#include "util/sample.h"
#include "util/session.h"

/* Of the pairs in samples, the map keeps one this often, and both sides of a jump. */
#define SAMPLE_PAIR_INTERVAL_NS	(100 * NSEC_PER_MSEC)
#define SAMPLE_PAIR_JUMP_NS	NSEC_PER_MSEC

/**
 * struct session_clocks - a session's map, and how far it has been built
 * @map:	the result
 * @forward:	gets each anchor as it is processed
 * @opened:	the input has been looked at
 * @streamed:	it cannot be read ahead, so anchors count as they are processed
 * @settled:	the recording has been checked for anchors, and the header used
 * @sampled:	the samples have been read ahead
 * @damaged:	a damaged anchor has been reported
 * @too_new:	the anchors are of a later version, and are ignored
 * @last_pair:	the latest trusted pair from a sample, which @map may not have
 * @suspect:	a later one that disagrees with it, if its ref_ns is not 0
 * @first_time:	of the samples translated so far, for a pipe that does not state its extent
 * @last_time:	the latest of those
 * @last_step:	what perf_session__next_clock_step() returned last
 */
struct session_clocks {
	struct clock_map	map;
	int			(*forward)(struct perf_session *session, union perf_event *event);
	bool			opened;
	bool			streamed;
	bool			settled;
	bool			sampled;
	bool			damaged;
	bool			too_new;
	struct clock_pair	last_pair;
	struct clock_pair	suspect;
	u64			first_time;
	u64			last_time;
	size_t			last_step;
};

static struct session_clocks *session_clocks(struct perf_session *session)
{
	struct session_clocks *clocks = session->run->clocks;
	struct stat st;

	if (clocks)
		return clocks;

	clocks = zalloc(sizeof(*clocks));
	if (!clocks)
		return NULL;

	clock_map__init(&clocks->map);
	clocks->streamed = !session->data || fstat(perf_data__fd(session->data), &st) ||
			   !S_ISREG(st.st_mode);
	session->run->clocks = clocks;
	return clocks;
}

void perf_session__free_clocks(struct perf_session *session)
{
	if (session->run->clocks)
		clock_map__exit(&session->run->clocks->map);
	zfree(&session->run->clocks);
}

static int apply_anchor(void *ctx, const struct perf_event_header *anchor)
{
	struct session_clocks *clocks = ctx;
	int err = clocks->too_new ? 0 : clock_anchor__apply(anchor, &clocks->map);

	if (err == -EPROTONOSUPPORT) {
		pr_warning("The clock data of this recording needs a newer perf. Wall times ignore clock steps.\n");
		clocks->too_new = true;
	} else if (err == -EINVAL && !clocks->damaged) {
		pr_warning("Some clock data of this recording is damaged. Wall times may be wrong.\n");
		clocks->damaged = true;
	}
	return err == -ENOMEM ? err : 0;
}

int perf_session__process_anchor(struct perf_session *session, union perf_event *event)
{
	struct session_clocks *clocks = session_clocks(session);

	if (!clocks || (clocks->streamed && apply_anchor(clocks, &event->header)))
		return -ENOMEM;
	return clocks->forward ? clocks->forward(session, event) : 0;
}

int perf_session__forward_anchors(struct perf_session *session,
				  int (*fn)(struct perf_session *session, union perf_event *event))
{
	struct session_clocks *clocks = session_clocks(session);

	if (!clocks)
		return -ENOMEM;
	clocks->forward = fn;
	return 0;
}

static void read_anchors(struct perf_session *session, struct session_clocks *clocks)
{
	const struct perf_header *header = &session->header;
	u64 offset = sizeof(struct perf_pipe_file_header), end = INT64_MAX;

	if (!perf_data__is_pipe(session->data)) {
		if (!evlist__has_clock_anchor(session->evlist))
			return;
		offset = header->data_offset;
		end = offset + header->data_size;
	}

	if (clock_anchors__scan(perf_data__fd(session->data), offset, end, header->needs_swap,
				apply_anchor, clocks))
		pr_err("Not enough memory for the clock data. Wall times may be wrong.\n");
}

int evsel__sample_clock(const struct evsel *evsel)
{
	u64 sample_type = evsel->core.attr.sample_type;

	if (!(sample_type & PERF_SAMPLE_CLOCK_RAW))
		return -ENOENT;

	switch (sample_type & PERF_SAMPLE_CLOCK_MASK) {
	case PERF_SAMPLE_CLOCK_MONOTONIC_RAW:
		return MAP_CLOCK_MONOTONIC_RAW;
	case PERF_SAMPLE_CLOCK_MONOTONIC:
		return MAP_CLOCK_MONOTONIC;
	case PERF_SAMPLE_CLOCK_REALTIME:
		return MAP_CLOCK_REALTIME;
	case PERF_SAMPLE_CLOCK_BOOTTIME:
		return MAP_CLOCK_BOOTTIME;
	case PERF_SAMPLE_CLOCK_TAI:
		return MAP_CLOCK_TAI;
	default:
		return -ENOENT;
	}
}

static bool jumped(const struct clock_pair *from, const struct clock_pair *to)
{
	u64 elapsed_ns = to->ref_ns - from->ref_ns;
	s64 surprise_ns = to->value - from->value - elapsed_ns;

	return fabs((double)surprise_ns) > SAMPLE_PAIR_JUMP_NS + elapsed_ns / 8;
}

/*
 * A stall between a sample's two readings looks like a jump, so a jump counts
 * only once the next sample bears it out. Failing to add a pair costs only
 * precision, so errors are ignored.
 */
static void learn_pair(struct session_clocks *clocks, int clock, const struct perf_sample *sample)
{
	struct map_clock *c = &clocks->map.clocks[clock];
	struct clock_curve *curve = &c->curve;
	const struct clock_pair pair = {
		.ref_ns		= sample->time,
		.value		= sample->clock_raw,
		.error_ns	= SAMPLE_PAIR_JUMP_NS / 4,
	};

	if (c->source == CLOCK_SOURCE_REFERENCE || !pair.value)
		return;
	c->source = CLOCK_SOURCE_SAMPLES;

	if (curve->nr && jumped(&clocks->last_pair, &pair)) {
		if (!clocks->suspect.ref_ns || jumped(&clocks->suspect, &pair)) {
			clocks->suspect = pair;
			return;
		}
		clock_curve__add(curve, &clocks->last_pair);
		clock_curve__add(curve, &clocks->suspect);
	}

	if (!curve->nr ||
	    pair.ref_ns - curve->pairs[curve->nr - 1].ref_ns >= SAMPLE_PAIR_INTERVAL_NS)
		clock_curve__add(curve, &pair);
	clocks->last_pair = pair;
	clocks->suspect.ref_ns = 0;
}

struct sample_pass {
	struct run_observer	observer;
	struct session_clocks	*clocks;
	int			clock;
	u64			first_time;
	u64			last_time;
};

static int sample_pass__sample(struct run_observer *observer, struct run_sample *s)
{
	struct sample_pass *pass = container_of(observer, struct sample_pass, observer);
	int clock = evsel__sample_clock(s->evsel);

	if (!(s->evsel->core.attr.sample_type & PERF_SAMPLE_TIME))
		return 0;

	pass->first_time = min(pass->first_time, s->sample->time);
	pass->last_time = max(pass->last_time, s->sample->time);
	if (clock >= 0 && !pass->clocks->map.anchored) {
		learn_pair(pass->clocks, clock, s->sample);
		pass->clock = clock;
	}
	return 0;
}

static void set_extent(struct clock_map *map, u64 first_time, u64 last_time)
{
	if (!map->started)
		map->start_ns = clock_map__ref(map, first_time);
	if (!map->ended)
		map->end_ns = max(map->start_ns, clock_map__ref(map, last_time));
	map->started = true;
	map->ended = true;
}

/* What can be read counts: the command's own pass reports the rest. */
static void read_samples(struct perf_session *session, struct session_clocks *clocks)
{
	struct sample_pass pass = {
		.observer.sample	= sample_pass__sample,
		.clocks			= clocks,
		.clock			= -ENOENT,
		.first_time		= UINT64_MAX,
	};

	clocks->sampled = true;
	recording__read_ahead(session->data->path, &pass.observer);

	if (pass.clock >= 0 && clocks->last_pair.ref_ns) {
		struct clock_curve *curve = &clocks->map.clocks[pass.clock].curve;

		clock_curve__add(curve, &clocks->last_pair);
		if (clocks->suspect.ref_ns)
			clock_curve__add(curve, &clocks->suspect);
	}
	if (pass.last_time)
		set_extent(&clocks->map, pass.first_time, pass.last_time);
}

static bool can_read_samples(struct perf_session *session, const struct session_clocks *clocks)
{
	return !clocks->sampled && !clocks->streamed && !perf_data__is_pipe(session->data);
}

static void use_header(struct perf_session *session, struct session_clocks *clocks)
{
	const struct perf_event_attr *attr = &evlist__first(session->evlist)->core.attr;
	int clock = attr->use_clockid ? map_clock__from_clockid(attr->clockid) : MAP_CLOCK_PERF;
	const struct perf_env *env = &session->header.env;
	struct evlist *evlist = session->evlist;
	struct clock_map *map = &clocks->map;

	if (clock >= 0)
		map->clocks[clock].source = CLOCK_SOURCE_REFERENCE;

	if (env->clock.enabled) {
		struct clock_step only = {
			.real_offset_ns = env->clock.tod_ns - env->clock.clockid_ns,
		};

		if (!clock_map__add_step(map, &only))
			map->clocks[MAP_CLOCK_REALTIME].source = CLOCK_SOURCE_HEADER;
	}

	if (evlist->first_sample_time && evlist->last_sample_time)
		set_extent(map, evlist->first_sample_time, evlist->last_sample_time);
}

/* In a pipe the attributes and features arrive as records, all before the first sample. */
static bool header_is_known(struct perf_session *session)
{
	struct evlist *evlist = session->evlist;

	if (!evlist || !evlist->core.nr_entries)
		return false;
	return !session->data || !perf_data__is_pipe(session->data) ||
	       session->header.env.clock.enabled || evlist->stats.nr_events[PERF_RECORD_SAMPLE];
}

static void settle(struct perf_session *session, struct session_clocks *clocks)
{
	if (!clocks->opened && !clocks->streamed)
		read_anchors(session, clocks);
	clocks->opened = true;

	if (clocks->map.anchored) {
		clocks->settled = true;
		return;
	}
	if (!header_is_known(session))
		return;

	clocks->settled = true;
	use_header(session, clocks);

	if (!clocks->streamed && !clocks->too_new && evlist__has_clock_anchor(session->evlist))
		pr_warning("This recording has lost its log of clock steps, as happens in an older 'perf inject'.\n");
	if (can_read_samples(session, clocks) &&
	    (__evlist__combined_sample_type(session->evlist) & PERF_SAMPLE_CLOCK_RAW))
		read_samples(session, clocks);
}

const struct clock_map *perf_session__clocks(struct perf_session *session)
{
	static const struct clock_map empty = { .sample_clock = MAP_CLOCK_MONOTONIC };
	struct session_clocks *clocks = session_clocks(session);

	if (!clocks)
		return &empty;
	if (!clocks->settled)
		settle(session, clocks);
	return &clocks->map;
}

bool perf_session__clocks_streamed(struct perf_session *session)
{
	const struct session_clocks *clocks = session_clocks(session);

	return clocks && (clocks->streamed ||
			  (perf_data__is_pipe(session->data) &&
			   !perf_session__clocks(session)->anchored));
}

bool perf_session__clock_range(struct perf_session *session, struct clock_range *range)
{
	const struct clock_map *map = perf_session__clocks(session);
	struct session_clocks *clocks = session->run->clocks;

	if (!clock_map__has_wall(map))
		return false;

	if (!map->ended && can_read_samples(session, clocks))
		read_samples(session, clocks);
	else if (!map->ended && clocks->last_time)
		set_extent(&clocks->map, clocks->first_time, clocks->last_time);
	return clock_map__range(map, range);
}

bool perf_session__sample_clock(struct perf_session *session, const struct evsel *evsel,
				const struct perf_sample *sample, int clock, u64 *value)
{
	const struct clock_map *map = perf_session__clocks(session);
	const struct map_clock *c = &map->clocks[clock];
	struct session_clocks *clocks = session->run->clocks;

	if (clocks && evsel) {
		clocks->first_time = clocks->first_time ?: sample->time;
		clocks->last_time = sample->time;
	}

	/* The log of steps is better still: the kernel's NMI-safe readers can miss a step. */
	if (evsel && c->source != CLOCK_SOURCE_STEPS && evsel__sample_clock(evsel) == clock &&
	    sample->clock_raw) {
		if (clocks && !clocks->sampled && !map->anchored)
			learn_pair(clocks, clock, sample);
		*value = sample->clock_raw + c->namespace_ns;
		return true;
	}

	if (!clock_map__has(map, clock))
		return false;
	*value = clock_map__to_clock(map, clock, sample->time);
	return true;
}

size_t perf_session__next_clock_step(struct perf_session *session, u64 time)
{
	const struct clock_map *map = perf_session__clocks(session);
	struct session_clocks *clocks = session->run->clocks;
	size_t next;

	if (map->nr_steps < 2)
		return 0;

	next = clocks->last_step + 1;
	if (next == 1)
		clock_map__steps(map, &next);
	if (next >= map->nr_steps ||
	    (time != UINT64_MAX && map->steps[next].ref_ns > clock_map__ref(map, time)))
		return 0;

	clocks->last_step = next;
	return next;
}
