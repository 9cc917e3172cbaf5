// SPDX-License-Identifier: GPL-2.0
#include "util/report/report-view.h"

#include <errno.h>
#include <linux/kernel.h>

#include "ui/ui.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/hist.h"
#include "util/report/tod.h"

static int report_view__sample(struct run_observer *observer, struct run_sample *s)
{
	struct report_view *view = container_of(observer, struct report_view, observer);
	struct hist_keys *keys = &evsel__hists(s->evsel)->sample_keys;
	int err = span_view__set_key(&view->spans, s->sample, keys);

	if (err || !view->tod)
		return err;
	return report_tod__set_key(s, keys);
}

int report_view__open(struct report_view *view, const struct report_view_args *args)
{
	struct perf_session *session = args->session;
	int err = view->tod ? report_tod__setup(session) : 0;

	if (err)
		return err;

	view->args = *args;
	time_option__observe(&view->args.time, session);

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
		report_tod__fprintf(view->args.session, view->args.header_shown, stdout);
	return view->err;
}

int report_view__finish(struct report_view *view)
{
	view->err = span_view__finish(&view->spans);
	return view->err;
}

int report_view__close(struct report_view *view)
{
	span_view__close(&view->spans);
	span_options__exit(&view->opts);
	return view->err;
}
