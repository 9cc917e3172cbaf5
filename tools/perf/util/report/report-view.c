// SPDX-License-Identifier: GPL-2.0
#include "util/report/report-view.h"

#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "ui/ui.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/evswitch.h"
#include "util/hist.h"
#include "util/machine.h"
#include "util/recording/clock-print.h"
#include "util/recording/profile.h"
#include "util/recording/session-clocks.h"
#include "util/report/page.h"
#include "util/session.h"
#include "util/sort.h"
#include "util/symbol_conf.h"
#include "util/thread.h"
#include "util/util.h"
#include "util/walltime/format.h"

static int no_wall_time(void)
{
	ui__error(NO_WALL_TIME_MSG);
	return -EINVAL;
}

static int fraction_digits(void)
{
	return symbol_conf.nanosecs ? 9 : 6;
}

static int hist_entry__wall_snprintf(struct hist_entry *he, char *bf, size_t size,
				     unsigned int width)
{
	struct wall_format format;
	int len;

	wall_format__init(&format, NULL, fraction_digits(), /*utc=*/false);
	len = scnprintf(bf, size, "%-.*s", width, wall_format__text(&format, he->time, NULL));
	if (symbol_conf.field_sep && *symbol_conf.field_sep)
		strreplace(bf, *symbol_conf.field_sep, '.');
	return len;
}

/* Checks each run, as far as can be told yet, and makes the time sort key show wall time. */
static int setup_tod(struct perf_session *session)
{
	struct perf_session *run;

	recording__for_each_run(session, run) {
		if (!perf_data__is_pipe(run->data) &&
		    !clock_map__has_wall(perf_session__clocks(run)))
			return no_wall_time();
	}
	sort_time.se_snprintf = hist_entry__wall_snprintf;
	return 0;
}

/* The range and steps of each run, unless the header has shown them */
static void fprintf_tod(struct perf_session *session, bool header_shown, FILE *fp)
{
	struct perf_session *run;

	recording__for_each_run(session, run) {
		if (!header_shown)
			recording__fprintf_run(run, fp);
		else if (perf_session__clocks(run)->anchored && !perf_session__clocks_streamed(run))
			continue;

		perf_session__fprintf_wall_range(run, fp);
		perf_session__fprintf_clock_steps(run, /*full=*/false, fp);
	}
}

/*
 * The histogram only marks the samples that --tid or --pid rejects, and still adds them to
 * any row that has the same keys. A stretch of time or a span is to have just its threads'.
 */
static bool report_view__rejects(const struct report_view *view, const struct run_sample *s)
{
	struct thread *thread;
	bool rejects;

	if ((!symbol_conf.tid_list && !symbol_conf.pid_list) ||
	    (!view->args.time.str && !view->spans.filters))
		return false;

	thread = machine__findnew_thread(s->machine, s->sample->pid, s->sample->tid);
	rejects = thread && thread__is_filtered(thread);
	thread__put(thread);
	return rejects;
}

static int report_view__sample(struct run_observer *observer, struct run_sample *s)
{
	struct report_view *view = container_of(observer, struct report_view, observer);
	struct hist_keys *keys = &evsel__hists(s->evsel)->sample_keys;
	int err;

	/* Such a marker is in no profile, but may be what --switch-on waits for. */
	if (s->evsel == view->passed || evsel__only_annotates(s->evsel)) {
		view->passed = s->evsel;
		evswitch__discard(view->args.evswitch, s->evsel);
		return RUN_SKIP;
	}
	if (report_view__rejects(view, s))
		return RUN_SKIP;

	err = span_view__set_key(&view->spans, s->sample, keys);
	if (err || !view->tod)
		return err;

	keys->time_width = strlen("2026-12-25 11:15:18.") + fraction_digits();
	if (!perf_session__sample_wall(s->run, s->evsel, s->sample, &keys->wall_ns))
		return no_wall_time();
	return 0;
}

/* Before the reading, which may take long */
static int report_view__open_page(struct report_view *view)
{
	const struct source_spec *spec;
	int err;

	if (!view->opts.slowest || view->args.no_profile || symbol_conf.field_sep) {
		pr_err("-o writes a page of the slowest spans: it needs --slowest, and takes no -t, --stats or --tasks.\n");
		return -EINVAL;
	}

	export_file__init(&view->page, view->opts.page);
	err = export_file__add_input(&view->page, input_name);
	source_list__for_each(&view->opts.sources, spec) {
		if (!err)
			err = export_file__add_input(&view->page, spec->path);
	}
	return err ?: export_file__open(&view->page);
}

static int report_view__write_page(struct report_view *view)
{
	int err = page__write(view->page.fp, view->args.session, &view->spans.collector.results,
			      view->opts.slowest);
	int close_err = export_file__close(&view->page, !err);

	view->page.fp = NULL;
	if (err)
		pr_err("Not enough memory for the page.\n");
	return err ?: close_err;
}

int report_view__open(struct report_view *view, const struct report_view_args *args)
{
	struct perf_session *session = args->session;
	int err = view->tod ? setup_tod(session) : 0;

	if (err)
		return err;

	view->args = *args;
	view->passed = NULL;
	time_option__observe(&view->args.time, session);
	err = view->opts.page ? report_view__open_page(view) : 0;
	if (err)
		return err;

	if (!args->no_profile) {
		err = span_view__open(&view->spans, session, &(struct span_view_args){
			.opts		= &view->opts,
			.time		= &view->args.time,
			.is_report	= true,
			.max_stack	= args->max_stack,
		});
		if (err)
			return err;
	}
	if (report_view__replaces_profile(view))
		use_browser = 0;

	err = run_merge__open(&view->merge, session);
	if (err)
		return err;

	view->observer.sample = args->no_profile ? NULL : report_view__sample;
	view->observer.keeps_symbols = true;
	recording__observe(session, &view->observer);
	return 0;
}

int report_view__read(struct report_view *view)
{
	view->err = recording__read(view->args.session);
	if (!view->err && view->tod && use_browser == 0 && !quiet)
		fprintf_tod(view->args.session, view->args.header_shown, stdout);
	return view->err;
}

int report_view__finish(struct report_view *view)
{
	view->err = span_view__finish(&view->spans);
	if (!view->err && view->page.fp)
		view->err = report_view__write_page(view);
	return view->err;
}

int report_view__close(struct report_view *view)
{
	if (view->page.fp)
		export_file__close(&view->page, /*complete=*/false);
	span_view__close(&view->spans);
	span_options__exit(&view->opts);
	return view->err;
}
