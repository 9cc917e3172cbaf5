// SPDX-License-Identifier: GPL-2.0
/*
 * --format trace-json: the Trace Event format, written as it goes.
 *
 * Its times are microseconds in a double, which since the epoch would leave a
 * quarter of a microsecond between values. So they count from an origin, which
 * the file states.
 *
 * The format has a section for samples, but a viewer either ignores that or
 * ignores all else. Sampled stacks are therefore slices, as in a flame chart.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include "util/text/json.h"
#include "util/logs/table.h"
#include "util/timeline/catalog.h"
#include "util/timeline/format.h"
#include "util/timeline/printer.h"
#include "util/timeline/trace-tracks.h"

#define TRACE_JSON_VERSION	1
/* Of a log entry; all of a longer one is in its arguments. */
#define NAME_MAX_BYTES		256

static const char role_spans[] = "spans";
static const char role_states[] = "state";
static const char role_gaps[] = "latency gaps";

struct json_printer {
	struct timeline_printer		printer;
	const struct timeline_view	*view;
	struct json_writer		out;
	struct timeline_clock		clock;
	struct trace_tracks		tracks;
	s64				origin_ns;
	u64				nr_async;
	u64				nr_wakeups;
};

static void put_micros(struct json_writer *out, const char *key, u64 ns)
{
	json__number(out, key, "%" PRIu64 ".%03u", (u64)(ns / NSEC_PER_USEC),
		     (unsigned int)(ns % NSEC_PER_USEC));
}

static void open_object(struct json_writer *out, char phase, int pid, int tid)
{
	json__begin_object(out, NULL);
	json__text(out, "ph", &phase, 1);
	json__s64(out, "pid", pid);
	json__s64(out, "tid", tid);
}

/* The caller adds any other members, and ends the object. */
static void open_event(struct json_printer *json, const struct trace_track *track, char phase,
		       s64 time_ns, const char *name, size_t name_len)
{
	open_object(&json->out, phase, track->process->pid, track->tid);
	put_micros(&json->out, "ts", (u64)time_ns - json->origin_ns);
	json__string(&json->out, "cat", track->process->source->name);
	json__text(&json->out, "name", name, name_len);
}

static void close_args_and_event(struct json_writer *out)
{
	json__end_object(out);
	json__end_object(out);
}

static int print_instant(struct json_printer *json, const struct timeline_entry *entry)
{
	const struct trace_track *track = trace_tracks__find(&json->tracks, entry, NULL);
	bool notice = entry->kind == TIMELINE_STEP || entry->kind == TIMELINE_LOST;
	const char *name = entry->text;
	struct timeline_words words;
	size_t len = entry->len;

	if (!track)
		return -ENOMEM;

	if (entry->kind == TIMELINE_LOG) {
		len = timeline__first_line(name, len, NAME_MAX_BYTES);
	} else if (entry->kind != TIMELINE_MARKER) {
		name = notice ? timeline__notice(&words, entry) : entry->event;
		len = strlen(name);
	}

	open_event(json, track, 'i', entry->time_ns, name, len);
	json__string(&json->out, "s", notice ? "g" : "t");
	json__begin_object(&json->out, "args");
	json__string(&json->out, "time", timeline_clock__text(&json->clock, entry->time_ns, NULL));
	if (!notice && (name != entry->text || len != entry->len))
		json__text(&json->out, "text", entry->text, entry->len);
	close_args_and_event(&json->out);
	return 0;
}

/* A viewer holds a counter's value until the next, so an interval's goes at its start. */
static int print_counters(struct json_printer *json, const struct timeline_entry *entry)
{
	struct trace_track track = { .process = trace_tracks__process(&json->tracks, entry) };
	struct timeline_words number;

	if (!track.process)
		return -ENOMEM;
	track.tid = track.process->pid;

	for (unsigned int i = 0; i < entry->nr_values; i++) {
		const struct table_series *series = entry->values[i].series;
		s64 time_ns = series->interval ? entry->start_ns : entry->time_ns;

		if (!entry->values[i].available)
			continue;
		open_event(json, &track, 'C', timeline_view__clip(json->view, time_ns),
			   series->label, strlen(series->label));
		json__begin_object(&json->out, "args");
		json__number(&json->out, series->unit[0] ? series->unit : "value", "%s",
			     timeline__number(&number, entry->values[i].value));
		close_args_and_event(&json->out);
	}
	return 0;
}

/* Arguments become part of a slice's name in speedscope, so an ordinary span has none. */
static void close_slice(struct json_printer *json, const struct timeline_entry *entry)
{
	if (entry->kind != TIMELINE_GAP && !(entry->flags & TIMELINE_UNFINISHED)) {
		json__end_object(&json->out);
		return;
	}

	json__begin_object(&json->out, "args");
	if (entry->kind == TIMELINE_GAP)
		json__text(&json->out, "cause", entry->text, entry->len);
	else
		json__bool(&json->out, "unfinished", true);
	close_args_and_event(&json->out);
}

static int print_slice(struct json_printer *json, const struct timeline_entry *entry)
{
	bool gap = entry->kind == TIMELINE_GAP, logged = entry->flags & TIMELINE_LOGGED;
	struct trace_track *home = trace_tracks__find(&json->tracks, entry,
						      gap ? role_gaps : logged ? role_spans : NULL);
	struct trace_track *track = entry->flags & TIMELINE_ASYNC ? NULL : home;
	const char *name = gap ? "latency gap" : entry->text;
	size_t len = gap ? strlen(name) : entry->len;
	s64 end_ns = max(timeline_view__clip(json->view, entry->end_ns), entry->time_ns);

	if (!home || (track && trace_tracks__place(&json->tracks, &track, entry->time_ns, &end_ns,
						   !gap && !logged)))
		return -ENOMEM;

	if (track) {
		open_event(json, track, 'X', entry->time_ns, name, len);
		put_micros(&json->out, "dur", (u64)end_ns - entry->time_ns);
		close_slice(json, entry);
		return 0;
	}

	open_event(json, home, 'b', entry->time_ns, name, len);
	json__u64(&json->out, "id", ++json->nr_async);
	close_slice(json, entry);
	open_event(json, home, 'e', end_ns, name, len);
	json__u64(&json->out, "id", json->nr_async);
	json__end_object(&json->out);
	return 0;
}

/* One end of an arrow. It belongs to the slice that is open on that row then. */
static int print_flow(struct json_printer *json, const struct timeline_entry *entry,
		      const struct timeline_thread *thread, char phase)
{
	static const char name[] = "wake-up";
	struct timeline_entry end = *entry;
	const struct trace_track *track;

	end.thread = thread;
	track = trace_tracks__find(&json->tracks, &end, role_states);
	if (!track)
		return -ENOMEM;

	open_event(json, track, phase, entry->time_ns, name, strlen(name));
	json__u64(&json->out, "id", json->nr_wakeups);
	if (phase == 'f')
		json__string(&json->out, "bp", "e");
	json__end_object(&json->out);
	return 0;
}

static int print_state(struct json_printer *json, const struct timeline_entry *entry)
{
	const struct trace_track *track = trace_tracks__find(&json->tracks, entry, role_states);
	s64 end_ns = max(timeline_view__clip(json->view, entry->end_ns), entry->time_ns);

	if (!track)
		return -ENOMEM;

	open_event(json, track, 'X', entry->time_ns, entry->event, strlen(entry->event));
	put_micros(&json->out, "dur", (u64)end_ns - entry->time_ns);
	if (entry->len) {
		json__begin_object(&json->out, "args");
		json__text(&json->out, "text", entry->text, entry->len);
		json__end_object(&json->out);
	}
	json__end_object(&json->out);
	if (!entry->waker || entry->flags & TIMELINE_UNDER_WAY)
		return 0;

	json->nr_wakeups++;
	return print_flow(json, entry, entry->waker, 's') ?:
	       print_flow(json, entry, entry->thread, 'f');
}

static void print_frame(struct json_printer *json, const struct trace_track *track, char phase,
			s64 time_ns, const struct timeline_frame *frame)
{
	open_event(json, track, phase, time_ns, frame->function->name,
		   strlen(frame->function->name));
	json__end_object(&json->out);
}

static void leave_frames(struct json_printer *json, struct trace_track *track,
			 const struct timeline_frame *keep, s64 time_ns)
{
	for (; track->stack != keep; track->stack = track->stack->caller)
		print_frame(json, track, 'E', time_ns, track->stack);
}

static void enter_frames(struct json_printer *json, struct trace_track *track,
			 const struct timeline_frame *frame, s64 time_ns)
{
	if (frame == track->stack)
		return;
	enter_frames(json, track, frame->caller, time_ns);
	print_frame(json, track, 'B', time_ns, frame);
	track->stack = frame;
}

static const struct timeline_frame *common_caller(const struct timeline_frame *a,
						  const struct timeline_frame *b)
{
	while (a && b && a != b) {
		if (a->depth > b->depth)
			a = a->caller;
		else
			b = b->caller;
	}
	return a == b ? a : NULL;
}

/*
 * A stack lasts until the thread's next sample, if that comes about when it is
 * due. Frames end 1 ns before others begin, or a viewer that sorts by time
 * could not tell in which order.
 */
static int print_sample(struct json_printer *json, const struct timeline_entry *entry)
{
	struct trace_track *track = trace_tracks__find(&json->tracks, entry, entry->event);
	s64 time_ns = entry->time_ns;

	if (!track)
		return -ENOMEM;

	if (track->stack) {
		time_ns = max(time_ns, track->sampled_ns + 2);
		if (time_ns - track->until_ns > (track->until_ns - track->sampled_ns) / 2)
			leave_frames(json, track, NULL, track->until_ns);
		else
			leave_frames(json, track, common_caller(track->stack, entry->stack),
				     time_ns - 1);
	}
	enter_frames(json, track, entry->stack, time_ns);
	track->sampled_ns = time_ns;
	track->until_ns = max(timeline_view__clip(json->view, entry->end_ns), time_ns + 1);
	return 0;
}

static int trace_json__print(struct timeline_printer *printer, const struct timeline_entry *entry)
{
	struct json_printer *json = container_of(printer, struct json_printer, printer);

	switch (entry->kind) {
	case TIMELINE_VALUES:
		return print_counters(json, entry);
	case TIMELINE_SAMPLE:
		return print_sample(json, entry);
	case TIMELINE_BEGIN:
	case TIMELINE_GAP:
		return print_slice(json, entry);
	case TIMELINE_STATE:
		return print_state(json, entry);
	case TIMELINE_END:
		return 0;
	case TIMELINE_LOG:
	case TIMELINE_EVENT:
	case TIMELINE_MARKER:
	case TIMELINE_STEP:
	case TIMELINE_LOST:
	default:
		return print_instant(json, entry);
	}
}

static void print_name(struct json_writer *out, const char *what, int pid, int tid,
		       const char *name)
{
	open_object(out, 'M', pid, tid);
	json__u64(out, "ts", 0);
	json__string(out, "name", what);
	json__begin_object(out, "args");
	json__string(out, "name", name);
	close_args_and_event(out);
}

static int trace_json__finish(struct timeline_printer *printer)
{
	struct json_printer *json = container_of(printer, struct json_printer, printer);
	const struct trace_tracks *tracks = &json->tracks;
	struct trace_name name;

	for (size_t i = 0; i < tracks->tracks.nr; i++) {
		struct trace_track *track = tracks->tracks.items[i];

		leave_frames(json, track, NULL, track->until_ns);
		print_name(&json->out, "thread_name", track->process->pid, track->tid,
			   trace_track__name(track, &name));
	}
	for (size_t i = 0; i < tracks->processes.nr; i++) {
		const struct trace_process *process = tracks->processes.items[i];

		print_name(&json->out, "process_name", process->pid, process->pid,
			   trace_process__name(process, json->view->nr_recordings, &name));
	}
	json__end_array(&json->out);
	json__end_object(&json->out);
	return 0;
}

static void trace_json__delete(struct timeline_printer *printer)
{
	struct json_printer *json = container_of(printer, struct json_printer, printer);

	trace_tracks__exit(&json->tracks);
	free(json);
}

static void print_head(struct json_printer *json)
{
	struct json_writer *out = &json->out;
	char origin_ns[24];

	json__begin_object(out, NULL);
	json__string(out, "displayTimeUnit", "ns");
	json__begin_object(out, "otherData");
	json__string(out, "generator", "perf timeline");
	json__u64(out, "version", TRACE_JSON_VERSION);
	json__bool(out, "wall", json->view->on_wall);
	json__string(out, "origin", timeline_clock__text(&json->clock, json->origin_ns, NULL));
	scnprintf(origin_ns, sizeof(origin_ns), "%" PRId64, json->origin_ns);
	json__string(out, "origin_ns", origin_ns);
	json__end_object(out);
	json__begin_array(out, "traceEvents");
}

struct timeline_printer *timeline_trace_json__new(const struct timeline_view *view)
{
	struct json_printer *json = zalloc(sizeof(*json));

	if (!json)
		return NULL;

	json->printer = (struct timeline_printer) {
		trace_json__print, trace_json__finish, trace_json__delete
	};
	json->view = view;
	json->out = (struct json_writer) { .fp = view->fp, .line_depth = 2 };
	timeline_clock__init(&json->clock, view->on_wall, true);
	trace_tracks__init(&json->tracks);

	/* A whole second, so that a viewer shows the same fractions as the logs do. */
	json->origin_ns = view->earliest_ns;
	if (json->origin_ns > 0)
		json->origin_ns -= json->origin_ns % NSEC_PER_SEC;

	print_head(json);
	return &json->printer;
}
