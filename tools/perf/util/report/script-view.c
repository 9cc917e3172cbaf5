// SPDX-License-Identifier: GPL-2.0
#include "util/report/script-view.h"

#include <errno.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/marker/event.h"
#include "util/recording/anchors.h"
#include "util/recording/clock-print.h"
#include "util/recording/profile.h"
#include "util/recording/session-clocks.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/time-utils.h"

static struct script_view *to_view(struct run_observer *observer)
{
	return container_of(observer, struct script_view, observer);
}

/* The Firefox Profiler takes text that starts with a comment only if it is this one. */
static void script_view__begin_comment(struct script_view *view, FILE *fp)
{
	if (view->stacks && !view->begun && fp == stdout)
		fputs("# ========\n", fp);
	view->begun = true;
}

static void script_view__show_steps(struct script_view *view, struct perf_session *run, u64 time)
{
	const struct time_option *option = &view->args.time;
	size_t index;

	while ((index = perf_session__next_clock_step(run, time))) {
		const struct clock_map *map = perf_session__clocks(run);
		const struct clock_step *step = &map->steps[index];

		/* A stretch left unsure may reach into the range from outside. */
		if (step->unsure_from_ns >= step->ref_ns &&
		    perf_time__ranges_skip_sample(*option->ranges, *option->nr_ranges,
						  clock_map__time(map, step->ref_ns)))
			continue;

		script_view__begin_comment(view, view->steps_fp);
		clock_map__fprintf_step(map, index, view->steps_fp);
	}
}

/* Output without the event field is usually parsed by column, and has no room for comments. */
static FILE *script_view__steps_fp(const struct script_view *view, struct perf_session *run)
{
	if (!perf_data__is_pipe(run->data) && !evlist__has_clock_anchor(run->evlist))
		return NULL;
	if (view->args.fields.event && !view->args.scripted)
		return stdout;
	return view->clock.tod_field || view->clock.name ? stderr : NULL;
}

static bool script_view__prints_stacks(const struct script_view *view, struct evlist *evlist)
{
	struct evsel *evsel;

	if (!symbol_conf.use_callchain || !view->args.fields.ip || view->args.scripted ||
	    view->args.apart)
		return false;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__has_callchain(evsel) && !evsel__is_marker(evsel) &&
		    !evsel__is_dummy_event(evsel))
			return true;
	}
	return false;
}

static int script_view__sample(struct run_observer *observer, struct run_sample *s)
{
	struct script_view *view = to_view(observer);

	/* A pipe tells of its events and clocks as it goes. */
	if (perf_data__is_pipe(s->run->data)) {
		view->stacks = script_view__prints_stacks(view, s->run->evlist);
		if (script_clock__check(&view->clock, s->run))
			return -EINVAL;
	}
	if (view->steps_fp && s->evsel->core.attr.sample_type & PERF_SAMPLE_TIME)
		script_view__show_steps(view, s->run, s->sample->time);
	return 0;
}

static int script_view__begin_run(struct run_observer *observer, struct perf_session *run)
{
	struct script_view *view = to_view(observer);

	if (run != view->args.session && view->args.next_run(run))
		return -EINVAL;

	script_clock__begin_run(&view->clock, run);
	view->steps_fp = script_view__steps_fp(view, run);
	view->stacks = script_view__prints_stacks(view, run->evlist);
	observer->sample = view->steps_fp || perf_data__is_pipe(run->data) ? script_view__sample :
									     NULL;
	return 0;
}

static int script_view__end_run(struct run_observer *observer, struct perf_session *run)
{
	struct script_view *view = to_view(observer);

	if (view->steps_fp) {
		script_view__show_steps(view, run, UINT64_MAX);
		script_clock__fprintf_faults(&view->clock, stderr);
	}
	return 0;
}

static int script_view__try_run(struct script_view *view, struct perf_session *run)
{
	if (recording__has_runs(run) && view->args.setup_run(run))
		return -EINVAL;
	return perf_data__is_pipe(run->data) ? 0 : script_clock__check(&view->clock, run);
}

/* So that output does not stop half way over an option that a later run cannot serve */
static int script_view__try_runs(struct script_view *view, struct perf_session *first)
{
	struct perf_session *run;

	recording__for_each_run(first, run) {
		if (!script_view__try_run(view, run))
			continue;
		if (recording__has_runs(run))
			pr_err("That is so in %s. To read one run alone, name it in that way.\n",
			       run->data->path);
		return -EINVAL;
	}
	return recording__next(first) ? view->args.setup_run(first) : 0;
}

int script_view__open(struct script_view *view, const struct script_view_args *args)
{
	struct perf_session *session = args->session;
	int err;

	view->args = *args;
	view->clock.tod_field = view->clock.tod || args->fields.tod;
	view->clock.raw_field = args->fields.clock_raw;
	view->clock.reltime = args->time.reltime;
	view->clock.deltatime = args->deltatime;
	err = script_clock__init(&view->clock);
	if (err)
		return err;

	err = script_view__try_runs(view, session);
	if (err)
		return err;

	view->observer.begin_run = script_view__begin_run;
	view->observer.end_run = script_view__end_run;
	recording__observe(session, &view->observer);
	time_option__observe(&view->args.time, session);

	return span_view__open(&view->spans, session, &(struct span_view_args){
		.opts		= &view->opts,
		.time		= &view->args.time,
		.show_markers	= args->fields.named_marker,
	});
}

int script_view__finish(struct script_view *view)
{
	return span_view__finish(&view->spans);
}

void script_view__close(struct script_view *view)
{
	span_view__close(&view->spans);
	span_options__exit(&view->opts);
}

/*
 * Tools that fold stacks take the first event that they see for the profile,
 * and every line up to an empty one for a frame. They all skip comments.
 */
static bool script_view__is_comment(const struct script_view *view, struct evsel *evsel)
{
	return view->stacks && !view->args.fields.named_marker && evsel__only_annotates(evsel);
}

bool script_view__begin_sample(struct script_view *view, struct evsel *evsel, bool only_marker,
			       FILE *fp)
{
	if (only_marker && !evsel__is_marker(evsel))
		return false;

	if (script_view__is_comment(view, evsel)) {
		if (!view->args.fields.marker || !evsel__is_marker(evsel))
			return false;
		script_view__begin_comment(view, fp);
		fputs("# ", fp);
	}
	view->begun = true;
	return true;
}

bool script_view__fprintf_marker(const struct script_view *view, struct evsel *evsel,
				 const struct perf_sample *sample, FILE *fp)
{
	if (!evsel__is_marker(evsel))
		return false;

	marker__fprintf(sample, fp);
	if (!script_view__is_comment(view, evsel))
		return false;
	fputc('\n', fp);
	return true;
}

bool script_view__hides_ip(const struct script_view *view, const struct evsel *evsel,
			   const struct perf_sample *sample)
{
	return evsel__is_marker(evsel) && view->args.fields.marker && !view->args.fields.named_ip &&
	       !(symbol_conf.use_callchain && sample->callchain);
}
