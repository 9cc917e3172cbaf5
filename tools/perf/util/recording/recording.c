// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/zalloc.h>

#include "util/auxtrace.h"
#include "util/debug.h"
#include "util/text/escape.h"
#include "util/evlist.h"
#include "util/rlimit.h"
#include "util/recording/recording.h"
#include "util/recording/run-list.h"
#include "util/recording/salvage.h"
#include "util/session.h"
#include "util/time-utils.h"
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

/* Each run holds a file descriptor, and symbols need theirs. */
#define RUNS_IN_DEFAULT_FD_LIMIT	100

/**
 * struct recording - the runs of a file that has several
 * @list:  their names
 * @first: the first session, whose deletion takes the others with it
 * @runs:  one for each name; the session is NULL if that run cannot be read
 */
struct recording {
	struct run_list		list;
	struct perf_session	*first;
	struct {
		struct perf_data	data;
		struct perf_session	*session;
	} runs[];
};

static void recording__delete(struct recording *recording)
{
	run_list__exit(&recording->list);
	free(recording);
}

static void recording__open_runs(struct recording *recording, struct perf_data *first_data,
				 struct perf_tool *tool)
{
	const struct perf_data settings = *first_data;
	enum rlimit_action more_fds = NO_CHANGE;

	if (recording->list.nr > RUNS_IN_DEFAULT_FD_LIMIT)
		rlimit__increase_nofile(&more_fds);

	for (unsigned int i = 0; i < recording->list.nr; i++) {
		struct perf_data *data = recording->first ? &recording->runs[i].data : first_data;
		struct perf_session *session;

		*data = settings;
		data->path = recording->list.names[i];
		data->run_index = i;
		session = perf_session__new(data, tool);
		if (IS_ERR(session)) {
			salvage__warn(data->path, "cannot be read, and is left out.\n");
			*data = settings;
			continue;
		}
		session->recording = recording;
		recording->runs[i].session = session;
		recording->first = recording->first ?: session;
	}
}

struct perf_session *recording__open(struct perf_data *data, struct perf_tool *tool)
{
	struct recording *recording;
	struct run_list list;
	int err;

	data->run_index = 0;
	data->path = data->path ?: run_list__default_path();
	err = run_list__init(&list, data->path);
	if (err)
		return ERR_PTR(err);
	if (!strcmp(list.names[0], data->path)) {
		run_list__exit(&list);
		return perf_session__new(data, tool);
	}

	recording = zalloc(sizeof(*recording) + list.nr * sizeof(recording->runs[0]));
	if (!recording) {
		run_list__exit(&list);
		return ERR_PTR(-ENOMEM);
	}
	recording->list = list;
	recording__open_runs(recording, data, tool);
	if (recording->first)
		return recording->first;

	recording__delete(recording);
	return ERR_PTR(-EINVAL);
}

void recording__close(struct perf_session *session)
{
	struct recording *recording = session->recording;

	if (!recording || session != recording->first)
		return;

	for (unsigned int i = 0; i < recording->list.nr; i++) {
		struct perf_session *run = recording->runs[i].session;

		if (run && run != session) {
			zstd_fini(&run->zstd_data);
			perf_session__delete(run);
		}
	}
	session->data->path = NULL;
	recording__delete(recording);
}

struct perf_session *recording__first(struct perf_session *session)
{
	return session->recording ? session->recording->first : session;
}

struct perf_session *recording__next(const struct perf_session *session)
{
	const struct recording *recording = session->recording;

	if (!recording)
		return NULL;
	for (unsigned int i = session->data->run_index + 1; i < recording->list.nr; i++) {
		if (recording->runs[i].session)
			return recording->runs[i].session;
	}
	return NULL;
}

void recording__prepare_runs(struct perf_session *first)
{
	for (struct perf_session *run = recording__next(first); run; run = recording__next(run)) {
		run->itrace_synth_opts = first->itrace_synth_opts;
		ordered_events__set_alloc_size(&run->ordered_events,
					       first->ordered_events.max_alloc_size);
		if (zstd_init(&run->zstd_data, 0) < 0)
			pr_warning("Cannot decompress %s.\n", run->data->path);
#ifdef HAVE_LIBTRACEEVENT
		if (run->tevent.pevent)
			tep_set_function_resolver(run->tevent.pevent, machine__resolve_kernel_addr,
						  &run->machines.host);
#endif
	}
}

int recording__try_runs(struct perf_session *first, int (*setup)(struct perf_session *run))
{
	struct perf_session *run;

	if (!recording__next(first))
		return 0;

	recording__prepare_runs(first);
	recording__for_each_run(first, run) {
		if (setup(run)) {
			pr_err("That is so in %s. To read one run alone, name it in that way.\n",
			       run->data->path);
			return -EINVAL;
		}
	}
	return setup(first);
}

int recording__read_later_runs(struct perf_session *first,
			       int (*read_run)(struct perf_session *run))
{
	struct perf_session *run = first;
	int err = 0;

	while (!err && !session_done() && (run = recording__next(run))) {
		err = read_run(run);
		recording__release_run(run);
	}
	return err;
}

int recording__select_time(struct perf_session *run, const char *time_str, bool reltime,
			   struct perf_time_interval **ranges, int *nr)
{
	struct perf_time_interval *selected;
	int size, err;

	if (!time_str)
		return 0;
	err = perf_time__parse_for_ranges_reltime(time_str, run, &selected, &size, nr, reltime);
	if (err)
		return err;

	free(*ranges);
	*ranges = selected;
	itrace_synth_opts__set_time_range(run->itrace_synth_opts, selected, *nr);
	return 0;
}

void recording__release_run(struct perf_session *run)
{
	machines__destroy_kernel_maps(&run->machines);
	machines__exit(&run->machines);
	machines__init(&run->machines);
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

	if (!run->recording)
		return;
	fprintf(fp, "# run %u of %u: ", run->data->run_index + 1, run->recording->list.nr);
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
