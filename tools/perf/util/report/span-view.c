// SPDX-License-Identifier: GPL-2.0
#include "util/report/span-view.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ui/ui.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/marker/event.h"
#include "util/recording/profile.h"
#include "util/recording/session-clocks.h"
#include "util/recording/time-select.h"
#include "util/report/log-spans.h"
#include "util/report/placement.h"
#include "util/report/span-format.h"
#include "util/report/span-sort-key.h"
#include "util/report/span-stacks.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"

#define TUI_TEXT_WIDTH	72

static struct span_view *to_view(struct run_observer *observer)
{
	return container_of(observer, struct span_view, observer);
}

static int span_view__failed(int err)
{
	if (err == -ENOMEM)
		ui__error("Not enough memory for the spans.\n");
	return err;
}

static int check_wall_time(struct perf_session *session)
{
	struct perf_session *run;

	recording__for_each_run(session, run) {
		if (!perf_session__clocks_streamed(run) &&
		    !clock_map__has_wall(perf_session__clocks(run))) {
			pr_err("--log and --csv need wall time. " NO_WALL_TIME_MSG);
			return -EINVAL;
		}
	}
	return 0;
}

static int span_view__read_sources(struct span_view *view, struct source_context *ctx)
{
	const struct span_options *opts = view->args.opts;
	struct span_results *results = &view->collector.results;
	const struct source_spec *spec;
	int err = 0;

	source_list__for_each(&opts->sources, spec) {
		if (spec->kind == SOURCE_TABLE && !err)
			err = span_meters__add_table(&results->meters, spec, ctx);
	}
	if (!err && source_list__count(&opts->sources, SOURCE_LOG))
		err = log_spans__new(&results->logs, &opts->sources, &opts->match, ctx,
				     opts->slowest);
	return err;
}

static int span_view__open_sources(struct span_view *view, struct perf_session *session)
{
	const struct source_spec *spec;
	struct source_context *ctx;
	struct perf_session *run;
	int err = check_wall_time(session);

	if (err)
		return err;

	/* A pipe cannot be read ahead, so the readers learn nothing from it. */
	if (perf_session__clocks_streamed(session)) {
		source_list__for_each(&view->args.opts->sources, spec) {
			if (!strcmp(spec->path, "-") &&
			    perf_data__fd(session->data) == STDIN_FILENO) {
				pr_err("The recording comes from standard input, so a log or table cannot. Save one of them to a file.\n");
				return -EINVAL;
			}
		}
		return span_view__read_sources(view, NULL);
	}

	ctx = source_recording__new();
	if (!ctx)
		return -ENOMEM;

	recording__for_each_run(session, run) {
		if (!err)
			err = source_recording__add(ctx, run->data->path);
	}
	if (!err)
		err = span_view__read_sources(view, ctx);
	source_recording__delete(ctx);
	return err;
}

/* It is the default wherever it can be had. */
static int span_view__begin_wall_time(struct span_view *view, struct perf_session *run)
{
	const struct span_options *opts = view->args.opts;
	const char *obstacle = NULL;
	struct perf_session *any;

	wall_profile__exit(&view->wall);
	if (opts->wall_set && !opts->wall)
		return 0;

	if (!view->filters || span_options__own_report(opts))
		obstacle = "It is a profile of the spans that --span or --match chooses.";
	recording__for_each_run(run, any)
		obstacle = obstacle ?: wall_profile__obstacle(any, opts->wall);
	if (!obstacle)
		return span_view__failed(wall_profile__init(&view->wall, run, &view->collector));

	if (opts->wall)
		ui__error("--wall-time: %s\n", obstacle);
	return opts->wall ? -EINVAL : 0;
}

static int span_view__record(struct run_observer *observer, struct perf_session *run __maybe_unused,
			     const union perf_event *event, const struct perf_sample *sample)
{
	struct span_view *view = to_view(observer);

	sample_timer__record(&view->wall.timer, event, sample);
	return span_view__failed(span_collector__record(&view->collector, event, sample));
}

static int span_view__sample(struct run_observer *observer, struct run_sample *s)
{
	struct span_view *view = to_view(observer);
	struct span_collector *c = &view->collector;
	const struct perf_sample *sample = s->sample;
	bool selected;
	int err = span_collector__sample(c, s->evsel, s->sample, s->machine);

	if (err)
		return span_view__failed(err);
	if (span_options__own_report(c->opts))
		return RUN_SKIP;

	if (evsel__marks_spans(s->evsel)) {
		if (!view->args.show_markers && evsel__only_annotates(s->evsel))
			return RUN_SKIP;
		if (c->ended_chosen)
			return 0;
	}
	selected = span_matcher__selected(c->feed.matcher, sample->pid, sample->tid);
	if (view->wall.evsel)
		return span_view__failed(wall_profile__sample(&view->wall, s, selected));
	return selected ? 0 : RUN_SKIP;
}

static int span_view__begin_run(struct run_observer *observer, struct perf_session *run)
{
	struct span_view *view = to_view(observer);
	const struct span_view_args *args = &view->args;
	struct perf_time_interval *ranges = *args->time->ranges;
	bool own_report = span_options__own_report(args->opts);
	struct span_collector *c = &view->collector;
	int err;

	/* Alone, these would have no effect; with the sort key they only give names. */
	view->sorts = args->is_report && sort_span__in_use();
	view->filters = args->opts->globs.nr ||
			((c->results.logs || args->opts->pairs.nr) && !view->sorts);
	view->active = view->filters || view->sorts || own_report;
	c->keep = own_report || (args->is_report && view->filters);
	observer->record = view->active ? span_view__record : NULL;
	observer->sample = c->keep || view->filters ? span_view__sample : NULL;
	err = span_view__begin_wall_time(view, run);
	if (err || !view->active)
		return err;

	return span_view__failed(span_collector__begin_run(c, run, ranges,
							   ranges ? *args->time->nr_ranges : 0));
}

static int span_view__end_run(struct run_observer *observer,
			      struct perf_session *run __maybe_unused)
{
	struct span_view *view = to_view(observer);

	return view->active ? span_view__failed(span_collector__end_run(&view->collector)) : 0;
}

int span_view__open(struct span_view *view, struct perf_session *session,
		    const struct span_view_args *args)
{
	const struct span_options *opts = args->opts;
	struct span_collector *c = &view->collector;
	int err = span_options__check(opts);
	struct perf_session *run;

	/* The feed would do this too, but too late for a plain refusal. */
	recording__for_each_run(session, run) {
		if (!err && !perf_data__is_pipe(run->data))
			err = span_pairs__apply(&opts->pairs, run->evlist);
	}
	if (err)
		return err;

	span_view__close(view);
	view->args = *args;
	view->observer = (struct run_observer) {
		.begin_run	= span_view__begin_run,
		.end_run	= span_view__end_run,
	};
	recording__observe(session, &view->observer);
	c->opts = opts;

	if (opts->slowest) {
		c->stacks = span_stacks__new(args->max_stack);
		if (!c->stacks)
			return span_view__failed(-ENOMEM);
	}
	return opts->sources.nr ? span_view__failed(span_view__open_sources(view, session)) : 0;
}

int span_view__set_key(struct span_view *view, const struct perf_sample *sample,
		       struct hist_keys *keys)
{
	struct span *span;

	if (!view->sorts)
		return 0;

	span = span_matcher__innermost(view->collector.feed.matcher, sample->pid, sample->tid);
	return span_view__failed(sort_span__set_key(keys, span, view->args.opts->fold));
}

static void fprintf_no_match(const struct span_collector *c, FILE *fp)
{
	fprintf(fp, "None of the %" PRIu64 " spans matches", c->nr_spans);
	for (size_t i = 0; i < c->opts->globs.nr; i++) {
		fputs(i ? " or '" : " '", fp);
		fprintf_name(fp, c->opts->globs.globs[i]);
		fputc('\'', fp);
	}

	fputs(". A glob must match the whole name. There are names such as:\n", fp);
	for (int i = 0; i < SPAN_NR_EXAMPLES && c->examples[i]; i++) {
		fputs("  ", fp);
		fprintf_name(fp, c->examples[i]);
		fputc('\n', fp);
	}
}

/* Says why, if there is no span to show. */
static bool fprintf_why_none(const struct span_collector *c, FILE *fp)
{
	if (c->nr_matching)
		return false;

	if (c->nr_spans)
		fprintf_no_match(c, fp);
	else if (c->results.kept)
		fputs("No slow span has been caught.\n", fp);
	else if (c->has_span_events)
		fprintf(fp, "No event of --span-events began a span during the recording.\n");
	else if (c->nr_markers)
		fprintf(fp, "None of the %" PRIu64
			" markers begins a span, as 'B|pid|name' does. 'perf script -F marker' shows them.\n",
			c->nr_markers);
	else
		fprintf(fp,
			"This recording has no markers, and so no spans. Record with 'perf record --markers' or --span-events, or make spans from a log with --log.\n");
	return true;
}

static void print_as_comments(const char *text)
{
	while (*text) {
		int len = strcspn(text, "\n");

		printf("# %.*s\n", len, text);
		text += len + !!text[len];
	}
}

/* The TUI's windows cut long lines. */
static char *wrap_for_tui(char *text)
{
	char *line = text, *space = NULL;

	for (char *c = text; use_browser > 0 && *c; c++) {
		if (*c == ' ')
			space = c;
		if (*c == '\n' || (space && c - line > TUI_TEXT_WIDTH)) {
			line = *c == '\n' ? c : space;
			*line++ = '\n';
			space = NULL;
		}
	}
	return text;
}

/* Notes are part of a report that is made for reading, and kept out of all other output. */
static void span_view__show_notes(const struct span_view *view, char *text, bool urgent)
{
	if (!*text || quiet)
		return;

	if (use_browser > 0) {
		if (urgent)
			ui__warning("%s", wrap_for_tui(text));
	} else if (!view->args.is_report || symbol_conf.field_sep || view->args.opts->page) {
		fflush(stdout);
		pr_warning("%s", text);
	} else if (span_options__own_report(view->args.opts)) {
		putchar('\n');
		print_as_comments(text);
	} else {
		print_as_comments(text);
	}
}

static int span_view__print_reports(const struct span_view *view, FILE *notes)
{
	const struct span_options *opts = view->args.opts;
	const struct {
		bool	wanted;
		int	(*print)(const struct span_results *results,
				 const struct span_options *opts, FILE *notes);
	} reports[] = {
		{ opts->table, span_results__print_table },
		{ opts->slowest && !opts->page, span_results__print_slowest },
	};
	int nr = 0, err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(reports) && !err; i++) {
		if (!reports[i].wanted)
			continue;
		if (nr++)
			putchar('\n');
		err = reports[i].print(&view->collector.results, opts, notes);
	}
	return err;
}

int span_view__finish(struct span_view *view)
{
	struct span_collector *c = &view->collector;
	const struct span_results *results = &c->results;
	bool none, urgent;
	char *text = NULL;
	FILE *notes;
	size_t size;
	int err;

	if (!view->active)
		return 0;

	err = results->logs ? log_spans__check(results->logs) : 0;
	notes = err ? NULL : open_memstream(&text, &size);
	if (!notes)
		return span_view__failed(err ?: -ENOMEM);

	none = fprintf_why_none(c, notes);
	span_results__fprintf_anomalies(results, notes);
	urgent = ftell(notes) > 0;
	urgent |= span_results__fprintf_time(results, notes);
	err = none || !view->args.is_report ? 0 : span_view__print_reports(view, notes);
	if (fclose(notes))
		err = -ENOMEM;

	/* The sort key alone still gives a report, and that nothing was slow is an answer. */
	if (!err && none && (view->filters || c->keep) && (c->nr_spans || !results->kept)) {
		ui__error("%s", wrap_for_tui(text));
		err = -ENOENT;
	} else if (!err) {
		span_view__show_notes(view, text, urgent);
	}
	free(text);
	return span_view__failed(err);
}

void span_view__close(struct span_view *view)
{
	wall_profile__exit(&view->wall);
	span_collector__exit(&view->collector);
	*view = (struct span_view){};
}
