// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <linux/list.h>

#include "util/annotate.h"
#include "util/callchain.h"
#include "util/report/tod.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/hist.h"
#include "util/machine.h"
#include "util/maps.h"
#include "util/report/merge.h"
#include "util/recording/recording.h"
#include "util/session.h"
#include "util/sort.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/tool.h"
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

bool runs__merging;

/**
 * struct merge - the state behind the handlers that stand in for the tool's
 * @shown: the first run's events; evsel->priv of a later run's event is one of them
 * @tool:  the tool's own handlers
 */
static struct {
	struct evlist		*shown;
	struct perf_tool	tool;
} merge;

static const struct machine *machine_of(const struct hist_entry *he)
{
	return maps__machine(thread__maps(he->thread));
}

/* An entry's addresses are accounted to its symbol, so that has to be the very same. */
s64 runs__entry_cmp(struct hist_entry *left, struct hist_entry *right)
{
	if (!left->thread || !right->thread)
		return 0;
	if (hists__has(left->hists, sym) && left->ms.sym && right->ms.sym &&
	    left->ms.sym->start != right->ms.sym->start)
		return left->ms.sym->start < right->ms.sym->start ? -1 : 1;
	return (machine_of(left) > machine_of(right)) - (machine_of(left) < machine_of(right));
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
static struct evsel *find_shown(struct evsel *evsel)
{
	struct evsel *shown, *found = NULL;

	evlist__for_each_entry(merge.shown, shown) {
		if (!is_same_event(shown, evsel) || is_taken(shown, evsel->evlist))
			continue;
		if (has_same_name(shown, evsel))
			return shown;
		found = found ?: shown;
	}
	return found;
}

static struct evsel *add_shown(struct evsel *evsel)
{
	struct evsel *shown = evsel__new(&evsel->core.attr);

	if (!shown)
		return NULL;
	shown->name = strdup(evsel__name(evsel));
#ifdef HAVE_LIBTRACEEVENT
	shown->tp_format = evsel->tp_format;
#endif
	evlist__add(merge.shown, shown);
	return shown;
}

static struct evsel *shown_for(struct evsel *evsel)
{
	if (!evsel->priv)
		evsel->priv = find_shown(evsel) ?: add_shown(evsel);
	return evsel->priv;
}

/* Samples are parsed by the first run's own list, so the added events wait here till it is read. */
static LIST_HEAD(waiting);

static void set_aside(struct evlist *evlist, int nr_own)
{
	while (evlist->core.nr_entries > nr_own) {
		struct evsel *evsel = evlist__last(evlist);

		evlist__remove(evlist, evsel);
		list_add(&evsel->core.node, &waiting);
	}
}

int runs__setup_sorting(struct perf_session *first)
{
	const int nr_own = first->evlist->core.nr_entries;
	struct evsel *evsel;
	int err = 0;

	runs__merging = recording__next(first);
	merge.shown = first->evlist;
	for (struct perf_session *run = recording__next(first); run; run = recording__next(run)) {
		evlist__for_each_entry(run->evlist, evsel) {
			if (!shown_for(evsel))
				err = -ENOMEM;
		}
	}

	err = err ?: setup_sorting(first->evlist);
	set_aside(first->evlist, nr_own);
	return err;
}

/* Makes the shown events describe the samples of @run. */
static void follow_run(struct perf_session *run)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct evsel *evsel;

	evlist__for_each_entry(run->evlist, evsel) {
		struct evsel *shown = shown_for(evsel);

		if (!shown)
			continue;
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

static void add_stats(struct perf_session *run)
{
	const struct events_stats *from = &run->evlist->stats;
	struct events_stats *to = &merge.shown->stats;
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

static int merge__sample(const struct perf_tool *tool, union perf_event *event,
			 struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct evsel *shown = shown_for(evsel);

	return shown ? merge.tool.sample(tool, event, sample, shown, machine) : -ENOMEM;
}

static int merge__read(const struct perf_tool *tool, union perf_event *event,
		       struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	return merge.tool.read(tool, event, sample, evsel ? shown_for(evsel) : NULL, machine);
}

int runs__process_events(struct perf_session *first, struct perf_tool *tool,
			 int (*begin_run)(struct perf_session *run))
{
	struct perf_session *run = recording__next(first);
	int err;

	runs__merging = run;
	if (!run)
		return perf_session__process_events(first);

	perf_hpp_list.need_collapse = true;
	recording__prepare_runs(first);
	err = perf_session__process_events(first);

	merge.shown = first->evlist;
	merge.tool = *tool;
	evlist__splice_list_tail(merge.shown, &waiting);
	tool->sample = merge__sample;
	tool->read = merge__read;
	for (; run && !err && !session_done(); run = recording__next(run)) {
		follow_run(run);
		err = begin_run(run) ?: perf_session__process_events(run);
		add_stats(run);
	}
	*tool = merge.tool;

	if (!err && ui__has_annotation())
		err = runs__merge_annotations(merge.shown);
	return err ?: begin_run(first);
}

int runs__check_clocks(struct perf_session *first)
{
	struct perf_session *run;
	int err = 0;

	recording__for_each_run(first, run)
		err = err ?: clock_report__check(run);
	return err;
}

void runs__fprintf_clocks(struct perf_session *first, bool header_shown, FILE *fp)
{
	struct perf_session *run;

	recording__for_each_run(first, run) {
		if (clock_report__tod && !header_shown)
			recording__fprintf_run(run, fp);
		clock_report__fprintf(run, header_shown, fp);
	}
}
