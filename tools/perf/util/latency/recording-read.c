// SPDX-License-Identifier: GPL-2.0
/*
 * Turns what recording-write.c wrote back into a result. Nothing is taken from
 * the machine that reads it.
 */
#include "util/latency/perf-data.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <traceevent/event-parse.h>
#include "util/data.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/tool.h"
#include "util/latency/result.h"
#include "util/latency/samples.h"

struct reader {
	struct perf_tool	tool;
	struct latency_result	*result;
	struct latency_layout	layouts[LATENCY_NR_TRACEPOINTS];
	bool			started;
	bool			ended;
	int			error;
};

static bool is_notes(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY &&
	       attr->config1 == LATENCY_NOTES_MAGIC;
}

static bool read_time(const json_t *object, const char *key, u64 *ns)
{
	json_int_t value = json_integer_value(json_object_get(object, key));

	*ns = value;
	return value > 0;
}

static int read_settings(const json_t *json, struct latency_settings *s)
{
	json_t *cpu;
	size_t i;

	if (!read_time(json, "duration_ns", &s->duration_ns) ||
	    !read_time(json, "window_ns", &s->window_ns) ||
	    !read_time(json, "width_ns", &s->width_ns) ||
	    !read_time(json, "threshold_ns", &s->threshold_ns) ||
	    !read_time(json, "hardlimit_ns", &s->hardlimit_ns))
		return -EINVAL;

	s->simultaneous = json_is_true(json_object_get(json, "simultaneous"));
	json_array_foreach(json_object_get(json, "cpus"), i, cpu) {
		if (!json_is_integer(cpu) || (u64)json_integer_value(cpu) >= LATENCY_MAX_CPUS)
			return -EINVAL;
		__set_bit(json_integer_value(cpu), s->cpus);
	}
	return latency_settings__nr_cpus(s) ? 0 : -EINVAL;
}

static int read_start(struct reader *reader, const json_t *note)
{
	const json_t *machine = json_object_get(note, "machine");
	struct latency_settings settings = {};
	int err;

	if (json_integer_value(json_object_get(note, "version")) > LATENCY_NOTES_VERSION)
		return -EPROTONOSUPPORT;

	err = read_settings(json_object_get(note, "settings"), &settings) ?:
	      latency_result__init(reader->result, &settings);
	if (err)
		return err;

	reader->started = true;
	for (int i = 0; i < LATENCY_NR_FACTS; i++) {
		const json_t *fact = json_object_get(machine, latency_platform__key(i));

		latency_platform__set(&reader->result->platform, i, json_string_value(fact) ?: "");
	}
	return 0;
}

static int read_missed(struct reader *reader, json_t *note)
{
	struct latency_cpu *cpu;
	const char *name;
	json_int_t turns;
	int nr;

	if (json_unpack(note, "{si sI ss}", "cpu", &nr, "turns", &turns, "obstacle", &name))
		return -EINVAL;

	cpu = latency_result__cpu(reader->result, nr);
	for (int i = LATENCY_OBSTACLE_NONE + 1; cpu && i < LATENCY_NR_OBSTACLES; i++) {
		if (!strcmp(name, latency_obstacle__name(i))) {
			cpu->obstacle = i;
			cpu->missed_turns = turns;
			return 0;
		}
	}
	return -EINVAL;
}

static int read_end(struct reader *reader, const json_t *note)
{
	reader->result->interrupted = json_is_true(json_object_get(note, "interrupted"));
	reader->ended = true;
	return read_time(note, "elapsed_ns", &reader->result->elapsed_ns) ? 0 : -EINVAL;
}

static int read_note(struct reader *reader, const struct perf_sample *sample)
{
	json_t *note = json_loadb(sample->raw_data, strnlen(sample->raw_data, sample->raw_size), 0,
				  NULL);
	const char *kind = json_string_value(json_object_get(note, "note"));
	int err = 0;

	if (!kind || reader->started == !strcmp(kind, "start"))
		err = -EINVAL;
	else if (!strcmp(kind, "start"))
		err = read_start(reader, note);
	else if (!strcmp(kind, "missed"))
		err = read_missed(reader, note);
	else if (!strcmp(kind, "end"))
		err = read_end(reader, note);
	json_decref(note);
	return err;
}

static int read_tracepoint(struct reader *reader, const struct latency_layout *layout,
			   struct perf_sample *sample)
{
	struct latency_values values;
	struct latency_gap gap;

	if (!reader->started || latency_layout__unpack(layout, sample, &values))
		return -EINVAL;
	if (layout->which == LATENCY_TRACE_RESULT)
		return latency_result__add_summary(reader->result, &values.summary);

	gap = latency_gap__classify(&values.gap, &values.summary);
	return latency_result__add_gap(reader->result, &gap);
}

static int read_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
		       struct perf_sample *sample, struct evsel *evsel,
		       struct machine *machine __maybe_unused)
{
	struct reader *reader = container_of(tool, struct reader, tool);

	if (!reader->error && is_notes(evsel))
		reader->error = sample->raw_size ? read_note(reader, sample) : -EINVAL;
	for (int i = 0; !reader->error && i < LATENCY_NR_TRACEPOINTS; i++) {
		if (evsel == reader->layouts[i].evsel)
			reader->error = read_tracepoint(reader, &reader->layouts[i], sample);
	}
	return 0;
}

static int read_session(struct reader *reader, struct perf_session *session)
{
	bool ours = false;
	struct evsel *evsel;

	evlist__for_each_entry(session->evlist, evsel) {
		const struct tep_event *format = evsel->tp_format;

		ours |= is_notes(evsel);
		for (int i = 0; format && i < LATENCY_NR_TRACEPOINTS; i++) {
			if (!strcmp(format->name, latency_tracepoint__name(i)) &&
			    latency_layout__init(&reader->layouts[i], i, evsel))
				return -EINVAL;
		}
	}
	if (!ours)
		return -ENOENT;
	if (!reader->layouts[LATENCY_TRACE_RESULT].evsel ||
	    !reader->layouts[LATENCY_TRACE_GAP].evsel)
		return -ENODATA;

	if (perf_session__process_events(session) || session->evlist->stats.nr_unknown_id)
		return -EINVAL;
	return reader->error ?: reader->ended ? 0 : -ENODATA;
}

static const char *read_problem(int err)
{
	switch (err) {
	case -ENOENT:
		return "it was not made by 'perf latency record'";
	case -ENODATA:
		return "it was cut short, or the recorder was killed; record again";
	case -EPROTONOSUPPORT:
		return "it was made by a later perf; use that one";
	case -ENOMEM:
		return "out of memory";
	default:
		return "it is damaged";
	}
}

int latency_recording__read(const char *path, bool force, struct latency_result *result)
{
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_READ, .force = force };
	struct reader reader = { .result = result };
	struct perf_session *session;
	int err;

	perf_tool__init(&reader.tool, /*ordered_events=*/false);
	reader.tool.sample = read_sample;
	session = perf_session__new(&data, &reader.tool);
	if (IS_ERR(session)) {
		pr_err("Cannot read %s: it must be a complete file from 'perf latency record'.\n",
		       path);
		return PTR_ERR(session);
	}

	err = read_session(&reader, session);
	perf_session__delete(session);
	if (err)
		pr_err("Cannot report on %s: %s.\n", path, read_problem(err));
	if (err && reader.started)
		latency_result__exit(result);
	return err;
}
