// SPDX-License-Identifier: GPL-2.0
#include "util/record/hooks.h"

#include <errno.h>
#include <internal/evlist.h>
#include <linux/kernel.h>
#include <linux/perf_marker.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <subcmd/parse-options.h>
#include <unistd.h>

#include "util/clocks/clock-map.h"
#include "util/compress.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/text/array.h"

#define BATCH_SIZE	((size_t)256 << 10)

/* Each stage runs from the top. */
static const struct record_ops *const table[] = {
	&record_markers_ops,
	&record_span_events_ops,
	/* Adds events of no cgroup, which the markers are not to follow. */
	&record_waits_ops,
	/* Chooses the clock, so it precedes the rows that use one. */
	&record_tod_ops,
	&record_marker_rings_ops,
	&record_sensors_ops,
	&record_buffer_size_ops,
	&record_marker_buffers_ops,
	&record_pauses_ops,
	/* Maps a buffer too, so it follows the rows that may need all that is left. */
	&record_containers_ops,
	/* These touch the output, so they follow the rows that may refuse. */
	&record_keep_ops,
	&record_append_ops,
};

struct record_row {
	const struct record_ops	*ops;
	void			*priv;
	bool			wanted;
};

#define for_each_row(hooks, row) \
	for (struct record_row *row = (hooks)->rows; row && row->ops; row++)

/* Calls @op of each wanted row, until one fails. */
#define run_stage(hooks, op, ...) ({						\
	int __err = 0;								\
										\
	for_each_row(hooks, __row) {						\
		if (!__err && __row->wanted && __row->ops->op)			\
			__err = __row->ops->op(hooks, __row->priv, ##__VA_ARGS__) ?: \
				write_batch(hooks);				\
	}									\
	__err;									\
})

static size_t add_compressed_header(void *record, size_t increment)
{
	struct perf_event_header *header = record;

	if (!increment)
		*header = (struct perf_event_header){ .type = PERF_RECORD_COMPRESSED };
	increment = increment ?: sizeof(*header);
	header->size += increment;
	return increment;
}

static int write_compressed(struct record_hooks *hooks, char *bytes, size_t size)
{
	struct perf_session *session = hooks->session;
	char out[PERF_SAMPLE_MAX_SIZE];
	/* Readers have room for one ring buffer's worth. */
	const size_t most = min(sizeof(out), hooks->evlist->core.mmap_len) / 2;
	int err = 0;

	while (size && !err) {
		const size_t part = min(size, most);
		const ssize_t len = zstd_compress_stream_to_records(&session->zstd_data, out,
								    sizeof(out), bytes, part,
								    sizeof(out) / 2,
								    add_compressed_header);

		if (len < 0)
			return -EIO;
		session->bytes_transferred += part;
		session->bytes_compressed += len;
		err = hooks->write(hooks->rec, NULL, out, len);
		bytes += part;
		size -= part;
	}
	return err;
}

static int write_records(struct record_hooks *hooks, const void *records, size_t size)
{
	if (hooks->opts->comp_level)
		return write_compressed(hooks, (char *)records, size);
	return size ? hooks->write(hooks->rec, NULL, (void *)records, size) : 0;
}

static int write_batch(struct record_hooks *hooks)
{
	const size_t size = hooks->batch_size;

	hooks->batch_size = 0;
	return write_records(hooks, hooks->batch, size);
}

int record_hooks__queue(struct record_hooks *hooks, const void *records, size_t size)
{
	const bool large = size > BATCH_SIZE / 8;

	if (large || size > BATCH_SIZE - hooks->batch_size) {
		const int err = write_batch(hooks);

		if (err)
			return err;
	}
	if (large)
		return write_records(hooks, records, size);

	memcpy(hooks->batch + hooks->batch_size, records, size);
	hooks->batch_size += size;
	return 0;
}

static int add_option(struct record_hooks *hooks, const struct option *option)
{
	struct option *options = hooks->options;
	size_t nr;

	for (nr = 0; options && options[nr].type != OPTION_END; nr++) {
		if (option->long_name && options[nr].long_name &&
		    !strcmp(option->long_name, options[nr].long_name)) {
			options[nr] = *option;
			return 0;
		}
	}

	if (array__make_room(hooks->options, nr + 1, hooks->alloc_options))
		return -ENOMEM;
	hooks->options[nr] = *option;
	hooks->options[nr + 1] = (struct option)OPT_END();
	return 0;
}

int record_hooks__add_options(struct record_hooks *hooks, const struct option *options)
{
	int err = 0;

	for (; !err && options->type != OPTION_END; options++)
		err = add_option(hooks, options);
	return err;
}

int record_hooks__init(struct record_hooks *hooks, struct option **options)
{
	int err = record_hooks__add_options(hooks, *options);

	if (err)
		return err;

	hooks->rows = calloc(ARRAY_SIZE(table) + 1, sizeof(*hooks->rows));
	hooks->batch = malloc(BATCH_SIZE);
	if (!hooks->rows || !hooks->batch)
		return -ENOMEM;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		struct record_row *row = &hooks->rows[i];

		row->priv = zalloc(table[i]->priv_size);
		if (!row->priv && table[i]->priv_size)
			return -ENOMEM;
		row->ops = table[i];
		err = row->ops->init ? row->ops->init(hooks, row->priv) : 0;
		if (err)
			return err;
	}
	*options = hooks->options;
	return 0;
}

int record_hooks__add_events(struct record_hooks *hooks, const char **command)
{
	hooks->command = command;
	for_each_row(hooks, row)
		row->wanted = row->ops->wanted(hooks, row->priv);
	return run_stage(hooks, add_events);
}

int record_hooks__prepare(struct record_hooks *hooks)
{
	return run_stage(hooks, prepare);
}

int record_hooks__config(struct record_hooks *hooks, struct perf_session *session)
{
	hooks->session = session;
	return run_stage(hooks, config);
}

int record_hooks__opened(struct record_hooks *hooks)
{
	struct evsel *evsel;
	int err = run_stage(hooks, opened);

	if (err)
		return err;

	/* perf keeps this up to date only from the first time that it enables an event. */
	evlist__for_each_entry(hooks->evlist, evsel) {
		if (hooks->opts->target.initial_delay && evsel->core.attr.disabled &&
		    !evsel->core.attr.enable_on_exec)
			evsel->disabled = true;
	}
	hooks->paused = calloc(hooks->evlist->core.nr_entries, sizeof(*hooks->paused));
	return hooks->paused ? 0 : -ENOMEM;
}

static int announce_pauses(struct record_hooks *hooks)
{
	bool *was_paused = hooks->paused;
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(hooks->evlist, evsel) {
		const bool paused = evsel->core.fd && evsel__leader(evsel)->disabled;

		if (paused && !*was_paused)
			err = run_stage(hooks, paused, evsel, hooks->control_ns);
		else if (!paused && *was_paused)
			err = run_stage(hooks, resumed, evsel, record_hooks__now(hooks));
		if (err)
			return err;
		*was_paused++ = paused;
	}
	return 0;
}

void record_hooks__control(struct record_hooks *hooks)
{
	hooks->control_ns = record_hooks__now(hooks);
}

int record_hooks__begin_file(struct record_hooks *hooks)
{
	int err = run_stage(hooks, begin_file);

	if (err)
		return err;

	/* Each file stands alone, so it is told of a pause that is under way. */
	memset(hooks->paused, 0, hooks->evlist->core.nr_entries * sizeof(*hooks->paused));
	record_hooks__control(hooks);
	return announce_pauses(hooks);
}

/* perf record ends a round only if its own buffers had something, and readers wait for that. */
static int finish_last_round(struct record_hooks *hooks)
{
	struct perf_event_header end = { .type = PERF_RECORD_FINISHED_ROUND, .size = sizeof(end) };

	if (!hooks->unfinished_at || hooks->unfinished_at != *hooks->bytes_written ||
	    hooks->data->is_dir || hooks->evlist->overwrite_mmap)
		return 0;
	return record_hooks__write(hooks, &end);
}

int record_hooks__round(struct record_hooks *hooks)
{
	int err = finish_last_round(hooks);
	const u64 before = *hooks->bytes_written;

	if (!err)
		err = announce_pauses(hooks);
	if (err)
		return err;

	hooks->started = true;
	err = run_stage(hooks, round);
	hooks->unfinished_at = *hooks->bytes_written == before ? 0 : *hooks->bytes_written;
	return err;
}

/* perf reads until a round finds nothing, and leaves the events of a command to end with it. */
bool record_hooks__never_quiet(struct record_hooks *hooks, bool ending)
{
	if (hooks->feeds_itself && ending)
		evlist__disable(hooks->evlist);
	return hooks->feeds_itself;
}

int record_hooks__stop(struct record_hooks *hooks, int status)
{
	int err = run_stage(hooks, stop);

	return status ?: err;
}

int record_hooks__drained(struct record_hooks *hooks, int status)
{
	int err = run_stage(hooks, drained);

	return status ?: err;
}

int record_hooks__cut(struct record_hooks *hooks, const struct record_cut *cut)
{
	return run_stage(hooks, cut, cut);
}

void record_hooks__end_file(struct record_hooks *hooks)
{
	run_stage(hooks, end_file);
}

int record_hooks__finish(struct record_hooks *hooks, int status, bool exec_failed)
{
	hooks->session = NULL;
	if (exec_failed)
		hooks->started = false;

	for_each_row(hooks, row) {
		if (row->wanted && row->ops->finish)
			status = row->ops->finish(hooks, row->priv, status);
	}
	return status;
}

void record_hooks__exit(struct record_hooks *hooks)
{
	for_each_row(hooks, row) {
		if (row->ops->exit)
			row->ops->exit(hooks, row->priv);
		free(row->priv);
	}
	if (hooks->has_clock)
		live_clock__close(&hooks->clock);
	zfree(&hooks->rows);
	zfree(&hooks->options);
	zfree(&hooks->paused);
	zfree(&hooks->batch);
}

int record_hooks__wake_on(struct record_hooks *hooks, int fd)
{
	return min(0, perf_evlist__add_pollfd(&hooks->evlist->core, fd, NULL, POLLIN,
					      fdarray_flag__nonfilterable |
					      fdarray_flag__non_perf_event));
}

int record_hooks__use_clock(struct record_hooks *hooks, const char *option)
{
	struct record_opts *opts = hooks->opts;
	int clock;

	/* --per-thread would leave the samples without times. */
	opts->sample_time_set = true;

	/* AUX area traces are decoded on the default clock, so nothing else will do for them. */
	if (!hooks->has_clock && !opts->use_clockid &&
	    (opts->full_auxtrace || !access(PERF_CLOCK_DEVICE, R_OK)))
		hooks->has_clock = !live_clock__open(&hooks->clock, MAP_CLOCK_PERF, NULL);
	if (hooks->has_clock)
		return 0;

	if (!opts->use_clockid && opts->full_auxtrace) {
		pr_err("%s cannot read perf's default clock here, and AUX area tracing needs that clock.  Leave one of them out.\n",
		       option);
		return -EOPNOTSUPP;
	}
	if (!opts->use_clockid) {
		opts->use_clockid = true;
		opts->clockid = CLOCK_MONOTONIC;
	}
	clock = map_clock__from_clockid(opts->clockid);
	hooks->has_clock = clock >= 0 && !live_clock__open(&hooks->clock, clock, NULL);
	if (hooks->has_clock)
		return 0;

	pr_err("%s cannot read the clock given with -k.  Use -k monotonic.\n", option);
	return -EINVAL;
}

u64 record_hooks__now(const struct record_hooks *hooks)
{
	u64 now_ns = 0;

	if (hooks->has_clock)
		live_clock__read(&hooks->clock, &now_ns);
	return now_ns;
}

int record_hooks__start_thread(pthread_t *thread, void *(*run)(void *arg), void *arg)
{
	sigset_t all, old;
	int err;

	/* The main thread relies on signals to interrupt its poll(). */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(thread, NULL, run, arg);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -err;
}

int record_hooks__write_lost(struct record_hooks *hooks, struct evsel *evsel,
			     const struct perf_sample *from, u64 nr)
{
	struct {
		struct perf_record_lost	lost;
		__u64			id_sample[6];
	} record = {
		/* The kernel's own have no misc, and may have hit any thread. */
		.lost.header	= { .type = PERF_RECORD_LOST, .misc = PERF_RECORD_MISC_USER },
		.lost.id	= from->id ?: evsel->core.id[0],
		.lost.lost	= nr,
	};
	struct perf_sample sample = *from;

	sample.id = record.lost.id;
	record.lost.header.size = sizeof(record.lost) +
		perf_event__synthesize_id_sample(record.id_sample, evsel->core.attr.sample_type,
						 &sample);
	return record_hooks__queue(hooks, &record, record.lost.header.size);
}

int record_hooks__write(struct record_hooks *hooks, struct perf_event_header *record)
{
	return hooks->process(hooks->tool, (void *)record, NULL, NULL);
}

struct evsel *record_hooks__add_marker_event(struct record_hooks *hooks, const char *name)
{
	struct evsel *evsel = evlist__add_aux_dummy(hooks->evlist, /*system_wide=*/false);

	if (!evsel)
		return NULL;

	/* See evsel__is_marker(). */
	evsel->core.attr.config1 = PERF_COUNT_SW_MARKER;
	evsel__set_sample_bit(evsel, TIME);
	evsel__set_sample_bit(evsel, CPU);
	evsel__set_sample_bit(evsel, RAW);
	free(evsel->name);
	evsel->name = strdup(name);
	return evsel->name ? evsel : NULL;
}

int record_hooks__write_marker(struct record_hooks *hooks, struct evsel *evsel,
			       const struct perf_sample *from, const char *text)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	char raw[PERF_MARKER_MAX_SIZE + sizeof(u64)] = "";
	struct perf_sample sample = {
		.id		= evsel->core.id[0],
		.pid		= from->pid,
		.tid		= from->tid,
		.time		= from->time,
		.cpu		= from->cpu,
		.period		= 1,
		.raw_data	= raw,
	};
	size_t size = scnprintf(raw, PERF_MARKER_MAX_SIZE, "%s", text);
	union perf_event *event;
	int err;

	/* With its NUL, and padded so that it ends on a u64 after its u32 size */
	sample.raw_size = PERF_ALIGN(size + 1 + sizeof(u32), sizeof(u64)) - sizeof(u32);

	size = perf_event__sample_event_size(&sample, attr->sample_type, attr->read_format);
	event = zalloc(size);
	if (!event)
		return -ENOMEM;

	event->header = (struct perf_event_header){
		.type = PERF_RECORD_SAMPLE, .misc = PERF_RECORD_MISC_USER, .size = size,
	};
	err = perf_event__synthesize_sample(event, attr->sample_type, attr->read_format, &sample);
	if (!err)
		err = record_hooks__queue(hooks, event, size);
	free(event);
	return err;
}
