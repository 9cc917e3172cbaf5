// SPDX-License-Identifier: GPL-2.0
/* Turns the records of a recording into entries. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include "util/callchain.h"
#include "util/recording/session-clocks.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/marker/grammar.h"
#include "util/marker/event.h"
#include "util/recording/damage.h"
#include "util/recording/recording.h"
#include "util/recording/sample-time.h"
#include "util/recording/wait-event.h"
#include "util/report/span-stacks.h"
#include "util/report/wait-feed.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/logs/table.h"
#include "util/recording/span-feed.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include "util/tool.h"
#include "util/timeline/collector.h"
#include "util/timeline/records.h"
#include "util/timeline/sample.h"
#include "util/timeline/states.h"

struct reader {
	struct perf_tool		tool;
	struct run_observer		observer;
	size_t				name_at;
	struct timeline_collector	*collector;
	struct strbuf			fields;

	/* Of the run that is being read. */
	struct perf_session		*session;
	const struct timeline_source	*source;
	struct span_feed		feed;
	struct sample_timer		timer;
	bool				started;
	/* NULL unless it was recorded with --waits */
	struct history			*history;
	struct span_stacks		*wait_stacks;
	struct wait_feed		*waits;
	s64				last_ns;
	u64				nr_untimed;
	u64				nr_lost_placed;
	u64				nr_lost_in_all;
	bool				stepped_back;
};

static struct reader *to_reader(const struct perf_tool *tool)
{
	return container_of(tool, struct reader, tool);
}

static int add(struct reader *reader, const struct timeline_entry *entry)
{
	return timeline_spool__add(&reader->collector->spool, entry);
}

static int no_wall_time(const struct reader *reader)
{
	pr_err("%s: " NO_WALL_TIME_MSG, reader->source->name);
	return -ENODATA;
}

/* A damaged recording can hold any time. Half the range leaves room to add to it. */
static s64 bounded(u64 ns)
{
	return min_t(u64, ns, INT64_MAX / 2);
}

static s64 wall_at(const struct reader *reader, u64 time)
{
	const struct clock_map *map = perf_session__clocks(reader->session);

	return clock_map__has_wall(map) ? bounded(clock_map__wall(map, time)) : reader->last_ns;
}

static bool span__select(void *ctx, const char *name)
{
	const struct span_globs *globs = ((struct reader *)ctx)->collector->globs;

	return globs->nr && span_globs__match(globs, name);
}

/* If the clock stepped inside the span, its two ends lie in two stretches of wall time. */
static int choose_span(struct timeline_filter *filter, const struct timeline_entry *begin,
		       s64 end_ns)
{
	struct timeline_entry end = *begin;
	int err = timeline_filter__choose(filter, begin);

	end.start_ns = end_ns - begin->amount;
	end.end_ns = end_ns;
	return err || end_ns == begin->end_ns ? err : timeline_filter__choose(filter, &end);
}

static int span__ended(void *ctx, struct span *span)
{
	struct reader *reader = ctx;
	struct timeline_collector *collector = reader->collector;
	s64 end_ns = wall_at(reader, max(span->begin_ns, span->end_ns));
	struct timeline_entry begin;
	int err = 0;

	timeline_entry__init(&begin, TIMELINE_BEGIN, reader->source,
			     wall_at(reader, span->begin_ns));
	begin.amount = span->end_ns > span->begin_ns ? bounded(span->end_ns - span->begin_ns) : 0;
	begin.end_ns += begin.amount;
	begin.text = span->name;
	begin.len = strlen(span->name);
	begin.thread = timeline_catalog__thread(&collector->catalog, reader->source, span->pid,
						span->tid);
	if (!begin.thread)
		return -ENOMEM;
	begin.comm = begin.thread->comm;

	if (span->scope != SPAN_SCOPE_THREAD)
		begin.flags |= TIMELINE_ASYNC;
	if (span->fate != SPAN_COMPLETE)
		begin.flags |= TIMELINE_UNFINISHED;
	if (span->selected || span_matcher__selected(reader->feed.matcher, span->pid, span->tid))
		begin.flags |= TIMELINE_SELECTED;

	collector->nr_spans++;
	if (span->selected)
		err = choose_span(&collector->filter, &begin, end_ns);
	return err ?: timeline_spool__add_span(&collector->spool, &begin, end_ns);
}

static int span__changed(void *ctx, const struct span_stamp *at, enum span_task_state state,
			 unsigned int causes __maybe_unused)
{
	struct reader *reader = ctx;

	return reader->waits ? wait_feed__changed(reader->waits, at, state, false) : 0;
}

static const struct span_ops span_ops = {
	.changed = span__changed,
	.select	= span__select,
	.ended	= span__ended,
};

/* A counter belongs to the recording: each 'perf mark --counter' is another process. */
static int add_counter(struct reader *reader, struct timeline_entry *entry,
		       const struct marker *marker)
{
	char *name = strndup(marker->name, marker->name_len);
	char *unit = strndup(marker->unit, marker->unit_len);
	struct table_value value = { .value = marker->value, .available = true };

	if (name && unit)
		value.series = timeline_catalog__series(&reader->collector->catalog,
							reader->source, name, unit);
	free(name);
	free(unit);
	if (!value.series)
		return -ENOMEM;

	timeline_entry__init(entry, TIMELINE_VALUES, reader->source, entry->time_ns);
	entry->values = &value;
	entry->nr_values = 1;
	return add(reader, entry);
}

static u64 count_stray_ends(const struct reader *reader)
{
	const struct span_counts *counts = span_matcher__counts(reader->feed.matcher);

	return counts->open_at_start + counts->no_begin;
}

static int feed(struct reader *reader, const union perf_event *event,
		const struct perf_sample *sample)
{
	return span_feed__record(&reader->feed, event, sample);
}

static int add_marker(struct reader *reader, struct timeline_entry *entry,
		      const union perf_event *event, const struct perf_sample *sample)
{
	u64 nr_stray_ends = count_stray_ends(reader);
	int err = feed(reader, event, sample);
	struct marker marker;

	if (err)
		return err;

	entry->text = marker__text(sample, &entry->len);
	marker__parse(&marker, entry->text, entry->len);
	if (marker.kind == MARKER_COUNTER)
		return add_counter(reader, entry, &marker);

	if (marker.kind == MARKER_INSTANT) {
		entry->text = marker.name;
		entry->len = marker.name_len;
		return add(reader, entry);
	}

	/* An end without a begin is shown as it was written. */
	entry->len = marker__chomp(entry->text, entry->len);
	return count_stray_ends(reader) > nr_stray_ends ? add(reader, entry) : 0;
}

static int add_sample(struct reader *reader, struct timeline_entry *entry, struct evsel *evsel,
		      struct perf_sample *sample, struct machine *machine)
{
	struct timeline_collector *collector = reader->collector;
	int err = 0;

	if (!timeline_filter__wants_thread(&collector->filter, sample->pid, sample->tid))
		return 0;

	entry->event = timeline_catalog__string(&collector->catalog, evsel__name(evsel));
	if (!entry->event)
		return -ENOMEM;

	if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT) {
		entry->kind = TIMELINE_EVENT;
		err = timeline_sample__fields(&reader->fields, evsel, sample);
		entry->text = reader->fields.buf;
		entry->len = reader->fields.len;
		if (err || !sample->callchain || !collector->with_callers)
			return err ?: add(reader, entry);
	} else {
		entry->kind = TIMELINE_SAMPLE;
		if (timeline_sample__period(entry, &reader->timer, evsel, sample))
			return -ENOMEM;
	}
	return timeline_sample__stack(entry, &collector->catalog, evsel, sample, machine,
				      collector->with_callers) ?: add(reader, entry);
}

static int process_sample(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct reader *reader = to_reader(tool);
	struct timeline_entry entry;
	u64 wall_ns;
	int err;

	if (!evsel__is_marker(evsel) && evsel__is_dummy_event(evsel))
		return 0;
	if (!(evsel->core.attr.sample_type & PERF_SAMPLE_TIME)) {
		reader->nr_untimed++;
		return 0;
	}
	if (!perf_session__sample_wall(reader->session, evsel, sample, &wall_ns))
		return no_wall_time(reader);
	reader->last_ns = bounded(wall_ns);

	if (reader->waits && evsel__explains_waits(evsel))
		return feed(reader, event, sample) ?:
		       wait_feed__sample(reader->waits, evsel, sample, machine);

	timeline_entry__init(&entry, TIMELINE_MARKER, reader->source, reader->last_ns);
	if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT &&
	    timeline_sample__gap(&entry, evsel, sample))
		return feed(reader, event, sample) ?: add(reader, &entry);

	err = timeline_sample__thread(&entry, &reader->collector->catalog, sample, machine);
	if (err)
		return err;
	if (span_matcher__selected(reader->feed.matcher, sample->pid, sample->tid))
		entry.flags |= TIMELINE_SELECTED;

	if (evsel__is_marker(evsel))
		return add_marker(reader, &entry, event, sample);
	if (evsel__only_bounds_spans(evsel))
		return feed(reader, event, sample);

	/* A pipe tells of its events as it goes. */
	if (sample->callchain)
		callchain_param_setup(evsel->core.attr.sample_type, perf_env__arch(machine->env));
	return feed(reader, event, sample) ?: add_sample(reader, &entry, evsel, sample, machine);
}

static int process_task(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	return feed(to_reader(tool), event, sample) ?:
	       machine__process_event(machine, event, sample);
}

static int add_lost(struct reader *reader, s64 wall_ns, u64 nr)
{
	struct timeline_entry entry;

	timeline_entry__init(&entry, TIMELINE_LOST, reader->source, wall_ns);
	entry.amount = bounded(nr);
	reader->nr_lost_placed += nr;
	return add(reader, &entry);
}

static int process_lost(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct reader *reader = to_reader(tool);
	bool timed = sample->time && sample->time != (u64)-1;

	return feed(reader, event, sample) ?:
	       add_lost(reader, timed ? wall_at(reader, sample->time) : reader->last_ns,
			event->lost.lost);
}

/* These totals include what PERF_RECORD_LOST has told already. */
static int process_lost_samples(const struct perf_tool *tool, union perf_event *event,
				struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct reader *reader = to_reader(tool);

	if (!(event->header.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF))
		reader->nr_lost_in_all += event->lost_samples.lost;
	return feed(reader, event, sample);
}

static const char *step_remark(const struct clock_step *step)
{
	const struct clock_step *before = step - 1;

	if (step->unsure_from_ns < step->ref_ns)
		return "the times just before it are unsure";
	if (step->real_step_ns < 0)
		return "times from here on occurred twice";
	if (step->boot_offset_ns != before->boot_offset_ns)
		return "suspend";
	return step->real_step_ns ? "" : "only the offset of TAI changed";
}

/* Each goes where the timeline stops being plain: at the start of the hole, or of the overlap. */
static int add_steps(struct reader *reader)
{
	const struct clock_map *map = perf_session__clocks(reader->session);
	size_t first, nr = clock_map__steps(map, &first);
	int err = 0;

	for (size_t i = first; !err && i < first + nr; i++) {
		const struct clock_step *step = &map->steps[i];
		u64 after_ns = step->ref_ns + step->real_offset_ns;
		struct timeline_entry entry;

		timeline_entry__init(&entry, TIMELINE_STEP, reader->source,
				     bounded(after_ns - max_t(s64, step->real_step_ns, 0)));
		entry.amount = step->real_step_ns;
		reader->stepped_back |= entry.amount < 0;
		entry.text = step_remark(step);
		entry.len = strlen(entry.text);
		err = add(reader, &entry);
	}
	return err;
}

/* The export must say by itself that the recording is damaged, and where. */
static int add_damage(struct reader *reader)
{
	const struct damage_stretch *stretches;
	size_t nr = damage__stretches(reader->session, &stretches);
	const char *summary = damage__summary(reader->session);
	int err = 0;

	for (size_t i = 0; !err && summary && i < max_t(size_t, nr, 1); i++) {
		struct timeline_entry entry;

		timeline_entry__init(&entry, TIMELINE_LOST, reader->source, reader->last_ns);
		if (nr && stretches[i].end != DAMAGE_NO_END)
			entry.end_ns = min(entry.end_ns, wall_at(reader, stretches[i].end));
		if (nr && stretches[i].start)
			entry.start_ns = wall_at(reader, stretches[i].start);
		entry.start_ns = min(entry.start_ns, entry.end_ns);
		entry.time_ns = entry.start_ns;
		entry.text = summary;
		entry.len = strlen(summary);
		err = add(reader, &entry);
	}
	return err;
}

/* Without this, the threads would seem to have done nothing then. */
static int add_gaps(struct reader *reader, enum gap_cause cause)
{
	struct loss_windows gaps = {};
	int err = coverage__gaps(&reader->feed.coverage, cause, &gaps);

	for (size_t i = 0; !err && i < gaps.nr; i++) {
		struct timeline_entry entry;

		timeline_entry__init(&entry, TIMELINE_LOST, reader->source,
				     wall_at(reader, gaps.windows[i].from_ns));
		entry.end_ns = max(entry.start_ns, wall_at(reader, gaps.windows[i].until_ns));
		entry.text = gap_causes__text(cause);
		entry.len = strlen(entry.text);
		err = add(reader, &entry);
	}
	free(gaps.windows);
	return err;
}

static void warn_about_run(const struct reader *reader)
{
	const struct clock_map *map = perf_session__clocks(reader->session);
	const u64 nr_unread = reader->feed.coverage.nr_unread;
	const char *name = reader->source->name;

	if (map->clocks[MAP_CLOCK_REALTIME].source == CLOCK_SOURCE_HEADER)
		pr_warning("%s: recorded without --tod, so its times are wrong by any clock step or suspend in it\n",
			   name);
	if (reader->nr_untimed)
		pr_warning("%s: left out %" PRIu64 " samples that have no time\n", name,
			   reader->nr_untimed);
	if (nr_unread)
		pr_warning("%s: %" PRIu64 " markers were written faster than they were read\n",
			   name, nr_unread);
	if (reader->nr_lost_placed > nr_unread)
		pr_warning("%s: the kernel lost %" PRIu64 " records; record with a larger -m\n",
			   name, reader->nr_lost_placed - nr_unread);
	if (reader->stepped_back)
		pr_warning("%s: the clock was set back, so some times occurred twice; the entries of both passes are mixed\n",
			   name);
}

static void forget_run(struct reader *reader)
{
	span_matcher__delete(reader->feed.matcher);
	span_feed__exit(&reader->feed);
	sample_timer__exit(&reader->timer);
	wait_feed__delete(reader->waits);
	span_stacks__delete(reader->wait_stacks);
	history__delete(reader->history);
	reader->waits = NULL;
	reader->wait_stacks = NULL;
	reader->history = NULL;
	reader->started = false;
	reader->feed = (struct span_feed) {};
}

static int begin_run(struct run_observer *observer, struct perf_session *run)
{
	struct reader *reader = container_of(observer, struct reader, observer);
	const char *path = run->data->path;

	reader->session = run;
	reader->source = timeline_catalog__add_source(&reader->collector->catalog,
						      strcmp(path, "-") ? path + reader->name_at :
									  "stdin");
	reader->feed = (struct span_feed) { .matcher = span_matcher__new(&span_ops, reader) };
	reader->nr_untimed = 0;
	reader->nr_lost_placed = 0;
	reader->nr_lost_in_all = 0;
	reader->stepped_back = false;
	reader->collector->nr_recordings++;
	if (!reader->source || !reader->feed.matcher)
		return -ENOMEM;

	if (!perf_session__clocks_streamed(run) && !clock_map__has_wall(perf_session__clocks(run)))
		return no_wall_time(reader);
	reader->feed.pairs = reader->collector->pairs;
	return span_feed__begin(&reader->feed, run);
}

/* At the first record, since a pipe tells of its events as it goes */
static int begin_waits(struct reader *reader, struct perf_session *run)
{
	struct evlist *evlist = run->evlist;
	struct evsel *evsel;
	bool wanted = false;

	reader->started = true;
	evlist__for_each_entry(evlist, evsel)
		wanted |= evsel__explains_waits(evsel);
	if (!wanted)
		return 0;

	callchain_param_setup(__evlist__combined_sample_type(evlist), perf_env__arch(evlist->env));
	reader->history = history__new();
	reader->wait_stacks = span_stacks__new(PERF_MAX_STACK_DEPTH);
	if (reader->history && reader->wait_stacks)
		reader->waits = wait_feed__new(reader->history, run, reader->wait_stacks,
					       reader->collector->with_callers);
	return reader->waits ? 0 : -ENOMEM;
}

static int follow_waits(struct run_observer *observer, struct perf_session *run,
			const union perf_event *event, const struct perf_sample *sample)
{
	struct reader *reader = container_of(observer, struct reader, observer);
	int err = reader->started ? 0 : begin_waits(reader, run);

	sample_timer__record(&reader->timer, event, sample);
	if (err || !reader->waits)
		return err;

	if (event->header.type == PERF_RECORD_SWITCH ||
	    event->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
		err = feed(reader, event, sample);
	return err ?: wait_feed__record(reader->waits, event, sample);
}

static int end_run(struct run_observer *observer, struct perf_session *run __maybe_unused)
{
	struct reader *reader = container_of(observer, struct reader, observer);
	int err = span_feed__finish(&reader->feed) ?: add_steps(reader) ?: add_damage(reader) ?:
		  add_gaps(reader, GAP_PAUSED) ?: add_gaps(reader, GAP_OVERWRITTEN);

	if (!err && reader->waits && clock_map__has_wall(perf_session__clocks(reader->session))) {
		history__finish(reader->history, reader->feed.now_ns);
		err = timeline__collect_states(reader->collector, reader->source, reader->history,
					       perf_session__clocks(reader->session));
	}
	if (!err && reader->nr_lost_in_all > reader->nr_lost_placed)
		err = add_lost(reader, reader->last_ns,
			       reader->nr_lost_in_all - reader->nr_lost_placed);
	if (!err)
		warn_about_run(reader);
	forget_run(reader);
	return err;
}

static int process_feature(struct perf_session *session, union perf_event *event)
{
	/* The record that ends the features is numbered one past the last. */
	if (event->feat.feat_id >= HEADER_LAST_FEATURE)
		return 0;
	return perf_event__process_feature(session, event);
}

static void init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->ordering_requires_timestamps = true;
	tool->sample		= process_sample;
	tool->comm		= process_task;
	tool->fork		= process_task;
	tool->exit		= process_task;
	tool->lost		= process_lost;
	tool->lost_samples	= process_lost_samples;
	tool->feature		= process_feature;
	tool->mmap		= perf_event__process_mmap;
	tool->mmap2		= perf_event__process_mmap2;
	tool->namespaces	= perf_event__process_namespaces;
	tool->attr		= perf_event__process_attr;
	tool->event_update	= perf_event__process_event_update;
	tool->build_id		= perf_event__process_build_id;
	tool->id_index		= perf_event__process_id_index;
#ifdef HAVE_LIBTRACEEVENT
	tool->tracing_data	= perf_event__process_tracing_data;
#endif
}

int timeline__collect_recording(struct timeline_collector *collector, const char *path,
				size_t name_at, bool force)
{
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_READ, .force = force };
	struct reader reader = {
		.observer	= {
			.begin_run = begin_run, .record = follow_waits, .end_run = end_run
		},
		.name_at	= name_at,
		.collector	= collector,
		.fields		= STRBUF_INIT,
	};
	struct perf_session *session;
	int err;

	init_tool(&reader.tool);
	session = recording__open(&data, &reader.tool);
	if (IS_ERR(session)) {
		if (!access(path, R_OK) && !is_perf_data(path))
			pr_err("%s: not a recording. A log goes with --log, a table with --csv.\n",
			       path);
		return -EINVAL;
	}

	symbol_conf.use_callchain = collector->with_callers;
	symbol_conf.inline_name = false;
	err = symbol__init(&session->header.env) < 0 ? -EINVAL : 0;
	recording__observe(session, &reader.observer);
	if (!err)
		err = recording__read(session);
	if (err && err != -ENODATA)
		pr_err("%s: stopped reading it\n", path);

	forget_run(&reader);
	perf_session__delete(session);
	strbuf_release(&reader.fields);
	return err;
}
