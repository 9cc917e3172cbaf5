// SPDX-License-Identifier: GPL-2.0
/*
 * Turns what recording-write.c wrote back into a result. Nothing is taken from
 * the machine that reads it.
 */
#include "util/latency/perf-data.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include "util/data.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/latency/result.h"
#include "util/latency/samples.h"
#include "util/recording/damage.h"
#include "util/recording/recording.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/text/json-scan.h"
#include "util/tool.h"

struct reader {
	struct run_observer	observer;
	struct latency_result	*result;
	struct latency_window	window;
	/* Of the latest window */
	u64			end_ns;
	bool			started;
	bool			ended;
	int			error;
};

/* Empty if there is none */
static struct text member(struct text object, const char *key)
{
	struct text value;

	return json_scan__find(object, key, &value) ? value : text__of("");
}

static bool member_is(struct text object, const char *key, const char *word)
{
	return text__equal(member(object, key), text__of(word));
}

static bool read_number(struct text text, u64 *value)
{
	*value = 0;
	for (size_t i = 0; i < text.len; i++) {
		if (!isdigit(text.s[i]))
			return false;
		*value = *value * 10 + text.s[i] - '0';
	}
	return text.len && text.len < 19;
}

static bool read_time(struct text object, const char *key, u64 *ns)
{
	return read_number(member(object, key), ns) && *ns;
}

static int read_settings(struct text json, struct latency_settings *s)
{
	struct text cpus = member(json, "cpus"), item;
	u64 cpu;

	if (!read_time(json, "duration_ns", &s->duration_ns) ||
	    !read_time(json, "window_ns", &s->window_ns) ||
	    !read_time(json, "width_ns", &s->width_ns) ||
	    !read_time(json, "threshold_ns", &s->threshold_ns) ||
	    !read_time(json, "hardlimit_ns", &s->hardlimit_ns))
		return -EINVAL;

	s->simultaneous = member_is(json, "simultaneous", "true");
	s->os = member_is(json, "os", "true");
	s->stop = member_is(json, "stop", "true");
	while (json_scan__next_item(&cpus, &item)) {
		if (!read_number(item, &cpu) || cpu >= LATENCY_MAX_CPUS)
			return -EINVAL;
		__set_bit(cpu, s->cpus);
	}
	return latency_settings__nr_cpus(s) ? 0 : -EINVAL;
}

static int read_start(struct reader *reader, struct text note)
{
	const struct text machine = member(note, "machine");
	struct latency_settings settings = {};
	u64 version;
	int err;

	if (!read_number(member(note, "version"), &version))
		return -EINVAL;
	if (version > LATENCY_NOTES_VERSION)
		return -EPROTONOSUPPORT;

	if (member_is(note, "method", latency_method__name(LATENCY_TRACED)))
		settings.method = LATENCY_TRACED;
	err = read_settings(member(note, "settings"), &settings);
	if (!err)
		err = latency_result__init(reader->result, &settings);
	if (err)
		return err;

	reader->started = true;
	for (int i = 0; i < LATENCY_NR_FACTS; i++) {
		struct text fact = member(machine, latency_platform__key(i));
		char buf[LATENCY_FACT_SIZE];

		/* A string is told from null by its quote. */
		if (fact.len && fact.s[-1] == '"') {
			fact = json_scan__unescape(fact, buf, sizeof(buf));
			latency_platform__set(&reader->result->platform, i, fact.s, fact.len);
		}
	}
	return 0;
}

static int read_missed(struct reader *reader, struct text note)
{
	struct latency_cpu *cpu;
	u64 nr;

	if (!read_number(member(note, "cpu"), &nr) || nr >= LATENCY_MAX_CPUS)
		return -EINVAL;

	cpu = latency_result__cpu(reader->result, nr);
	for (int i = LATENCY_OBSTACLE_NONE + 1; cpu && i < LATENCY_NR_OBSTACLES; i++) {
		if (member_is(note, "obstacle", latency_obstacle__name(i))) {
			cpu->obstacle = i;
			return read_number(member(note, "turns"), &cpu->missed_turns) ? 0 : -EINVAL;
		}
	}
	return -EINVAL;
}

static int read_note(struct reader *reader, struct text note)
{
	const bool start = member_is(note, "note", "start");

	if (!member(note, "note").len || start == reader->started)
		return -EINVAL;
	if (start)
		return read_start(reader, note);
	if (member_is(note, "note", "missed"))
		return read_missed(reader, note);
	if (!member_is(note, "note", "end"))
		return 0;

	reader->ended = true;
	reader->result->interrupted = member_is(note, "interrupted", "true");
	return read_time(note, "elapsed_ns", &reader->result->elapsed_ns) ? 0 : -EINVAL;
}

static int read_raw(struct reader *reader, int type, const void *raw, size_t size)
{
	struct latency_window *window = &reader->window;
	struct latency_gap gap;
	int err;

	if (type == LATENCY_SAMPLE_NOTE)
		return read_note(reader, (struct text) { raw, size ? strnlen(raw, size) : 0 });
	if (!reader->started)
		return -EINVAL;

	err = type == LATENCY_SAMPLE_GAP ? latency_sighting__unpack(window, raw, size) :
					   latency_window__unpack(window, raw, size);
	if (err)
		return err;

	window->summary.known &= latency_platform__known(&reader->result->platform);
	if (type == LATENCY_SAMPLE_GAP) {
		gap = latency_window__gap(window, 0);
		return latency_result__add_gap(reader->result, &gap);
	}
	reader->end_ns = max(reader->end_ns, latency_window__end_ns(window));
	return latency_result__add(reader->result, window);
}

static int read_sample(struct run_observer *observer, struct run_sample *s)
{
	struct reader *reader = container_of(observer, struct reader, observer);
	const int type = s->evsel->core.idx;

	if (!reader->error && type < LATENCY_NR_SAMPLE_TYPES)
		reader->error = read_raw(reader, type, s->sample->raw_data, s->sample->raw_size);
	/* The other windows may still hold a breach. */
	if (reader->error == -EINVAL && reader->started) {
		reader->result->damaged = true;
		reader->error = 0;
	}
	return RUN_SKIP;
}

/* Another command's runs may have been appended. */
static int begin_run(struct run_observer *observer, struct perf_session *run)
{
	struct reader *reader = container_of(observer, struct reader, observer);
	struct evsel *evsel;

	evlist__for_each_entry(run->evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;

		if (attr->type != PERF_TYPE_SOFTWARE || attr->config != PERF_COUNT_SW_DUMMY ||
		    attr->config1 != LATENCY_NOTES_MAGIC || evsel->core.idx != LATENCY_SAMPLE_NOTE)
			continue;
		if (reader->error == -ENOENT)
			reader->error = run->header.needs_swap ? -EILSEQ : 0;
		return 0;
	}
	return RUN_SKIP;
}

static int end_run(struct run_observer *observer, struct perf_session *run)
{
	struct reader *reader = container_of(observer, struct reader, observer);
	struct latency_result *result = reader->result;
	const struct damage_stretch *holes;

	if (!reader->started)
		return 0;
	if (reader->ended) {
		result->damaged |= run->evlist->stats.nr_unknown_id ||
				   damage__stretches(run, &holes);
	} else {
		result->interrupted = true;
		result->elapsed_ns = reader->end_ns - result->start_mono_ns;
	}
	return 0;
}

static const char *read_problem(int err)
{
	switch (err) {
	case -ENOENT:
		return "it was not made by 'perf latency record'";
	case -ENODATA:
		return "it ends before the run began; record again";
	case -EPROTONOSUPPORT:
		return "it was made by a later perf; use that one";
	case -EILSEQ:
		return "it was made on a machine of the other byte order; read it there";
	case -ENOMEM:
		return "out of memory";
	default:
		return "it is damaged";
	}
}

int latency_recording__read(const char *path, bool force, struct latency_result *result)
{
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_READ, .force = force };
	struct reader reader = {
		.observer = { .begin_run = begin_run, .sample = read_sample, .end_run = end_run },
		.result = result,
		.error = -ENOENT,
	};
	struct perf_session *session;
	struct perf_tool tool;
	int err;

	perf_tool__init(&tool, /*ordered_events=*/false);
	session = recording__open(&data, &tool);
	if (IS_ERR(session)) {
		pr_err("Cannot read %s: it must be a file from 'perf latency record'.\n", path);
		return PTR_ERR(session);
	}

	recording__observe(session, &reader.observer);
	err = recording__read(session) ? -EINVAL : reader.error;
	perf_session__delete(session);
	if (!err && !reader.started)
		err = -ENODATA;
	if (err)
		pr_err("Cannot report on %s: %s.\n", path, read_problem(err));
	if (err && reader.started)
		latency_result__exit(result);
	return err;
}
