// SPDX-License-Identifier: GPL-2.0
#include "util/record/marker-output.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>
#include <stdlib.h>
#include <string.h>

#include "util/clocks/clock-map.h"
#include "util/cpumap.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/marker/event.h"
#include "util/marker/memory.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/text/escape.h"

#define BUFFER_SIZE	(256 << 10)
/* More than any record of ours */
#define RECORD_ROOM	(PERF_MARKER_MAX_LEN + 1024)
/* How many processes are named for a fault */
#define NAMED		4

/**
 * struct marker_note - who suffered a fault
 * @worst:  those that lost most, or else the first
 * @others: whether there were more
 * @lost:   and what those lost
 */
struct marker_note {
	struct {
		struct marker_source	source;
		u64			lost;
	}	worst[NAMED];
	bool	others;
	u64	lost;
};

/* The cause, and the remedy */
static const char * const reasons[MARKER_FAULTS][2] = {
	[MARKER_OVERRUN] = {
		"it wrote faster than they were read", "Write fewer, or give perf priority with -r"
	},
	[MARKER_NO_RING] = {
		"it could not map memory for a thread", "Raise its ulimit -f, -l or -v"
	},
	[MARKER_NO_THREAD] = {
		"perf knows of no such thread of it",
		"If they are brief, give perf priority with -r"
	},
	[MARKER_NO_PARENT] = {
		"it ended, and the report of its fork was lost", "Give perf priority with -r"
	},
	[MARKER_BAD_TIME] = {
		"their times are impossible", "In a time namespace, let it see /proc"
	},
	[MARKER_MALFORMED] = {
		"its shared memory is damaged", "Build it with this perf's <perf/perf_marker.h>"
	},
	[MARKER_FOUND_LATE] = {
		"it cannot reach perf's socket, and went unrecorded until perf found it",
		"Let it see " PERF_MARKER__DIR ", or start it before perf"
	},
	[MARKER_DENIED] = { "perf may not look into it", "Record as root" },
	[MARKER_CLOSED] = {
		"it has closed its shared memory's descriptor",
		"Record as root, or let perf start it"
	},
	[MARKER_NO_ROOM] = { "perf has no room for more writers", "Raise ulimit -Hn" },
};

int marker_output__init(struct marker_output *out, struct record_hooks *hooks)
{
	struct record_opts *opts = hooks->opts;
	int err;

	err = record_hooks__use_clock(hooks, "--markers");
	if (!err)
		err = live_clock__open(&out->monotonic, MAP_CLOCK_MONOTONIC, NULL);
	if (err)
		return err;

	out->hooks = hooks;
	out->until_ns = UINT64_MAX;
	out->nr_cpus = cpu__max_cpu().cpu;
	out->size = BUFFER_SIZE;
	if (opts->overwrite)
		out->size = max(out->size, evlist__mmap_size(opts->mmap_pages));
	out->buf = malloc(out->size);
	out->older = malloc(out->size);
	out->notes = calloc(MARKER_FAULTS, sizeof(*out->notes));
	out->evsel = record_hooks__add_marker_event(hooks, MARKER_EVENT_NAME);
	return out->buf && out->older && out->notes && out->evsel ? 0 : -ENOMEM;
}

u64 marker_output__now(const struct marker_output *out)
{
	u64 now_ns = 0;

	live_clock__read(&out->monotonic, &now_ns);
	return now_ns;
}

u64 marker_output__begin_round(struct marker_output *out)
{
	const u64 now_ns = marker_output__now(out);

	out->pairs[0] = out->pairs[1];
	if (out->hooks->clock.clock != MAP_CLOCK_MONOTONIC)
		live_clock__pair(&out->hooks->clock, &out->monotonic, &out->pairs[1]);
	out->floor_ns = out->round_ns;
	out->round_ns = record_hooks__now(out->hooks);
	return now_ns;
}

/* Exact on CLOCK_MONOTONIC. Another clock drifts between two rounds, or is stepped. */
static u64 sample_time(const struct marker_output *out, u64 time_ns)
{
	const struct clock_pair *last = &out->pairs[0], *this = &out->pairs[1];
	const s64 length_ns = this->ref_ns - last->ref_ns, age_ns = this->ref_ns - time_ns;
	const s64 drift_ns = this->value - last->value - length_ns;

	if (!drift_ns || age_ns <= 0 || llabs(drift_ns) > length_ns / 100)
		return this->value - age_ns;
	return this->value - age_ns - (s64)((double)drift_ns * age_ns / length_ns);
}

u64 marker_output__begin(struct marker_output *out)
{
	const struct perf_event_attr *attr = &out->evsel->core.attr;
	const struct perf_sample empty = {};
	const u64 now_ns = marker_output__begin_round(out);

	out->base_size = perf_event__sample_event_size(&empty, attr->sample_type,
						       attr->read_format);
	out->from_ns = sample_time(out, now_ns);
	return now_ns;
}

static bool is_paused(const struct marker_output *out)
{
	struct evlist *evlist = out->hooks->evlist;
	struct evsel *evsel;

	/* -D leaves dummy events alone, and ours is one. */
	evlist__for_each_entry(evlist, evsel) {
		if (out->hooks->opts->target.initial_delay && !evsel__is_dummy_event(evsel) &&
		    evsel->core.fd && !evsel__leader(evsel)->disabled)
			return false;
	}
	return out->hooks->opts->target.initial_delay || out->evsel->disabled;
}

void marker_output__follow_pause(struct marker_output *out)
{
	const struct record_hooks *hooks = out->hooks;
	const bool was_paused = out->until_ns != UINT64_MAX;

	if (is_paused(out) == was_paused)
		return;

	/* Whoever has had an answer from --control must find that it took effect. */
	if (was_paused)
		out->from_ns = hooks->started ? hooks->control_ns : record_hooks__now(hooks);
	out->until_ns = was_paused ? UINT64_MAX : hooks->started ? hooks->control_ns : 0;
}

static int flush(struct marker_output *out)
{
	int err = record_hooks__queue(out->hooks, out->older, out->older_used);

	if (!err)
		err = record_hooks__queue(out->hooks, out->buf, out->used);
	out->used = 0;
	out->older_used = 0;
	return err;
}

/* The record at the end of the buffer is complete. */
static int commit(struct marker_output *out, const struct perf_event_header *header)
{
	void *const full = out->buf;

	out->used += header->size;
	if (out->size - out->used >= RECORD_ROOM)
		return 0;
	if (!out->hooks->opts->overwrite)
		return flush(out);

	out->buf = out->older;
	out->older = full;
	out->older_used = out->used;
	out->used = 0;
	return 0;
}

static int write_loss(struct marker_output *out)
{
	const struct perf_sample from = {
		.pid	= out->loss.pid,
		.tid	= out->loss.tid,
		.time	= out->loss.time_ns,
	};
	const u64 nr = out->loss.nr;

	out->loss.nr = 0;
	return nr ? record_hooks__write_lost(out->hooks, out->evsel, &from, nr) : 0;
}

int marker_output__sample(struct marker_output *out, const struct marker_source *source, pid_t tid,
			  u64 time_ns, const struct perf_marker__entry *entry)
{
	const struct perf_event_attr *attr = &out->evsel->core.attr;
	const struct target *target = &out->hooks->opts->target;
	const size_t len = strnlen((const char *)(entry + 1), entry->len);
	struct perf_sample *sample = &out->sample;
	union perf_event *event = out->buf + out->used;
	char raw[PERF_MARKER_MAX_LEN + 2 * sizeof(u64)];

	sample->time = sample_time(out, time_ns);
	if (sample->time < out->from_ns || sample->time >= out->until_ns ||
	    (target->cpu_list && !perf_cpu_map__has(out->hooks->evlist->core.user_requested_cpus,
						    (struct perf_cpu){ entry->cpu })))
		return 0;
	if (out->loss.nr && write_loss(out))
		return -EIO;

	sample->id = out->evsel->core.id[0];
	sample->ip = entry->ip;
	sample->pid = source->pid;
	sample->tid = tid;
	sample->cpu = entry->cpu < out->nr_cpus ? entry->cpu : 0;
	sample->period = 1;
	/* With its NUL, and padded so that it ends on a u64 after its u32 size */
	sample->raw_size = PERF_ALIGN(len + 1 + sizeof(u32), sizeof(u64)) - sizeof(u32);
	sample->raw_data = memcpy(raw, entry + 1, len);
	memset(raw + len, 0, sizeof(u64));

	event->header = (struct perf_event_header){
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_USER,
		.size = out->base_size + sample->raw_size,
	};
	perf_event__synthesize_sample(event, attr->sample_type, attr->read_format, sample);
	sample->raw_data = NULL;
	return commit(out, &event->header);
}

static void add_note(struct marker_note *note, const struct marker_source *source, u64 lost)
{
	typeof(*note->worst) *least = note->worst;

	for (int i = 0; i < NAMED; i++) {
		if (!note->worst[i].source.pid)
			note->worst[i].source = *source;
		if (note->worst[i].source.pid == source->pid) {
			note->worst[i].lost += lost;
			return;
		}
		if (note->worst[i].lost < least->lost)
			least = &note->worst[i];
	}

	note->others = true;
	note->lost += min(lost, least->lost);
	if (lost > least->lost)
		*least = (typeof(*least)){ *source, lost };
}

void marker_output__note(struct marker_output *out, const struct marker_source *source,
			 enum marker_fault fault)
{
	add_note(&out->notes[fault], source, 0);
}

int marker_output__lost(struct marker_output *out, const struct marker_source *source, pid_t tid,
			u64 time_ns, u64 nr, enum marker_fault fault)
{
	int err = 0;

	/* They were written after the last round began. */
	time_ns = sample_time(out, time_ns);
	if (time_ns < out->from_ns || out->until_ns < out->floor_ns)
		return 0;

	if (out->loss.pid != source->pid || out->loss.tid != tid)
		err = write_loss(out);
	out->loss.nr += nr;
	out->loss.time_ns = time_ns;
	out->loss.pid = source->pid;
	out->loss.tid = tid;
	add_note(&out->notes[fault], source, nr);
	return err;
}

int marker_output__end_round(struct marker_output *out)
{
	const int err = write_loss(out);

	if (err || (out->hooks->opts->overwrite &&
		    out->hooks->evlist->bkw_mmap_state != BKW_MMAP_DATA_PENDING))
		return err;
	return flush(out);
}

static void warn(const char *who, u64 lost, enum marker_fault fault)
{
	if (lost)
		pr_warning("Lost %" PRIu64 " markers of %s: %s.  %s.\n", lost, who,
			   reasons[fault][0], reasons[fault][1]);
	else
		pr_warning("Markers of %s may be missing: %s.  %s.\n", who,
			   reasons[fault][0], reasons[fault][1]);
}

int marker_output__stop(struct marker_output *out)
{
	for (int fault = 0; fault < MARKER_FAULTS; fault++) {
		const struct marker_note *note = &out->notes[fault];

		for (int i = 0; i < NAMED && note->worst[i].source.pid; i++) {
			const struct marker_source *source = &note->worst[i].source;
			char comm[sizeof(source->comm) * ESCAPE_MAX_GROWTH], who[sizeof(comm) + 32];

			escape__scnprintf(comm, sizeof(comm), source->comm, strlen(source->comm),
					  ESCAPE_LINE);
			scnprintf(who, sizeof(who), *comm ? "process %d (%s)" : "process %d",
				  source->pid, comm);
			warn(who, note->worst[i].lost, fault);
		}
		if (note->others)
			warn("yet other processes", note->lost, fault);
	}
	return flush(out);
}

void marker_output__exit(struct marker_output *out)
{
	free(out->buf);
	free(out->older);
	free(out->notes);
}
