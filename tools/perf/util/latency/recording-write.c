// SPDX-License-Identifier: GPL-2.0
/*
 * A run as a perf.data file.
 *
 * Windows and gaps are samples of the kernel's hwlat tracepoints, in the format
 * that tracefs gives. They are made from what the ioctl returned rather than
 * read from a ring buffer: none can be lost, another run's do not mix in, and
 * each is stamped with the time at which its window or gap began.
 *
 * What the tracepoints do not tell is in notes: RAW samples of a dummy event,
 * each a JSON object. perf-latency(1) describes them.
 */
#include "util/latency/perf-data.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>
#include <internal/evlist.h>
#include <internal/evsel.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include "util/clocks/anchor.h"
#include "util/clocks/recorder.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/recording/anchors.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/synthetic-events.h"
#include "util/latency/print.h"
#include "util/latency/samples.h"

#define SAMPLE_TYPE	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
			 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)
/* Readers sort a round in memory. No window is ever this many behind another. */
#define ROUND_WINDOWS	(2 * LATENCY_MAX_CPUS)

struct latency_recording {
	const struct latency_result	*result;
	struct perf_data		data;
	struct perf_session		*session;
	struct evlist			*evlist;
	struct latency_layout		layouts[LATENCY_NR_TRACEPOINTS];
	struct evsel			*notes;
	struct clock_recorder		*clocks;
	pid_t				pid;
	u64				windows;
	/* The end of the latest window, which is the time given to notes. */
	u64				time_ns;
	int				error;
	/* A window goes out in one write, or slow storage would hold up the measuring. */
	size_t				batch_size;
	char				batch[PERF_SAMPLE_MAX_SIZE];
	char				raw[LATENCY_MAX_RAW_SIZE + sizeof(u64)];
	union {
		union perf_event	event;
		char			event_space[PERF_SAMPLE_MAX_SIZE];
	};
};

/* After a failure nothing more is written, so that the data ends on a whole record. */
static int flush(struct latency_recording *rec)
{
	if (!rec->error && rec->batch_size &&
	    perf_data__write(&rec->data, rec->batch, rec->batch_size) < 0)
		rec->error = -errno;
	if (!rec->error)
		rec->session->header.data_size += rec->batch_size;
	rec->batch_size = 0;
	return rec->error;
}

static int write_event(void *ctx, struct perf_event_header *event)
{
	struct latency_recording *rec = ctx;

	if (rec->batch_size + event->size > sizeof(rec->batch))
		flush(rec);
	memcpy(rec->batch + rec->batch_size, event, event->size);
	rec->batch_size += event->size;
	return rec->error;
}

/* The first @size bytes of rec->raw are the sample's data. */
static int write_sample(struct latency_recording *rec, const struct evsel *evsel, u32 cpu,
			u64 time_ns, size_t size)
{
	struct perf_sample sample = {
		.id		= evsel->core.id[0],
		.pid		= rec->pid,
		.tid		= rec->pid,
		.time		= time_ns,
		.cpu		= cpu,
		.period		= 1,
		.raw_data	= rec->raw,
		.raw_size	= PERF_ALIGN(size + sizeof(u32), sizeof(u64)) - sizeof(u32),
	};

	memset(rec->raw + size, 0, sample.raw_size - size);
	rec->event.header = (struct perf_event_header) {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_KERNEL,
		.size = perf_event__sample_event_size(&sample, SAMPLE_TYPE, 0),
	};
	perf_event__synthesize_sample(&rec->event, SAMPLE_TYPE, 0, &sample);
	return write_event(rec, &rec->event.header);
}

static int write_tracepoint(struct latency_recording *rec, enum latency_tracepoint which,
			    const struct latency_values *values, u64 time_ns)
{
	const struct latency_layout *layout = &rec->layouts[which];

	latency_layout__pack(layout, values, rec->pid, rec->raw);
	return write_sample(rec, layout->evsel, values->summary.cpu, time_ns, layout->size);
}

static int write_note(struct latency_recording *rec, const struct latency_member *members)
{
	json_t *note = latency_json__object(members);
	size_t size = json_dumpb(note, rec->raw, LATENCY_MAX_RAW_SIZE, JSON_COMPACT);

	json_decref(note);
	if (!size || size > LATENCY_MAX_RAW_SIZE)
		return size ? -E2BIG : -ENOMEM;
	return write_sample(rec, rec->notes, rec->result->cpus[0].cpu, rec->time_ns, size);
}

static int write_start(struct latency_recording *rec)
{
	struct perf_record_comm *comm = &rec->event.comm;

	memset(comm, 0, sizeof(*comm));
	comm->header.type = PERF_RECORD_COMM;
	comm->header.size = sizeof(*comm);
	comm->pid = rec->pid;
	comm->tid = rec->pid;
	prctl(PR_GET_NAME, comm->comm);

	return write_event(rec, &comm->header) ?: write_note(rec, (const struct latency_member[]) {
		{ "note", json_string("start") },
		{ "version", json_integer(LATENCY_NOTES_VERSION) },
		{ "settings", latency_json__settings(&rec->result->settings) },
		{ "machine", latency_json__platform(&rec->result->platform) },
		{}
	});
}

static int write_end(struct latency_recording *rec)
{
	const struct latency_result *result = rec->result;
	int err = rec->windows ? 0 : write_start(rec);

	for (unsigned int i = 0; !err && i < result->nr_cpus; i++) {
		const struct latency_cpu *cpu = &result->cpus[i];

		if (!cpu->missed_turns)
			continue;
		err = write_note(rec, (const struct latency_member[]) {
			{ "note", json_string("missed") },
			{ "cpu", json_integer(cpu->cpu) },
			{ "turns", json_integer(cpu->missed_turns) },
			{ "obstacle", json_string(latency_obstacle__name(cpu->obstacle)) },
			{}
		});
	}
	return err ?: write_note(rec, (const struct latency_member[]) {
		{ "note", json_string("end") },
		{ "elapsed_ns", json_integer(result->elapsed_ns) },
		{ "interrupted", json_boolean(result->interrupted) },
		{}
	});
}

int latency_recording__add(struct latency_recording *rec, const struct latency_window *window)
{
	struct perf_event_header round = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(round) };
	struct latency_values values = { .summary = window->summary };
	int err = 0;

	/* Only the kernel knows the time outside a time namespace, so the start waits for it. */
	if (!rec->windows++) {
		rec->time_ns = values.summary.mono_ns;
		err = write_start(rec);
	}
	rec->time_ns = max(rec->time_ns, (u64)(values.summary.mono_ns + values.summary.sum_ns));

	err = err ?: write_tracepoint(rec, LATENCY_TRACE_RESULT, &values, values.summary.mono_ns);
	for (unsigned int i = 0; !err && i < values.summary.nr_listed; i++) {
		values.gap = window->gaps[i];
		err = write_tracepoint(rec, LATENCY_TRACE_GAP, &values, values.gap.mono_ns);
	}
	if (!err && !(rec->windows % ROUND_WINDOWS))
		err = write_event(rec, &round);
	return err ?: flush(rec);
}

int latency_recording__poll(struct latency_recording *rec)
{
	return clock_recorder__poll(rec->clocks) < 0 ? rec->error ?: -EIO : flush(rec);
}

/* The events are never opened, so their IDs are made up. */
static int add_event(struct latency_recording *rec, struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	attr->size = sizeof(*attr);
	attr->sample_type = SAMPLE_TYPE;
	attr->sample_period = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;

	evlist__add(rec->evlist, evsel);
	if (!evsel->name || perf_evsel__alloc_id(&evsel->core, 1, 1))
		return -ENOMEM;
	perf_evlist__id_add(&rec->evlist->core, &evsel->core, 0, 0, rec->evlist->core.nr_entries);
	return 0;
}

static int add_events(struct latency_recording *rec)
{
	struct perf_event_attr notes = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.config1	= LATENCY_NOTES_MAGIC,
	};

	for (int i = 0; i < LATENCY_NR_TRACEPOINTS; i++) {
		struct evsel *evsel = evsel__newtp("hwlat", latency_tracepoint__name(i));
		int err = PTR_ERR_OR_ZERO(evsel);

		err = err ?: add_event(rec, evsel);
		err = err ?: latency_layout__init(&rec->layouts[i], i, evsel);
		if (err) {
			pr_err("Cannot read the format of hwlat:%s: %s.\n"
			       "A recording needs tracefs mounted on /sys/kernel/tracing, and readable.\n",
			       latency_tracepoint__name(i), strerror(-err));
			return err;
		}
	}

	rec->notes = evsel__new(&notes);
	if (!rec->notes)
		return -ENOMEM;
	rec->notes->name = strdup("latency_note");
	return add_event(rec, rec->notes) ?: evlist__add_clock_anchor(rec->evlist);
}

static int write_header(struct latency_recording *rec, bool at_exit)
{
	return perf_session__write_header(rec->session, rec->evlist, perf_data__fd(&rec->data),
					  at_exit);
}

static int open_file(struct latency_recording *rec)
{
	static const int features[] = {
		HEADER_TRACING_DATA, HEADER_HOSTNAME, HEADER_OSRELEASE, HEADER_VERSION, HEADER_ARCH,
		HEADER_NRCPUS, HEADER_CPUDESC, HEADER_CPUID, HEADER_TOTAL_MEM, HEADER_CMDLINE,
		HEADER_EVENT_DESC, HEADER_CLOCKID, HEADER_CLOCK_DATA,
	};
	struct perf_session *session = perf_session__new(&rec->data, NULL);
	int err;

	if (IS_ERR(session))
		return PTR_ERR(session);

	rec->session = session;
	session->evlist = rec->evlist;
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		perf_header__set_feat(&session->header, features[i]);

	err = write_header(rec, /*at_exit=*/false) ?: clock_recorder__begin(rec->clocks);
	err = err ?: flush(rec);
	if (err) {
		pr_err("Cannot write %s: %s.\n", rec->data.path, strerror(-err));
		return err;
	}
	clock_recorder__fill_env(rec->clocks, &session->header.env);
	return 0;
}

static void free_recording(struct latency_recording *rec)
{
	if (rec->clocks)
		clock_recorder__delete(rec->clocks);
	perf_session__delete(rec->session);
	evlist__delete(rec->evlist);
	free(rec);
}

struct latency_recording *latency_recording__create(const char *path,
						    const struct latency_result *result)
{
	struct latency_recording *rec = calloc(1, sizeof(*rec));
	struct clock_recorder_opts clock_opts = {
		.sample_clock	= MAP_CLOCK_MONOTONIC,
		.write		= write_event,
		.ctx		= rec,
	};

	if (!rec)
		return NULL;

	rec->result = result;
	rec->pid = getpid();
	rec->data = (struct perf_data) { .path = path, .mode = PERF_DATA_MODE_WRITE };
	rec->evlist = evlist__new();
	rec->clocks = clock_recorder__new(&clock_opts);
	if (rec->evlist && rec->clocks && !add_events(rec) && !open_file(rec))
		return rec;

	free_recording(rec);
	return NULL;
}

int latency_recording__close(struct latency_recording *rec)
{
	int err = write_end(rec) ?: clock_recorder__end(rec->clocks);

	flush(rec);
	err = write_header(rec, /*at_exit=*/true) ?: err;
	/* A feature that cannot be written is dropped in silence. */
	if (!err && !perf_header__has_feat(&rec->session->header, HEADER_TRACING_DATA))
		err = -EIO;
	err = rec->error ?: err;
	clock_recorder__warn(rec->clocks);
	free_recording(rec);
	return err;
}
