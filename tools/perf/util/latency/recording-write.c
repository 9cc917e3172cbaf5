// SPDX-License-Identifier: GPL-2.0
/*
 * A run as a perf.data file.
 *
 * Windows and gaps are samples, each stamped with the time at which it began.
 * They are made from the windows rather than read from a ring buffer: none can
 * be lost, and another run's do not mix in.
 *
 * What they do not tell is in notes: RAW samples of a dummy event,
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
#include "util/clocks/live-clock.h"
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
/* The events are never opened, so their IDs are made up. */
#define SAMPLE_ID(type)	((type) + 1)
#define MAX_RAW_SIZE	60000
/* Readers sort a round in memory. No window is ever this many behind another. */
#define ROUND_WINDOWS	(2 * LATENCY_MAX_CPUS)

struct latency_recording {
	const struct latency_result	*result;
	struct perf_data		data;
	struct perf_session		*session;
	struct evlist			*evlist;
	struct feat_copier		copier;
	struct clock_recorder		*clocks;
	/* Writes to @raw. */
	FILE				*note;
	pid_t				pid;
	u64				windows;
	/* The end of the latest window, which is the time given to notes. */
	u64				time_ns;
	int				error;
	/* A window goes out in one write, or slow storage would hold up the measuring. */
	size_t				batch_size;
	char				batch[PERF_SAMPLE_MAX_SIZE];
	union {
		struct latency_sample_head	head;
		struct latency_window_sample	window;
		struct latency_gap_sample	gap;
		char				raw[MAX_RAW_SIZE + sizeof(u64)];
	};
	union {
		union perf_event	event;
		char			event_space[PERF_SAMPLE_MAX_SIZE];
	};
};

static bool is_traced(const struct latency_recording *rec)
{
	return rec->result->settings.method == LATENCY_TRACED;
}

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
static void write_sample(struct latency_recording *rec, enum latency_sample_type type, u32 cpu,
			 u64 time_ns, size_t size)
{
	struct perf_sample sample = {
		.id		= SAMPLE_ID(type),
		.pid		= rec->pid,
		.tid		= rec->pid,
		.time		= time_ns,
		.cpu		= cpu,
		.period		= 1,
		.raw_data	= rec->raw,
		.raw_size	= PERF_ALIGN(size + sizeof(u32), sizeof(u64)) - sizeof(u32),
	};

	if (type != LATENCY_SAMPLE_NOTE)
		rec->head = (struct latency_sample_head) {
			.type	= LATENCY_TRACEPOINT_ID(type),
			.pid	= rec->pid,
		};
	memset(rec->raw + size, 0, sample.raw_size - size);
	rec->event.header = (struct perf_event_header) {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_KERNEL,
		.size = perf_event__sample_event_size(&sample, SAMPLE_TYPE, 0),
	};
	perf_event__synthesize_sample(&rec->event, SAMPLE_TYPE, 0, &sample);
	write_event(rec, &rec->event.header);
}

static struct json_writer begin_note(struct latency_recording *rec, const char *kind)
{
	struct json_writer json = { .fp = rec->note };

	rewind(json.fp);
	json__begin_object(&json, NULL);
	json__string(&json, "note", kind);
	return json;
}

static void end_note(struct latency_recording *rec, struct json_writer *json)
{
	json__end_object(json);
	if (fflush(json->fp) || ferror(json->fp))
		rec->error = rec->error ?: -E2BIG;
	write_sample(rec, LATENCY_SAMPLE_NOTE, rec->result->cpus[0].cpu, rec->time_ns,
		     ftell(json->fp));
}

static void write_start(struct latency_recording *rec)
{
	struct perf_record_comm *comm = &rec->event.comm;
	struct json_writer json = begin_note(rec, "start");
	struct live_clock clock;

	memset(comm, 0, sizeof(*comm));
	comm->header.type = PERF_RECORD_COMM;
	comm->header.size = sizeof(*comm);
	comm->pid = rec->pid;
	comm->tid = rec->pid;
	prctl(PR_GET_NAME, comm->comm);
	write_event(rec, &comm->header);

	live_clock__open(&clock, MAP_CLOCK_MONOTONIC, NULL);
	live_clock__read(&clock, &rec->time_ns);
	json__u64(&json, "version", is_traced(rec) ? LATENCY_NOTES_VERSION : 1);
	latency_json__intro(&json, rec->result);
	end_note(rec, &json);
}

static void write_end(struct latency_recording *rec)
{
	const struct latency_result *result = rec->result;
	struct json_writer json;

	for (const struct latency_cpu *c = result->cpus; c < result->cpus + result->nr_cpus; c++) {
		if (!c->missed_turns)
			continue;
		json = begin_note(rec, "missed");
		json__u64(&json, "cpu", c->cpu);
		json__u64(&json, "turns", c->missed_turns);
		json__string(&json, "obstacle", latency_obstacle__name(c->obstacle));
		end_note(rec, &json);
	}
	json = begin_note(rec, "end");
	json__u64(&json, "elapsed_ns", result->elapsed_ns ?: 1);
	json__bool(&json, "interrupted", result->interrupted);
	end_note(rec, &json);
}

int latency_recording__add(struct latency_recording *rec, const struct latency_window *window)
{
	struct perf_event_header round = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(round) };
	const struct perf_hwlat *sum = &window->summary;

	rec->time_ns = max(rec->time_ns, latency_window__end_ns(window));
	write_sample(rec, LATENCY_SAMPLE_WINDOW, sum->cpu, sum->mono_ns,
		     latency_window__pack(window, is_traced(rec), &rec->window));
	for (unsigned int i = 0; i < sum->nr_listed; i++)
		write_sample(rec, LATENCY_SAMPLE_GAP, sum->cpu, window->gaps[i].gap.mono_ns,
			     latency_sighting__pack(&window->gaps[i], sum, &rec->gap));
	if (!(++rec->windows % ROUND_WINDOWS))
		write_event(rec, &round);
	return flush(rec);
}

int latency_recording__poll(struct latency_recording *rec)
{
	return clock_recorder__poll(rec->clocks) < 0 ? rec->error ?: -EIO : flush(rec);
}

static int add_event(struct latency_recording *rec, enum latency_sample_type type, const char *name)
{
	const bool note = type == LATENCY_SAMPLE_NOTE;
	struct perf_event_attr attr = {
		.type		= note ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
		.config		= note ? PERF_COUNT_SW_DUMMY : LATENCY_TRACEPOINT_ID(type),
		.config1	= note ? LATENCY_NOTES_MAGIC : 0,
		.size		= sizeof(attr),
		.sample_type	= SAMPLE_TYPE,
		.sample_period	= 1,
		.use_clockid	= 1,
		.clockid	= CLOCK_MONOTONIC,
	};
	struct evsel *evsel = evsel__new(&attr);

	if (!evsel)
		return -ENOMEM;
	evlist__add(rec->evlist, evsel);
	evsel->name = strdup(name);
	if (!evsel->name || perf_evsel__alloc_id(&evsel->core, 1, 1))
		return -ENOMEM;
	perf_evlist__id_add(&rec->evlist->core, &evsel->core, 0, 0, SAMPLE_ID(type));
	return 0;
}

static int add_events(struct latency_recording *rec)
{
	if (add_event(rec, LATENCY_SAMPLE_WINDOW, "hwlat:hwlat_result") ||
	    add_event(rec, LATENCY_SAMPLE_GAP, "hwlat:hwlat_gap") ||
	    add_event(rec, LATENCY_SAMPLE_NOTE, "latency_note"))
		return -ENOMEM;
	return evlist__add_clock_anchor(rec->evlist);
}

/* Stands in for the feature's own writer, which would look in tracefs. */
static int write_formats(struct feat_copier *copier, int feat, struct feat_writer *writer)
{
	struct latency_recording *rec = container_of(copier, struct latency_recording, copier);

	if (feat != HEADER_TRACING_DATA)
		return 0;

	rewind(rec->note);
	latency_samples__describe(rec->note, is_traced(rec));
	fflush(rec->note);
	return writer->write(writer, rec->raw, ftell(rec->note)) < 0 ? -1 : 1;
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

	err = perf_session__write_header(session, rec->evlist, perf_data__fd(&rec->data),
					 /*at_exit=*/false);
	if (!err)
		err = clock_recorder__begin(rec->clocks);
	if (!err) {
		write_start(rec);
		err = flush(rec);
	}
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
	if (rec->note)
		fclose(rec->note);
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
	rec->copier.copy = write_formats;
	rec->note = fmemopen(rec->raw, MAX_RAW_SIZE, "w");
	rec->evlist = evlist__new();
	rec->clocks = clock_recorder__new(&clock_opts);
	if (rec->note && rec->evlist && rec->clocks && !add_events(rec) && !open_file(rec))
		return rec;

	free_recording(rec);
	return NULL;
}

int latency_recording__close(struct latency_recording *rec)
{
	int err;

	write_end(rec);
	err = clock_recorder__end(rec->clocks);
	flush(rec);
	if (perf_session__inject_header(rec->session, rec->evlist, perf_data__fd(&rec->data),
					&rec->copier, /*write_attrs_after_data=*/false))
		err = -EIO;
	/* A feature that cannot be written is dropped in silence. */
	if (!err && !perf_header__has_feat(&rec->session->header, HEADER_TRACING_DATA))
		err = -EIO;
	err = rec->error ?: err;
	clock_recorder__warn(rec->clocks);
	free_recording(rec);
	return err;
}
