// SPDX-License-Identifier: GPL-2.0
#include "util/report/placement.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/marker/event.h"
#include "util/marker/grammar.h"
#include "util/recording/recording.h"
#include "util/recording/session-clocks.h"
#include "util/report/log-tasks.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/text/scan.h"

/* What perf record calls the workload until it has been executed. */
#define WORKLOAD_COMM	"perf-exec"

/* A sample time, or 0 for none. */
struct start {
	pid_t pid;
	u64 time;
};

/* One pass over the records of a run, in search of a marker or a process. */
struct search {
	struct run_observer observer;

	const char *marker;
	u64 first_time, last_time;

	const char *comm;
	struct start by_pid, by_comm, workload;
};

/* A run that has wall time */
struct run {
	struct list_head node;
	struct perf_session *session;
	const struct clock_map *map;
	struct clock_range range;
	struct task_ids ids;		/* read when first needed */
};

struct input {
	struct list_head node;
	char *path;
	struct perf_session *session;
};

struct source_recording {
	struct source_context ctx;
	struct run_observer observer;
	struct list_head inputs;
	struct list_head runs;
	bool opened;
	const struct run *boot;		/* a run of the boot that system clocks belong to */
};

static struct source_recording *to_recording(struct source_context *ctx)
{
	return container_of(ctx, struct source_recording, ctx);
}

static bool is_timed(const struct perf_sample *sample)
{
	return sample->time && sample->time != (u64)-1;
}

static int search_sample(struct run_observer *observer, struct run_sample *s)
{
	struct search *search = container_of(observer, struct search, observer);
	const struct perf_sample *sample = s->sample;
	struct marker marker;
	const char *text;
	size_t len;

	if (!evsel__is_marker(s->evsel) || !is_timed(sample))
		return 0;
	text = marker__text(sample, &len);
	marker__parse(&marker, text, len);
	if (text__equal((struct text){ marker.name, marker.name_len }, text__of(search->marker))) {
		search->first_time = min(search->first_time ?: sample->time, sample->time);
		search->last_time = max(search->last_time, sample->time);
	}
	return 0;
}

/* A process starts at its last exec: launchers and shells go before the real program. */
static void start__update(struct start *start, pid_t pid, u64 time)
{
	if (start->pid == pid)
		start->time = max(start->time, time);
}

static void search_comm(struct search *search, const union perf_event *event,
			const struct perf_sample *sample)
{
	const struct perf_record_comm *comm = &event->comm;

	if (!search->workload.pid && !strncmp(comm->comm, WORKLOAD_COMM, sizeof(comm->comm)))
		search->workload.pid = comm->pid;
	if (!(event->header.misc & PERF_RECORD_MISC_COMM_EXEC) || !is_timed(sample))
		return;

	start__update(&search->by_pid, comm->pid, sample->time);
	start__update(&search->workload, comm->pid, sample->time);
	if (search->comm && !strncmp(comm->comm, search->comm, sizeof(comm->comm))) {
		if (!search->by_comm.time || sample->time < search->by_comm.time)
			search->by_comm.pid = comm->pid;
		if (search->by_comm.pid == (pid_t)comm->pid)
			search->by_comm.time = sample->time;
	}
}

static int search_process(struct run_observer *observer, struct perf_session *run __maybe_unused,
			  const union perf_event *event, const struct perf_sample *sample)
{
	struct search *search = container_of(observer, struct search, observer);

	if (event->header.type == PERF_RECORD_COMM)
		search_comm(search, event, sample);
	if (event->header.type == PERF_RECORD_FORK && event->fork.pid == event->fork.tid &&
	    is_timed(sample) && !(event->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		start__update(&search->by_pid, event->fork.pid, sample->time);
	return 0;
}

/* Only a saved pipe without anchors has to be read for its clocks. */
static int skip_records(struct run_observer *observer __maybe_unused, struct perf_session *session)
{
	return perf_session__clocks_streamed(session) ? 0 : RUN_SKIP;
}

static int add_run(struct run_observer *observer, struct perf_session *session)
{
	struct source_recording *recording = container_of(observer, struct source_recording,
							  observer);
	struct clock_range range;
	struct run *run;

	if (!perf_session__clock_range(session, &range))
		return 0;

	run = malloc(sizeof(*run));
	if (!run)
		return -ENOMEM;
	*run = (struct run){
		.session = session, .map = perf_session__clocks(session), .range = range
	};
	task_ids__init(&run->ids);
	list_add_tail(&run->node, &recording->runs);
	recording->ctx.utc_offset_s = run->map->utc_offset_s;
	return 0;
}

/* The command's own session reports whatever is wrong with a file. */
static struct list_head *open_runs(struct source_context *ctx)
{
	struct source_recording *recording = to_recording(ctx);
	struct input *input;

	if (recording->opened)
		return &recording->runs;

	list_for_each_entry(input, &recording->inputs, node) {
		if (input->session)
			continue;
		input->session = recording__peek(input->path);
		if (!input->session)
			continue;
		recording__observe(input->session, &recording->observer);
		recording__read(input->session);
	}
	recording->opened = true;
	return &recording->runs;
}

static int context__range(struct source_context *ctx, s64 *first_wall_ns, s64 *last_wall_ns)
{
	u64 first_ns = ~0ULL, last_ns = 0;
	struct list_head *runs = open_runs(ctx);
	const struct run *run;

	list_for_each_entry(run, runs, node) {
		first_ns = min(first_ns, run->range.min_wall_ns);
		last_ns = max(last_ns, run->range.max_wall_ns);
	}
	*first_wall_ns = first_ns;
	*last_wall_ns = last_ns;
	return first_ns <= last_ns ? 0 : -ENODATA;
}

static bool same_boot(const struct run *a, const struct run *b)
{
	return a == b || (*a->map->boot_id && !strcmp(a->map->boot_id, b->map->boot_id));
}

/* A log does not say which boot its clock is of: take the last of the first input. */
static const struct run *choose_boot(struct source_context *ctx)
{
	struct list_head *runs = open_runs(ctx);
	const struct run *run, *boot = NULL;

	list_for_each_entry(run, runs, node) {
		if (!boot || recording__first(run->session) == recording__first(boot->session))
			boot = run;
	}
	list_for_each_entry(run, runs, node) {
		if (!same_boot(run, boot)) {
			pr_warning("The recordings are of several boots. Stamps that count from boot are taken to be of %s; start= gives another boot's time.\n",
				   boot->session->data->path);
			break;
		}
	}
	return boot;
}

static int map_clock_of(enum source_clock clock)
{
	return map_clock__parse(source_clock__name(clock));
}

static int context__to_wall(struct source_context *ctx, enum source_clock clock, s64 ns,
			    s64 *wall_ns)
{
	struct source_recording *recording = to_recording(ctx);
	const struct run *run, *nearest = NULL;
	u64 time, least = ~0ULL, value = ns;
	int id = map_clock_of(clock);

	if (!recording->boot)
		recording->boot = choose_boot(ctx);
	if (!recording->boot || id < 0 || ns < 0)
		return -ENODATA;

	list_for_each_entry(run, &recording->runs, node) {
		u64 start, end, distance;

		if (!same_boot(run, recording->boot) || !clock_map__has(run->map, id))
			continue;
		start = clock_map__to_clock(run->map, id, run->range.start);
		end = clock_map__to_clock(run->map, id, run->range.end);
		distance = value < start ? start - value : value > end ? value - end : 0;
		if (distance < least) {
			least = distance;
			nearest = run;
		}
	}
	if (!nearest)
		return -ENODATA;

	/* One clock may have started before another, so that the map has no time for it. */
	if (clock_map__from_clock(nearest->map, id, value, &time))
		*wall_ns = clock_map__wall(nearest->map, time);
	else
		*wall_ns = nearest->range.start_wall_ns + value -
			   clock_map__to_clock(nearest->map, id, nearest->range.start);
	return 0;
}

static const char *context__release(struct source_context *ctx)
{
	const struct run *boot = to_recording(ctx)->boot;

	return boot ? boot->session->header.env.os_release : NULL;
}

static int context__process_start(struct source_context *ctx, pid_t *pid, const char *comm,
				  s64 *wall_ns)
{
	const pid_t wanted = *pid;
	struct list_head *runs = open_runs(ctx);
	int err = -ESRCH;
	struct run *run;

	list_for_each_entry(run, runs, node) {
		struct search search = {
			.observer.record = search_process, .comm = comm, .by_pid.pid = wanted
		};
		const struct start *start = wanted ? &search.by_pid : &search.by_comm;
		bool sure;

		recording__read_ahead(run->session->data->path, &search.observer);
		sure = start->time;
		if (!sure && !wanted && err)
			start = &search.workload;
		if (!start->time)
			continue;

		*pid = start->pid;
		*wall_ns = clock_map__wall(run->map, start->time);
		err = 0;
		if (sure)
			break;
	}
	return err;
}

static int context__marker(struct source_context *ctx, const char *name, bool last, s64 *wall_ns)
{
	struct list_head *runs = open_runs(ctx);
	int err = -ENOENT;
	struct run *run;

	list_for_each_entry(run, runs, node) {
		struct search search = { .observer.sample = search_sample, .marker = name };

		recording__read_ahead(run->session->data->path, &search.observer);
		if (!search.first_time)
			continue;
		*wall_ns = clock_map__wall(run->map, last ? search.last_time : search.first_time);
		err = 0;
		if (!last)
			break;
	}
	return err;
}

int source_recording__find_task(struct source_context *ctx, const struct source_spec *spec,
				struct log_who *who)
{
	const struct log_who written = *who;
	struct list_head *runs = open_runs(ctx);
	struct log_tasks log = { .spec = spec };
	struct run *run;

	list_for_each_entry(run, runs, node) {
		u64 begin_ns = max(written.begin_ns, run->range.min_wall_ns);
		int err;

		if (begin_ns > min(written.end_ns, run->range.max_wall_ns) ||
		    !clock_map__from_clock(run->map, MAP_CLOCK_REALTIME, begin_ns, &who->begin_ns))
			continue;
		who->end_ns = who->begin_ns + written.end_ns - begin_ns;
		who->pid = written.pid;
		who->tid = written.tid;

		err = run->ids.has_read ? 0 : task_ids__read_ahead(&run->ids, run->session);
		if (!err)
			err = log_tasks__choose(&log, &run->ids, who, 1);
		if (err)
			return err;
		log_tasks__resolve(&log, &run->ids, who);
		if (task_ids__find(&run->ids, 0, who->tid != -1 ? who->tid : who->pid,
				   who->begin_ns, who->end_ns))
			break;
	}
	return 0;
}

struct source_context *source_recording__new(void)
{
	struct source_recording *recording = zalloc(sizeof(*recording));

	if (!recording)
		return NULL;
	INIT_LIST_HEAD(&recording->inputs);
	INIT_LIST_HEAD(&recording->runs);
	recording->observer.begin_run = skip_records;
	recording->observer.end_run = add_run;
	recording->ctx = (struct source_context){
		.range		= context__range,
		.to_wall	= context__to_wall,
		.process_start	= context__process_start,
		.marker		= context__marker,
		.release	= context__release,
	};
	return &recording->ctx;
}

int source_recording__add(struct source_context *ctx, const char *path)
{
	struct source_recording *recording = to_recording(ctx);
	struct input *input;

	if (!path)
		return 0;

	input = zalloc(sizeof(*input));
	if (input)
		input->path = strdup(path);
	if (!input || !input->path) {
		free(input);
		return -ENOMEM;
	}
	list_add_tail(&input->node, &recording->inputs);
	recording->opened = false;
	return 0;
}

void source_recording__delete(struct source_context *ctx)
{
	struct input *input, *next_input;
	struct run *run, *next_run;

	if (!ctx)
		return;
	list_for_each_entry_safe(run, next_run, &to_recording(ctx)->runs, node) {
		task_ids__exit(&run->ids);
		free(run);
	}
	list_for_each_entry_safe(input, next_input, &to_recording(ctx)->inputs, node) {
		perf_session__delete(input->session);
		free(input->path);
		free(input);
	}
	free(to_recording(ctx));
}
