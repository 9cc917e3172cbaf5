// SPDX-License-Identifier: GPL-2.0
#include "util/report/span-collect.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/text/array.h"
#include "util/text/escape.h"
#include "util/report/log-spans.h"
#include "util/report/span-options.h"
#include "util/report/span-stacks.h"
#include "util/report/wait-feed.h"
#include "util/recording/kept.h"
#include "util/recording/session-clocks.h"
#include "util/recording/wait-event.h"
#include "util/span/verdict.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/intlist.h"
#include "util/marker/event.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/strlist.h"
#include "util/symbol_conf.h"
#include "util/thread.h"
#include "util/time-utils.h"
#include "util/walltime/duration.h"

/* Examples of names are looked for among the first so many spans. */
#define EXAMPLE_SPANS	1000

struct span_run {
	struct span_matcher	*matcher;
	struct history		*history;
};

static bool span_collector__select(void *ctx, const char *name)
{
	const struct span_collector *c = ctx;
	const struct log_line *line = c->results.logs ? log_spans__current(c->results.logs) : NULL;

	return span_globs__match(&c->opts->globs, name) ||
	       (line && line->trace && span_globs__has(&c->opts->globs, line->trace));
}

static bool is_filtered_out(void *ctx __maybe_unused, pid_t pid, pid_t tid)
{
	return (symbol_conf.tid_list && !intlist__has_entry(symbol_conf.tid_list, tid)) ||
	       (symbol_conf.pid_list && !intlist__has_entry(symbol_conf.pid_list, pid));
}

static void span_collector__add_example(struct span_collector *c, const char *name)
{
	char *folded = span_name__fold(name);
	const char *example = folded ? span_name__intern(folded) : NULL;

	free(folded);
	for (int i = 0; i < SPAN_NR_EXAMPLES && c->examples[i] != example; i++) {
		if (!c->examples[i]) {
			c->examples[i] = example;
			break;
		}
	}
}

static bool comm_is_chosen(struct perf_session *session, const struct span *span)
{
	struct thread *thread = machine__find_thread(&session->machines.host, -1,
						     span->tid != -1 ? span->tid : span->pid);
	const char *comm = thread ? thread__comm_str(thread) : NULL;
	bool chosen = comm && strlist__has_entry(symbol_conf.comm_list, comm);

	thread__put(thread);
	return chosen;
}

static bool span_collector__passes_filters(const struct span_collector *c, const struct span *span)
{
	/* A wider span is narrowed to the threads that pass. */
	if (span->scope == SPAN_SCOPE_THREAD && symbol_conf.tid_list &&
	    !intlist__has_entry(symbol_conf.tid_list, span->tid))
		return false;

	if (span->scope != SPAN_SCOPE_ALL) {
		if (symbol_conf.pid_list && !intlist__has_entry(symbol_conf.pid_list, span->pid))
			return false;
		if (symbol_conf.comm_list && !comm_is_chosen(c->session, span))
			return false;
	}
	return !perf_time__ranges_skip_sample(c->ranges, c->nr_ranges, span->begin_ns);
}

/* From the attributes: a program that never left its CPU has no such records. */
static bool records_switches(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.context_switch)
			return true;
	}
	return false;
}

/* Of a process, or of all: the thread that was active last, and when another one was */
struct crowd {
	pid_t	tid;
	u64	last_ns;
	u64	other_ns;
};

static int span_collector__note_thread(struct span_collector *c, const struct perf_sample *sample)
{
	const pid_t scopes[] = { sample->pid, -1 };

	if ((pid_t)sample->tid <= 0 || is_filtered_out(c, sample->pid, sample->tid))
		return 0;

	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		struct crowd *crowd = intern__findnew(&c->crowds, &scopes[i], sizeof(pid_t));

		if (!crowd)
			return -ENOMEM;
		if (crowd->tid != (pid_t)sample->tid)
			crowd->other_ns = crowd->last_ns;
		crowd->tid = sample->tid;
		crowd->last_ns = sample->time;
	}
	return 0;
}

/* A line that names no thread: is there more than one that its request may have run on? */
static bool span_collector__is_crowded(const struct span_collector *c, const struct span *span)
{
	pid_t scope = span->scope == SPAN_SCOPE_ALL ? -1 : span->pid;
	const struct crowd *crowd = intern__find(&c->crowds, &scope, sizeof(scope));

	if (span->marked || span->scope == SPAN_SCOPE_THREAD || !crowd || !crowd->other_ns)
		return false;
	if (log_spans__current(c->results.logs)->all_threads &&
	    (span->scope == SPAN_SCOPE_PROCESS || symbol_conf.pid_list))
		return false;
	/* Without switches, a thread can wait through the span and leave no sign. */
	return crowd->other_ns >= span->begin_ns || !records_switches(c->session->evlist);
}

static int span_collector__keep(struct span_collector *c, const struct span *span, bool chosen)
{
	const struct clock_map *map = perf_session__clocks(c->session);
	const struct log_line *line = span->marked ? NULL : log_spans__current(c->results.logs);
	const char *name = line ? line->name : span_name__intern(span->name);
	struct span_set *set = &c->results.set;
	u64 wall_ns = clock_map__has_wall(map) ? clock_map__wall(map, span->begin_ns) : 0;
	u64 window_ns = span->end_ns - span->begin_ns;
	bool crowded = span_collector__is_crowded(c, span);
	struct span_usage usage = span->usage;

	if (!name || array__make_room(set->instances, set->nr, set->alloc))
		return -ENOMEM;

	c->results.basis.turns |= !!span->turns;
	if (crowded) {
		usage.shared_ns = usage.running_ns + usage.preempted_ns;
		usage.shared_weight = usage.weight;
	}
	set->instances[set->nr++] = (struct span_instance){
		.name		= name,
		.begin_ns	= span->begin_ns,
		.window_ns	= window_ns,
		.length_ns	= line ? line->length_ns : window_ns,
		.slack_ns	= line ? line->slack_ns : 0,
		.wall_ns	= wall_ns,
		.line		= line,
		.usage		= usage,
		.own		= span->own,
		.children	= span->children,
		.turns		= span->turns,
		.id		= span->id,
		.pid		= span->pid,
		.tid		= span->tid,
		.run		= c->results.nr_runs - 1,
		.scope		= span->scope,
		.gaps		= span->gaps,
		.at_least	= span->fate != SPAN_COMPLETE,
		.crowded	= crowded,
		.chosen		= chosen,
	};
	return 0;
}

static int span_collector__changed(void *ctx, const struct span_stamp *at,
				   enum span_task_state state, unsigned int causes __maybe_unused)
{
	struct span_collector *c = ctx;

	if (!c->waits)
		return 0;
	return wait_feed__changed(c->waits, at, state, is_filtered_out(c, at->pid, at->tid));
}

/* So that it can be named as what a waker was in, complete or not */
static int span_collector__add_to_history(struct span_collector *c, const struct span *span)
{
	const char *name;

	if (span->turns || span_collector__is_crowded(c, span) ||
	    (span->marked && span->usage.shared_ns))
		return 0;

	name = span_name__intern(span->name);
	return name ? history__add_span(c->history, span, name) : -ENOMEM;
}

static int span_collector__ended(void *ctx, struct span *span)
{
	struct span_collector *c = ctx;
	struct span_results *results = &c->results;
	bool matches = c->stacks ? span_collector__select(c, span->name) : span->selected;
	bool cut_short;

	if (c->waits && c->stacks && span_collector__add_to_history(c, span))
		return -ENOMEM;

	c->nr_spans++;
	c->nr_matching += matches;
	if (!c->nr_matching && c->nr_spans <= EXAMPLE_SPANS)
		span_collector__add_example(c, span->name);

	if (matches && span->fate != SPAN_COMPLETE &&
	    span->end_ns - span->begin_ns > results->longest_ns[span->fate]) {
		results->longest[span->fate] = span_name__intern(span->name);
		results->longest_ns[span->fate] = span->end_ns - span->begin_ns;
	}
	if (matches && span->fate == SPAN_NEVER_ENDED &&
	    results->nr_unended < ARRAY_SIZE(results->unended))
		results->unended[results->nr_unended++] = span_name__intern(span->name);

	/* One that a loss cut short may still be among the slowest, as may one caught hanging. */
	cut_short = span->fate == SPAN_RECORDS_LOST ||
		    (c->kept &&
		     (span->fate == SPAN_OPEN_AT_END || span->fate == SPAN_THREAD_EXITED));
	if (span->fate != SPAN_COMPLETE &&
	    (!cut_short || !c->stacks || span->end_ns == span->begin_ns))
		return 0;

	c->ended_chosen |= matches;
	if (!c->keep || !span->selected)
		return 0;
	return span_collector__keep(c, span, matches && span_collector__passes_filters(c, span));
}

static int span_collector__counter(void *ctx, u64 time_ns, const struct marker *marker)
{
	struct span_collector *c = ctx;

	return span_meters__add_counter(&c->results.meters, c->results.nr_runs - 1, time_ns,
					marker);
}

int span_collector__begin_run(struct span_collector *c, struct perf_session *session,
			      struct perf_time_interval *ranges, int nr_ranges)
{
	/* With stacks, spans that do not match are kept too, to compare with. */
	const struct span_ops ops = {
		.select	= c->opts->globs.nr && !c->stacks ? span_collector__select : NULL,
		.ignores = symbol_conf.tid_list || symbol_conf.pid_list ? is_filtered_out : NULL,
		.ended	= span_collector__ended,
		.changed = c->keep ? span_collector__changed : NULL,
		.keep_turns = c->keep,
		.skip_times = !c->keep,
	};
	struct span_results *results = &c->results;
	struct span_matcher *matcher;
	int err = span_collector__end_run(c);

	if (err)
		return err;
	if (array__make_room(c->runs, results->nr_runs, c->alloc_runs))
		return -ENOMEM;

	matcher = span_matcher__new(&ops, c);
	if (!matcher)
		return -ENOMEM;
	c->runs[results->nr_runs++].matcher = matcher;

	c->session = session;
	c->first_instance = results->set.nr;
	c->profile = NULL;
	c->started = false;
	c->history = NULL;
	c->kept = evlist__find_evsel_by_str(session->evlist, KEPT_EVENT_NAME);
	intern__clear(&c->crowds);
	intern__init(&c->crowds, sizeof(struct crowd));
	c->feed = (struct span_feed){
		.matcher	= matcher,
		.skip_spans	= results->logs,
		.skip_times	= !c->keep,
		.pairs		= &c->opts->pairs,
		.ctx		= c,
	};
	if (span_options__own_report(c->opts))
		c->feed.counter = span_collector__counter;
	if (results->logs && log_spans__begin_run(results->logs, session, matcher))
		return -ENOMEM;
	if (c->stacks)
		span_stacks__forget_symbols(c->stacks);
	if (c->wait_stacks)
		span_stacks__forget_symbols(c->wait_stacks);

	c->ranges = ranges;
	c->nr_ranges = nr_ranges;
	return span_feed__begin(&c->feed, session);
}

/* In a pipe, a span that seemed complete may have been closed by the end of another. */
static void span_collector__review(struct span_collector *c)
{
	struct span_set *set = &c->results.set;
	size_t nr = c->first_instance;

	for (size_t i = nr; i < set->nr; i++) {
		struct span_instance *instance = &set->instances[i];
		struct span_usage *usage = &instance->usage;
		unsigned int causes = instance->gaps;
		u64 end_ns = instance->begin_ns + instance->window_ns;
		u64 ns = span_feed__unforeseen_ns(&c->feed, instance->begin_ns, end_ns, &causes);

		if (ns && !instance->line) {
			c->results.counts.fates[SPAN_RECORDS_LOST] += !instance->at_least;
			c->results.counts.fates[SPAN_COMPLETE] -= !instance->at_least;
			continue;
		}
		if (ns) {
			usage->unknown_ns = instance->window_ns;
			usage->running_ns = 0;
			usage->preempted_ns = 0;
			usage->shared_ns = 0;
			instance->gaps = causes;
		}
		set->instances[nr++] = *instance;
	}
	set->nr = nr;
}

static void span_counts__add(struct span_counts *sum, const struct span_counts *counts)
{
	for (int fate = 0; fate < SPAN_NR_FATES; fate++)
		sum->fates[fate] += counts->fates[fate];
	sum->open_at_start += counts->open_at_start;
	sum->no_begin += counts->no_begin;
}

/* A hybrid machine has an event for each kind of core. */
static bool same_event(const struct evsel *a, const struct evsel *b)
{
	const struct perf_event_attr *left = &a->core.attr, *right = &b->core.attr;
	u64 mask = left->type == PERF_TYPE_HARDWARE ? PERF_HW_EVENT_MASK : ~0ULL;

	return left->type == right->type && !((left->config ^ right->config) & mask);
}

static int span_collector__choose_profile(struct span_collector *c)
{
	struct span_results *results = &c->results;
	struct evsel *evsel, *profile = NULL;

	evlist__for_each_entry(c->session->evlist, evsel) {
		c->has_span_events |= evsel__bounds_spans(evsel);
		if (evsel__is_marker(evsel) || evsel__is_dummy_event(evsel) ||
		    evsel__explains_waits(evsel) || evsel__bounds_spans(evsel))
			continue;
		if (!profile || (evsel__samples_time(evsel) && !evsel__samples_time(profile)))
			profile = evsel;
	}

	c->profile = profile;
	if (!profile || results->event)
		return 0;

	results->basis.weights_are_ns = evsel__samples_time(profile);
	results->user_only = profile->core.attr.exclude_kernel;
	results->event = span_name__intern(evsel__name(profile));
	return results->event ? 0 : -ENOMEM;
}

/* At the first record, since a pipe tells of its events as it goes */
static int span_collector__begin_waits(struct span_collector *c)
{
	c->started = true;
	if (!c->keep || !evlist__explains_waits(c->session->evlist))
		return 0;

	if (!c->stacks && !c->wait_stacks && !c->ahead) {
		c->wait_stacks = span_stacks__new(PERF_MAX_STACK_DEPTH);
		if (!c->wait_stacks)
			return -ENOMEM;
	}
	c->history = history__new();
	c->runs[c->results.nr_runs - 1].history = c->history;
	if (c->history)
		c->waits = wait_feed__new(c->history, c->session,
					  c->stacks ?: c->wait_stacks, c->stacks);
	return c->waits ? 0 : -ENOMEM;
}

static int span_collector__end_waits(struct span_collector *c)
{
	struct span_instance *instances = c->results.set.instances + c->first_instance;
	size_t nr = c->results.set.nr - c->first_instance;
	struct intern_table seen = {};
	int err = 0;

	for (size_t i = 0; i < nr && !err; i++) {
		if (!instances[i].turns || intern__find_pair(&seen, instances[i].turns, 0))
			continue;
		err = intern__findnew_pair(&seen, instances[i].turns, 0) ?
		      history__add_turns(c->history, instances[i].turns) : -ENOMEM;
	}
	intern__clear(&seen);
	wait_feed__delete(c->waits);
	c->waits = NULL;

	history__finish(c->history, c->feed.now_ns);
	return err ?: history__explain(c->history, instances, nr);
}

static void span_collector__mark_caught(struct span_collector *c)
{
	const char *limit = c->kept && c->results.kept ? strstr(c->results.kept, KEPT_LIMIT) : NULL;
	struct span_set *set = &c->results.set;
	u64 ns;

	if (!limit)
		return;

	limit += strlen(KEPT_LIMIT);
	if (duration__parse(limit, strlen(limit), 0, DURATION_COMMA_UNKNOWN, &ns))
		return;
	for (size_t i = c->first_instance; i < set->nr; i++)
		set->instances[i].caught = set->instances[i].length_ns > ns;
}

int span_collector__end_run(struct span_collector *c)
{
	struct span_results *results = &c->results;
	int err;

	if (!c->session)
		return 0;

	err = c->profile ? 0 : span_collector__choose_profile(c);
	if (!err && results->logs)
		err = log_spans__end_run(results->logs);
	err = err ?: span_feed__finish(&c->feed);

	span_counts__add(&results->counts, span_matcher__counts(c->feed.matcher));
	span_collector__review(c);
	span_collector__mark_caught(c);
	results->basis.waits = (results->nr_runs == 1 || results->basis.waits) && c->waits;
	if (c->waits && !err)
		err = span_collector__end_waits(c);
	results->nr_lost += c->feed.coverage.nr_lost - c->feed.coverage.nr_unread;
	results->nr_unread += c->feed.coverage.nr_unread;
	results->basis.switches = (results->nr_runs == 1 || results->basis.switches) &&
				  records_switches(c->session->evlist);
	c->nr_markers += c->feed.nr_markers;

	span_feed__exit(&c->feed);
	sample_timer__exit(&c->timer);
	c->session = NULL;
	return err;
}

static int span_collector__follow_logs(struct span_collector *c, const union perf_event *event,
				       const struct perf_sample *sample)
{
	int err;

	if (log_spans__record(c->results.logs, event, sample))
		return -ENOMEM;
	if (!sample->time || sample->time == (u64)-1)
		return 0;

	err = log_spans__advance(c->results.logs, sample->time);
	if (!err && (event->header.type == PERF_RECORD_SWITCH ||
		     event->header.type == PERF_RECORD_SWITCH_CPU_WIDE))
		err = span_collector__note_thread(c, sample);
	return err;
}

int span_collector__record(struct span_collector *c, const union perf_event *event,
			   const struct perf_sample *sample)
{
	int err = c->started ? 0 : span_collector__begin_waits(c);

	sample_timer__record(&c->timer, event, sample);
	if (!err && c->results.logs)
		err = span_collector__follow_logs(c, event, sample);
	if (err)
		return err;

	c->ended_chosen = false;
	err = span_feed__record(&c->feed, event, sample);
	return err || !c->waits ? err : wait_feed__record(c->waits, event, sample);
}

static int span_collector__note_kept(struct span_collector *c, const struct perf_sample *sample)
{
	char text[256];
	size_t len;
	const char *raw = marker__text(sample, &len);

	escape__scnprintf(text, sizeof(text), raw, len, ESCAPE_LINE);
	c->results.kept = span_name__intern(text);
	return c->results.kept ? 0 : -ENOMEM;
}

int span_collector__sample(struct span_collector *c, struct evsel *evsel,
			   struct perf_sample *sample, struct machine *machine)
{
	const struct span_stamp at = { sample->time, sample->pid, sample->tid };
	struct span_frame *frame = NULL;
	u64 weight = sample->period;
	int err = 0;

	if (evsel == c->kept)
		return span_collector__note_kept(c, sample);
	if (c->waits)
		err = wait_feed__sample(c->waits, evsel, sample, machine);
	if (err || !c->keep || !at.tid || evsel__is_marker(evsel) || evsel__explains_waits(evsel))
		return err;
	if (!c->profile)
		err = span_collector__choose_profile(c);

	/* Time and counts of events cannot be added up, should the runs differ. */
	if (!c->profile || !same_event(evsel, c->profile) ||
	    evsel__samples_time(evsel) != c->results.basis.weights_are_ns)
		return err;

	if (!err && c->results.basis.weights_are_ns)
		err = sample_timer__weigh(&c->timer, evsel, sample, &weight);
	if (!err && c->results.logs)
		err = span_collector__note_thread(c, sample);
	c->results.all_samples.weight += weight;
	c->results.all_samples.nr_samples++;

	if (!err && c->stacks &&
	    (c->waits || span_matcher__selected(c->feed.matcher, at.pid, at.tid)))
		err = span_stacks__resolve(c->stacks, machine, evsel, sample, &frame);

	/* Any thread may turn out to have kept a span waiting, even one that --tid leaves out. */
	if (!err && c->stacks && c->waits) {
		struct span_frame *any = frame;

		if (!any)
			err = span_stacks__resolve_chain(c->stacks, machine, evsel, sample, true,
							 &any);
		if (!err && any)
			err = history__add_sample(c->history, &at, weight, any);
	}
	return err ?: span_matcher__sample(c->feed.matcher, &at, weight, frame);
}

void span_results__init_judge(const struct span_results *results, struct span_judge *judge)
{
	const struct span_usage *samples = &results->all_samples;

	*judge = (struct span_judge){ .set = &results->set, .basis = results->basis };
	if (results->basis.weights_are_ns && samples->nr_samples)
		judge->period_ns = samples->weight / samples->nr_samples;
}

void span_collector__exit(struct span_collector *c)
{
	wait_feed__delete(c->waits);
	c->waits = NULL;
	for (u32 i = 0; i < c->results.nr_runs; i++) {
		span_matcher__delete(c->runs[i].matcher);
		history__delete(c->runs[i].history);
	}
	free(c->runs);
	span_stacks__delete(c->wait_stacks);
	span_feed__exit(&c->feed);
	sample_timer__exit(&c->timer);
	intern__clear(&c->crowds);
	span_stacks__delete(c->stacks);
	free(c->results.set.instances);
	span_meters__exit(&c->results.meters);
	log_spans__delete(c->results.logs);
	*c = (struct span_collector){};
}
