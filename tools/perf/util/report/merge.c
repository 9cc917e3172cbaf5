// SPDX-License-Identifier: GPL-2.0
#include "util/report/merge.h"

#include <errno.h>
#include <string.h>

#include "util/annotate.h"
#include "util/callchain.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/maps.h"
#include "util/session.h"
#include "util/sort.h"
#include "util/symbol.h"
#include "util/thread.h"
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

static const struct machine *machine_of(const struct hist_entry *he)
{
	return maps__machine(thread__maps(he->thread));
}

/* An entry's addresses are accounted to its symbol, so that has to be the very same. */
static int64_t run_key__cmp(struct perf_hpp_fmt *fmt __maybe_unused, struct hist_entry *left,
			    struct hist_entry *right)
{
	if (!left->thread || !right->thread)
		return 0;
	if (hists__has(left->hists, sym) && left->ms.sym && right->ms.sym &&
	    left->ms.sym->start != right->ms.sym->start)
		return left->ms.sym->start < right->ms.sym->start ? -1 : 1;
	return (machine_of(left) > machine_of(right)) - (machine_of(left) < machine_of(right));
}

/* Two runs may each have a thread of one number. */
static int64_t thread_collapse(struct hist_entry *left, struct hist_entry *right)
{
	if (thread__tid(left->thread) != thread__tid(right->thread))
		return thread__tid(right->thread) - thread__tid(left->thread);
	return strcmp(thread__comm_str(right->thread), thread__comm_str(left->thread));
}

static bool has_same_name(struct evsel *a, struct evsel *b)
{
	return !strcmp(evsel__name(a), evsel__name(b));
}

static bool is_same_event(struct evsel *a, struct evsel *b)
{
	const struct perf_event_attr *x = &a->core.attr, *y = &b->core.attr;

	/* The numbers of other PMUs and of tracepoints are handed out anew at each boot. */
	if (x->type >= PERF_TYPE_MAX && y->type >= PERF_TYPE_MAX)
		return has_same_name(a, b);
	if (x->type == PERF_TYPE_TRACEPOINT && !has_same_name(a, b))
		return false;

	return x->type == y->type && x->config == y->config && x->config1 == y->config1 &&
	       x->config2 == y->config2 && x->exclude_user == y->exclude_user &&
	       x->exclude_kernel == y->exclude_kernel;
}

static bool is_taken(const struct evsel *shown, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->priv == shown)
			return true;
	}
	return false;
}

/* A run that lost its event names has made-up ones, so a name only settles a tie. */
static struct evsel *find_shown(struct run_merge *merge, struct evsel *evsel)
{
	struct evsel *shown, *found = NULL;

	evlist__for_each_entry(merge->shown, shown) {
		if (!is_same_event(shown, evsel) || is_taken(shown, evsel->evlist))
			continue;
		if (has_same_name(shown, evsel))
			return shown;
		found = found ?: shown;
	}
	return found;
}

static struct evsel *add_shown(struct run_merge *merge, struct evsel *evsel)
{
	struct evsel *shown = evsel__new(&evsel->core.attr);

	if (!shown)
		return NULL;
	shown->name = strdup(evsel__name(evsel));
#ifdef HAVE_LIBTRACEEVENT
	shown->tp_format = evsel->tp_format;
#endif
	evlist__add(merge->shown, shown);
	return shown;
}

/* Decoding a hardware trace adds events to a run as it is read. */
static struct evsel *shown_for(struct run_merge *merge, struct evsel *evsel)
{
	if (!evsel->priv)
		evsel->priv = find_shown(merge, evsel);
	if (!evsel->priv)
		evsel->priv = add_shown(merge, evsel);
	return evsel->priv;
}

/* Makes the shown events describe the samples of @run. */
static void follow_run(struct run_merge *merge, struct perf_session *run)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct evsel *evsel;

	evlist__for_each_entry(run->evlist, evsel) {
		struct evsel *shown = shown_for(merge, evsel);

		if (!shown)
			continue;
		/* The counts of --threads are filed under this. */
		evsel->core.idx = shown->core.idx;
		shown->core.attr.sample_type = evsel->core.attr.sample_type;
		shown->core.attr.sample_regs_user = evsel->core.attr.sample_regs_user;
		shown->core.attr.branch_sample_type = evsel->core.attr.branch_sample_type;
#ifdef HAVE_LIBTRACEEVENT
		if (shown->tp_format)
			tep_set_function_resolver(shown->tp_format->tep,
						  machine__resolve_kernel_addr,
						  &run->machines.host);
#endif
	}

	/* A sample without a call chain would get the last one of the run before. */
	if (cursor)
		callchain_cursor_reset(cursor);
}

static void add_stats(struct run_merge *merge, struct perf_session *run)
{
	const struct events_stats *from = &run->evlist->stats;
	struct events_stats *to = &merge->shown->stats;
	struct evsel *evsel;

	to->total_lost += from->total_lost;
	to->total_lost_samples += from->total_lost_samples;
	to->total_dropped_samples += from->total_dropped_samples;
	for (size_t type = 0; type < ARRAY_SIZE(to->nr_events); type++)
		to->nr_events[type] += from->nr_events[type];

	evlist__for_each_entry(run->evlist, evsel) {
		const struct hists_stats *stats = &evsel__hists(evsel)->stats;

		if (!evsel->priv)
			continue;
		hists__inc_nr_lost_samples(evsel__hists(evsel->priv), stats->nr_lost_samples);
		hists__inc_nr_dropped_samples(evsel__hists(evsel->priv), stats->nr_dropped_samples);
	}
}

static int run_merge__begin_run(struct run_observer *observer, struct perf_session *run)
{
	struct run_merge *merge = container_of(observer, struct run_merge, observer);

	if (run->evlist != merge->shown) {
		follow_run(merge, run);
	} else {
		while (merge->shown->core.nr_entries > merge->nr_own) {
			struct evsel *evsel = evlist__last(merge->shown);

			evlist__remove(merge->shown, evsel);
			list_add(&evsel->core.node, &merge->waiting);
		}
	}
	perf_hpp_list.need_collapse = true;
	perf_hpp__register_sort_field(&merge->run_key);
	return 0;
}

static int run_merge__sample(struct run_observer *observer, struct run_sample *s)
{
	struct run_merge *merge = container_of(observer, struct run_merge, observer);

	if (s->run->evlist != merge->shown)
		s->evsel = shown_for(merge, s->evsel);
	return s->evsel ? 0 : -ENOMEM;
}

static int run_merge__end_run(struct run_observer *observer, struct perf_session *run)
{
	struct run_merge *merge = container_of(observer, struct run_merge, observer);

	list_del_init(&merge->run_key.sort_list);
	if (run->evlist == merge->shown)
		evlist__splice_list_tail(merge->shown, &merge->waiting);
	else
		add_stats(merge, run);

	if (recording__next(run) || !ui__has_annotation())
		return 0;
	return run_merge__annotations(merge->shown);
}

int run_merge__open(struct run_merge *merge, struct perf_session *session)
{
	struct perf_session *run = recording__next(session);
	struct evsel *evsel;

	sort__symbols_by_name = run;
	sort_thread.se_collapse = run ? thread_collapse : NULL;
	if (!run)
		return 0;

	*merge = (struct run_merge) {
		.observer.begin_run	= run_merge__begin_run,
		.observer.sample	= run_merge__sample,
		.observer.end_run	= run_merge__end_run,
		.shown			= session->evlist,
		.nr_own			= session->evlist->core.nr_entries,
		.waiting		= LIST_HEAD_INIT(merge->waiting),
		.run_key.cmp		= run_key__cmp,
	};
	for (; run; run = recording__next(run)) {
		evlist__for_each_entry(run->evlist, evsel) {
			if (!shown_for(merge, evsel))
				return -ENOMEM;
		}
	}
	recording__observe(session, &merge->observer);
	return 0;
}
