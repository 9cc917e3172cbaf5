// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/zalloc.h>
#include "util/recording/session-clocks.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/header.h"
#include "util/marker/grammar.h"
#include "util/marker/event.h"
#include "util/recording/run-list.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/tool.h"
#include "util/recording/placement.h"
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
	struct perf_tool tool;

	const char *marker;
	u64 first_time, last_time;

	const char *comm;
	struct start by_pid, by_comm, workload;
};

struct run {
	struct list_head node;
	char *path;
	unsigned int input;	/* which call added it */

	struct search search;
	struct perf_data data;
	struct perf_session *session;
	const struct clock_map *map;	/* NULL if it has no wall time */
	struct clock_range range;
};

struct source_recording {
	struct source_context ctx;
	struct list_head runs;
	unsigned int nr_inputs;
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

static int search_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			 struct perf_sample *sample, struct evsel *evsel,
			 struct machine *machine __maybe_unused)
{
	struct search *search = container_of(tool, struct search, tool);
	struct marker marker;
	const char *text;
	size_t len;

	if (!search->marker || !evsel__is_marker(evsel) || !is_timed(sample))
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

static int search_comm(const struct perf_tool *tool, union perf_event *event,
		       struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct search *search = container_of(tool, struct search, tool);
	const struct perf_record_comm *comm = &event->comm;

	if (!search->workload.pid && !strncmp(comm->comm, WORKLOAD_COMM, sizeof(comm->comm)))
		search->workload.pid = comm->pid;
	if (!(event->header.misc & PERF_RECORD_MISC_COMM_EXEC) || !is_timed(sample))
		return 0;

	start__update(&search->by_pid, comm->pid, sample->time);
	start__update(&search->workload, comm->pid, sample->time);
	if (search->comm && !strncmp(comm->comm, search->comm, sizeof(comm->comm))) {
		if (!search->by_comm.time || sample->time < search->by_comm.time)
			search->by_comm.pid = comm->pid;
		if (search->by_comm.pid == (pid_t)comm->pid)
			search->by_comm.time = sample->time;
	}
	return 0;
}

static int search_fork(const struct perf_tool *tool, union perf_event *event,
		       struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct search *search = container_of(tool, struct search, tool);

	if (event->fork.pid == event->fork.tid && is_timed(sample) &&
	    !(event->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		start__update(&search->by_pid, event->fork.pid, sample->time);
	return 0;
}

static int search_feature(struct perf_session *session, union perf_event *event)
{
	return event->feat.feat_id < HEADER_LAST_FEATURE ?
	       perf_event__process_feature(session, event) : 0;
}

static void run__close(struct run *run)
{
	if (run->session) {
		zstd_fini(&run->session->zstd_data);
		perf_session__delete(run->session);
	}
	run->session = NULL;
	run->map = NULL;
}

/* A session is read once, so each search has a new one. With @search, it is read. */
static void run__open(struct run *run, const struct search *search)
{
	struct perf_tool *tool = &run->search.tool;
	const int was_verbose = verbose;
	const bool was_quiet = quiet;
	struct perf_session *session;

	run__close(run);
	run->search = search ? *search : (struct search){};
	perf_tool__init(tool, /*ordered_events=*/false);
	tool->sample	= search_sample;
	tool->comm	= search_comm;
	tool->fork	= search_fork;
	tool->attr	= perf_event__process_attr;
	tool->feature	= search_feature;
	tool->no_warn	= true;
	run->data =
		(struct perf_data){ .path = run->path, .mode = PERF_DATA_MODE_READ, .force = true };

	/* The command's own session reports whatever is wrong with the file. */
	verbose = -1;
	quiet = true;
	session = perf_session__new(&run->data, tool);
	if (!IS_ERR(session)) {
		run->session = session;
		zstd_init(&session->zstd_data, 0);
		perf_session__clocks(session);
		if (search || perf_session__clocks_streamed(session))
			perf_session__process_events(session);
		if (perf_session__clock_range(session, &run->range))
			run->map = perf_session__clocks(session);
	}
	verbose = was_verbose;
	quiet = was_quiet;
}

static struct list_head *open_runs(struct source_context *ctx)
{
	struct source_recording *recording = to_recording(ctx);
	struct run *run;

	if (!recording->opened) {
		list_for_each_entry(run, &recording->runs, node)
			run__open(run, NULL);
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
		if (!run->map)
			continue;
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
		if (run->map && (!boot || run->input == boot->input))
			boot = run;
	}
	list_for_each_entry(run, runs, node) {
		if (run->map && !same_boot(run, boot)) {
			pr_warning("The recordings are of several boots. Stamps that count from boot are taken to be of %s; start= gives another boot's time.\n",
				   boot->path);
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
	if (!recording->boot || !recording->boot->map || id < 0 || ns < 0)
		return -ENODATA;

	list_for_each_entry(run, &recording->runs, node) {
		u64 start, end, distance;

		if (!run->map || !same_boot(run, recording->boot) || !clock_map__has(run->map, id))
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

static int context__process_start(struct source_context *ctx, pid_t *pid, const char *comm,
				  s64 *wall_ns)
{
	const struct search search = { .comm = comm, .by_pid.pid = *pid };
	struct list_head *runs = open_runs(ctx);
	int err = -ESRCH;
	struct run *run;

	list_for_each_entry(run, runs, node) {
		const struct start *start = search.by_pid.pid ? &run->search.by_pid :
								&run->search.by_comm;
		bool sure;

		if (run->map)
			run__open(run, &search);
		if (!run->map)
			continue;
		sure = start->time;
		if (!sure && !search.by_pid.pid && err)
			start = &run->search.workload;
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
	const struct search search = { .marker = name };
	struct list_head *runs = open_runs(ctx);
	int err = -ENOENT;
	struct run *run;

	list_for_each_entry(run, runs, node) {
		if (run->map)
			run__open(run, &search);
		if (!run->map || !run->search.first_time)
			continue;
		*wall_ns = clock_map__wall(run->map, last ? run->search.last_time :
							    run->search.first_time);
		err = 0;
		if (!last)
			break;
	}
	return err;
}

struct source_context *source_recording__new(void)
{
	struct source_recording *recording = zalloc(sizeof(*recording));

	if (!recording)
		return NULL;
	INIT_LIST_HEAD(&recording->runs);
	recording->ctx = (struct source_context){
		.range		= context__range,
		.to_wall	= context__to_wall,
		.process_start	= context__process_start,
		.marker		= context__marker,
	};
	return &recording->ctx;
}

static bool is_pipe(const char *path)
{
	struct stat st;

	return !strcmp(path, "-") ||
	       (!stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode));
}

int source_recording__add(struct source_context *ctx, const char *path)
{
	struct source_recording *recording = to_recording(ctx);
	struct run_list names;
	int err;

	if (!path || is_pipe(path))
		return 0;
	err = run_list__init(&names, path);
	if (err)
		return err;

	for (unsigned int i = 0; !err && i < names.nr; i++) {
		struct run *run = zalloc(sizeof(*run));

		if (run)
			run->path = strdup(names.names[i]);
		if (!run || !run->path) {
			free(run);
			err = -ENOMEM;
			break;
		}
		run->input = recording->nr_inputs;
		list_add_tail(&run->node, &recording->runs);
	}
	recording->nr_inputs++;
	recording->opened = false;
	run_list__exit(&names);
	return err;
}

void source_recording__delete(struct source_context *ctx)
{
	struct run *run, *next;

	if (!ctx)
		return;
	list_for_each_entry_safe(run, next, &to_recording(ctx)->runs, node) {
		run__close(run);
		free(run->path);
		free(run);
	}
	free(to_recording(ctx));
}
