// SPDX-License-Identifier: GPL-2.0
#include "util/recording/recording.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/err.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/recording/run-list.h"
#include "util/recording/run.h"
#include "util/recording/salvage.h"
#include "util/recording/session-clocks.h"
#include "util/recording/time-select.h"
#include "util/rlimit.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/text/escape.h"
#include "util/tool.h"
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

/* Each run holds a file descriptor, and symbols need theirs. */
#define RUNS_IN_DEFAULT_FD_LIMIT	100

/**
 * struct recording - the runs of an input, and who follows their reading
 * @list:	 their names
 * @has_runs:	 the names are not just that of the input
 * @first:	 the first session, whose deletion takes the others with it
 * @path:	 what the caller's perf_data was named
 * @tool:	 of all runs
 * @own_tool:	 for a caller that brings none
 * @tool_sample: the tool's handler, while deliver_sample() stands in for it
 * @observers:	 of struct run_observer
 * @quiet:	 this is a look ahead
 * @err:	 the first error of an observer, which the session does not pass on
 * @runs:	 one for each name; the session is NULL if that run cannot be read
 */
struct recording {
	struct run_list		list;
	bool			has_runs;
	struct perf_session	*first;
	const char		*path;
	struct perf_tool	*tool;
	struct perf_tool	own_tool;
	event_sample		tool_sample;
	struct list_head	observers;
	bool			quiet;
	int			err;
	struct {
		struct perf_data	data;
		struct perf_session	*session;
	} runs[];
};

struct loudness {
	int	verbose;
	bool	quiet;
	bool	dump_trace;
};

static const struct loudness silence = { .verbose = -1, .quiet = true };

/* Returns what it was before. */
static struct loudness set_loudness(struct loudness loudness)
{
	const struct loudness before = { verbose, quiet, dump_trace };

	verbose = loudness.verbose;
	quiet = loudness.quiet;
	dump_trace = loudness.dump_trace;
	return before;
}

int recording__process_feature(struct perf_session *session, union perf_event *event)
{
	/* The record that ends the features is numbered one past the last. */
	if (event->feat.feat_id >= HEADER_LAST_FEATURE)
		return 0;
	return perf_event__process_feature(session, event);
}

static void init_own_tool(struct perf_tool *tool, bool look_ahead)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->ordering_requires_timestamps = true;
	tool->no_warn		= look_ahead;
	tool->attr		= perf_event__process_attr;
	tool->event_update	= perf_event__process_event_update;
	tool->feature		= recording__process_feature;
	tool->id_index		= perf_event__process_id_index;
#ifdef HAVE_LIBTRACEEVENT
	tool->tracing_data	= perf_event__process_tracing_data;
#endif
	if (look_ahead)
		return;

	tool->comm		= perf_event__process_comm;
	tool->fork		= perf_event__process_fork;
	tool->exit		= perf_event__process_exit;
	tool->mmap		= perf_event__process_mmap;
	tool->mmap2		= perf_event__process_mmap2;
	tool->namespaces	= perf_event__process_namespaces;
	tool->build_id		= perf_event__process_build_id;
}

static struct recording *recording__new(const char *path, struct perf_tool *tool, bool look_ahead)
{
	struct recording *recording;
	struct run_list list;
	int err = run_list__init(&list, path);

	if (err)
		return ERR_PTR(err);
	recording = zalloc(sizeof(*recording) + list.nr * sizeof(recording->runs[0]));
	if (!recording) {
		run_list__exit(&list);
		return ERR_PTR(-ENOMEM);
	}

	recording->list = list;
	recording->has_runs = strcmp(list.names[0], path);
	recording->path = path;
	recording->tool = tool ?: &recording->own_tool;
	recording->quiet = look_ahead;
	init_own_tool(&recording->own_tool, look_ahead);
	INIT_LIST_HEAD(&recording->observers);
	return recording;
}

static void recording__delete(struct recording *recording)
{
	run_list__exit(&recording->list);
	free(recording);
}

/* The first run that opens gets @first_data, if there is one. */
static struct perf_session *open_runs(struct recording *recording, struct perf_data settings,
				      struct perf_data *first_data)
{
	enum rlimit_action more_fds = NO_CHANGE;
	struct perf_session *session = NULL;
	bool lost_runs = false;

	if (recording->list.nr > RUNS_IN_DEFAULT_FD_LIMIT)
		rlimit__increase_nofile(&more_fds);

	for (unsigned int i = 0; i < recording->list.nr; i++) {
		struct perf_data *data = first_data ?: &recording->runs[i].data;

		*data = settings;
		data->path = recording->list.names[i];
		data->run_index = i;
		session = perf_session__new(data, recording->tool);
		if (IS_ERR(session)) {
			if (recording->has_runs)
				damage__warn(data->path, "cannot be read, and is left out.\n");
			*data = settings;
			lost_runs = true;
			continue;
		}
		session->run->recording = recording;
		recording->runs[i].session = session;
		recording->first = recording->first ?: session;
		first_data = NULL;
	}
	if (recording->first) {
		recording->first->data->run.lost_others |= lost_runs;
		return recording->first;
	}

	recording__delete(recording);
	return session;
}

struct perf_session *recording__open(struct perf_data *data, struct perf_tool *tool)
{
	struct recording *recording;

	data->path = data->path ?: run_list__default_path();
	recording = recording__new(data->path, tool, /*look_ahead=*/false);
	return IS_ERR(recording) ? ERR_CAST(recording) : open_runs(recording, *data, data);
}

struct perf_session *recording__peek(const char *path)
{
	const struct perf_data data = { .mode = PERF_DATA_MODE_READ, .force = true };
	struct recording *recording;
	struct perf_session *session;
	struct loudness before;
	struct stat st;

	if (!strcmp(path, "-") ||
	    (!stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode)))
		return NULL;

	before = set_loudness(silence);
	recording = recording__new(path, NULL, /*look_ahead=*/true);
	session = IS_ERR(recording) ? NULL : open_runs(recording, data, NULL);
	set_loudness(before);
	return IS_ERR_OR_NULL(session) ? NULL : session;
}

int run__init(struct perf_session *session)
{
	session->run = zalloc(sizeof(*session->run));
	return session->run ? 0 : -ENOMEM;
}

static void close_recording(struct recording *recording)
{
	struct perf_session *first = recording->first, *run = recording__next(first), *next;

	for (; run; run = next) {
		next = recording__next(run);
		perf_session__delete(run);
	}
	first->data->path = recording->path;
	recording__delete(recording);
}

void run__exit(struct perf_session *session)
{
	struct recording *recording;

	if (!session->run)
		return;

	recording = session->run->recording;
	if (session->data && !(recording && recording->quiet))
		damage__report(session);
	perf_session__free_clocks(session);
	free(session->run->time);
	free(session->run->damage.stretches);

	if (recording)
		zstd_fini(&session->zstd_data);
	if (recording && session == recording->first)
		close_recording(recording);
	zfree(&session->run);
}

void recording__observe(struct perf_session *session, struct run_observer *observer)
{
	list_add_tail(&observer->node, &session->run->recording->observers);
}

/* Calls @op of each observer that has it, until one returns other than 0. */
#define notify(recording, op, ...) ({						\
	struct run_observer *observer;						\
	int ret = 0;								\
										\
	list_for_each_entry(observer, &(recording)->observers, node) {		\
		ret = observer->op ? observer->op(observer, __VA_ARGS__) : 0;	\
		if (ret)							\
			break;							\
	}									\
	if (ret < 0 && !(recording)->err)					\
		(recording)->err = ret;						\
	ret;									\
})

int run__deliver(struct perf_session *session, const union perf_event *event,
		 const struct perf_sample *sample)
{
	struct recording *recording = session->run->recording;

	if (salvage__sample_is_damaged(session, sample))
		return -EFAULT;
	if (session->run->time && event->header.type == PERF_RECORD_SAMPLE)
		time_select__follow(session, sample->time);
	return recording ? notify(recording, record, session, event, sample) : 0;
}

static int deliver_sample(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct perf_session *run = container_of(evsel->evlist->env, struct perf_session,
						header.env);
	struct run_sample s = { run, event, sample, evsel, machine };
	struct recording *recording = run->run->recording;
	int err = notify(recording, sample, &s);

	if (err)
		return min(err, 0);
	return recording->tool_sample(tool, event, sample, s.evsel, machine);
}

/* What the command has set in the first session holds for all. */
static void prepare_run(struct perf_session *run, const struct perf_session *first)
{
	run->itrace_synth_opts = first->itrace_synth_opts;
	ordered_events__set_alloc_size(&run->ordered_events, first->ordered_events.max_alloc_size);
#ifdef HAVE_LIBTRACEEVENT
	if (run->tevent.pevent)
		tep_set_function_resolver(run->tevent.pevent, machine__resolve_kernel_addr,
					  &run->machines.host);
#endif
}

static void release_symbols(struct recording *recording, struct perf_session *run)
{
	struct run_observer *observer;

	list_for_each_entry(observer, &recording->observers, node) {
		if (observer->keeps_symbols)
			return;
	}
	machines__destroy_kernel_maps(&run->machines);
	machines__exit(&run->machines);
	machines__init(&run->machines);
}

static int read_run(struct recording *recording, struct perf_session *run)
{
	int err;

	prepare_run(run, recording->first);
	err = notify(recording, begin_run, run);
	if (!err)
		err = perf_session__process_events(run);
	else if (err == RUN_SKIP)
		err = 0;
	if (!recording->quiet)
		damage__report(run);
	if (recording->err || err)
		return recording->err ?: err;

	time_select__end(run);
	err = notify(recording, end_run, run);
	if (!err && recording__next(run))
		release_symbols(recording, run);
	return err;
}

static int read_runs(struct recording *recording)
{
	struct perf_session *run;
	int err = 0;

	recording->tool_sample = recording->tool->sample;
	recording->tool->sample = deliver_sample;
	recording__for_each_run(recording->first, run) {
		err = read_run(recording, run);
		if (err || session_done())
			break;
	}
	recording->tool->sample = recording->tool_sample;
	return err;
}

int recording__read(struct perf_session *session)
{
	struct recording *recording = session->run->recording;
	struct loudness before;
	int err;

	if (!recording->quiet)
		return read_runs(recording);

	before = set_loudness(silence);
	err = read_runs(recording);
	set_loudness(before);
	return err;
}

int recording__read_ahead(const char *path, struct run_observer *observer)
{
	struct perf_session *session = recording__peek(path);
	int err;

	if (!session)
		return -ESPIPE;

	if (observer->file_order)
		session->run->recording->tool->ordered_events = false;
	recording__observe(session, observer);
	err = recording__read(session);
	perf_session__delete(session);
	return err;
}

struct perf_session *recording__first(struct perf_session *session)
{
	return session->run->recording ? session->run->recording->first : session;
}

struct perf_session *recording__next(const struct perf_session *session)
{
	const struct recording *recording = session->run->recording;

	if (!recording)
		return NULL;
	for (unsigned int i = session->data->run_index + 1; i < recording->list.nr; i++) {
		if (recording->runs[i].session)
			return recording->runs[i].session;
	}
	return NULL;
}

bool recording__has_runs(const struct perf_session *session)
{
	return session->run && session->run->recording && session->run->recording->has_runs;
}

u64 recording__sample_type(struct perf_session *session)
{
	struct perf_session *run;
	u64 sample_type = 0;

	recording__for_each_run(session, run)
		sample_type |= __evlist__combined_sample_type(run->evlist);
	return sample_type;
}

void recording__fprintf_run(const struct perf_session *run, FILE *fp)
{
	const char *path = run->data->path;

	if (!recording__has_runs(run))
		return;
	fprintf(fp, "# run %u of %u: ", run->data->run_index + 1, run->run->recording->list.nr);
	escape__fprintf(fp, path, strlen(path), ESCAPE_LINE);
	fputc('\n', fp);
}

void recording__fprintf_info(struct perf_session *session, FILE *fp, bool full)
{
	struct perf_session *run;

	recording__for_each_run(session, run) {
		recording__fprintf_run(run, fp);
		perf_session__fprintf_info(run, fp, full);
	}
}
