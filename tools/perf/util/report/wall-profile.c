// SPDX-License-Identifier: GPL-2.0
#include "util/report/wall-profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/data.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/recording/wait-event.h"
#include "util/report/wait-feed.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/span/waits.h"

/* Spans may nest, and a wait counts once: it has been counted up to @until_ns. */
struct weight {
	u64	ns;
	u64	until_ns;
};

static struct evsel *find_event(struct evlist *evlist, bool (*is)(const struct evsel *evsel))
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (is(evsel))
			return evsel;
	}
	return NULL;
}

const char *wall_profile__obstacle(struct perf_session *run, bool asked)
{
	struct evsel *cpu = find_event(run->evlist, evsel__samples_time);
	struct evsel *sleep = find_event(run->evlist, evsel__samples_sleeps);

	if (perf_data__is_pipe(run->data))
		return "It reads the recording twice, so save the pipe to a file.";
	if (!evlist__explains_waits(run->evlist) || !sleep ||
	    !(asked || evsel__explains_waits(sleep)))
		return "It needs the stacks of waits: record with --waits.";
	if (!cpu || !evsel__has_callchain(cpu) || evsel__has_br_stack(cpu))
		return "It needs samples of CPU time with call graphs, other than LBR's.";
	return NULL;
}

static struct span_collector *to_collector(struct run_observer *observer)
{
	return &container_of(observer, struct wall_profile, observer)->ahead;
}

static int ahead__begin_run(struct run_observer *observer, struct perf_session *run)
{
	return span_collector__begin_run(to_collector(observer), run, NULL, 0);
}

static int ahead__record(struct run_observer *observer, struct perf_session *run __maybe_unused,
			 const union perf_event *event, const struct perf_sample *sample)
{
	return span_collector__record(to_collector(observer), event, sample);
}

static int ahead__sample(struct run_observer *observer, struct run_sample *s)
{
	return span_collector__sample(to_collector(observer), s->evsel, s->sample, s->machine);
}

static int ahead__end_run(struct run_observer *observer, struct perf_session *run __maybe_unused)
{
	return span_collector__end_run(to_collector(observer));
}

static int begin_cmp(const void *a, const void *b)
{
	const struct span_instance *left = a, *right = b;

	return (left->begin_ns > right->begin_ns) - (left->begin_ns < right->begin_ns);
}

static int wall_profile__add(struct wall_profile *wall, const struct wait_part *part)
{
	struct weight *weight = intern__findnew_pair(&wall->weights,
						     part->stretch - part->stretch->woken, 0);

	if (!weight)
		return -ENOMEM;
	if (part->until_ns > weight->until_ns) {
		weight->ns += part->until_ns - max(part->from_ns, weight->until_ns);
		weight->until_ns = part->until_ns;
	}
	return 0;
}

static int wall_profile__weigh_waits(struct wall_profile *wall)
{
	struct span_set *set = &wall->ahead.results.set;
	struct wait_parts waits = {};
	int err = 0;

	if (set->nr)
		qsort(set->instances, set->nr, sizeof(*set->instances), begin_cmp);
	for (size_t i = 0; i < set->nr && !err; i++) {
		err = span_instance__waits(&set->instances[i], &waits);
		for (size_t w = 0; w < waits.nr && !err; w++)
			err = wall_profile__add(wall, &waits.parts[w]);
	}
	free(waits.parts);
	return err;
}

int wall_profile__init(struct wall_profile *wall, struct perf_session *run,
		       const struct span_collector *like)
{
	char *name = strdup("wall-time");
	int err;

	if (!name)
		return -ENOMEM;

	*wall = (struct wall_profile){
		.observer = {
			.begin_run = ahead__begin_run, .record = ahead__record,
			.sample = ahead__sample, .end_run = ahead__end_run,
		},
		.ahead = {
			.opts = like->opts, .keep = true, .ahead = true,
			.results.logs = like->results.logs,
		},
		.evsel = find_event(run->evlist, evsel__samples_time),
	};
	intern__init(&wall->weights, sizeof(struct weight));
	free(wall->evsel->name);
	wall->evsel->name = name;

	err = recording__read_ahead(run->data->path, &wall->observer);
	wall->ahead.results.logs = NULL;
	return err ?: wall_profile__weigh_waits(wall);
}

void wall_profile__exit(struct wall_profile *wall)
{
	span_collector__exit(&wall->ahead);
	intern__clear(&wall->weights);
	sample_timer__exit(&wall->timer);
	wall->evsel = NULL;
}

static u64 wall_profile__take_wait(struct wall_profile *wall, const struct perf_sample *sample)
{
	const struct history *h = wall->ahead.history;
	const struct history_thread *thread;
	struct weight *weight;
	u64 ns;

	thread = h ? intern__find(&h->threads, &sample->tid, sizeof(sample->tid)) : NULL;
	if (!thread || !thread->nr)
		return 0;

	weight = intern__find_pair(&wall->weights, thread->stretches +
				   history__search(thread->stretches, thread->nr, sample->time - 1),
				   0);
	if (!weight)
		return 0;

	/* Two events may have sampled it. */
	ns = weight->ns;
	weight->ns = 0;
	return ns;
}

int wall_profile__sample(struct wall_profile *wall, struct run_sample *s, bool selected)
{
	u64 ns = 0;

	if (evsel__samples_sleeps(s->evsel))
		ns = wall_profile__take_wait(wall, s->sample);
	else if (!evsel__samples_time(s->evsel) ||
		 s->evsel->core.attr.type != wall->evsel->core.attr.type)
		return selected ? 0 : RUN_SKIP;
	else if (sample_timer__weigh(&wall->timer, s->evsel, s->sample, &ns))
		return -ENOMEM;
	else if (!selected)
		return RUN_SKIP;

	s->sample->period = ns;
	s->evsel = wall->evsel;
	return ns ? 0 : RUN_SKIP;
}
